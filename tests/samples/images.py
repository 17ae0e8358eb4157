"""Resizing images, cutting them into patches, and the first versions of their layers."""

import numpy as np

from support.sample import FLOAT32_CONSTANTS, SINGLE, Sample, tied, uniform

IMAGE = uniform(2, 3, 5, 8)
WINDOW = {"kernel": (2, 3), "stride": (2, 1), "dilate": (1, 2), "pad": (1, 2)}


def patches(space, kernel):
    """The original has only two spatial axes. This matrix takes a flat image to its windows."""
    positions = np.arange(np.prod(space)).reshape(space)
    windows = np.lib.stride_tricks.sliding_window_view(positions, kernel)
    taps = windows.reshape(-1, np.prod(kernel)).T
    matrix = np.equal.outer(positions.ravel(), taps.ravel())
    image, columns = (2, 3, *space), (2, 3 * len(taps), taps.shape[1])

    def cut(x, *_):
        return [(x.reshape(6, -1) @ matrix).reshape(columns)]

    def join(x, *_):
        return [(x.reshape(6, -1) @ matrix.T).reshape(image)]

    return [
        Sample("im2col", uniform(*image), kernel=kernel, reference=cut, reference_gradient=join),
        Sample(
            "col2im",
            uniform(*columns),
            kernel=kernel,
            output_size=space,
            reference=join,
            reference_gradient=cut,
        ),
    ]


SAMPLES = [
    Sample("im2col", uniform(2, 3, 5, 6), **WINDOW),
    Sample("col2im", uniform(2, 18, 18), output_size=(5, 6), **WINDOW),
    *patches((7,), (3,)),
    *patches((3, 4, 3), (2, 3, 2)),
    Sample("UpSampling", IMAGE, scale=3, sample_type="nearest", num_args=1),
    *(
        Sample(
            "UpSampling",
            *(uniform(2, 3, 4, 6), uniform(2, channels, 2, 3)),
            scale=2,
            sample_type="nearest",
            multi_input_mode=mode,
            num_args=2,
        )
        for mode, channels in (("concat", 1), ("sum", 3))
    ),
    *(
        Sample(
            "UpSampling",
            *(IMAGE, uniform(3, 1, kernel, kernel)),
            scale=scale,
            sample_type="bilinear",
            num_filter=3,
            num_args=2,
        )
        for scale, kernel in ((2, 4), (3, 5))
    ),
    *(
        Sample("_contrib_AdaptiveAvgPooling2D", IMAGE, output_size=size)
        for size in ((), (3,), (5, 4), (7, 5))
    ),
    *(
        Sample("_contrib_BilinearResize2D", IMAGE, tolerance=FLOAT32_CONSTANTS, **options)
        for options in (
            {"height": 9, "width": 3},
            {"height": 20, "width": 2, "align_corners": False},
            {"height": 1, "width": 8},
            {"height": 5, "width": 8},
            {"scale_height": 1.5, "scale_width": 0.5},
            {"scale_height": 2, "scale_width": 2, "mode": "odd_scale"},
            *(
                {"mode": f"to_{parity}_{way}"}
                for parity in ("even", "odd")
                for way in ("up", "down")
            ),
        )
    ),
    Sample(
        "_contrib_BilinearResize2D",
        IMAGE,
        uniform(2, 3, 7, 4),
        mode="like",
        tolerance=FLOAT32_CONSTANTS,
    ),
    Sample(
        "Convolution_v1",
        *(uniform(2, 4, 5, 6), uniform(6, 2, 3, 2), uniform(6)),
        kernel=(3, 2),
        stride=(2, 1),
        pad=(1, 0),
        num_filter=6,
        num_group=2,
    ),
    *(
        Sample("Pooling_v1", data, pool_type=kind, dtypes=SINGLE, **window)
        for kind, data in [
            ("max", tied(2, 3, 6, 6)),
            *((it, IMAGE) for it in ("max", "avg", "sum")),
        ]
        for window in (
            {"kernel": (2, 2), "pad": (1, 1)},
            {"kernel": (2, 3), "stride": (2, 2), "pooling_convention": "full"},
            {"kernel": (1, 1), "global_pool": True},
        )
    ),
]
