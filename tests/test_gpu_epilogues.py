"""Products with the maps that follow them, on Hopper's own kernel and on NVIDIA's, against the CPU.

The data are small whole numbers, so that every sum is exact in every dtype.
"""

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import BFLOAT16, mx, nd

pytestmark = pytest.mark.gpu

sym = mx.sym
X = sym.var("x")


@pytest.fixture(params=["1", "0"], ids=["ours", "library"], autouse=True)
def kernel(request, monkeypatch):
    monkeypatch.setenv("MXRS_HOPPER_PRODUCTS", request.param)
    monkeypatch.setenv("MXRS_CPU_WINOGRAD", "0")
    # Our kernel takes float32 only as TF32, which the other tests turn off.
    monkeypatch.setenv("NVIDIA_TF32_OVERRIDE", "1")


def results(graph, context, dtype, **shapes):
    """The outputs and the gradients, for sparse data and head gradients from -1 to 1."""
    random = np.random.RandomState(0)

    def drawn(array):
        values = random.choice([-1, 0, 1], array.shape, p=[0.1, 0.8, 0.1])
        return nd.array(values, context).astype(array.dtype)

    executor = graph.simple_bind(context, type_dict={"x": dtype}, **shapes)
    for array in executor.arg_arrays:
        array[:] = drawn(array)
    outputs = executor.forward(is_train=True)
    executor.backward([drawn(output) for output in outputs])
    return [array.asnumpy().astype("float32") for array in outputs + executor.grad_arrays]


def both(graph, dtype, **shapes):
    got = results(graph, mx.gpu(), dtype, **shapes)
    return zip(got, results(graph, mx.cpu(), "float32", **shapes))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize(
    "shape, filters, options",
    [
        ((5, 64, 61, 47), 136, {"kernel": (1, 1)}),
        ((9, 72, 33, 31), 64, {"kernel": (3, 3), "pad": (1, 1)}),
        ((3, 16, 40, 23), 24, {"kernel": (3, 5), "pad": (2, 0), "dilate": (2, 1)}),
        ((7, 32, 30, 35), 200, {"kernel": (3, 2), "stride": (2, 3), "pad": (1, 1)}),
        ((6, 256, 14, 15), 64, {"kernel": (1, 1), "stride": (2, 2)}),
        ((4, 8, 1500), 40, {"kernel": (5,), "pad": (2,)}),
        ((2, 40, 9, 20, 21), 48, {"kernel": (1, 1, 1)}),
        ((9, 3, 201, 203), 16, {"kernel": (7, 7), "stride": (2, 2), "pad": (3, 3)}),
        ((23, 1, 220, 210), 8, {"kernel": (3, 3), "pad": (0, 2), "dilate": (1, 2)}),
    ],
    ids=str,
)
def test_a_convolution_and_its_gradients(shape, filters, options, dtype):
    graph = sym.relu(sym.Convolution(X, num_filter=filters, **options))
    for got, want in both(graph, dtype, x=shape):
        assert_equal(got, want)


def dense(x, width):
    return sym.FullyConnected(x, num_hidden=width, flatten=False)


def with_totals(x):
    y = dense(x, 264)
    return sym.Group([y, y.sum(axis=0), y.square().max(axis=0)])


def gated(x):
    y = dense(x, 128)
    return sym.broadcast_mul(y * y.sign() + x.slice_axis(1, 8, 136), x.slice_axis(1, 0, 1))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("rows", [300, 20_011])
@pytest.mark.parametrize(
    "layer",
    [
        with_totals,
        gated,
        lambda x: dense(dense(x, 72).clip(-1, 2), 200) + x,
        lambda x: dense(x.slice_axis(1, 8, 200), 80).abs(),
        lambda x: dense(x.slice_axis(1, 1, 193), 80).abs(),
    ],
    ids=["totals", "gated", "residual", "view", "unaligned"],
)
def test_a_dense_layer_and_what_follows(layer, rows, dtype):
    for got, want in both(layer(X), dtype, x=(rows, 200)):
        # Sums over all the rows may need more digits than float16 has.
        assert_close(got, want, tolerance=2**-10 * (dtype == "float16"))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_batch_norm_between_convolutions(dtype):
    """TF32 has the digits of float16."""
    y = X
    for kernel in [1, 3, 1]:
        y = sym.Convolution(y, kernel=(kernel,) * 2, num_filter=144, no_bias=True)
        y = sym.BatchNorm(y).tanh()
    for got, want in both(y, dtype, x=(8, 32, 45, 45)):
        assert_close(got, want, tolerance=1e-2)


def test_float32_factors_are_rounded_and_not_cut_off():
    value = 1 + 2**-10 - 2**-14
    a, b = nd.full((512, 256), value, mx.gpu()), nd.ones((256, 256), mx.gpu())
    got = nd.CachedOp(sym.dot(X, sym.var("b")))(a, b).asnumpy()
    assert np.abs(got / 256 - value).max() <= 2**-14


def test_dropout_after_a_product_draws_the_numbers_of_dropout_alone():
    ones = nd.ones((2000, 64), mx.gpu(), "float16")
    with mx.autograd.train_mode():
        mx.random.seed(3)
        got = nd.CachedOp(sym.Dropout(sym.dot(X, sym.var("b")), 0.5))(ones, ones[:64])
        mx.random.seed(3)
        assert_equal(got.asnumpy(), nd.Dropout(ones * 64, 0.5).asnumpy())


def test_bfloat16_factors():
    a, b = (sym.amp_cast(it, dtype=BFLOAT16) for it in (X, sym.var("b")))
    graph = sym.amp_cast(sym.dot(a, b), dtype="float32").abs()
    assert_equal(*next(both(graph, "float32", x=(1000, 72), b=(72, 136))))
