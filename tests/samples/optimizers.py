"""Optimiser steps."""

import numpy as np

from support.sample import (
    FLOAT32_CONSTANTS,
    NAN,
    Sample,
    constant,
    positive,
    state,
    uniform,
    values,
    widened,
)

SHAPES = [(3, 37), (5,), (2, 3, 2)]
MIXED = {"dtypes": ("float16",), "mixed": True}
SETTINGS = [{}, {"rescale_grad": 0.5, "clip_gradient": 0.75}]


def operands(shape, momentum, master):
    """Weight, gradient, then the momentum and the float32 copy of the weight if asked for."""
    weight = values(np.random.RandomState(len(shape)).uniform(-2, 2, shape))
    states = [uniform(*shape)] * momentum + [weight] * master
    return [weight, uniform(*shape), *(state(widened(x) if master else x) for x in states)]


def step(name, *inputs, **parameters):
    return Sample(name, *inputs, gradient=False, tolerance=FLOAT32_CONSTANTS, **parameters)


def sgd_steps(momentum, master, settings):
    name = f"{'mp_' * master}sgd{'_mom' * momentum}_update"
    options = {**(MIXED if master else {}), **settings}
    if momentum:
        options["momentum"] = 0.9
    groups = [operands(shape, momentum, master) for shape in SHAPES]
    weights = [at * len(groups[0]) for at in range(len(groups))]
    return [
        step(name, *groups[0], lr=0.1, wd=0.05, **options),
        step(f"multi_{name}", *groups[0], lrs=(0.1,), wds=(0,), updates=[0], **options),
        step(
            f"multi_{name}",
            *sum(groups, []),
            num_weights=3,
            lrs=(0.1, 0.2, 0.3),
            wds=(0.05, 0, 0.5),
            updates=weights,
            **options,
        ),
        step(
            f"preloaded_multi_{name}",
            *sum(groups, []),
            constant([0.1, 0.2, 0.3], "float32"),
            constant([0.05, 0, 0.5], "float32"),
            num_weights=3,
            updates=weights,
            **options,
        ),
    ]


ADAM_OPERANDS = [uniform(3, 37), uniform(3, 37), state(uniform(3, 37)), state(positive(3, 37))]

SAMPLES = [
    *(
        sample
        for momentum in (False, True)
        for master in (False, True)
        for settings in SETTINGS
        for sample in sgd_steps(momentum, master, settings)
    ),
    step("sgd_update", uniform(9), uniform(9), lr=0.5, clip_gradient=0),
    *(
        step(
            "nag_mom_update",
            *operands((3, 37), True, False),
            lr=0.1,
            momentum=0.9,
            wd=0.05,
            **settings,
        )
        for settings in SETTINGS
    ),
    # No decay: the original's momentum would see that of the new weight.
    step(
        "mp_nag_mom_update",
        *operands((3, 37), True, True),
        lr=0.1,
        momentum=0.9,
        **MIXED,
        **SETTINGS[1],
    ),
    step(
        "reset_arrays", state(uniform(3, 4)), state(values([1, NAN])), num_arrays=2, symbolic=False
    ),
    # Two rates in a row: a cached plan must not keep the first.
    *(step("adam_update", *ADAM_OPERANDS, lr=rate) for rate in (0.1, 0.5)),
    *(
        step(
            "adam_update",
            *ADAM_OPERANDS,
            lr=0.25,
            beta1=0.5,
            beta2=0.75,
            epsilon=0.125,
            wd=0.5,
            **settings,
        )
        for settings in SETTINGS
    ),
]
