"""Resizing, cropping and recolouring. test_images.py checks rounding and the random draws."""

import numpy as np

from support.sample import FLOAT32_CONSTANTS, WIDE_FLOATS, Input, Sample, uniform

EXACT = (*WIDE_FLOATS, "uint8", "int32")


def image(*shape):
    return uniform(*shape, low=0, high=127)


def symmetric(height, width):
    """An image that flipping leaves as it is."""

    def draw(generator, _):
        corner = generator.randint(0, 255, (height // 2, width // 2, 3))
        return np.pad(corner, [(0, height // 2), (0, width // 2), (0, 0)], "symmetric")

    return Input(f"symmetric{height}x{width}", draw)


def values_of(operator, data, dtypes=WIDE_FLOATS, **parameters):
    """The original has no gradient for these, or passes the head through unchanged."""
    # It also holds weights and colours in float32.
    tolerance = {"float64": 1e-5}
    return Sample(operator, data, dtypes=dtypes, gradient=False, tolerance=tolerance, **parameters)


def flip(operator, axis):
    """The original leaves out the middle of an odd size."""
    return Sample(
        operator,
        image(3, 5, 3),
        dtypes=EXACT,
        reference=lambda x: [np.flip(x, axis)],
        reference_gradient=lambda head, _: [np.flip(head, axis)],
    )


def saturated(x):
    """The original takes a pixel's grey from its blue alone."""
    return [(0.25 * x + 0.75 * (x @ [0.299, 0.587, 0.114])[..., None]).astype(x.dtype)]


def fixed(operator, factor, channels=3, **options):
    return values_of(
        operator, image(4, 5, channels), min_factor=factor, max_factor=factor, **options
    )


BORDER = {"top": 1, "bot": 9, "left": 11, "right": 0}

SAMPLES = [
    *(
        values_of("_cvimresize", image(9, 12, 3), w=w, h=h, interp=interp)
        for interp in range(5)
        for w, h in [(5, 4), (17, 20), (7, 13)]
    ),
    values_of("_cvimresize", image(6, 8, 1), w=4, h=6, interp=5),
    values_of("_cvimresize", image(6, 40, 4), w=3, h=2, interp=3),
    values_of("_cvimresize", image(1, 1, 3), w=3, h=2, interp=2),
    values_of("_cvimresize", image(9, 12, 3), EXACT, w=20, h=6, interp=0),
    values_of("_image_resize", image(2, 6, 9, 3), size=(5, 7)),
    values_of("_image_resize", image(6, 9, 1), size=4, interp=2),
    values_of("_image_resize", image(6, 10, 3), size=4, keep_ratio=True),
    values_of("_image_resize", image(10, 6, 3), size=8, keep_ratio=True),
    *(values_of("_cvcopyMakeBorder", image(3, 4, 3), type=kind, **BORDER) for kind in range(5)),
    values_of("_cvcopyMakeBorder", image(1, 2, 1), EXACT, type=20, **BORDER),
    values_of("_cvcopyMakeBorder", image(3, 4, 4), EXACT, value=2.5, **BORDER),
    values_of("_cvcopyMakeBorder", image(3, 4, 3), EXACT, values=(-1, 300, 1.5, 0), **BORDER),
    Sample("_image_crop", image(5, 6, 3), dtypes=EXACT, x=1, y=2, width=4, height=3),
    Sample("_image_crop", image(2, 5, 6, 1), x=0, y=1, width=6, height=1),
    flip("_image_flip_top_bottom", 0),
    flip("_image_flip_left_right", 1),
    values_of("_image_random_flip_top_bottom", symmetric(4, 6), EXACT),
    values_of("_image_random_flip_left_right", symmetric(4, 6), EXACT),
    values_of("_image_to_tensor", image(4, 5, 3), EXACT),
    Sample(
        "_image_to_tensor",
        image(2, 4, 5, 3),
        dtypes=("float32",),
        reference_gradient=lambda head, _: [head.transpose(0, 2, 3, 1) / 255],
    ),
    Sample("_image_normalize", image(3, 4, 5), mean=(1, 2, 3), std=(0.5, 2, 4)),
    Sample("_image_normalize", image(2, 3, 4, 5), mean=0.1, std=0.3, tolerance=FLOAT32_CONSTANTS),
    fixed("_image_random_brightness", 1.5, dtypes=(*WIDE_FLOATS, "uint8")),
    fixed("_image_random_contrast", 0.25),
    fixed("_image_random_contrast", 1.5, channels=1),
    fixed("_image_random_saturation", 0.25, reference=saturated),
    fixed("_image_random_saturation", 0.25, channels=1),
    *(fixed("_image_random_hue", turns) for turns in (0.1, 0.5, 1.3)),
    fixed("_image_random_hue", 0.3, channels=1, reference=lambda x: [x]),
    values_of(
        "_image_random_color_jitter",
        image(4, 5, 3),
        reference=lambda x: [x],  # The original writes nothing.
        **dict.fromkeys(["brightness", "contrast", "saturation", "hue"], 0),
    ),
    values_of(
        "_image_adjust_lighting", image(4, 5, 3), (*WIDE_FLOATS, "uint8"), alpha=(0.9, -2, 3)
    ),
    values_of("_image_random_lighting", image(4, 5, 3), alpha_std=0),
]
