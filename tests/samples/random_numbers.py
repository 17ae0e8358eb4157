"""Random draws, and the densities of their distributions."""

import numpy as np

from support.sample import (
    FLOAT32_CONSTANTS,
    FLOATS,
    Distribution,
    Sample,
    constant,
    positive,
    uniform,
    values,
)

MANY = (200, 251)
COUNTS = values([[0, 1, 2, 7], [3, 0, 12, 1]])
SIMPLEX = np.random.RandomState(0).dirichlet([3, 3, 3], (2, 4))
CLASSES = np.array([0, 0.25, 0, 0.125, 0.625, 0])

# The parameters, in the order in which they are given as arrays, and what they should give.
LAWS = [
    ("uniform", {"low": -1, "high": 5}, Distribution(2, 3**0.5, -1, 5, kurtosis=1.8)),
    ("normal", {"loc": 3, "scale": 2}, Distribution(3, 2, kurtosis=3)),
    ("exponential", {"lam": 4}, Distribution(0.25, 0.25, 0)),
    ("gamma", {"alpha": 9, "beta": 0.5}, Distribution(4.5, 1.5, 0)),
    ("poisson", {"lam": 4}, Distribution(4, 2, 0, kurtosis=3.25)),
    ("negative_binomial", {"k": 3, "p": 0.25}, Distribution(9, 6, 0)),
    ("generalized_negative_binomial", {"mu": 4, "alpha": 0.25}, Distribution(4, 8**0.5, 0)),
]


def discrete(outcomes, chances):
    mean = np.average(outcomes, weights=chances)
    std = np.average((outcomes - mean) ** 2, weights=chances) ** 0.5
    return Distribution(mean, std, *np.asarray(outcomes)[np.nonzero(chances)][[0, -1]])


def three_forms(name, parameters, law):
    arrays = [constant(np.full((2, 3), value)) for value in parameters.values()]
    return [
        *(
            Sample(f"_random_{name}", shape=MANY, dtype=dtype, random=law, **parameters)
            for dtype in FLOATS
        ),
        Sample(f"_random_{name}_like", constant(uniform(*MANY)), random=law, **parameters),
        Sample(f"_sample_{name}", *arrays, shape=(40, 251), random=law),
    ]


def integers(low, high, **options):
    law = Distribution((low + high - 1) / 2, (((high - low) ** 2 - 1) / 12) ** 0.5, low, high - 1)
    return Sample("_random_randint", low=low, high=high, shape=MANY, random=law, **options)


def densities(name, *inputs):
    # The original has pi and the digamma function only in float32.
    options = (
        {} if name in ["uniform", "exponential", "poisson"] else {"tolerance": FLOAT32_CONSTANTS}
    )
    return [Sample(f"_random_pdf_{name}", *inputs, is_log=log, **options) for log in (False, True)]


SAMPLES = [
    *(sample for law in LAWS for sample in three_forms(*law)),
    Sample("_random_uniform", shape=MANY, random=Distribution(0.5, 12**-0.5, 0, 1, kurtosis=1.8)),
    Sample("_random_normal", shape=MANY, random=Distribution(0, 1, kurtosis=3)),
    Sample("_random_gamma", alpha=0.75, shape=MANY, random=Distribution(0.75, 0.75**0.5, 0)),
    *(
        Sample("_random_poisson", lam=lam, shape=MANY, random=Distribution(lam, lam**0.5, 0))
        for lam in (0.5, 10, 300, 1e9)
    ),
    Sample(
        "_random_generalized_negative_binomial",
        mu=9,
        alpha=0,
        shape=MANY,
        random=Distribution(9, 3, 0),
    ),
    # Distributions without spread show which parameters each element is drawn with.
    Sample(
        "_sample_normal", uniform(2, 3), values(np.zeros((2, 3))), shape=(4, 2), dtype="float64"
    ),
    Sample("_sample_poisson", values([0, 0])),
    integers(-3, 4),
    integers(-(2**31), 2**31),
    integers(-(2**63), 2**63 - 1, dtype="int64"),
    Sample("_random_randint", low=2**62 + 1, high=2**62 + 2, shape=3, dtype="int64"),
    *(
        Sample(
            "_sample_multinomial",
            constant(weights),
            shape=(100, 251),
            dtype=dtype,
            random=discrete(np.arange(6), CLASSES),
        )
        for weights, dtype in [(CLASSES, "int32"), ([CLASSES, 8 * CLASSES], "float32")]
    ),
    Sample(
        "_sample_multinomial", values([[0, 1, 0], [0, 0, 1], [1, 0, 0]]), shape=2, get_prob=True
    ),
    Sample("_sample_multinomial", values([0, 0, 1])),
    Sample(
        "_shuffle",
        constant(np.arange(20011) // 200),
        dtypes=(*FLOATS, "int32"),
        random=discrete(np.arange(20011) // 200, np.ones(20011)),
    ),
    Sample("_shuffle", constant([[1, 2, 3]] * 4)),
    Sample(
        "_sample_unique_zipfian",
        range_max=9,
        shape=(20011, 1),
        random=discrete(np.arange(9), np.diff(np.log(np.clip(np.arange(10) + 0.5, 1, 9)))),
    ),
    *densities("uniform", uniform(2, 4, low=0, high=0.5), uniform(2, high=0), positive(2)),
    *densities("normal", uniform(2, 3, 4), uniform(2, 3), positive(2, 3)),
    *densities("normal", uniform(5), uniform(5), positive(5)),
    *densities("exponential", positive(2, 3, 4), positive(2)),
    *densities("gamma", positive(2, 4), positive(2), positive(2)),
    *densities("poisson", COUNTS, positive(2)),
    *densities("negative_binomial", COUNTS, positive(2), values([0.25, 0.625])),
    *densities("generalized_negative_binomial", COUNTS, positive(2), positive(2)),
    *densities("dirichlet", values(SIMPLEX), positive(2, 3)),
    *densities("dirichlet", values(SIMPLEX[0, 0]), positive(3)),
    # The original takes 0 * log(0) to be NaN.
    Sample(
        "_random_pdf_poisson",
        constant([[0, 1]]),
        constant([0]),
        reference=lambda x, _: [(x == 0).astype(x.dtype)],
    ),
]
