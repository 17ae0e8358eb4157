"""Counting things into bins and over time: the count sketch, and Hawkes processes."""

import numpy as np

from support.sample import Sample, constant, index, positive, uniform

PLACES, SIGNS = [[2, 0, 2, 4, 1, 0]], [[1, -1, -1, 1, 1, 1]]
# The original has the sketch only on a GPU.
SKETCH = np.eye(5)[PLACES[0]] * np.transpose(SIGNS)


def hawkes(lengths, events):
    marks = np.random.RandomState(0).randint(0, 3, (len(lengths), events))
    by_mark = positive(len(lengths), 4)
    return Sample(
        "_contrib_hawkesll",
        *(by_mark, uniform(4, low=0.1, high=0.9), positive(4), constant(by_mark)),
        *(constant(uniform(*marks.shape, low=0, high=0.5)), index(marks, "int32")),
        *(constant(lengths), constant([events / 2] * len(lengths))),
        heads=1,
        dtypes=("float32", "float16"),  # In float64 the original's exponentials stay float32.
    )


SAMPLES = [
    *(
        Sample(
            "_contrib_count_sketch",
            *(data, constant(PLACES), constant(SIGNS)),
            out_dim=5,
            reference=lambda x, *_: [(x @ SKETCH).astype(x.dtype)],
            reference_gradient=lambda head, *_: [head @ SKETCH.T],
        )
        for data in (uniform(3, 6), uniform(2, 1, 3, 6))
    ),
    hawkes([19, 7, 0], 19),
    hawkes([1], 1),
]
