"""What the samples cannot show of the image operators: rounding, random draws and mistakes."""

import numpy as np
import pytest

from support import registry
from support.compare import assert_close, assert_equal
from support.frontend import MXNetError, mx, nd
from support.oracle import original

PHOTO = np.random.RandomState(0).randint(0, 256, (31, 45, 3)).astype("uint8")
DRAWS = 400


@pytest.fixture(autouse=True)
def seeded():
    mx.random.seed(0)


def resized(size, interp):
    return mx.image.imresize(nd.array(PHOTO, dtype="uint8"), *size, interp).asnumpy()


@pytest.mark.original
@pytest.mark.parametrize("size", [(20, 14), (64, 50), (15, 40)], ids=str)
@pytest.mark.parametrize("interp", range(6))
def test_resized_bytes_are_within_one_of_opencvs(size, interp):
    """OpenCV computes with fixed-point weights, and we round the exact value."""
    difference = resized(size, interp).astype(int) - original(resized, size, interp)
    assert np.abs(difference).max() <= (interp != 0)
    assert abs(difference.mean()) < 0.2


def test_resizing_has_a_gradient(device):
    image = nd.ones((6, 8, 1))
    image.attach_grad()
    with mx.autograd.record():
        smaller = nd.image.resize(image, size=(4, 2), interp=3)
    smaller.backward()
    assert_close(image.grad, np.full((6, 8, 1), 1 / 6))


@pytest.mark.parametrize(("name", "axis"), [("top_bottom", 0), ("left_right", 1)])
def test_half_of_the_images_are_flipped(name, axis, device):
    image, flip = nd.array(PHOTO, dtype="uint8"), getattr(nd.image, f"random_flip_{name}")
    results = [flip(image).asnumpy() for _ in range(DRAWS)]
    flipped = sum(np.array_equal(result, np.flip(PHOTO, axis)) for result in results)
    assert flipped + sum(np.array_equal(result, PHOTO) for result in results) == DRAWS
    assert flipped == pytest.approx(DRAWS / 2, abs=2.5 * DRAWS**0.5)


def test_the_factor_is_uniform_and_shared_by_all_pixels(device):
    image = nd.ones((2, 2, 3))
    drawn = np.array([nd.image.random_brightness(image, 1, 3).asnumpy() for _ in range(DRAWS)])
    assert_equal(drawn.min((1, 2, 3)), drawn.max((1, 2, 3)))
    assert_close(np.quantile(drawn, [0, 0.25, 0.5, 0.75, 1]), np.linspace(1, 3, 5), tolerance=0.05)


def test_random_lighting_draws_three_normal_amounts(device):
    black = nd.zeros((1, 1, 3))
    basis = [nd.image.adjust_lighting(black, tuple(row)).asnumpy().ravel() for row in np.eye(3)]
    shifts = [nd.image.random_lighting(black, 0.5).asnumpy().ravel() for _ in range(DRAWS)]
    amounts = np.array(shifts) @ np.linalg.inv(basis)
    assert np.cov(amounts.T / 0.5) == pytest.approx(np.eye(3), abs=0.3)


def jittered(pixels, **spreads):
    spreads = {"brightness": 0, "contrast": 0, "saturation": 0, "hue": 0, **spreads}
    return nd.image.random_color_jitter(nd.array(pixels), **spreads).asnumpy()


@pytest.mark.parametrize(
    ("name", "none"), [("brightness", 1), ("contrast", 1), ("saturation", 1), ("hue", 0)]
)
def test_jitter_spans_each_adjustment(name, none, device):
    """Over this range, the pixel's green changes steadily with each of the amounts."""
    pixel, spread = [[[200, 100, 50]]], 0.05
    adjust = getattr(nd.image, f"random_{name}")
    ends = [
        (none + sign * spread) % 1 if name == "hue" else none + sign * spread for sign in (-1, 1)
    ]
    low, high = sorted(adjust(nd.array(pixel), end, end).asnumpy()[0, 0, 1] for end in ends)
    greens = [jittered(pixel, **{name: spread})[0, 0, 1] for _ in range(DRAWS)]
    assert (min(greens), max(greens)) == pytest.approx((low, high), abs=0.03 * (high - low))


def test_jitter_adjusts_in_either_order(device):
    """The grey that saturation works from is that of the pixel before or after its hue turned."""
    red = [[[200, 0, 0]]]
    results = [jittered(red, saturation=0.5, hue=0.5).ravel() for _ in range(DRAWS)]
    luma = np.array([0.299, 0.587, 0.114])
    orders = []
    for result in results:
        factor = np.ptp(result) / 200
        turned_grey = (result - result.min()) / factor @ luma
        greys = np.array([200 * luma[0], turned_grey])
        errors = np.abs(greys * (1 - factor) - result.min())
        assert errors.min() < 1e-3
        orders.append(errors.argmin())
    assert np.mean(orders) == pytest.approx(0.5, abs=2.5 / DRAWS**0.5)


@pytest.mark.parametrize(
    ("name", "shape", "parameters", "cause"),
    [
        ("_cvimresize", (4, 4, 3), {"w": 2, "h": 2, "interp": -1}, "interp"),
        ("_cvimresize", (4, 4, 3), {"w": 0, "h": 2}, "w must"),
        ("_cvimresize", (4, 4), {"w": 2, "h": 2}, "4, 4"),
        ("_image_resize", (4, 4, 3), {"size": (1, 2, 3)}, "size"),
        ("_cvcopyMakeBorder", (4, 4, 3), {"top": -1, "bot": 0, "left": 0, "right": 0}, "top"),
        ("_image_crop", (4, 4, 3), {"x": 2, "y": 0, "width": 3, "height": 1}, r"x \+ width"),
        ("_image_crop", (4, 4, 3), {"x": 0, "y": -1, "width": 3, "height": 1}, "y must"),
        ("_image_normalize", (3, 4, 4), {"mean": (1, 2)}, "mean"),
        ("_image_adjust_lighting", (4, 4, 3), {"alpha": (1, 2)}, "alpha"),
        ("_image_random_hue", (4, 4, 2), {"min_factor": 0, "max_factor": 1}, "channels"),
    ],
)
def test_mistakes_are_named(name, shape, parameters, cause):
    with pytest.raises(MXNetError, match=f"{name}.*{cause}"):
        registry.invoke(name, [nd.ones(shape)], parameters)


@pytest.mark.parametrize("interp", range(5))
@pytest.mark.parametrize("size", [(6, 5), (29, 31), (4, 40)])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_one_image_of_bytes_is_resized_as_in_a_batch(interp, size, channels):
    image = nd.array(np.random.RandomState(0).randint(0, 256, (10, 12, channels)), dtype="uint8")
    alone = nd.image.resize(image, size, interp=interp).asnumpy()
    batched = nd.image.resize(image.expand_dims(0), size, interp=interp).asnumpy()[0]
    # Only a value within rounding of a half can come out differently.
    assert np.abs(alone.astype(int) - batched).max() <= 1
    assert (alone != batched).mean() < 0.03
