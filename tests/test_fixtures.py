"""The files that each release saved, which every later one must open.

`MXRS_UPDATE_FIXTURES=1` writes the missing ones for the present version. None is ever rewritten.
"""

import os
import re
from pathlib import Path

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import mx, nd
from support.sample import EVERY_DTYPE

FIXTURES = Path(__file__).parent / "fixtures"
MATRIX = np.array([[0, 1, 0], [0, 0, 0], [1, 0, 1]])


class Dense:
    name, numpy = "dense.params", False
    arrays = {dtype: MATRIX.astype(dtype) for dtype in EVERY_DTYPE}

    def made(self, key):
        return nd.array(self.arrays[key], dtype=self.arrays[key].dtype)

    def save(self, path):
        with mx.np_shape(self.numpy):
            nd.save(path, {key: self.made(key) for key in self.arrays})

    def check(self, path):
        with mx.np_shape(self.numpy):
            loaded = nd.load(path)
            assert list(loaded) == list(self.arrays)
            for key, array in loaded.items():
                assert (array.dtype, array.stype) == (self.made(key).dtype, self.made(key).stype)
                assert_equal(array, self.arrays[key])


class Numpy(Dense):
    name, numpy = "numpy.params", True
    arrays = {"scalar": np.array(2.5), "empty": np.zeros((2, 0)), "\u6a21\u578b": MATRIX}


class Sparse(Dense):
    name = "sparse.params"
    arrays = dict.fromkeys(["csr", "row_sparse"], MATRIX.astype("float32"))

    def made(self, key):
        return super().made(key).tostype(key)


class Layers:
    """Every input but `data` is filled with twos."""

    name, answer = "layers.json", [[34, 34], [18, 18], [34, 34]]

    def symbol(self, data):
        net = mx.sym.Convolution(data.reshape((0, 1, -1)), kernel=(2,), num_filter=2)
        return mx.sym.FullyConnected(mx.sym.BatchNorm(net, eps=2, fix_gamma=False), num_hidden=2)

    def save(self, path):
        self.symbol(mx.sym.var("data")).save(path)

    def check(self, path):
        executor = mx.sym.load(path).simple_bind(mx.cpu(), data=MATRIX.shape)
        for array in executor.arg_arrays + executor.aux_arrays:
            array[:] = 2
        assert_close(executor.forward(data=nd.array(MATRIX))[0], self.answer)


class Loop(Layers):
    name, answer = "loop.json", MATRIX.cumsum(axis=0) + 2

    def symbol(self, data):
        start = mx.sym.var("start", shape=(3,))
        return mx.sym.contrib.foreach(lambda row, total: (row + total,) * 2, data, start)[0]


class Records:
    name = "records.rec"
    # The third holds the format's magic number, and so is stored in pieces.
    records = [b"first", b"", b"four\x0a\x23\xd7\xcemore", bytes(range(256))]

    def save(self, path):
        writer = mx.recordio.MXRecordIO(path, "w")
        for record in self.records:
            writer.write(record)
        writer.close()

    def check(self, path):
        assert list(iter(mx.recordio.MXRecordIO(path, "r").read, None)) == self.records


KINDS = {kind.name: kind() for kind in (Dense, Numpy, Sparse, Layers, Loop, Records)}


@pytest.mark.parametrize("name", KINDS)
def test_the_file_of_every_release_opens(name):
    version = re.search('version = "(.*)"', (FIXTURES.parents[1] / "Cargo.toml").read_text())[1]
    present = FIXTURES / version / name
    if os.environ.get("MXRS_UPDATE_FIXTURES") and not present.exists():
        present.parent.mkdir(parents=True, exist_ok=True)
        KINDS[name].save(str(present))
    for path in {present, *FIXTURES.glob(f"*/{name}")}:
        KINDS[name].check(str(path))
