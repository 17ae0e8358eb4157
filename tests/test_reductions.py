"""Reductions, and what is computed from their totals, at sizes that reach each kind of kernel."""

from functools import partial

import numpy as np
import pytest

from support.compare import assert_close, assert_equal, error_relative_to_largest
from support.frontend import mx, nd
from support.networks import noise

pytestmark = pytest.mark.usefixtures("device")

# From a row in one GPU thread, by a warp and a block, to one that no block holds.
LENGTHS = [2, 31, 128, 513, 768, 1025, 4100, 8191, 8192, 8193]
LIMITS = {"float16": 2e-3, "float32": 5e-6, "float64": 1e-12}


def with_gradient(function, x, head):
    x.attach_grad()
    with mx.autograd.record():
        y = function(x)
    y.backward(nd.array(head, dtype=x.dtype))
    return y.asnumpy(), x.grad.asnumpy()


def softmax(x, head):
    y = np.exp(x) / np.exp(x).sum(-1, keepdims=True)
    return y, y * (head - (head * y).sum(-1, keepdims=True))


def standardized(x, head, axes, eps):
    spread = np.sqrt(x.var(axes, keepdims=True) + eps)
    y = (x - x.mean(axes, keepdims=True)) / spread
    slope = (head * y).mean(axes, keepdims=True)
    return y, (head - head.mean(axes, keepdims=True) - y * slope) / spread


@pytest.mark.parametrize("dtype", LIMITS)
@pytest.mark.parametrize("length", LENGTHS)
def test_softmax_and_layer_norm(length, dtype):
    x, head = (noise(3, 47, length, seed=seed).astype(dtype).astype(float) for seed in (0, 1))
    gamma, beta = nd.ones(length, dtype=dtype), nd.zeros(length, dtype=dtype)
    for function, wanted in [
        (nd.softmax, softmax(x, head)),
        (lambda x: nd.LayerNorm(x, gamma, beta, eps=0.25), standardized(x, head, -1, 0.25)),
    ]:
        for got, want in zip(with_gradient(function, nd.array(x, dtype=dtype), head), wanted):
            assert error_relative_to_largest(got, want) < LIMITS[dtype]


@pytest.mark.parametrize("length", LENGTHS)
def test_rows_are_overwritten_in_place_at_any_alignment(length):
    flat = noise(1 + 9 * length)
    array = nd.array(flat)
    rows = array[1:].reshape(9, length)
    nd.softmax(rows, out=rows)
    assert_close(rows, softmax(flat[1:].reshape(9, length).astype(float), 0)[0])
    assert array[0].asscalar() == flat[0]


def test_a_nan_spoils_only_its_own_row():
    x = noise(40, 50)
    x[17, 33] = np.nan
    assert_close(nd.softmax(nd.array(x)), softmax(x.astype(float), 0)[0])


def test_a_total_wraps_before_it_is_used():
    data = mx.sym.var("data")
    x = nd.array(100 * noise(5, 300), dtype="int8")
    symbol = mx.sym.broadcast_greater(data, data.sum(1, keepdims=True))
    want = x.asnumpy() > x.asnumpy().sum(1, dtype="int8", keepdims=True)
    assert_equal(symbol.eval(x.context, data=x)[0], want)


@pytest.mark.parametrize(
    "shape", [(3, 5), (1000, 1), (70001, 24), (300, 700), (3, 300007)], ids=str
)
@pytest.mark.parametrize("axis", [0, 1, None])
def test_every_element_counts_once(shape, axis):
    x = (1000 * noise(*shape)).astype("int32")
    for name in ("sum", "max"):
        got = getattr(nd.array(x, dtype="int32"), name)(axis, keepdims=True)
        assert_equal(got, getattr(x, name)(axis, keepdims=True))


@pytest.mark.parametrize("axis", [1, 3])
@pytest.mark.parametrize(("offset", "outlier"), [(0, 0), (4096, 0), (0, 1e4)])
def test_batch_norm_keeps_its_digits_far_from_zero(offset, outlier, axis):
    """The outlier is one of the elements from which the mean is first guessed."""
    x, head = np.round(64 * noise(16, 32, 32, 32)) / 4 + offset, noise(16, 32, 32, 32, seed=1)
    x[2, 4, 4, 4] += outlier
    others = tuple(other for other in range(4) if other != axis)
    ones, zeros, mean, variance = nd.ones(32), nd.zeros(32), nd.zeros(32), nd.zeros(32)
    normalize = lambda x: nd.BatchNorm(x, ones, zeros, mean, variance, axis=axis, momentum=0)  # noqa: E731
    _, gradient = with_gradient(normalize, nd.array(x), head)
    x = x.astype(float)
    np.testing.assert_allclose(variance.asnumpy(), x.var(others), rtol=5e-6)
    assert_close(mean, x.mean(others))
    assert error_relative_to_largest(gradient, standardized(x, head, others, 1e-3)[1]) < 5e-6


def test_global_max_pooling_of_a_line_longer_than_any_kernel():
    x = noise(1, 2, 2**20 + 3)
    pool = partial(nd.Pooling, global_pool=True, pool_type="max")
    maxima, gradient = with_gradient(pool, nd.array(x), np.ones((1, 2, 1)))
    assert_equal(maxima, x.max(2, keepdims=True))
    assert_equal(gradient, np.arange(x.shape[2]) == x.argmax(2)[..., None])
