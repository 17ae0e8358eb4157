"""test_linalg.py checks large and degenerate matrices, and gradients that the original lacks."""

from itertools import product

import numpy as np

from support.sample import (
    FLOATS,
    WIDE_FLOATS,
    Input,
    Sample,
    constant,
    positive,
    shape_label,
    uniform,
    values,
)


def drawn(name, shape, make):
    return Input(name + shape_label(shape), lambda generator, _: make(generator.randn(*shape)))


def regular(*shape):
    """Far from singular, with its largest elements off the diagonal so that LU must swap rows."""
    return drawn("regular", shape, lambda x: x / 2 + 3 * np.roll(np.eye(shape[-1]), 1, 0))


def dominant(*shape):
    """Either triangle is far from singular."""
    return drawn("dominant", shape, lambda x: x / 2 + 3 * np.eye(shape[-1]))


def spread(*shape):
    """Singular values of 1, 2, 3, and so on."""

    def make(x):
        u, s, vt = np.linalg.svd(x, full_matrices=False)
        return u * np.arange(1, s.shape[-1] + 1) @ vt

    return drawn("spread", shape, make)


def definite(*shape, garbled=None):
    """Eigenvalues of 1, 2, 3, and so on. `garbled` picks out a triangle that must not be read."""

    def make(x):
        q = np.linalg.svd(x)[0]
        symmetric = q * np.arange(1, shape[-1] + 1) @ q.swapaxes(-1, -2)
        return symmetric + (garbled(x) * (1 - np.eye(shape[-1])) if garbled else 0)

    return drawn("definite", shape, make)


def upper(*shape):
    """Its eigenvalues are on its diagonal, in an order that every method keeps."""
    return drawn("upper", shape, lambda x: np.triu(x, 1) + np.diag(np.arange(shape[-1], 0, -1)))


def wide(operator, *inputs, dtypes=WIDE_FLOATS, **options):
    return Sample(operator, *inputs, dtypes=dtypes, **options)


def array(operator, *inputs, **options):
    return wide(operator, *inputs, numpy=True, **options)


def with_signs_fixed(values_and_vectors):
    """The original leaves the eigenvectors' signs to LAPACK."""
    w, v = values_and_vectors
    return [w, v * np.sign(np.take_along_axis(v, np.abs(v).argmax(-2)[..., None, :], -2))]


def solve_gradient(head, a, b):
    """The original fails when b is a vector."""
    of_b = np.linalg.solve(a.T, head)
    return [-np.outer(of_b, np.linalg.solve(a, b)), of_b]


def fft(x):
    return np.ascontiguousarray(np.fft.fft(x.astype("float64"))).view("float64").astype(x.dtype)


def ifft(x):
    pairs = x.astype("float64").view("complex128")
    return (np.fft.ifft(pairs).real * pairs.shape[-1]).astype(x.dtype)


def fourier(operator, forward, backward, *shape):
    """The original has these only on the GPU."""
    return Sample(
        operator,
        uniform(*shape),
        reference=lambda x: [forward(x)],
        reference_gradient=lambda head, _: [backward(head)],
    )


def norm(data, ord=2, flag=-1, **options):
    return array("_npi_norm", data, ord=ord, flag=flag, **options)


def matrix_norm(data, ord):
    """The original multiplies by the head gradient twice."""

    def gradient(head, x):
        x, steps = x.astype("float64"), 1e-5 * np.eye(x[0].size).reshape(-1, 1, *x.shape[1:])
        above, below = (np.linalg.norm(x + step, ord, (2, 3)) for step in (steps, -steps))
        return [((above - below) / 2e-5 * head).T.reshape(x.shape)]

    # Finite differences are no more exact than this.
    return norm(data, ord, reference_gradient=gradient, tolerance={"float64": 1e-8})


def numpy_norm(data, ord, axis):
    def reference(x):
        return [np.linalg.norm(x, ord, axis)]

    return norm(data, ord, axis=axis, reference=reference, gradient=False)


BOTH = (False, True)
SINGULAR = values([[[1, 2], [2, 4]], [[0, 1], [3, 1]], [[0, 0], [0, 1]]])

PRODUCTS = [
    Sample("_linalg_gemm", uniform(2, 3), uniform(3, 4), uniform(2, 4)),
    wide(
        "_linalg_gemm",
        *(uniform(3, 2, 5, 4), uniform(6, 2, 5, 3), uniform(4, 2, 5, 6)),
        **dict(transpose_a=True, transpose_b=True, alpha=0.5, beta=-2, axis=0),
    ),
    Sample("_linalg_gemm2", uniform(2, 3, 4), uniform(2, 5, 4), transpose_b=True, alpha=2),
    wide("_linalg_gemm2", uniform(2, 3, 2, 4), uniform(2, 3, 2, 5), transpose_a=True, axis=-3),
    Sample("_linalg_syrk", uniform(2, 3, 4)),
    wide("_linalg_syrk", uniform(3, 4), transpose=True, alpha=-0.5),
    *(
        wide(
            operator,
            *(dominant(2, 3, 3), uniform(2, 4, 3) if right else uniform(2, 3, 4)),
            **dict(transpose=transpose, rightside=right, lower=lower, alpha=1.5),
            dtypes=("float64",),
        )
        for operator in ("_linalg_trmm", "_linalg_trsm")
        for transpose, right, lower in product(BOTH, repeat=3)
    ),
    Sample("_linalg_trmm", dominant(4, 4), uniform(4, 2)),
    Sample("_linalg_trsm", dominant(4, 4), uniform(4, 2)),
]

BANDS = [
    *(wide("_linalg_extractdiag", uniform(2, 4, 4), offset=offset) for offset in (-2, 0, 1)),
    *(wide("_linalg_makediag", uniform(2, 3), offset=offset) for offset in (-2, 0, 1)),
    *(
        wide(operator, data, offset=offset, lower=lower)
        for operator, data in [
            ("_linalg_extracttrian", uniform(2, 4, 4)),
            ("_linalg_maketrian", uniform(6)),
        ]
        for offset, lower in [(0, True), (0, False), (1, True), (-1, False)]
    ),
    Sample("_linalg_sumlogdiag", positive(2, 3, 4, 4)),
    wide("_linalg_sumlogdiag", positive(3, 3)),
]

DECOMPOSITIONS = [
    Sample("_linalg_potrf", definite(2, 4, 4, garbled=np.triu)),
    wide("_linalg_potrf", definite(3, 3, garbled=np.tril), lower=False),
    array("_npi_cholesky", definite(2, 1, 3, 3)),
    Sample("_linalg_gelqf", spread(2, 3, 5)),
    wide("_linalg_gelqf", spread(4, 4)),
    Sample("_linalg_syevd", definite(2, 4, 4, garbled=np.triu)),
    wide("_linalg_syevd", definite(1, 1)),
    array("_npi_svd", spread(2, 3, 5), dtypes=FLOATS),
    array("_npi_svd", spread(4, 4)),
    array("_npi_eigvalsh", definite(2, 3, 3, garbled=np.tril), UPLO="U", gradient=False),
    array("_npi_eigvalsh", values([[2, 9], [1, 2]]), dtypes=("int32",)),
    array(
        "_npi_eigh",
        definite(2, 4, 4, garbled=np.triu),
        reference=lambda x: with_signs_fixed(np.linalg.eigh(x)),
        gradient=False,
    ),
    array("_npi_eigvals", upper(2, 3, 3), gradient=False),
    array(
        "_npi_eig",
        upper(2, 3, 3),
        reference=lambda x: with_signs_fixed(map(np.real, np.linalg.eig(x))),
        gradient=False,
    ),
]

INVERSES = [
    Sample("_linalg_inverse", regular(2, 4, 4)),
    wide("_linalg_inverse", regular(3, 3)),
    Sample("_linalg_potri", drawn("lower", (2, 3, 3), lambda x: np.tril(x / 2) + 2 * np.eye(3))),
    wide("_linalg_potri", upper(4, 4), lower=False),
    *(
        wide(operator, data)
        for operator in ("_linalg_det", "_linalg_slogdet")
        for data in (regular(2, 3, 4, 4), regular(3, 3), SINGULAR)
    ),
    array("_linalg_det", regular(2, 2)),
    array("_npi_solve", regular(2, 4, 4), uniform(2, 4, 3)),
    array("_npi_solve", regular(3, 3), uniform(3), reference_gradient=solve_gradient),
    array("_npi_solve", regular(2, 3, 3), uniform(2, 3), dtypes=("int32",)),
    array("_npi_pinv_scalar_rcond", spread(2, 3, 5), gradient=False),
    array("_npi_pinv_scalar_rcond", spread(5, 3), rcond=0.5, gradient=False),
    array("_npi_pinv", spread(2, 4, 3), constant([0.1, 0.8]), gradient=False),
    array(
        "_npi_tensorinv", drawn("regular", (6, 6), lambda x: (x + 6 * np.eye(6)).reshape(2, 3, 6))
    ),
    array("_npi_tensorinv", regular(4, 4), ind=1),
    array(
        "_npi_tensorsolve",
        drawn("regular", (6, 6), lambda x: (x + 6 * np.eye(6)).reshape(2, 3, 6).swapaxes(0, 2)),
        uniform(6),
        a_axes=(2, 1),
    ),
]

NORMS = [
    norm(uniform(2, 3, 4), flag=-2),
    norm(uniform(2, 3), flag=-2, keepdims=True),
    *(norm(uniform(2, 3, 4), ord, axis=(1,)) for ord in (0, 1, 2, 3, -1.5)),
    norm(uniform(2, 3, 4), flag=1, axis=(2, 0), keepdims=True),
    *(matrix_norm(spread(2, 3, 4), ord) for ord in (2, -2, 1, -1)),
    norm(spread(2, 3, 4), flag=2),
    norm(uniform(2, 0, 4), flag=1, axis=(0, 1)),
    # The original refuses infinite orders, and matrices with more rows than columns.
    numpy_norm(uniform(2, 3, 4), np.inf, (0, 2)),
    numpy_norm(uniform(2, 3, 4), -np.inf, (1,)),
    numpy_norm(uniform(2, 3, 4), 2, (2, 0)),
]

FOURIER = [
    *(fourier("_contrib_fft", fft, ifft, *shape) for shape in [(3, 8), (2, 1, 3, 7), (2, 1)]),
    *(fourier("_contrib_ifft", ifft, fft, *shape) for shape in [(3, 16), (2, 1, 3, 74)]),
]

SAMPLES = PRODUCTS + BANDS + DECOMPOSITIONS + INVERSES + NORMS + FOURIER
