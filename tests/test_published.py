"""Every published symbol gives the original's outputs, from seeded weights.

The int8 ones have tests of their own.
"""

import numpy as np
import pytest

from support.compare import error_relative_to_largest
from support.frontend import mx
from support.networks import draw_parameter
from support.oracle import original
from support.published import MODELS, input_shapes, needs_models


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
@pytest.mark.parametrize("file", [file for file in input_shapes() if "int8" not in file])
def test_outputs(file, device, record_property):
    got, want = outputs(file), original(outputs, file)
    assert len(got) == len(want)
    error = np.max([error_relative_to_largest(*pair) for pair in zip(got, want)])
    record_property("error relative to the largest output", f"{error:.1e}")
    assert error <= 1e-4
