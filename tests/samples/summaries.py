"""Verdicts on whole arrays, and histograms."""

import numpy as np

from support.sample import INF, NAN, NUMBERS, Sample, constant, tied, uniform

DATA = constant(uniform(3, 1031))
ON_EDGES = constant([-3, -1, -0.5, 0, 0.5, 1, 2, 2.5, INF, -INF, NAN])


def all_close(a, b, **options):
    return Sample("_contrib_allclose", constant(a), constant(b), **options)


SAMPLES = [
    Sample("all_finite", DATA),
    *(Sample("all_finite", constant([1, last])) for last in (65504, INF, -INF, NAN)),
    *(Sample("multi_all_finite", DATA, constant([1, last]), num_arrays=2) for last in (2, NAN)),
    Sample("multi_sum_sq", DATA, constant([300]), constant(tied(2, 3)), num_arrays=3),
    all_close(DATA, DATA, dtypes=NUMBERS),
    *(all_close([1, 10], [1.25, 12], rtol=0.125, atol=atol) for atol in (0.25, 0.5)),
    *(all_close([NAN, INF], [NAN, INF], equal_nan=equal) for equal in (False, True)),
    all_close([NAN, 1], [1, 1]),
    # In the original everything is close to infinity.
    all_close([1], [INF], reference=lambda *_: [np.uint8(0)]),
    Sample("_histogram", DATA, bin_cnt=7, range=(-1.5, 1.25), dtypes=("float32", "float64")),
    Sample("_histogram", ON_EDGES, bin_cnt=6, range=(-1, 2)),
    Sample("_histogram", ON_EDGES, bin_cnt=2, range=(1, 1)),
    Sample("_histogram", constant(tied(9, 7)), bin_cnt=2, range=(0, 2), dtypes=NUMBERS),
    *(
        Sample("_histogram", data, constant(edges))
        for data in (DATA, ON_EDGES)
        for edges in ([-1, 2.25], [-1, -0.5, 0, 0, 0.25, 1, 2.25])
    ),
    # The original reads past the edges for an element on the last one.
    Sample(
        "_histogram",
        constant(tied(9, 7)),
        constant([0, 1, 2]),
        dtypes=NUMBERS,
        reference=np.histogram,
    ),
]
