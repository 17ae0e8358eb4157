"""Activations, normalisations, softmax and dropout."""

import numpy as np

from support.sample import (
    FLOAT32_CONSTANTS,
    INF,
    NAN,
    Distribution,
    Sample,
    index,
    positive,
    state,
    uniform,
    values,
    widened,
)

EDGES = values([[0, -0.0, 1, -1, 0.25, -0.25, 3, -3, 25, -25, 100, -100, 1000, -1000, NAN]])
LOGITS = values([[1000, 1000, 999], [-1000, -1001, -1002], [0, -INF, 1], [2, 2, 2]])
ONES = values(np.ones((40, 30, 41)))
ACTIVATIONS = ["relu", "sigmoid", "tanh", "softrelu", "softsign"]
RECTIFIERS = [
    {},
    {"act_type": "leaky", "slope": 1.5},
    {"act_type": "elu", "slope": 0.75},
    {"act_type": "gelu"},
    # Below zero, the original's slope is off: it tends to -0.089 and not to 0.
    {"act_type": "selu", "reference_gradient": lambda head, x: [head * selu_slope(x)]},
]
SOFTMAXES = [
    (uniform(4, 10), {}),
    (uniform(3, 1031), {}),
    (uniform(5, 1), {}),
    (uniform(2, 17, 5), {"axis": 1}),
    (uniform(6, 3), {"axis": 0, "temperature": 2.5}),
    (LOGITS, {}),
]


def selu_slope(x):
    scale, alpha = 1.0507009873554805, 1.6732632423543772
    return scale * np.where(x > 0, 1, alpha * np.exp(np.minimum(x.astype("float64"), 0)))


def rectifier(*inputs, **options):
    return Sample("LeakyReLU", *inputs, tolerance=FLOAT32_CONSTANTS, **options)


def batch_norm(data, channels, **options):
    gamma, beta, mean, variance = (
        widened(draw(channels)) for draw in (positive, uniform, uniform, positive)
    )
    return Sample(
        "BatchNorm",
        data,
        gamma,
        beta,
        state(mean),
        state(variance),
        tolerance=FLOAT32_CONSTANTS,
        **options,
    )


def layer_norm(data, size, **options):
    return Sample("LayerNorm", data, positive(size), uniform(size), **options)


def dropout(p, **options):
    kept = Distribution(1, (p / (1 - p)) ** 0.5, low=0, high=1.001 / (1 - p))
    return Sample("Dropout", ONES, p=p, random=kept, **options)


SAMPLES = [
    *(
        Sample("Activation", data, act_type=kind)
        for kind in ACTIVATIONS
        for data in (uniform(2, 17, 31), EDGES)
    ),
    *(rectifier(data, **kind) for kind in RECTIFIERS for data in (uniform(2, 17, 31), EDGES)),
    *(rectifier(uniform(2, 3, 4, 5), uniform(size), act_type="prelu") for size in (1, 3)),
    rectifier(uniform(2, 3, 2, 3), uniform(2, 3), act_type="prelu"),
    rectifier(values([[0, -1, 2], [-3, 0, 0]]), uniform(3), act_type="prelu"),
    rectifier(
        values(-np.ones((200, 251))),
        act_type="rrelu",
        lower_bound=0.25,
        upper_bound=0.5,
        heads=1,
        random=Distribution(-0.375, 0.25 / 12**0.5, -0.5, -0.25, kurtosis=1.8),
    ),
    *(
        Sample(name, data, **options)
        for name in ["softmax", "log_softmax"]
        for data, options in SOFTMAXES
    ),
    *(
        Sample(name, uniform(3, 7), dtype="float64", dtypes=("float32",))
        for name in ["softmax", "log_softmax"]
    ),
    Sample("softmax", uniform(3, 5), index([5, 1, 3], "int32"), use_length=True),
    Sample("softmax", uniform(2, 4, 2), index([[1, 4], [2, 3]], "int32"), use_length=True, axis=1),
    batch_norm(uniform(4, 3, 5, 6), 3),
    *(
        batch_norm(
            uniform(*shape),
            shape[axis],
            axis=axis,
            fix_gamma=False,
            eps=1e-5,
            momentum=0.75,
            training=training,
        )
        for shape, axis in [
            ((9, 5), 1),
            ((4, 17, 7), 1),
            ((2, 70, 5, 7), 1),
            ((3, 4, 5, 17), -1),
            ((2, 3, 2, 3, 4), 2),
        ]
        for training in (True, False)
    ),
    batch_norm(uniform(4, 3, 5), 3, training=False),
    batch_norm(uniform(4, 3, 5), 3, fix_gamma=False, use_global_stats=True),
    *(
        batch_norm(
            uniform(4, 3, 5), 3, fix_gamma=False, output_mean_var=True, heads=1, training=training
        )
        for training in (True, False)
    ),
    layer_norm(uniform(4, 17), 17),
    layer_norm(uniform(2, 3, 1031), 1031, eps=0.125),
    layer_norm(uniform(2, 5, 3), 5, axis=1),
    layer_norm(uniform(3, 6), 6, output_mean_var=True, heads=1),
    *(
        Sample("L2Normalization", uniform(2, 3, 4, 5), mode=mode)
        for mode in ("instance", "channel", "spatial")
    ),
    Sample("L2Normalization", values([[0, 0, 0], [3, 0, 4]]), eps=0.25),
    dropout(0.5),
    dropout(0.25, cudnn_off=True),
    dropout(0.5, mode="always", training=False),
    dropout(0.5, axes=(1,)),
    Sample("Dropout", uniform(4, 5), p=0.5, training=False),
    Sample("Dropout", uniform(4, 5), p=0),
    Sample("Dropout", uniform(4, 5), p=1),
]
