"""What the samples cannot show of linear algebra: size, degenerate input, failures, derivatives."""

import numpy as np
import pytest

from support import registry
from support.compare import assert_close, assert_equal
from support.frontend import MXNetError, mx, nd

PRECISION = {"float32": 1e-4, "float64": 1e-12}


@pytest.fixture(autouse=True)
def numpy_shapes_on_each_device(device):
    with mx.np_shape(True):
        yield
    nd.waitall()


def call(name, *inputs, **parameters):
    arrays = [nd.array(x, dtype=x.dtype) for x in inputs]
    return [output.asnumpy() for output in registry.invoke(name, arrays, parameters)]


def normal(*shape, seed=0):
    return np.random.RandomState(seed).randn(*shape)


def t(x):
    return x.swapaxes(-1, -2)


def identity_like(x):
    return np.broadcast_to(np.eye(x.shape[-1]), x.shape)


def assert_rebuilds(got, want):
    error = np.abs(got - want).max()
    assert error <= PRECISION[got.dtype.name] * np.abs(want).max()


def assert_orthonormal_rows(x):
    assert_rebuilds(x @ t(x), identity_like(x @ t(x)))


@pytest.mark.parametrize("condition", [1, 1e2, 3e3, 1e4, 3e4, 1e6])
@pytest.mark.parametrize("shape", [(6, 6), (40, 300), (310, 320)], ids=str)
def test_small_singular_values_keep_their_digits(shape, condition):
    """This holds on the CPU, which computes them in float64."""
    u, _, v = np.linalg.svd(normal(*shape), full_matrices=False)
    a = (u * np.geomspace(1, 1 / condition, len(u)) @ v).astype("float32")
    with mx.cpu():
        _, s, v = call("_npi_svd", a)
    np.testing.assert_allclose(s, np.linalg.svd(a.astype("float64"), compute_uv=False), rtol=2e-7)
    assert_orthonormal_rows(v)


@pytest.mark.parametrize("value", [0, 1, 1e-30, 1e30])
def test_the_svd_of_a_constant_matrix(value):
    _, s, v = call("_npi_svd", np.full((8, 18), value, "float32"))
    np.testing.assert_allclose(s, [12 * value] + [0] * 7, atol=1e-6 * value)
    assert_orthonormal_rows(v)


def check_orthogonal_decompositions(a):
    q, lower = call("_linalg_gelqf", a)
    assert_equal(lower, np.tril(lower))
    assert_rebuilds(lower @ q, a)
    assert_orthonormal_rows(q)

    ut, s, v = call("_npi_svd", a)
    assert (np.diff(s) <= 0).all() and (s >= 0).all()
    assert_rebuilds(ut * s[..., None, :] @ v, a)
    assert_orthonormal_rows(ut)
    assert_orthonormal_rows(v)

    square = a[..., : a.shape[-2]]
    u, w = call("_linalg_syevd", square)
    assert (np.diff(w) >= 0).all()
    assert_rebuilds(t(u) * w[..., None, :] @ u, np.tril(square) + t(np.tril(square, -1)))
    assert_orthonormal_rows(u)


# Large enough for blocked methods and threads, with and without the GPU's batched routines.
STACKS = [(1, 1), (1, 150), (2, 130), (40, 9)]
each_dtype = pytest.mark.parametrize("dtype", PRECISION)


@each_dtype
@pytest.mark.parametrize(("batch", "n"), STACKS)
def test_decompositions_rebuild_their_matrices(batch, n, dtype):
    check_orthogonal_decompositions(normal(batch, n, 2 * n + 1).astype(dtype))


DEGENERATE = {
    "zeros": np.zeros((5, 7)),
    "ones": np.ones((140, 300)),
    "identity": np.eye(140),
    "low rank": normal(140, 3) @ normal(3, 150),
    "repeated rows": normal(20, 60).repeat(3, 0),
    "graded": normal(40, 40) * np.logspace(0, -30, 40),
}


@each_dtype
@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_matrices_decompose(name, dtype):
    check_orthogonal_decompositions(DEGENERATE[name].astype(dtype))


@pytest.mark.parametrize(
    ("dtype", "scale"),
    [("float32", 1e30), ("float32", 1e-30), ("float64", 1e250), ("float64", 1e-250)],
)
def test_squares_may_overflow_or_vanish(dtype, scale):
    a = normal(4, 6)
    check_orthogonal_decompositions((a * scale).astype(dtype))
    [norm] = call("_npi_norm", (a * scale).astype(dtype), flag=-2)
    assert_close(norm / norm.dtype.type(scale), np.linalg.norm(a))


@each_dtype
@pytest.mark.parametrize(("batch", "n"), [*STACKS, (70_000, 2)])
def test_inverses_and_determinants(batch, n, dtype):
    a = (normal(batch, n, n) / (8 * n**0.5) + np.eye(n)[::-1]).astype(dtype)
    b = normal(batch, n, 37, seed=1).astype(dtype)
    assert_rebuilds(call("_linalg_inverse", a)[0] @ a, identity_like(a))
    assert_rebuilds(a @ call("_npi_solve", a, b)[0], b)
    assert_rebuilds(call("_linalg_det", a)[0], np.linalg.det(a.astype("float64")))

    [factor] = call("_linalg_potrf", a @ t(a))
    assert_rebuilds(factor @ t(factor), a @ t(a))
    assert_rebuilds(call("_linalg_potri", factor)[0] @ a @ t(a), identity_like(a))


@each_dtype
@pytest.mark.parametrize(("batch", "n"), [*STACKS, (1, 520)])
def test_real_eigenvalues_of_general_matrices(batch, n, dtype):
    basis, want = normal(batch, n, n) / (4 * n**0.5) + np.eye(n), np.arange(n) - 2.5
    a = (basis * want @ np.linalg.inv(basis)).astype(dtype)
    w, v = call("_npi_eig", a)
    assert_rebuilds(np.sort(w), want)
    assert_rebuilds(np.sort(call("_npi_eigvals", a)[0]), want)
    assert_rebuilds(v * w[:, None], a @ v)
    assert_close(np.linalg.norm(v, axis=1), np.ones((batch, n)), tolerance=PRECISION[dtype])


@pytest.mark.parametrize(("batch", "n"), [(300, 4), (300, 20), (60, 130), (2, 200)])
def test_repeated_eigenvalues_have_their_vectors(batch, n):
    basis = normal(batch, n, n) / (4 * n**0.5) + np.eye(n)
    want = np.random.RandomState(0).randint(3, size=(batch, n))
    a = basis * want[:, None] @ np.linalg.inv(basis)
    w, v = call("_npi_eig", a)
    assert_rebuilds(np.sort(w), np.sort(want))
    assert_rebuilds(v * w[:, None], a @ v)
    assert_close(np.linalg.norm(v, axis=1), np.ones((batch, n)))
    assert (np.linalg.matrix_rank(v) == n).all()


@pytest.mark.parametrize("n", [2, 12, 30, 200])
@pytest.mark.parametrize("spread", [0, 1e-13, 1e-3])
@pytest.mark.parametrize("value", [0, 2])
def test_a_jordan_block_has_unit_eigenvectors(n, spread, value):
    a = np.eye(n, k=1) + np.diag(value + spread * np.arange(n))
    w, v = call("_npi_eig", a)
    assert_rebuilds(np.sort(w), np.diag(a))
    np.testing.assert_allclose(a @ v, v * w, atol=1e-12)
    assert_close(np.linalg.norm(v, axis=0), np.ones(n))


def test_a_repeated_eigenvalue_is_real():
    for n in range(2, 12):
        assert_rebuilds(np.sort(call("_npi_eigvals", np.ones((n, n)))[0]), n * np.eye(n)[-1])


@each_dtype
def test_fourier_transforms_of_long_and_misaligned_rows(dtype):
    for n in (4096, 1009):
        x = normal(3, n).astype(dtype)
        shifted = nd.zeros(6 * n + 1, dtype=dtype)[1:].reshape(3, 2 * n)
        nd.contrib.fft(nd.array(x, dtype=dtype), out=shifted)
        assert_rebuilds(shifted.asnumpy(), np.fft.fft(x.astype("float64")).view("float64"))
        assert_rebuilds(nd.contrib.ifft(shifted).asnumpy(), x * n)


# Failures

SQUARE = [
    *(f"_linalg_{name}" for name in ("potrf", "gelqf", "syevd", "inverse", "det", "slogdet")),
    *(
        f"_npi_{name}"
        for name in ("svd", "eig", "eigvals", "eigh", "eigvalsh", "pinv_scalar_rcond")
    ),
]


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("name", SQUARE)
def test_a_matrix_that_is_not_finite_gives_nan_and_spoils_no_other(name, bad):
    good = np.array([[3, 1, 0], [1, 4, 1], [0, 1, 6]], "float32")
    stack = np.stack([good, good])
    stack[0, 2, 1] = bad
    results = call(name, stack)
    assert np.isnan(results[-1][0].flat[0])
    for together, alone in zip(results, call(name, good)):
        assert_close(together[1], alone)


@pytest.mark.parametrize("batch", [1, 3])
@pytest.mark.parametrize(
    ("name", "matrix", "cause"),
    [
        ("_linalg_potrf", [[1, 2], [2, 1]], "not positive definite"),
        ("_npi_cholesky", [[0, 0], [0, 1]], "not positive definite"),
        ("_linalg_potri", [[1, 0], [2, 0]], "singular"),
        ("_linalg_inverse", [[1, 2], [2, 4]], "singular"),
        ("_linalg_inverse", [[0, 1], [0, 4]], "singular"),
        ("_npi_solve", [[1, 2], [2, 4]], "singular"),
        ("_npi_eig", [[0, -1], [1, 0]], "not real"),
    ],
)
def test_an_unfit_matrix_is_an_error_at_the_wait(name, matrix, cause, batch):
    stack = nd.array([np.eye(2)] * (batch - 1) + [matrix])
    result = registry.invoke(name, [stack] * (2 if name == "_npi_solve" else 1), {})[0]
    with pytest.raises(MXNetError, match=f"{name}.*{cause}"):
        result.wait_to_read()


@pytest.mark.parametrize(
    ("name", "shapes", "parameters", "cause"),
    [
        *((name, [(3, 2)], {}, "3, 2") for name in SQUARE if "pinv" not in name),
        ("_linalg_inverse", [(3,)], {}, "2 dimensions"),
        ("_linalg_gemm2", [(2, 3), (4, 5)], {}, "4, 5"),
        ("_linalg_gemm2", [(2, 3), (3, 5)], {"axis": 1}, "axis"),
        ("_linalg_gemm", [(2, 3), (3, 5), (2, 4)], {}, "2, 4"),
        ("_linalg_trsm", [(2, 3, 3), (4, 3, 1)], {}, "4, 3, 1"),
        ("_linalg_extractdiag", [(3, 3)], {"offset": 3}, "offset"),
        ("_linalg_maketrian", [(4,)], {}, "4 elements"),
        ("_npi_eigh", [(2, 2)], {"UPLO": "X"}, "UPLO"),
        ("_npi_pinv", [(2, 3, 3), (5,)], {}, "5"),
        ("_npi_tensorinv", [(2, 3, 5)], {}, "6 by 5"),
        ("_npi_tensorsolve", [(2, 2), (3,)], {}, "2 elements"),
        ("_npi_norm", [(2, 2)], {"ord": 3}, "ord 3"),
        ("_contrib_ifft", [(2, 3)], {}, "pairs"),
    ],
)
def test_mistakes_are_named(name, shapes, parameters, cause):
    with pytest.raises(MXNetError, match=f"{name}.*{cause}"):
        registry.invoke(name, [nd.ones(shape) for shape in shapes], parameters)


@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 0, 0)], ids=str)
@pytest.mark.parametrize("name", SQUARE)
def test_empty_matrices(name, shape):
    a = nd.ones(shape)
    a.attach_grad()
    with mx.autograd.record():
        results = registry.invoke(name, [a], {})
    mx.autograd.backward(results)
    assert a.grad.asnumpy().shape == shape
    if name == "_linalg_det":
        assert_equal(results[0], np.ones(shape[:-2]))


# Derivatives

GENERAL = normal(2, 3, 3) / 4 + np.diag([1, 3, 5])
SYMMETRIC = GENERAL + t(GENERAL)

DIFFERENTIATED = [
    ("_linalg_potrf", SYMMETRIC),
    ("_linalg_syevd", SYMMETRIC),
    ("_npi_eigh", SYMMETRIC),
    ("_npi_eigvalsh", SYMMETRIC),
    ("_npi_eig", GENERAL),
    ("_npi_eigvals", GENERAL),
    ("_linalg_potri", GENERAL),
    ("_linalg_inverse", GENERAL[:, [1, 2, 0]]),
    ("_linalg_det", GENERAL[:, [1, 2, 0]]),
    ("_linalg_gelqf", normal(2, 3, 4)),
    ("_npi_svd", normal(2, 3, 4)),
    ("_npi_pinv_scalar_rcond", normal(2, 3, 4)),
    ("_npi_pinv_scalar_rcond", np.eye(4, 3)),
    ("_npi_norm", normal(2, 4, 3)),
    ("_contrib_fft", normal(2, 5)),
]


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize(
    ("name", "point"), DIFFERENTIATED, ids=[name for name, _ in DIFFERENTIATED]
)
def test_derivatives_equal_finite_differences(name, point, order):
    def weighted_sum(arrays, seed):
        weights = [nd.array(normal(*x.shape, seed=seed), dtype="float64") for x in arrays]
        return nd.add_n(*((x * x * weight).sum() for x, weight in zip(arrays, weights)))

    def value_and_gradient(at):
        x = nd.array(at, dtype="float64")
        x.attach_grad()
        with mx.autograd.record():
            value = weighted_sum([y + 1 for y in registry.invoke(name, [x], {})], seed=1)
            if order == 2:
                value = weighted_sum(mx.autograd.grad(value, [x], create_graph=True), seed=2)
        value.backward()
        return value.asnumpy().item(), x.grad.asnumpy()

    step = 1e-6 * normal(*point.shape, seed=3)
    step = step + t(step) if point is SYMMETRIC else step
    change = (value_and_gradient(point + step)[0] - value_and_gradient(point - step)[0]) / 2
    assert (value_and_gradient(point)[1] * step).sum() == pytest.approx(change, rel=1e-6)


@pytest.mark.parametrize(
    ("name", "parameters", "point", "want"),
    [
        ("_npi_eigvalsh", {}, np.eye(3), np.eye(3)),
        ("_npi_norm", {"flag": 2}, np.eye(3), np.eye(3)),
        ("_npi_norm", {"flag": -2}, np.zeros(3), np.zeros(3)),
    ],
)
def test_equal_values_leave_the_gradient_finite(name, parameters, point, want):
    x = nd.array(point)
    x.attach_grad()
    with mx.autograd.record():
        [y] = registry.invoke(name, [x], parameters)
    y.backward()
    assert_close(x.grad, want)
