"""Output layers, whose gradient is that of a loss and not of what they return."""

import numpy as np

from support.sample import FLOAT32_CONSTANTS, Sample, constant, positive, tied, uniform

LABELS = constant([2, 0, 1, 2])
LABEL_MAP = constant([[0, 2, 1, 1], [2, 2, 0, 1]])
NORMALIZATIONS = ["null", "batch", "valid"]
REGRESSIONS = ["LinearRegressionOutput", "LogisticRegressionOutput", "MAERegressionOutput"]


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
        loss("MakeLoss", tied(4, 5), grad_scale=1.5, valid_thresh=1, normalization=normalization)
        for normalization in NORMALIZATIONS
    ),
]
