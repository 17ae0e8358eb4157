"""Optimiser steps that scale by past gradients or by norms."""

import numpy as np

from samples.optimizers import MIXED, SETTINGS, SHAPES, step
from support.sample import INF, NAN, constant, positive, state, tied, uniform, values, widened

SHAPE = (3, 37)
WEIGHT, GRAD = uniform(*SHAPE), uniform(*SHAPE)
SIGNED, POSITIVE = state(uniform(*SHAPE)), state(positive(*SHAPE))
DECAYS = {"beta1": 0.5, "beta2": 0.75, "epsilon": 0.125}
SINGLE = {"dtypes": ("float32",)}


def moments(shape, master):
    """Weight, gradient, mean, variance, and the float32 copy of the weight if asked for."""
    weight = values(np.random.RandomState(len(shape)).randint(-64, 64, shape) / 32)
    states = [uniform(*shape), positive(*shape)] + [weight] * master
    return [weight, uniform(*shape), *(state(widened(x) if master else x) for x in states)]


def several(name, master, *shared, **parameters):
    groups = [moments(shape, master) for shape in SHAPES]
    return step(
        f"_multi_{'mp_' * master}{name}_update",
        *sum(groups, []),
        *shared,
        wds=(0.05, 0, 0.5),
        updates=[at * len(groups[0]) for at in range(len(groups))],
        **(MIXED if master else SINGLE),
        **DECAYS,
        **parameters,
    )


def adagrad(name, history, squares, lr=0.25, epsilon=0.125):
    """The original has these only for sparse gradients."""

    def new_history(_, grad, old):
        return [(old + squares(np.clip(grad / 2, -0.75, 0.75))).astype(old.dtype)]

    def new_weight(weight, grad, old):
        root = np.sqrt(new_history(weight, grad, old)[0] + epsilon)
        return [weight - lr * np.clip(grad / 2, -0.75, 0.75) / root]

    references = {"reference": new_weight, "reference_states": new_history}
    return step(name, WEIGHT, GRAD, history, lr=lr, epsilon=epsilon, **references, **SETTINGS[1])


def scale(value):
    return constant([value], "float32")


SAMPLES = [
    adagrad("_sparse_adagrad_update", POSITIVE, np.square),
    adagrad(
        "_contrib_group_adagrad_update",
        state(positive(3, 1)),
        lambda grad: np.mean(grad**2, axis=1, keepdims=True),
    ),
    *(
        sample
        for settings in (SETTINGS[0], {**SETTINGS[1], "wd": 0.25})
        for sample in (
            step("ftrl_update", WEIGHT, GRAD, SIGNED, POSITIVE, lr=0.5, lamda1=0.5, **settings),
            step("rmsprop_update", WEIGHT, GRAD, POSITIVE, lr=0.5, **settings),
            step(
                "rmspropalex_update",
                *(WEIGHT, GRAD, POSITIVE, state(uniform(*SHAPE, low=-0.5, high=0.5)), SIGNED),
                lr=0.5,
                clip_weights=1.5,
                **settings,
            ),
        )
    ),
    step("rmsprop_update", WEIGHT, GRAD, POSITIVE, lr=0.5, gamma1=0.5, clip_weights=1),
    *(
        step("ftml_update", WEIGHT, GRAD, POSITIVE, POSITIVE, SIGNED, lr=0.5, **DECAYS, **settings)
        for settings in (
            {"t": 1},
            {"t": 3},
            {"t": 2, "wd": 0.25, "rescale_grad": 2, "clip_grad": 1},
        )
    ),
    *(
        step(
            f"{'_mp' * master}_adamw_update",
            *moments(SHAPE, master),
            scale(0.5),
            lr=0.25,
            eta=0.5,
            wd=0.125,
            clip_gradient=clip,
            **(MIXED if master else SINGLE),
            **DECAYS,
        )
        for master in (False, True)
        for clip in (-1, 0.5)
    ),
    # The step is skipped. The original then leaves its output unwritten.
    *(
        step(
            "_adamw_update",
            *moments(SHAPE, False),
            scale(value),
            lr=0.25,
            eta=1,
            reference=lambda weight, *_: [weight],
        )
        for value in (0, NAN, -INF)
    ),
    *(
        several("adamw", master, scale(0.5), num_weights=3, lrs=(0.1, 0.2, 0.3), etas=(1, 2, 0.5))
        for master in (False, True)
    ),
    *(
        step(
            f"{'mp_' * master}lamb_update_phase1",
            *moments(SHAPE, master),
            t=t,
            bias_correction=t > 1,
            wd=0.25,
            **(MIXED if master else {}),
            **DECAYS,
            **SETTINGS[t % 2],
        )
        for master in (False, True)
        for t in (1, 2, 3)
    ),
    *(
        step("lamb_update_phase2", WEIGHT, GRAD, values([r1]), values([r2]), lr=0.5, **bounds)
        for r1, r2 in ((3, 2), (0, 2), (3, 0))
        for bounds in ({}, {"lower_bound": 1, "upper_bound": 2.5})
    ),
    # The original forgets to store the step in weight32.
    step(
        "mp_lamb_update_phase2",
        WEIGHT,
        *map(widened, (GRAD, values([3]), values([2]))),
        state(widened(WEIGHT)),
        lr=0.5,
        **MIXED,
        reference_states=lambda _, g, r1, r2, weight: [weight - 0.5 * r1 / r2 * g],
    ),
    *(
        several(
            "lamb",
            master,
            num_tensors=3,
            learning_rates=(0.1, 0.2, 0.3),
            step_count=(1, 2, 5),
            **settings,
        )
        for master in (False, True)
        for settings in (
            {},
            {"bias_correction": False, "lower_bound": 4, "upper_bound": 8, **SETTINGS[1]},
        )
    ),
    step(
        "multi_lars",
        *(positive(4), values([4, 0, 1, 9]), values([2, 3, 0, 1]), positive(4)),
        eta=0.5,
        eps=0.125,
        rescale_grad=0.5,
        **SINGLE,
    ),
    step("signsgd_update", WEIGHT, tied(*SHAPE), lr=0.25, wd=0.5),
    *(
        step("signum_update", WEIGHT, GRAD, SIGNED, lr=0.25, momentum=0.5, **settings)
        for settings in (SETTINGS[0], {**SETTINGS[1], "wd": 0.25, "wd_lh": 0.5})
    ),
]
