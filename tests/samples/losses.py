"""Output layers, whose gradient is that of a loss and not of what they return."""

import numpy as np

from support.sample import (
    FLOAT32_CONSTANTS,
    SINGLE,
    Sample,
    constant,
    index,
    positive,
    state,
    tied,
    uniform,
    values,
)

LABELS = constant([2, 0, 1, 2])
LABEL_MAP = constant([[0, 2, 1, 1], [2, 2, 0, 1]])
NORMALIZATIONS = ["null", "batch", "valid"]
REGRESSIONS = ["LinearRegressionOutput", "LogisticRegressionOutput", "MAERegressionOutput"]

SCORES = uniform(6, 3, 5)
TRANSCRIPTS = {
    "first": [[1, 1, 4], [2, 0, 0], [3, 2, 0]],
    "last": [[0, 0, 3], [1, -1, -1], [2, 0, -1]],
}
LENGTHS = {"use_data_lengths": index([6, 2, 4]), "use_label_lengths": index([2, 1, 2])}


def loss(name, *inputs, **parameters):
    return Sample(name, *inputs, tolerance=FLOAT32_CONSTANTS, **parameters)


def with_head(head, data, label):
    """With `out_grad`, the original multiplies by its own output instead of the head gradient."""
    weights = np.exp(data.astype("float64"))
    target = np.eye(data.shape[1])[label.astype(int)]
    return [head * (weights / weights.sum(axis=1, keepdims=True) - target)]


SAMPLES = [
    loss("SoftmaxOutput", uniform(4, 3), LABELS),
    loss("SoftmaxOutput", uniform(4, 3), LABELS, grad_scale=0.5, smooth_alpha=0.25),
    loss("SoftmaxOutput", uniform(4, 3), LABELS, out_grad=True, reference_gradient=with_head),
    loss("SoftmaxOutput", uniform(4, 3), constant(positive(4, 3)), grad_scale=2),
    loss("SoftmaxOutput", uniform(2, 4, 3), LABEL_MAP, preserve_shape=True),
    loss(
        "SoftmaxOutput", uniform(2, 3), constant([-1, -1]), use_ignore=True, normalization="valid"
    ),
    *(
        loss("SoftmaxOutput", data, labels, normalization=normalization, **layout, **ignoring)
        for data, labels, layout in [
            (uniform(4, 3), LABELS, {}),
            (uniform(2, 3, 4), LABEL_MAP, {"multi_output": True}),
        ]
        for normalization in NORMALIZATIONS
        for ignoring in [{}, {"use_ignore": True, "ignore_label": 2}]
    ),
    *(loss(name, uniform(4, 3), constant(uniform(4, 3)), grad_scale=0.5) for name in REGRESSIONS),
    *(loss(name, uniform(5, 1), constant(uniform(5))) for name in REGRESSIONS),
    loss("MAERegressionOutput", tied(6, 4), constant(tied(6, 4))),
    *(
        loss("MakeLoss", data, grad_scale=1.5, valid_thresh=1, normalization=normalization)
        for data in (tied(4, 5), tied(7), tied(4, 5, 2))
        for normalization in NORMALIZATIONS
    ),
    *(
        Sample(
            "CTCLoss",
            SCORES,
            index(labels),
            *(LENGTHS[flag] for flag in flags),
            blank_label=blank,
            dtypes=SINGLE,
            **dict.fromkeys(flags, True),
        )
        for blank, labels in TRANSCRIPTS.items()
        for flags in ([], ["use_data_lengths"], ["use_label_lengths"], list(LENGTHS))
    ),
    Sample("CTCLoss", uniform(3, 2, 4), index([[0, 0, 0], [1, 2, 3]], "int32"), dtypes=SINGLE),
    # The repeated label needs a blank between, for which there is no room.
    Sample("CTCLoss", uniform(2, 2, 4), index([[1, 1], [1, 2]]), dtypes=SINGLE, gradient=False),
    Sample(
        "softmax_cross_entropy", uniform(4, 5), constant([0, 4, 2, 2]), tolerance=FLOAT32_CONSTANTS
    ),
    # The first label's probability is below the floor.
    Sample(
        "softmax_cross_entropy",
        values([[-30, 0, 9], [1, 2, 3]]),
        constant([0, 1]),
        tolerance=FLOAT32_CONSTANTS,
    ),
    *(
        Sample(
            "SVMOutput",
            data,
            constant([0, 4, 2, 2]),
            use_linear=linear,
            regularization_coefficient=0.5,
        )
        for data in (uniform(4, 5), tied(4, 5))
        for linear in (False, True)
    ),
    Sample(
        "IdentityAttachKLSparseReg",
        uniform(5, 3, low=0.1, high=0.9),
        state(uniform(3, low=0.1, high=0.9)),
        penalty=0.25,
        momentum=0.5,
        dtypes=SINGLE,
    ),
]
