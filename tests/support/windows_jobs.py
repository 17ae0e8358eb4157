"""What tests/emulated/test_windows.py has the Python of Windows do, each in an empty folder."""

import json
import os

import pytest

from . import data
from .compare import assert_equal
from .frontend import MXNetError, mx, nd


def a_model_is_saved_and_loaded(folder):
    network, x = mx.gluon.nn.Dense(3), nd.ones((2, 4))
    network.initialize()
    network.hybridize()
    want, prefix = network(x), os.path.join(folder, "réseau 网")
    network.export(prefix)
    files = f"{prefix}-symbol.json", "data", f"{prefix}-0000.params"
    assert_equal(mx.gluon.SymbolBlock.imports(*files)(x).asnumpy(), want.asnumpy())
    assert sorted(os.listdir(folder)) == ["réseau 网-0000.params", "réseau 网-symbol.json"]


def a_failed_save_changes_nothing(folder):
    path = os.path.join(folder, "é.params")
    nd.save(path, nd.zeros(1))
    nd.save(path, nd.ones(1))
    with pytest.raises(IndexError):
        nd.save(path, [nd.zeros(9), nd.scatter_nd(nd.ones(1), nd.array([[9]]), shape=(2,))])
    # Windows lets nobody replace a file that is open.
    with open(path, "rb"), pytest.raises(MXNetError, match="cannot save .*é.params"):
        nd.save(path, nd.zeros(1))
    assert os.listdir(folder) == ["é.params"] and nd.load(path)[0].asscalar() == 1


def iterators_read_images_and_text(folder):
    pixels, records, table = data.picture(8, 8), rf"{folder}\图.rec", rf"{folder}\表 1.csv"
    writer = mx.recordio.MXRecordIO(records, "w")
    writer.write(mx.recordio.pack(mx.recordio.IRHeader(0, 1.0, 0, 0), data.encoded(pixels)))
    writer.close()
    images = mx.io.ImageRecordIter(path_imgrec=records, data_shape=(3, 8, 8), batch_size=1)
    assert_equal(next(images).data[0].asnumpy()[0], pixels.transpose(2, 0, 1).astype("float32"))
    with open(table, "w") as file:
        file.write("1,2\n3,4\n")
    rows = mx.io.CSVIter(data_csv=table, data_shape=2, batch_size=2)
    assert next(rows).data[0].asnumpy().tolist() == [[1, 2], [3, 4]]


def a_profile_grows_and_stays_whole(folder):
    mx.profiler.set_config(filename=rf"{folder}\é.json", profile_imperative=True)
    mx.profiler.set_state("run")
    for operator in nd.exp, nd.sin:
        operator(nd.ones(2)).wait_to_read()
        mx.profiler.dump(finished=False)
    with open(rf"{folder}\é.json") as file:
        assert {"exp", "sin"} <= {event["name"] for event in json.load(file)["traceEvents"]}


WITH_FILES = [
    a_model_is_saved_and_loaded,
    a_failed_save_changes_nothing,
    iterators_read_images_and_text,
    a_profile_grows_and_stays_whole,
]
