"""Sorting and choosing the largest elements."""

import numpy as np

from support.sample import INF, NAN, NUMBERS, WIDE, Input, Sample, shape_label, tied, values

EDGES = values([[NAN, 1, -INF, 0, -0.0, INF, -NAN, 0, -1], [2, 2, NAN, 2, 3, 1, 1, 3, -0.0]])


def distinct(*shape):
    """The original leaves the order of equal elements open."""

    def draw(generator, _):
        return generator.permutation(np.prod(shape)).reshape(shape) - 7

    return Input(f"distinct{shape_label(shape)}", draw)


def stable(data, k, ascending, **options):
    """Among equal elements the earlier comes first, and NaN is the largest."""

    def order(x):
        ranks = np.searchsorted(np.unique(x), x)
        return np.argsort(ranks if ascending else -ranks, kind="stable")[:, : k or None]

    def gradient(head, x):
        total = np.zeros_like(x)
        np.put_along_axis(total, order(x), head, 1)
        return [total]

    return Sample(
        "topk",
        data,
        k=k,
        is_ascend=ascending,
        ret_typ="both",
        dtype="int32",
        reference=lambda x: [np.take_along_axis(x, order(x), 1), order(x).astype("int32")],
        reference_gradient=gradient,
        **options,
    )


SAMPLES = [
    *(
        Sample(name, distinct(3, 4, 5), axis=axis, is_ascend=ascending)
        for name in ["sort", "argsort"]
        for axis, ascending in [(-1, True), (0, False), (1, True), (None, False)]
    ),
    Sample("sort", tied(4, 9), dtypes=WIDE, gradient=False),
    Sample("argsort", values([2**53 + 1, 2**53, -(2**63), 2**63 - 1]), dtypes=("int64",)),
    *(Sample("argsort", distinct(2, 9), dtype=dtype, dtypes=WIDE) for dtype in WIDE),
    Sample("topk", distinct(3, 4, 5)),
    *(
        Sample("topk", distinct(3, 4, 5), ret_typ=returned, **choice)
        for returned in ["value", "indices", "both", "mask"]
        for choice in [{"k": 2, "axis": 1}, {"k": 7, "axis": None, "is_ascend": True}, {"k": 0}]
    ),
    *(stable(EDGES, k, ascending) for k in (0, 4) for ascending in (False, True)),
    *(stable(tied(3, 37), 0, ascending, dtypes=NUMBERS) for ascending in (False, True)),
    *(stable(data, k, False) for data in (tied(3, 1031), distinct(2, 5003)) for k in (0, 1, 50)),
]
