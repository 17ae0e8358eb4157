"""Our own kernels for convolutions of each channel on its own, against float64 on the CPU."""

import numpy as np
import pytest

from support.compare import error_relative_to_largest
from support.frontend import mx, nd
from support.networks import noise

pytestmark = pytest.mark.gpu

TOLERANCES = {"float16": 2e-3, "float32": 2e-6, "float64": 1e-14}
# The channels, the image and the window. The last two are large enough to be tuned.
LAYERS = [
    (32, (13, 14), {"kernel": (3, 3), "pad": (1, 1)}),
    (36, (3, 3), {"kernel": (3, 3)}),
    (6, (14, 17), {"kernel": (3, 3), "pad": (1, 1), "stride": (2, 2)}),
    (4, (14, 18), {"kernel": (4, 4), "pad": (1, 1), "stride": (2, 2)}),
    (7, (9, 11), {"kernel": (5, 5), "pad": (2, 6), "stride": (1, 3)}),
    (8, (15, 19), {"kernel": (7, 7), "pad": (3, 3), "stride": (3, 1)}),
    (8, (20, 30), {"kernel": (2, 3), "dilate": (3, 12), "pad": (0, 12), "stride": (2, 5)}),
    (12, (50,), {"kernel": (31,), "pad": (15,)}),
    (96, (112, 113), {"kernel": (3, 3), "pad": (1, 1)}),
    (144, (171, 170), {"kernel": (3, 3), "pad": (1, 1), "stride": (2, 2)}),
]


def layer(name, channels, size, window):
    """The symbol, and the shapes of its arguments and its result."""
    options = {"num_filter": channels, "num_group": channels, "no_bias": False, **window}
    symbol = getattr(mx.sym, name)(mx.sym.var("x"), **options)
    arguments, (result,), _ = symbol.infer_shape(x=(2, channels, *size))
    return symbol, arguments, result


def passes(symbol, values, head, context, dtype, count=1):
    """The result and the gradients, for each of several passes."""
    function, arrays = nd.CachedOp(symbol), [nd.array(it, context, dtype) for it in values]
    for array in arrays:
        array.attach_grad()
    for _ in range(count):
        with mx.autograd.record():
            result = function(*arrays)
        result.backward(nd.array(head, context, dtype))
        yield [it.asnumpy() for it in [result, *(array.grad for array in arrays)]]


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("sizes", LAYERS, ids=str)
def test_the_whole_epilogue(sizes, dtype):
    symbol, shapes, result = layer("Convolution", *sizes)
    function = nd.CachedOp((symbol + mx.sym.var("residual")).clip(0, 1.5))
    values = [noise(*shape, seed=at).astype(dtype) for at, shape in enumerate([*shapes, result])]
    want = function(*(nd.array(it, mx.cpu(), "float64") for it in values)).asnumpy()
    arrays = [nd.array(it, mx.gpu(), dtype) for it in values]
    for _ in range(4):
        assert error_relative_to_largest(function(*arrays).asnumpy(), want) < TOLERANCES[dtype]


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("sizes", LAYERS, ids=str)
@pytest.mark.parametrize("name", ["Convolution", "Deconvolution"])
def test_results_and_gradients(name, sizes, dtype):
    symbol, shapes, result = layer(name, *sizes)
    *values, head = [noise(*it, seed=at).astype(dtype) for at, it in enumerate([*shapes, result])]
    (want,) = passes(symbol, values, head, mx.cpu(), "float64")
    for got in passes(symbol, values, head, mx.gpu(), dtype, count=5):
        # A filter's gradient sums over every pixel, so its rounding is allowed to grow.
        limits = np.array([1, 1, 10, 10]) * TOLERANCES[dtype]
        assert all(list(map(error_relative_to_largest, got, want)) < limits)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize(("kernel", "stride", "pad"), [(16, 8, 4), (12, 4, 1), (4, 4, 0)])
def test_enlarging_an_image(kernel, stride, pad, dtype):
    window = {"kernel": (kernel,) * 2, "stride": (stride,) * 2, "pad": (pad,) * 2}
    symbol, shapes, _ = layer("Deconvolution", 21, (7, 9), window)
    function = nd.CachedOp(symbol)
    values = [noise(*shape, seed=at).astype(dtype) for at, shape in enumerate(shapes)]
    want = function(*(nd.array(it, mx.cpu(), "float64") for it in values)).asnumpy()
    got = function(*(nd.array(it, mx.gpu(), dtype) for it in values)).asnumpy()
    assert error_relative_to_largest(got, want) < TOLERANCES[dtype]


def test_an_infinity_reaches_only_the_gradients_of_taps_that_read_it():
    symbol, shapes, result = layer("Convolution", 8, (9, 9), {"kernel": (3, 3)})
    values = [np.ones(shape) for shape in shapes]
    values[0][0, 3, 4, 8] = np.inf
    ((_, _, filter_grad, _),) = passes(symbol, values, np.ones(result), mx.gpu(), "float32")
    want = np.full(shapes[1], 2 * 7 * 7.0)
    want[3, 0, :, 2] = np.inf
    assert np.array_equal(filter_grad, want)
