"""Counting things into bins and over time: the count sketch, and Hawkes processes."""

import numpy as np

from support.sample import Sample, constant, index, positive, uniform

PLACES, SIGNS = [[2, 0, 2, 4, 1, 0]], [[1, -1, -1, 1, 1, 1]]
# The original has the sketch only on a GPU.
SKETCH = np.eye(5)[PLACES[0]] * np.transpose(SIGNS)


def likelihoods(base, alpha, beta, state, lags, marks, lengths, ends):
    totals = []
    for row, (rates, first, end) in enumerate(zip(base, state, ends)):
        total, memory, time = -rates.sum() * end, first + 0 * beta, 0
        total += (alpha * first * (np.exp(-beta * end) - 1)).sum()
        for lag, mark in zip(lags[row, : int(lengths[row])], marks[row].astype(int)):
            memory, time = memory * np.exp(-beta * lag), time + lag
            total += np.log((rates + alpha * beta * memory)[mark])
            total += alpha[mark] * (np.exp(-beta[mark] * (end - time)) - 1)
            memory[mark] += 1
        totals.append(total)
    return np.array(totals)


def likelihood_gradients(head, *inputs):
    """By complex steps. Where terms cancel, the original's float32 sums are too far off."""
    wide, gradients = [x.astype("float64") for x in inputs], []
    for at, x in enumerate(wide[:3]):
        steps = 1e-30j * np.eye(x.size).reshape(-1, *x.shape)
        slopes = [likelihoods(*wide[:at], x + step, *wide[at + 1 :]).imag * 1e30 for step in steps]
        gradients.append((np.array(slopes) @ head).reshape(x.shape))
    return gradients


def hawkes(lengths, events):
    marks = np.random.RandomState(0).randint(0, 3, (len(lengths), events))
    by_mark = positive(len(lengths), 4)
    return Sample(
        "_contrib_hawkesll",
        *(by_mark, uniform(4, low=0.1, high=0.9), positive(4), constant(by_mark)),
        *(constant(uniform(*marks.shape, low=0, high=0.5)), index(marks, "int32")),
        *(constant(lengths), constant([events / 2] * len(lengths))),
        heads=1,
        reference_gradient=likelihood_gradients,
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
    hawkes([64, 63, 2], 64),
    hawkes([1], 1),
]
