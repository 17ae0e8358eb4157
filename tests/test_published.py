"""Every published symbol gives the original's outputs, from seeded weights."""

import re

import numpy as np
import pytest

from support.compare import error_relative_to_largest
from support.frontend import mx
from support.networks import draw_parameter
from support.oracle import original
from support.published import MODELS, needs_models


def input_shapes():
    """By the symbol's file. The int8 ones have tests of their own."""
    lines = (MODELS / "SOURCES.tsv").read_text().splitlines() if MODELS.is_dir() else []
    rows = [line.split("\t") for line in lines]
    return {
        row[0]: {
            name: tuple(map(int, re.findall(r"\d+", sizes)))
            for name, sizes in re.findall(r"(\w+)=(\S+)", row[5])
        }
        for row in rows
        if row[0].endswith(".json") and "=" in row[5] and "int8" not in row[0]
    }


def outputs(file):
    shapes, generator = input_shapes()[file], np.random.default_rng(0)
    executor = mx.sym.load(str(MODELS / file)).simple_bind(mx.current_context(), "null", **shapes)
    for name, array in {**executor.arg_dict, **executor.aux_dict}.items():
        if name in shapes:
            # They also serve as token numbers and as lengths.
            array[:] = generator.uniform(1, 2, array.shape)
        else:
            array[:] = draw_parameter(generator, name, array.shape)
    return [output.asnumpy() for output in executor.forward()]


@needs_models
@pytest.mark.original
@pytest.mark.parametrize("file", input_shapes())
def test_outputs(file, device, record_property):
    got, want = outputs(file), original(outputs, file)
    assert len(got) == len(want)
    error = np.max([error_relative_to_largest(*pair) for pair in zip(got, want)])
    record_property("error relative to the largest output", f"{error:.1e}")
    assert error <= 1e-4
