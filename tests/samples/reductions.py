"""Reductions over axes."""

import numpy as np

from support.sample import FLOATS, INF, NAN, NUMBERS, WIDE, Sample, positive, tied, uniform, values

AXES = [
    {},
    {"axis": ()},
    {"axis": 0},
    {"axis": -1, "keepdims": True},
    {"axis": (0, 2)},
    {"axis": 1, "exclude": True},
    {"axis": (0, 1, 2), "exclude": True},
    {"keepdims": True},
]
EDGES = values([[1, NAN, 3], [NAN, 2, 2], [INF, 1, INF], [-INF, -INF, -INF], [0, -0.0, 0]])
GAPPED = values([[[1, NAN], [NAN, NAN], [-2, 0.5]], [[3, NAN], [1.5, -1], [2, 4]]])


def product_gradient(head, x):
    others = [np.delete(x, at, axis=1).prod(axis=1) for at in range(x.shape[1])]
    return [head[:, np.newaxis] * np.stack(others, axis=1)]


SAMPLES = [
    *(Sample(name, uniform(3, 4, 5), **axes) for name in ["sum", "mean"] for axes in AXES),
    *(Sample(name, tied(3, 4, 5), **axes) for name in ["max", "min"] for axes in AXES),
    *(Sample("prod", positive(2, 3, 2), **axes) for axes in AXES),
    *(Sample(name, tied(4, 3), axis=1, dtypes=NUMBERS) for name in ["sum", "max", "min"]),
    *(Sample(name, positive(4, 3), axis=1, dtypes=WIDE) for name in ["mean", "prod"]),
    *(
        Sample(name, positive(*shape), axis=axis)
        for name in ["sum", "mean", "max"]
        for shape, axis in [((20011,), 0), ((1031, 3), 0), ((3, 1031), 1), ((5, 70, 33), (0, 2))]
    ),
    *(Sample(name, EDGES, axis=1) for name in ["sum", "max", "min"]),
    Sample("sum", values([40000, 40000, -40000, -30000]), dtypes=("float16",)),
    Sample(
        "sum", values([2**53, 1, 2]), dtypes=("int64",), reference=lambda x: [x.sum(keepdims=True)]
    ),
    Sample(
        "sum", uniform(3, 0), axis=1, numpy=True, gradient=False, reference=lambda x: [x.sum(1)]
    ),
    # These have shape (1) even with NumPy's shape semantics.
    *(Sample(name, positive(2, 3), numpy=True) for name in ["sum", "max", "norm"]),
    Sample("moments", positive(2, 3), axes=(0, 1), numpy=True),
    Sample("linalg_sumlogdiag", positive(3, 3), numpy=True, dtypes=("float32",)),
    # The original divides the product by each factor, which gives NaN at a zero.
    Sample(
        "prod",
        values([[2, 0, 5], [0, 0, 3], [1, 2, 4]]),
        axis=1,
        reference_gradient=product_gradient,
    ),
    *(Sample(name, GAPPED, **axes) for name in ["nansum", "nanprod"] for axes in AXES),
    *(Sample(name, positive(4, 3), axis=1, dtypes=WIDE) for name in ["nansum", "nanprod"]),
    # The original's compensated sum turns infinity into NaN.
    Sample(
        "nansum",
        EDGES,
        axis=1,
        reference=lambda x: [np.nansum(x, 1)],
        reference_gradient=lambda head, x: [head[:, np.newaxis] * ~np.isnan(x)],
    ),
    # The original takes only row-sparse arrays.
    Sample(
        "_square_sum",
        uniform(4, 5),
        axis=1,
        reference=lambda x: [(x * x).sum(1)],
        reference_gradient=lambda head, x: [2 * x * head[:, np.newaxis]],
    ),
    *(
        Sample("moments", uniform(3, 4, 5), axes=axes, keepdims=keep)
        for axes, keep in [((1,), False), ((0, 2), True), ((0, 1, 2), False)]
    ),
    Sample("argmax_channel", tied(4, 5), dtypes=NUMBERS, gradient=False),
    Sample("argmax_channel", uniform(2, 5, 3), gradient=False),
    *(
        Sample("norm", uniform(3, 4, 5), ord=order, **axes)
        for order in (1, 2)
        for axes in [{}, {"axis": 1}, {"axis": (1, 2), "keepdims": True}]
    ),
    Sample("norm", tied(4, 6), ord=1, axis=0),
    # The original fails on `out_dtype` without MXNET_SAFE_ACCUMULATION.
    Sample(
        "norm",
        uniform(4, 6),
        axis=0,
        out_dtype="float64",
        gradient=False,
        reference=lambda x: [np.linalg.norm(x.astype("float64"), axis=0)],
    ),
    Sample("norm", values([3e20, 4e20]), dtypes=("float32",), axis=0),
    *(
        Sample(name, data, dtypes=dtypes, **axes)
        for name in ["argmax", "argmin"]
        for data, axes, dtypes in [
            (tied(3, 4, 5), {"axis": 0}, NUMBERS),
            (tied(3, 4, 5), {"axis": -1, "keepdims": True}, FLOATS),
            (uniform(3, 1031), {"axis": 1}, FLOATS),
            (
                values([[INF, 1, INF], [-INF, -INF, -INF], [1, NAN, 3], [NAN, 2, 1]]),
                {"axis": 1},
                FLOATS,
            ),
        ]
    ),
]
