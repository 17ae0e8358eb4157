"""Values at and past the edge of a dtype's range."""

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.frontend import mx, nd
from support.networks import noise
from support.oracle import original

INTEGERS = ["int8", "uint8", "int32", "int64"]
UNFIT = [np.nan, np.inf, -np.inf, 1e10, -1e10, 2**31, 3e9 + 5, -(2**31) - 5, 1e19, 300.5, -1.5]


def conversions(source, target):
    """By a cast, as a parameter, and as a class or an index."""
    with np.errstate(over="ignore"):
        array = nd.array(np.tile(np.array(UNFIT, source), 50), dtype=source)
    table = nd.arange(3)
    results = [array.astype(target), nd.one_hot(array, 3), nd.take(table, array)]
    results += [nd.full(1, value, dtype=target) for value in UNFIT]
    results.append(nd.arange(5, dtype=target).clip(1, np.inf).clip(-1e30, 3.5))
    return [result.asnumpy() for result in results]


@pytest.mark.original
@pytest.mark.parametrize("target", INTEGERS)
@pytest.mark.parametrize("source", ["float16", "float32", "float64"])
def test_floats_become_the_integers_that_they_do_in_the_original(source, target):
    for got, want in zip(conversions(source, target), original(conversions, source, target)):
        assert_equal(got, want)


@pytest.mark.parametrize("target", INTEGERS)
@pytest.mark.parametrize("source", ["float32", "float64"])
def test_a_float_that_does_not_fit_is_the_lowest_int32_or_int64(source, target, device):
    floats, lowest = np.array(UNFIT, source), -(2**63 if target == "int64" else 2**31)
    want = np.where(np.abs(floats) < -lowest, floats, lowest).astype("int64").astype(target)
    cast, classes, _, *filled, clipped = conversions(source, target)
    assert_equal(cast, np.tile(want, 50))
    assert_equal(np.concatenate(filled)[:3], want[:3])
    assert_equal(clipped, [1, 1, 2, 3, 3])
    assert not classes.any()


def test_the_largest_int64_survives_being_passed_as_a_double(device):
    array = nd.zeros(2, dtype="int64")
    array[1:] = np.iinfo("int64").max
    assert_equal(array, [0, np.iinfo("int64").max])


@pytest.mark.parametrize("stype", ["default", "row_sparse", "csr"])
@pytest.mark.parametrize("scale", [1e-320, 1e-200, 1e-100, 1, 1e100, 1e200, 1e307])
def test_a_norm_in_float64_neither_overflows_nor_vanishes(scale, stype, device):
    x = nd.array(np.array([[3, 4], [0, 0], [12, 0]]) * scale, dtype="float64")
    tolerance = 1e-14 if scale > 1e-300 else 1e-3
    assert_close(x.tostype(stype).norm().asnumpy() / scale, [13], tolerance=tolerance)
    assert_close(x.tostype(stype).norm(axis=1).asnumpy() / scale, [5, 0, 12], tolerance=tolerance)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_gradient_of_such_a_norm_is_the_direction(scale, device):
    x = nd.array([3 * scale, 4 * scale], dtype="float64")
    x.attach_grad()
    with mx.autograd.record():
        length = x.norm()
    length.backward()
    assert_close(x.grad, [0.6, 0.8])


@pytest.mark.parametrize(("dtype", "low"), [("float16", 0), ("float16", 1), ("float32", 2**20)])
def test_uniform_samples_stay_below_their_upper_bound(dtype, low, device):
    count, high = 200_000, low + 1
    lows, highs = (nd.full(count, bound, dtype=dtype) for bound in (low, high))
    draws = [
        nd.random.uniform(low, high, count, dtype=dtype),
        nd.random.uniform_like(lows, low=low, high=high),
        nd.random.uniform(lows, highs, dtype=dtype),
        mx.np.random.uniform(low, high, count, dtype=dtype),
    ]
    for drawn in draws:
        drawn = drawn.asnumpy().astype("float64")
        assert low <= drawn.min() and drawn.max() < high
        assert abs(drawn.mean() - low - 0.5) < 0.01 + np.spacing(np.array(low, dtype)) / 2


def test_uniform_samples_of_float16_are_seldom_zero(device):
    """One in 4,096 rounds to 1. As zeros, those would spoil a logarithm or a quotient."""
    assert (nd.random.uniform(shape=200_000, dtype="float16").asnumpy() == 0).sum() < 3


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("high", [1, 1.9, 0, -1, -1.9, 1000])
def test_a_uniform_sample_rounds_to_the_float_below_its_upper_bound(high, dtype, device):
    floats = [np.array(high, dtype)]
    for _ in range(3):
        floats.append(np.nextafter(floats[-1], np.array(-np.inf, dtype)))
    bounds = (nd.array([floats[at]], dtype=dtype) for at in (3, 0))
    drawn = nd.random.uniform(*bounds, shape=6000, dtype=dtype).asnumpy()
    counts = np.array([(drawn == value).sum() for value in floats])
    assert counts[0] == 0 and np.abs(counts - [0, 3000, 2000, 1000]).max() < 200


def scaled_layer(kind, gammas, data_scale, weight_scale):
    """A float16 layer and a BatchNorm that gives each channel a spread of its gamma."""
    x = noise(64, 16, 4, 4) * data_scale
    weight = (noise(16, 16, seed=1) * weight_scale).astype("float16")
    x = (x if kind == "convolution" else x[..., 0, 0]).astype("float16")
    product = np.einsum("nc...,fc->nf...", x.astype("float64"), weight.astype("float64"))
    deviation = np.moveaxis(product, 1, 0).reshape(16, -1).std(1)
    nn, options = mx.gluon.nn, {"use_bias": False}
    net = nn.HybridSequential()
    net.add(nn.Conv2D(16, 1, **options) if kind == "convolution" else nn.Dense(16, **options))
    net.add(nn.BatchNorm(epsilon=0))
    net.initialize()
    net.cast("float16")
    net.hybridize()
    net(nd.array(x, dtype="float16"))
    net[0].weight.set_data(nd.array(weight.reshape(net[0].weight.shape), dtype="float16"))
    net[1].running_var.set_data(nd.array(deviation**2))
    for gamma in gammas:
        gamma = np.broadcast_to(gamma, 16)
        net[1].gamma.set_data(nd.array(gamma))
        got = np.moveaxis(net(nd.array(x, dtype="float16")).asnumpy(), 1, -1)
        assert_close(got / gamma, np.moveaxis(product, 1, -1) / deviation, tolerance=5e-3)


@pytest.mark.parametrize("kind", ["convolution", "dense"])
@pytest.mark.parametrize(
    ("gamma", "data_scale", "weight_scale"),
    [
        pytest.param(1e-3, 5000, 0.03, id="underflow"),
        pytest.param([1] * 15 + [1e-3], 5000, 0.03, id="one channel"),
        pytest.param(1e3, 1e-3, 100, id="overflow"),
        pytest.param(1, [[[3e4]]] + [[[1]]] * 15, [1e-6] + [1] * 15, id="one large feature"),
    ],
)
def test_a_scale_after_a_float16_layer_keeps_its_range(
    kind, gamma, data_scale, weight_scale, device
):
    """The weights change from ones that float16 can scale to ones that it cannot, and back."""
    scaled_layer(kind, [1, gamma, 1], np.array(data_scale), np.array(weight_scale))


@pytest.mark.parametrize("kind", ["FullyConnected", "Convolution"])
def test_a_scale_after_a_float32_layer_does_not_overflow(kind, device):
    x, weight = nd.full((2, 4, 1, 1), 1e-30), nd.full((4, 4, 1, 1), 1e25)
    layer = mx.sym.Convolution(mx.sym.var("x"), kernel=(1, 1), num_filter=4, no_bias=True)
    if kind == "FullyConnected":
        layer = mx.sym.FullyConnected(mx.sym.var("x"), num_hidden=4, no_bias=True)
        weight = weight.flatten()
    planned = nd.CachedOp(mx.sym.BatchNorm(layer, fix_gamma=False, eps=0))
    for gamma in 1, 1e25, 1:
        y = planned(x, weight, nd.full(4, gamma), nd.zeros(4), nd.zeros(4), nd.ones(4))
        assert_close(y.asnumpy().ravel() / np.float32(4e-5 * gamma), np.ones(8))


def test_mx_nd_truncates_a_fraction_as_the_original_does(device):
    x = nd.array([0, 1, 3], dtype="int32")
    assert_equal(nd.stack(x * 2.5, nd.maximum(x, 2.5)), [[0, 2, 6], [2, 2, 3]])
