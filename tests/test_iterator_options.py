"""Each parameter of each iterator is given absurd values, with little memory to spare."""

import re
import resource
from pathlib import Path

import numpy as np
import pytest

from support.data import encoded, picture, write_images
from support.frontend import mx
from support.processes import run_apart
from support.properties import ERRORS, MEMORY

NUMBERS = [0, -1, 2**20, 2**31 - 1, -(2**31), 2**63 - 1, 1e-30, 3e38, -3e38, "nan", "inf"]
SHAPES = [(), (0,), (-1,), (2**20,), (2**31 - 1,), (3, 0, 8), (3, 2**14, 2**14), (2**40, 1, 1)]
# The other image iterators share their code with these.
ITERATORS = ["CSVIter", "LibSVMIter", "MNISTIter", "ImageRecordUInt8Iter", "ImageDetRecordIter"]


def valid_options(name):
    if name == "MNISTIter":
        Path("images").write_bytes(np.array([0x803, 2, 1, 4, 0, 0], ">u4").tobytes())
        Path("labels").write_bytes(np.array([0x801, 2], ">u4").tobytes() + b"\0\1")
        return {"image": "images", "label": "labels", "silent": True}
    if name in ("CSVIter", "LibSVMIter"):
        Path("text").write_text("1,2\n" * 2 if name == "CSVIter" else "1 0:2\n" * 2)
        return {f"data_{name[:-4].lower()}": "text", "data_shape": (2,)}
    labels = [[2, 5, 0, 0.1, 0.1, 0.9, 0.9]] * 2 if "Det" in name else None
    path = write_images(Path("a.rec"), [encoded(picture(12, 10))] * 2, labels)
    chance = {"rand_crop_prob": 1, "rand_pad_prob": 1, "max_pad_scale": 2} if labels else {}
    return {"path_imgrec": path, "data_shape": (3, 8, 8), "verbose": False, **chance}


def spoil_each_parameter(name):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    create, options = getattr(mx.io, name), {**valid_options(name), "batch_size": 2}
    assert len(create(**options).next().data[0]) == 2
    for key, kind in re.findall(r"(?m)^(\w+) : (int|long|float|Shape|tuple)", create.__doc__):
        for value in SHAPES if kind in ("Shape", "tuple") else NUMBERS:
            print(key, value, flush=True)
            try:
                create(**{**options, key: value}).next().data[0].wait_to_read()
            except (*ERRORS, StopIteration) as error:
                assert "internal error" not in str(error)


@pytest.mark.long
@pytest.mark.parametrize("name", ITERATORS)
def test_an_absurd_parameter_gives_a_batch_or_an_error(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_apart(spoil_each_parameter, name)
