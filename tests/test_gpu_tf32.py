"""A GPU's default precision, which the other tests turn off."""

import numpy as np
import pytest

from support.compare import distance
from support.frontend import mx, nd
from support.networks import branching_symbol, noise, seeded_parameters
from support.oracle import in_new_process

pytestmark = pytest.mark.gpu

# Rounding each factor to 11 bits gives about 3e-4.
TF32, FLOAT32 = 1e-3, 2e-6


def products(device_type, dtype):
    """Results and gradients, by whether they are large enough for TF32."""
    window = {"kernel": (3, 3), "no_bias": True, "num_filter": 64}
    calls = {
        "large": [
            (nd.dot, (256, 512), (512, 384)),
            (nd.batch_dot, (8, 128, 64), (8, 64, 128)),
            (lambda x, w: nd.Convolution(x, w, **window), (4, 64, 20, 20), (64, 64, 3, 3)),
            (lambda x, w: nd.Deconvolution(x, w, **window), (4, 64, 20, 20), (64, 64, 3, 3)),
        ],
        "small": [
            (nd.dot, (64, 64), (64, 64)),
            (lambda x, w: nd.Convolution(x, w, **window), (1, 16, 8, 8), (64, 16, 3, 3)),
        ],
    }

    def results(function, *shapes):
        arrays = [
            nd.array(noise(*shape, seed=at), mx.Context(device_type), dtype)
            for at, shape in enumerate(shapes)
        ]
        for array in arrays:
            array.attach_grad()
        with mx.autograd.record():
            y = function(*arrays)
        y.backward(nd.array(noise(*y.shape, seed=2), y.context, dtype))
        return [it.asnumpy() for it in [y, *(array.grad for array in arrays)]]

    return {size: [it for call in some for it in results(*call)] for size, some in calls.items()}


def errors(**environment):
    got = in_new_process(products, "gpu", "float32", NVIDIA_TF32_OVERRIDE=None, **environment)
    want = products("cpu", "float64")
    return {size: list(map(distance, got[size], want[size])) for size in want}


def test_only_large_products_round_their_factors():
    found = errors()
    assert max(found["large"]) < TF32 and max(found["small"]) < FLOAT32


def test_mxnets_own_variable_turns_it_off():
    found = errors(MXNET_CUDA_ALLOW_TENSOR_CORE="0")
    assert max(found["large"] + found["small"]) < FLOAT32


def predictions(device_type, shape=(256, 3, 12, 12)):
    symbol, device = branching_symbol(), mx.Context(device_type)
    arrays = {"data": noise(*shape), **seeded_parameters(symbol, shape)}
    inputs = [nd.array(arrays[name], device) for name in symbol.list_inputs()]
    network = nd.CachedOp(symbol)
    return np.stack([network(*inputs).asnumpy() for _ in range(4)])


def test_a_network_keeps_to_that_precision():
    got = in_new_process(predictions, "gpu", NVIDIA_TF32_OVERRIDE=None)
    assert distance(got, predictions("cpu")) < 2 * TF32
