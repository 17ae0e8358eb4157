"""The CPU's sorts, searches, scans, scatters, products and reductions against NumPy, at sizes that
reach each of their methods and each way of dividing them between threads."""

import itertools
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from support.compare import assert_close, assert_equal, error_relative_to_largest
from support.frontend import mx, nd
from support.networks import noise
from support.oracle import in_new_process

# Shapes around an axis, which is the middle one.
LINES = [(1, 300_007, 1), (3, 70_001, 1), (9001, 13, 1), (700, 530, 1)]
LINES += [(1, 40_003, 7), (2, 9, 30_011), (40, 50, 60), (1, 4500, 100)]
EDGES = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-42, -1e-42]


def array(values):
    return nd.array(values, dtype=values.dtype)


def whole(*shape, low=-4, high=5, dtype="float32", seed=0):
    """Whole numbers, whose sums are exact in any order."""
    return np.random.RandomState(seed).randint(low, high, shape).astype(dtype)


def assorted(shape, dtype):
    """Spread values, ties, equal values, sorted values and extremes."""
    spread = (noise(*shape) * 1e6).astype(dtype)
    edges = EDGES if spread.dtype.kind == "f" else [-(2**63), 2**63 - 1, 0]
    extreme = spread.copy()
    places = whole(40, low=0, high=extreme.size, dtype="int64")
    extreme.flat[places] = np.resize(np.array(edges, dtype), 40)
    return spread, whole(*shape, dtype=dtype), np.ones(shape, dtype), np.sort(spread, 1), extreme


def stable_order(x, ascending):
    if ascending:
        return np.argsort(x, 1, kind="stable")
    return x.shape[1] - 1 - np.argsort(x[:, ::-1], 1, kind="stable")[:, ::-1]


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
@pytest.mark.parametrize(
    "shape", [(1, 140_003), (9, 4099), (70, 333), (900, 32), (900, 5)], ids=str
)
def test_sorting(shape, dtype):
    for turn, x in enumerate(assorted(shape, dtype)):
        for ascending in [turn % 2 == 0] if 0 < turn < 3 else [True, False]:
            wanted, n = stable_order(x, ascending), shape[1]
            for k in {1, 5, max(n // 40, 1), n // 3, n}:
                got = nd.topk(array(x), k=k, is_ascend=ascending, dtype="int64")
                assert_equal(got, wanted[:, :k], f"the first {k} in turn {turn}")


@pytest.mark.parametrize("dtype", ["float64", "int64"])
@pytest.mark.parametrize("clusters", [1, 3, 5000])
@pytest.mark.parametrize("spread", [3, 2**11, 2**20])
def test_sorting_keys_that_differ_only_in_their_last_digits(clusters, spread, dtype):
    centres = whole(2, 140_003, low=0, high=clusters, dtype="int64") * 2**46 + 2**60
    bits = centres + whole(2, 140_003, low=0, high=spread, dtype="int64", seed=1)
    bits[:, 7] = 0
    x = bits.view(dtype)
    for ascending in True, False:
        got = nd.argsort(array(x), is_ascend=ascending, dtype="int64")
        assert_equal(got, stable_order(x, ascending))


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
@pytest.mark.parametrize("shape", LINES, ids=str)
def test_searching(shape, dtype):
    for x in assorted(shape, dtype):
        assert_equal(nd.argmax(array(x), axis=1), x.argmax(1))
        assert_equal(nd.argmin(array(x), axis=1), x.argmin(1))


@pytest.mark.parametrize("shape", LINES, ids=str)
def test_running_sums(shape):
    x, head = whole(*shape), whole(*shape, seed=1)
    data = array(x)
    data.attach_grad()
    with mx.autograd.record():
        sums = nd.cumsum(data, axis=1)
    sums.backward(array(head))
    assert_equal(sums, x.cumsum(1))
    assert_equal(data.grad, head[:, ::-1].cumsum(1)[:, ::-1])


def test_running_sums_of_weights_never_fall_and_keep_their_digits():
    weights = noise(1_000_000).clip(0, None)
    sums = nd.cumsum(array(weights), axis=0).asnumpy()
    steps = np.diff(sums)
    assert (steps >= 0).all() and (steps[weights[1:] == 0] == 0).all()
    assert error_relative_to_largest(sums, weights.cumsum(dtype="float64")) < 1e-6


@pytest.mark.parametrize(
    ("shape", "count"),
    [((1, 5000, 1), 600_000), ((1, 3, 20), 50_000), ((1, 300, 200), 9000)]
    + [((3, 70, 9), 40_000), ((500, 30, 1), 700), ((1, 4, 100_003), 7)]
    + [((3, 50, short), 30_001) for short in (2, 3, 4)],
    ids=str,
)
def test_gathering_and_scattering_rows(shape, count):
    x, at = noise(*shape), whole(count, low=0, high=shape[1], dtype="int64")
    head, data, wanted = noise(shape[0], count, shape[2], seed=1), array(x), np.zeros_like(x)
    data.attach_grad()
    with mx.autograd.record():
        taken = nd.take(data, array(at), axis=1)
    taken.backward(array(head))
    np.add.at(wanted, (slice(None), at), head)
    assert_equal(taken, x[:, at])
    # Updates are added in their order, so even the rounding is NumPy's.
    assert_equal(data.grad, wanted)


@pytest.mark.parametrize("shape", [(300, 700, 3), (2, 700, 1), (1, 50, 9000)], ids=str)
def test_gathering_a_range_of_rows(shape):
    x, n = noise(*shape), shape[1]
    for at in np.arange(n), np.arange(5, n - 2), np.arange(-1, 9), np.arange(n - 4, n + 1):
        assert_equal(nd.take(array(x), array(at), axis=1), x.take(at, 1, mode="clip"))


def test_the_last_update_wins():
    at, updates = whole(400_000, low=0, high=9000, dtype="int64"), noise(400_000)
    wanted = np.zeros(9001, "float32")
    wanted[at] = updates
    assert_equal(nd.scatter_nd(array(updates), array(at[None]), shape=(9001,)), wanted)


@pytest.mark.parametrize("kind", ["max", "sum"])
@pytest.mark.parametrize("shape", [(1, 3, 602, 500), (1, 200, 62, 60), (5, 20, 62, 60)], ids=str)
def test_pooling_gradients(shape, kind):
    x = np.random.RandomState(0).permutation(np.prod(shape)).reshape(shape).astype("float32")
    data, wanted = array(x), np.zeros_like(x)
    data.attach_grad()
    with mx.autograd.record():
        y = nd.Pooling(data, kernel=(4, 3), stride=(2, 1), pool_type=kind)
    head = whole(*y.shape)
    y.backward(array(head))
    y = y.asnumpy()
    for i, j in np.ndindex(4, 3):
        window = (..., slice(i, i + 2 * y.shape[2], 2), slice(j, j + y.shape[3]))
        wanted[window] += head * (x[window] == y if kind == "max" else 1)
    assert_equal(data.grad, wanted)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("channels", [1, 16, 23])
def test_the_first_maximum_or_nan_gets_the_gradient(channels, dtype):
    x = np.array([-np.inf, -np.inf, 0, 1, np.nan], dtype)[whole(2, channels, 900, low=0, dtype=int)]
    data = array(x)
    data.attach_grad()
    with mx.autograd.record():
        y = nd.Pooling(data, kernel=(3,), stride=(3,), pool_type="max")
    y.backward()
    assert_equal(data.grad, np.eye(3)[x.reshape(-1, 3).argmax(1)].reshape(x.shape))


@pytest.mark.parametrize("shape", [(2, 9, 1), (2, 9, 5), (3, 20, 1001)], ids=str)
def test_pooling_of_squares(shape):
    x = whole(*shape)
    squares = np.pad(x**2, [(0, 0), (2, 2), (0, 0)])
    energy = sum(squares[:, tap : tap + shape[1]] for tap in range(5))
    got = nd.LRN(array(x[..., None]), nsize=5, alpha=5, knorm=1)
    assert_close(got, (x / (1 + energy) ** 0.75)[..., None])


@pytest.mark.parametrize(
    "sizes",
    [(1, 300, 200, 310), (1, 20, 30_011, 17), (1, 1, 1500, 1100), (1, 1100, 1500, 1)]
    + [(3, 70, 3000, 50), (5, 130, 90, 140), (4000, 5, 7, 3), (2, 8, 700, 900), (1, 37, 500, 301)],
    ids=str,
)
def test_products(sizes):
    batch, m, k, n = sizes
    a, b = whole(batch, m, k), whole(batch, k, n, seed=1)
    assert_equal(nd.batch_dot(array(a), array(b)), a @ b)
    flipped = [array(x.transpose(0, 2, 1).copy()) for x in (a, b)]
    assert_equal(nd.batch_dot(*flipped, transpose_a=True, transpose_b=True), a @ b)


@pytest.mark.parametrize(
    ("shape", "axes"),
    [((5, 140_001), 0), ((140_001, 5), 1), ((3, 4, 50_001), 1), ((300, 3, 70, 2, 9), (1, 3))],
    ids=str,
)
def test_reductions_with_many_results(shape, axes):
    x = whole(*shape)
    assert_equal(nd.sum(array(x), axis=axes), x.sum(axes))
    assert_equal(nd.max(array(x.astype("int32")), axis=axes), x.max(axes))
    if isinstance(axes, int):
        assert_equal(nd.argmin(array(x.astype("int8")), axis=axes), x.argmin(axes))


@pytest.mark.parametrize("width", [1, 3, 7, 8, 9, 63, 300])
def test_short_rows(width):
    x, column = whole(300_000 // width, width), whole(300_000 // width, 1, seed=1)
    assert_equal(array(x) * array(column) + array(x[:1]), x * column + x[:1])
    assert_equal(nd.concat(array(x), nd.flip(array(x), 1)), np.hstack([x, x[:, ::-1]]))
    assert_equal(array(column).broadcast_to(x.shape), np.broadcast_to(column, x.shape))
    x[5, 0] = np.nan
    for name, axis in itertools.product(["sum", "max", "min"], [0, 1]):
        assert_equal(getattr(nd, name)(array(x), axis=axis), getattr(np, name)(x, axis))


@pytest.mark.parametrize(
    "shape", [(1, 700, 301), (5, 40, 2051), (90, 21, 50), (3, 500, 9)], ids=str
)
def test_a_map_reads_an_array_across_its_rows(shape):
    a, b = whole(*shape), whole(*shape, seed=1)
    symbol = mx.sym.var("a") * mx.sym.swapaxes(mx.sym.var("b"), 1, 2)
    assert_equal(symbol.eval(a=array(a), b=array(b.swapaxes(1, 2).copy()))[0], a * b)


@pytest.mark.parametrize(("dtype", "limit"), [("float32", 1e-5), ("float64", 1e-13)])
@pytest.mark.parametrize(("batch", "n"), [(1, 1), (4003, 3), (67, 33), (9, 64), (1, 530)])
def test_factors(batch, n, dtype, limit):
    x = noise(batch, n, n).astype("float64")
    definite = x @ x.transpose(0, 2, 1) / n + np.eye(n)
    got = nd.linalg.potrf(array(definite.astype(dtype))).asnumpy()
    assert error_relative_to_largest(got, np.linalg.cholesky(definite)) < limit
    # Its rows are out of order, so that LU needs to exchange them.
    mixed = definite[:, np.random.RandomState(0).permutation(n)]
    got = nd.linalg.inverse(array(mixed.astype(dtype))).asnumpy()
    assert error_relative_to_largest(got, np.linalg.inv(mixed)) < limit
    assert_equal(nd.linalg.slogdet(array(mixed.astype(dtype)))[0], np.linalg.slogdet(mixed)[0])
    definite[-1, -1, -1] = -1
    with pytest.raises(mx.MXNetError, match="not positive definite"):
        nd.linalg.potrf(array(definite.astype(dtype))).wait_to_read()


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize(
    "sizes",
    [
        (3001, 200, 95, 0.3),
        (2, 3000, 700, 0.4),
        (900, 50, 1, 0.5),
        (40, 9000, 8, 0.001),
        (3, 4, 2, 0),
    ],
    ids=str,
)
def test_sparse_products(sizes, dtype):
    rows, columns, width, share = sizes
    matrix = whole(rows, columns, low=-1, high=2) * (np.abs(noise(rows, columns)) < share)
    sparse = array(matrix.astype(dtype)).tostype("csr")
    tall, short = whole(rows, width, seed=1), whole(columns, width, seed=2)
    assert_equal(nd.sparse.dot(sparse, array(short.astype(dtype))), matrix @ short)
    product = nd.sparse.dot(sparse, array(tall.astype(dtype)), transpose_a=True)
    assert_equal(product, matrix.T @ tall)
    assert_equal(product.indices, np.flatnonzero(matrix.any(0)))


@pytest.mark.parametrize("length", [32, 77, 5003, 70_001])
def test_rows_and_their_gradients(length):
    x, head = (noise(3, 20, length, seed=seed) for seed in (0, 1))
    gamma = noise(length, seed=2)

    def both_passes(function, dtype):
        data = array(x.astype(dtype))
        data.attach_grad()
        with mx.autograd.record():
            y = function(data)
        y.backward(array(head.astype(dtype)))
        return np.stack([y.asnumpy(), data.grad.asnumpy()])

    def normalized(data):
        return nd.LayerNorm(data, *[array(gamma.astype(data.dtype))] * 2)

    def by_channels(data):
        return nd.InstanceNorm(data, *[array(gamma[:20].astype(data.dtype))] * 2)

    # In float64 the compositions themselves run.
    for function in (nd.softmax, nd.log_softmax, normalized, by_channels):
        got, wanted = (both_passes(function, dtype) for dtype in ("float32", "float64"))
        assert max(map(error_relative_to_largest, got, wanted)) < 2e-6


@pytest.mark.parametrize(
    ("images", "points"),
    [((1, 1, 1, 1), (2, 3)), ((3, 3, 9, 14), (40, 31)), ((1, 10, 70, 33), (50, 60))],
    ids=str,
)
def test_bilinear_sampling_and_its_gradients(images, points):
    x, head = noise(*images), noise(*images[:2], *points, seed=1)
    # Its points are exact in float32. Some lie on pixels, some at the edges and some outside.
    grid = whole(images[0], 2, *points, low=-48, high=49) / 32
    grid.flat[:4] = [np.nan, np.inf, -np.inf, 1e30]

    def both_passes(dtype):
        inputs = [array(it.astype(dtype)) for it in (x, grid)]
        for data in inputs:
            data.attach_grad()
        with mx.autograd.record():
            y = nd.BilinearSampler(*inputs)
        y.backward(array(head.astype(dtype)))
        return y, *(data.grad for data in inputs)

    # In float64 the composition itself runs.
    for got, wanted in zip(both_passes("float32"), both_passes("float64")):
        assert_close(got, wanted)


def filter_gradient(x, head, kernel, stride, pad, groups):
    weight = nd.zeros((head.shape[1], x.shape[1] // groups, kernel, kernel), dtype=x.dtype)
    weight.attach_grad()
    window = {"kernel": (kernel,) * 2, "stride": (stride,) * 2, "pad": (pad,) * 2}
    with mx.autograd.record():
        y = nd.Convolution(
            array(x), weight, num_filter=len(weight), num_group=groups, no_bias=True, **window
        )
    y.backward(array(head))
    return weight.grad.asnumpy()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "shape, filters, kernel, stride, pad, groups",
    [
        ((3, 3, 61, 47), 20, 7, 2, 3, 1),
        ((2, 70, 45, 31), 83, 3, 1, 1, 1),
        ((9, 40, 18, 18), 130, 3, 1, 0, 1),
        ((2, 200, 9, 10), 50, 3, 1, 2, 1),
        ((5, 90, 23, 17), 7, 1, 1, 0, 1),
        ((2, 30, 20, 21), 18, 3, 2, 1, 6),
    ],
)
def test_filter_gradients(shape, filters, kernel, stride, pad, groups, dtype):
    def windows(x):
        padded = np.pad(x.astype("float64"), [(0, 0)] * 2 + [(pad, pad)] * 2)
        every = np.lib.stride_tricks.sliding_window_view(padded, (kernel, kernel), (2, 3))
        return every[:, :, ::stride, ::stride]

    def check(x, head):
        parts = zip(np.split(head, groups, 1), np.split(windows(x), groups, 1))
        with np.errstate(invalid="ignore"):
            want = np.concatenate([np.tensordot(h, w, [(0, 2, 3)] * 2) for h, w in parts])
        got, is_finite = filter_gradient(x, head, kernel, stride, pad, groups), np.isfinite(want)
        assert_equal(np.isfinite(got), is_finite)
        limit = 1e-5 if dtype == "float32" else 1e-13
        assert error_relative_to_largest(got[is_finite], want[is_finite]) < limit

    x = noise(*shape).astype(dtype)
    head = noise(shape[0], filters, *windows(x).shape[2:4], seed=1).astype(dtype)
    check(x, head)
    # No window that has a head gradient reads the outlier.
    marked = np.zeros(shape, bool)
    marked[-1, 1, 6, 6] = True
    check(np.where(marked, 1e9, x), head * ~windows(marked).any((1, 4, 5))[:, None])
    check(np.where(marked, np.inf, x), head)
    head[0, 2, 0, 0] = np.inf
    check(x, head)


def test_bilinear_sampling_has_second_derivatives():
    x, grid = noise(2, 3, 5, 6), whole(2, 2, 4, 7, low=-15, high=15) / 16 + 1 / 32
    step = noise(*x.shape, seed=1)

    def squared_slope(images):
        inputs = [array(it.astype("float32")) for it in (images, grid)]
        for data in inputs:
            data.attach_grad()
        with mx.autograd.record():
            y = nd.BilinearSampler(*inputs)
            total = mx.autograd.grad(y, inputs, create_graph=True)[1].square().sum()
        total.backward()
        return total.asscalar(), inputs[0].grad.asnumpy()

    # It is quadratic in the images, so that a central difference is exact.
    change = (squared_slope(x + step)[0] - squared_slope(x - step)[0]) / 2
    assert (squared_slope(x)[1] * step).sum() == pytest.approx(change, rel=1e-3)


def test_an_infinite_pixel_reaches_no_point_outside_the_image():
    grid = array(np.array([-9, 9, 0, 0, 0, -9, 9, 0], "float32").reshape(1, 2, 1, 4))
    y = nd.BilinearSampler(nd.full((1, 1, 4, 4), np.inf), grid)
    assert_equal(y.reshape(-1), [0, 0, 0, np.inf])


@pytest.mark.parametrize(("rows", "n"), [(1, 1), (700, 16), (9, 1009), (2, 6000)])
def test_fourier_transforms_of_real_rows(rows, n):
    x = noise(rows, n)
    got = nd.contrib.fft(array(x)).asnumpy().view("complex64")
    assert error_relative_to_largest(got, np.fft.fft(x.astype("float64"))) < 1e-6


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("stride", [1, 2, 3])
def test_pooling_of_few_channels(channels, stride):
    x = whole(2, 8, 37, 301)
    x[0, 0, 5, 7] = np.nan
    for kind in "max", "sum":
        window = {"kernel": (3, 4), "pad": (1, 2), "stride": (2, stride), "pool_type": kind}
        among_many = nd.Pooling(array(x), **window)[:, :channels]
        assert_equal(nd.Pooling(array(x[:, :channels].copy()), **window), among_many)


@pytest.mark.parametrize("n", [1, 2, 5, 12])
def test_stacks_of_small_systems(n):
    a, b = noise(1003, n, n).astype("float64"), noise(1003, n, 3, seed=1).astype("float64")
    got = mx.np.linalg.solve(*(mx.np.array(it, dtype="float64") for it in (a, b))).asnumpy()
    assert error_relative_to_largest(got, np.linalg.solve(a, b)) < 1e-9
    a[7, :, n // 2] = 0
    assert_close(nd.linalg.det(array(a)), np.linalg.det(a))
    with pytest.raises(mx.MXNetError, match="singular"):
        nd.linalg.inverse(array(a)).wait_to_read()


def test_adaptive_windows_of_every_width():
    for size, count in itertools.product(range(1, 15), range(1, 10)):
        x = whole(1, 2, size, 1)
        edges = [(i * size // count, -(-(i + 1) * size // count)) for i in range(count)]
        wanted = np.stack([x[:, :, start:end].mean(2) for start, end in edges], 2)
        assert_close(nd.contrib.AdaptiveAvgPooling2D(array(x), output_size=(count, 1)), wanted)


def tridiagonal(diagonal, beside):
    return np.diag(diagonal) + np.diag(beside, 1) + np.diag(beside, -1)


def hard_symmetric_matrices(n):
    x, ones, grades = noise(n, n).astype("float64"), np.ones(n), np.logspace(0, -250, n)
    matrices = [x + x.T, np.outer(x[0], x[0]), np.zeros((n, n)), np.ones((n, n)), np.eye(n)]
    matrices += [(x + x.T) * np.outer(it, it) for it in (grades, grades[::-1], grades**0.05)]
    matrices += [tridiagonal(0 * ones, it[1:]) for it in (ones, grades, grades[::-1])]
    # Wilkinson's matrix has pairs of eigenvalues that are almost equal.
    return [*matrices, tridiagonal(abs(np.arange(n) - n // 2), ones[1:]), 1e300 * matrices[0]]


@pytest.mark.parametrize("n", [1, 2, 3, 32, 33, 100, 301])
def test_eigenvectors_of_symmetric_matrices(n):
    grades = np.logspace(-80, 0, n)
    for a in [*hard_symmetric_matrices(n), tridiagonal(0 * grades, grades[1:])]:
        rows, values = (factor.asnumpy() for factor in nd.linalg.syevd(array(a)))
        assert (np.diff(values) >= 0).all()
        np.testing.assert_allclose(rows @ rows.T, np.eye(n), 0, 2e-13)
        np.testing.assert_allclose(rows.T * values @ rows, a, 0, 2e-13 * abs(values).max())


@pytest.mark.parametrize("n", [1, 2, 3, 21, 150])
def test_eigenvalues_without_their_vectors(n):
    matrices = hard_symmetric_matrices(n)
    got = mx.np.linalg.eigvalsh(mx.np.array(np.stack(matrices), dtype="float64")).asnumpy()
    # NumPy's own `eigvalsh` loses half its digits on one of the graded matrices.
    for values, wanted in zip(got, np.linalg.eigh(matrices)[0]):
        np.testing.assert_allclose(values, wanted, 0, 5e-14 * abs(wanted).max())


def symmetric_eigenvalues():
    x = noise(5, 9, 9)
    return mx.np.linalg.eigvalsh(mx.np.array(x + x.transpose(0, 2, 1))).asnumpy()


def test_eigenvalues_are_those_of_the_composition():
    composed = in_new_process(symmetric_eigenvalues, MXNET_USE_FUSION="0")
    assert_close(symmetric_eigenvalues(), composed)


def test_rare_arguments_of_elementary_functions():
    sizes = np.array([0, 1e-40, 0.3, 1, 7, 89, 9e5, 2e6, 1e20, 3e38, np.inf, np.nan], "float32")
    x = np.concatenate([sizes, -sizes])
    pairs = [it.ravel() for it in np.meshgrid(x, x)]
    names = "sin cos tan sinh cosh arcsin arccos arctan arcsinh arccosh arctanh log2 log10 cbrt"
    calls = [(name, [x]) for name in names.split()] + [("hypot", pairs), ("arctan2", pairs)]
    for name, arguments in [*calls, ("mod", [it[pairs[1] != 0] for it in pairs])]:
        got = getattr(mx.np, name)(*map(mx.np.array, arguments)).asnumpy()
        with np.errstate(all="ignore"):
            wanted = getattr(np, name)(*(it.astype("float64") for it in arguments))
            np.testing.assert_allclose(got, wanted.astype("float32"), 5e-7, 2e-45, err_msg=name)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_draw_does_not_depend_on_how_many_are_made(dtype):
    def draws(count):
        mx.random.seed(5)
        return nd.random.uniform(shape=count, dtype=dtype).asnumpy()

    many = draws(700_001)
    for count in (1, 3, 37, 200_002):
        assert_equal(draws(count), many[:count])


def run_matched_compositions():
    x, gamma = nd.ones((4, 64)), nd.ones(64)
    x.attach_grad(), gamma.attach_grad()
    with mx.autograd.record():
        y = nd.log_softmax(nd.softmax(nd.LayerNorm(x, gamma, gamma)))
    y.backward()
    nd.argmax(x, axis=0), nd.argmin(x.astype("int64"), axis=1)
    nd.sparse.dot(x.tostype("csr"), x, transpose_a=True)
    images = nd.ones((1, 2, 3, 3))
    images.attach_grad()
    with mx.autograd.record():
        y = nd.BilinearSampler(images, images)
    y.backward()
    nd.LRN(nd.ones((1, 5, 3, 3)), nsize=3)
    nd.contrib.fft(x), mx.np.linalg.eigvalsh(mx.np.eye(3))


def test_compositions_get_their_kernels(capfd):
    """A change to a body would otherwise lose its kernel unnoticed."""
    in_new_process(run_matched_compositions, MXRS_DUMP_IR="1")
    dump = capfd.readouterr().err
    gradients = ["softmax_grad", "log_softmax_grad", "normalize_grad"]
    others = ["spread_segments", "sample", "sample_grad", "real_fourier", "symmetric_eigenvalues"]
    for kernel in [*gradients, "arg_max", "arg_min", "pool_squares", *others]:
        assert re.search(rf"^(tmp|out)\d.* = {kernel}\b", dump, re.MULTILINE), kernel


@pytest.mark.parametrize(("threads", "isa"), [(16, "avx2"), (64, ""), (1, "portable")])
def test_other_processors(threads, isa):
    chosen = "not (other_processors or compositions or float64)"
    command = [sys.executable, "-m", "pytest", __file__, "-k", chosen]
    settings = {**os.environ, "OMP_NUM_THREADS": str(threads), "MXRS_CPU_ISA": isa}
    run = subprocess.run(command, env=settings, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
