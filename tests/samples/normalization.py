"""Normalisation by groups, channels and neighbours, and the variants of BatchNorm and softmax."""

import numpy as np

from support.sample import FLOAT32_CONSTANTS, SINGLE, Sample, positive, state, uniform, widened

DATA = uniform(3, 4, 2, 5)
STATISTICS = [uniform(4), uniform(4), state(uniform(4)), state(positive(4))]


def rectified(x, gamma, beta, mean, var):
    return [np.maximum((x - mean) / np.sqrt(var + 0.125) * gamma + beta, 0).astype(x.dtype)]


def rectified_gradient(head, x, gamma, beta, mean, var):
    passed = head.astype("float64") * (rectified(x, gamma, beta, mean, var)[0] > 0)
    scaled = passed / np.sqrt(var + 0.125)
    return scaled * gamma, (scaled * (x - mean)).sum(0), passed.sum(0)


def softmax_gradient(head, x):
    y = np.exp(x.astype("float64"))
    y /= y.sum(-1, keepdims=True)
    return [y * (head - (head * y).sum(-1, keepdims=True))]


SAMPLES = [
    *(
        Sample("InstanceNorm", data, uniform(4), uniform(4), dtypes=SINGLE)
        for data in (DATA, uniform(1, 4, 7))
    ),
    Sample("GroupNorm", DATA, uniform(2), uniform(2), num_groups=2, tolerance=FLOAT32_CONSTANTS),
    Sample(
        "GroupNorm",
        DATA,
        uniform(1),
        uniform(1),
        output_mean_var=True,
        heads=1,
        tolerance=FLOAT32_CONSTANTS,
    ),
    Sample("LRN", DATA, nsize=3, alpha=0.5, dtypes=SINGLE),
    Sample("LRN", uniform(2, 6, 2, 3), nsize=5, alpha=2, beta=0.5, knorm=1, dtypes=SINGLE),
    *(
        Sample(name, DATA, *STATISTICS, dtypes=SINGLE, **own, **options)
        for name, own in (("BatchNorm_v1", {}), ("_contrib_SyncBatchNorm", {"key": "layer"}))
        for options in (
            {},
            {"fix_gamma": False, "momentum": 0.5, "output_mean_var": True, "heads": 1},
            {"fix_gamma": False, "use_global_stats": True},
            {"fix_gamma": False, "training": False, "gradient": False},
        )
    ),
    # The original applies the ReLU only when it is built with oneDNN.
    Sample(
        "_contrib_BatchNormWithReLU",
        uniform(6, 4),
        *map(widened, STATISTICS),
        fix_gamma=False,
        eps=0.125,
        training=False,
        reference=rectified,
        reference_gradient=rectified_gradient,
    ),
    Sample("softmin", DATA),
    Sample("softmin", DATA, axis=1, temperature=2),
    Sample("SoftmaxActivation", uniform(3, 7), dtypes=SINGLE),
    Sample("SoftmaxActivation", DATA, mode="channel", dtypes=SINGLE),
    # The original normalises the last axis, but differentiates as if it were axis 1.
    Sample("SoftmaxActivation", DATA, dtypes=SINGLE, reference_gradient=softmax_gradient),
]
