"""The draws of `np.random`."""

from functools import partial
from math import gamma, pi

import numpy as np

from samples.random_numbers import CLASSES, MANY, discrete
from support.references import call
from support.sample import FLOATS, Distribution, constant, positive, uniform, values

EULER = 0.5772156649
LAWS = [
    ("uniform", {"low": -1, "high": 5}, Distribution(2, 3**0.5, -1, 5, kurtosis=1.8)),
    ("uniform_n", {"low": 5, "high": -1}, Distribution(2, 3**0.5, -1, 5)),
    ("normal", {"loc": 3, "scale": 2}, Distribution(3, 2, kurtosis=3)),
    ("normal_n", {"loc": 3, "scale": 2}, Distribution(3, 2, kurtosis=3)),
    ("gamma", {"shape": 9, "scale": 0.5}, Distribution(4.5, 1.5, 0)),
    ("logistic", {"loc": 1, "scale": 2}, Distribution(1, 2 * pi / 3**0.5)),
    ("gumbel", {"loc": 1, "scale": 2}, Distribution(1 + 2 * EULER, 2 * pi / 6**0.5)),
    ("exponential", {"scale": 4}, Distribution(4, 4, 0)),
    ("rayleigh", {"scale": 2}, Distribution((2 * pi) ** 0.5, (8 - 2 * pi) ** 0.5, 0)),
    ("weibull", {"a": 2}, Distribution(gamma(1.5), (1 - gamma(1.5) ** 2) ** 0.5, 0)),
    ("pareto", {"a": 30}, Distribution(1 / 29, (30 / 28) ** 0.5 / 29, 0)),
    ("powerd", {"a": 3}, Distribution(0.75, (3 / 80) ** 0.5, 0, 1)),
]


def forms(name, parameters, law, **options):
    """With scalars alone, and with an array for the last parameter."""
    last, value = list(parameters.items())[-1]
    draw = partial(call, f"_npi_{name}", size=MANY, random=law, **options)
    return [draw(**parameters), draw(constant([value]), **{**parameters, last: None})]


COIN = discrete([0, 1], [0.75, 0.25])
FROM_ARRAYS = {"loc": None, "scale": None, "dtypes": ("float32",)}

SAMPLES = [
    *(sample for law in LAWS for sample in forms(*law)),
    *(call("_npi_normal", size=MANY, dtype=t, random=LAWS[2][2], **LAWS[2][1]) for t in FLOATS[1:]),
    *forms("bernoulli", {"prob": 0.25}, COIN, logit=None, is_logit=False, dtype="bool"),
    *forms("bernoulli", {"logit": -np.log(3)}, COIN, prob=None, is_logit=True),
    # These draws are their scale times noise.
    call(
        "_npi_exponential",
        values(np.full(MANY, 4)),
        scale=None,
        random=LAWS[7][2],
        dtypes=("float32",),
    ),
    # Distributions without spread show which parameters each element is drawn with.
    *(
        call(name, uniform(2, 1), constant(np.zeros(3)), size=size, **FROM_ARRAYS)
        for name, size in [("_npi_normal", None), ("_npi_normal", (4, 2, 3)), ("_npi_normal_n", 4)]
    ),
    call("_npi_uniform", values([2, 2]), low=None, high=2, size=(3, 2)),
    call("_npi_uniform", low=2, high=2),
    call("_npi_choice", a=7, size=MANY, random=discrete(np.arange(7), np.ones(7))),
    call(
        "_npi_choice",
        constant(CLASSES),
        a=6,
        size=MANY,
        weighted=True,
        random=discrete(np.arange(6), CLASSES),
    ),
    call(
        "_npi_choice",
        a=90001,
        size=MANY,
        replace=False,
        random=discrete(np.arange(90001), np.ones(90001)),
    ),
    call(
        "_npi_choice",
        constant(positive(4)),
        constant([0, 0, 1, 0]),
        a=None,
        size=1,
        replace=False,
        weighted=True,
    ),
    call("_npi_multinomial", n=9, pvals=(0, 1, 0), size=(2, 3)),
    call("_npi_multinomial", constant([0, 0, 0]), n=9),
    call(
        "_npi_multinomial",
        constant(np.full(512, 1 / 512)),
        n=2560,
        size=100,
        random=Distribution(5, (5 * 511 / 512) ** 0.5, 0),
    ),
]
