"""Pooling."""

from support.sample import FLOAT32_CONSTANTS, INF, Sample, tied, uniform, values

KINDS = [
    {"pool_type": "max"},
    {"pool_type": "avg"},
    {"pool_type": "avg", "count_include_pad": False},
    {"pool_type": "sum"},
    {"pool_type": "lp", "p_value": 2},
]
WINDOWS = [
    ((2, 3, 11), {"kernel": (3,), "stride": (2,), "pad": (1,)}),
    ((2, 3, 10), {"kernel": (3,), "stride": (2,), "pooling_convention": "full"}),
    ((2, 3, 6, 7), {"kernel": (2, 2)}),
    ((2, 17, 9, 8), {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1)}),
    (
        (1, 3, 8, 10),
        {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1), "pooling_convention": "full"},
    ),
    ((1, 1, 9, 11), {"kernel": (2, 3), "stride": (3, 2), "pad": (0, 1)}),
    ((2, 7, 6, 3), {"kernel": (3, 2), "stride": (2, 1), "pad": (1, 0), "layout": "NHWC"}),
    ((1, 3, 5, 6, 7), {"kernel": (2, 3, 2), "stride": (2, 2, 1), "pad": (0, 1, 1)}),
    ((1, 2, 6, 6, 6), {"kernel": (3, 3, 3), "stride": (2, 2, 2), "pooling_convention": "full"}),
    ((2, 3, 9), {"global_pool": True}),
    ((2, 70, 7, 7), {"global_pool": True, "kernel": (1, 1), "pooling_convention": "full"}),
    ((2, 3, 2, 3, 4), {"global_pool": True, "kernel": (2, 2, 2), "pad": (1, 1, 1)}),
]

SAMPLES = [
    *(
        Sample("Pooling", uniform(*shape), **kind, **window)
        for shape, window in WINDOWS
        for kind in KINDS
    ),
    *(
        Sample("Pooling", uniform(1, channels, 8, 8), kernel=(2, 2), stride=(2, 2), pool_type=kind)
        for channels in (1, 16, 70, 130)
        for kind in ("max", "avg")
    ),
    *(
        Sample(
            "Pooling",
            uniform(2, 3, 6, 6, low=0.5),
            kernel=(3, 3),
            stride=(2, 2),
            pool_type="lp",
            p_value=power,
            tolerance=FLOAT32_CONSTANTS,
        )
        for power in (1, 3)
    ),
    # With "same", the original insists on three zero pads.
    Sample(
        "Pooling",
        uniform(2, 3, 11),
        kernel=(3,),
        stride=(2,),
        pad=(0, 0, 0),
        pooling_convention="same",
    ),
    Sample("Pooling", uniform(2, 9, 3), kernel=(3,), stride=(2,), layout="NWC"),
    Sample("Pooling", uniform(1, 4, 4, 4, 3), kernel=(2, 2, 2), layout="NDHWC", pool_type="avg"),
    # Only the first of equal values gets the gradient.
    Sample("Pooling", tied(2, 17, 7, 7), kernel=(3, 3), stride=(2, 2), pad=(1, 1)),
    Sample("Pooling", tied(2, 3, 5, 5), global_pool=True),
    Sample(
        "Pooling", values([[[[-5, -6, INF, 1], [-7, -INF, INF, 2]]]]), kernel=(2, 2), pad=(1, 1)
    ),
]
