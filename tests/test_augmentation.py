"""The iterators' random augmentations, by what must hold of every draw and of their spread."""

import colorsys

import numpy as np
import pytest

from support.data import encoded, examples, write_images
from support.oracle import original

COUNT, SIDE = 300, 32
ROWS, COLUMNS = np.mgrid[:SIDE, :SIDE]
# Red tells a pixel's row, and green its column.
RAMPS = np.stack([8 * ROWS, 8 * COLUMNS, 0 * ROWS], axis=-1).astype("uint8")
COLOR = np.array([150, 110, 70])


def draw(name, path, options):
    return examples(name, path_imgrec=path, batch_size=50, verbose=False, **options)


@pytest.fixture
def draws(tmp_path):
    def run(pixels, side, name="ImageRecordIter", label=0, library=None, **options):
        path = write_images(tmp_path / "a.rec", [encoded(pixels)] * COUNT, [label] * COUNT)
        question = name, path, {"data_shape": (3, side, side), **options}
        return library(draw, *question) if library else draw(*question)

    return run


def assert_spans(values, low, high, slack):
    """The values stay within a range, and come near both of its ends."""
    near = 0.12 * (high - low) + slack
    assert low - slack <= np.min(values) <= low + near
    assert high - near <= np.max(values) <= high + slack


def test_crops_and_mirrors_are_windows_at_every_place(draws):
    seen = set()
    for image in draws(RAMPS, 29, rand_crop=True, rand_mirror=True)[0]:
        top, left = int(image[0].min()) // 8, int(image[1].min()) // 8
        step = 1 if image[1, 0, 0] < image[1, 0, -1] else -1
        window = RAMPS[top : top + 29, left : left + 29][:, ::step]
        assert (image == window.transpose(2, 0, 1)).all()
        seen.add((top, left, step))
    assert len(seen) == 4 * 4 * 2


def extents(images):
    """The height and width of the part of the ramps that each image shows."""
    return (np.ptp(images[:, :2], axis=(2, 3)) / 8 + 1).T


def test_resized_crops_keep_to_their_areas_and_ratios(draws):
    limits = {"min_random_area": 0.2, "max_random_area": 0.5, "max_aspect_ratio": 1.5}
    data, _ = draws(RAMPS, SIDE, random_resized_crop=True, min_aspect_ratio=1, **limits)
    height, width = extents(data)
    assert_spans(height * width / SIDE**2, 0.2, 0.5, 0.03)
    assert_spans(np.log(width / height), -np.log(1.5), np.log(1.5), 0.07)
    assert len(set(data[:, 0].min(axis=(1, 2)))) > 8


def test_square_crops_take_every_size(draws):
    height, width = extents(draws(RAMPS, SIDE, min_crop_size=20, max_crop_size=24)[0])
    assert set(height) == {20, 21, 22, 23, 24}
    assert (height == width).all()


def slopes(images):
    """How far in the ramps a step down and a step right go, as [row, column] each."""
    down, right = images[:, :2, -1] - images[:, :2, 0], images[:, :2, :, -1] - images[:, :2, :, 0]
    return [step.mean(axis=2).T / 8 / (images.shape[2] - 1) for step in (down, right)]


def test_rotation_scale_shear_and_aspect_ratio(draws):
    _, right = slopes(draws(RAMPS, 12, max_rotate_angle=20)[0])
    assert_spans(np.degrees(np.arctan2(*right)), -20, 20, 0.5)
    _, right = slopes(draws(RAMPS, 12, rotate_list="10,-40,90")[0])
    assert set(np.degrees(np.arctan2(*right)).round(-1)) == {10, -40, 90}
    down, right = slopes(draws(RAMPS, 12, min_random_scale=0.8, max_random_scale=1.5)[0])
    assert_spans(1 / right[1], 0.8, 1.5, 0.03)
    assert np.abs(down[0] - right[1]).max() < 0.02
    down, _ = slopes(draws(RAMPS, 12, max_shear_ratio=0.3)[0])
    assert_spans(down[1], -0.3, 0.3, 0.01)
    down, right = slopes(draws(RAMPS, 12, max_aspect_ratio=0.25)[0])
    assert_spans(right[1] / down[0], 0.75, 1.25, 0.03)


def test_a_random_interpolation_is_each_of_the_five(draws):
    noise = np.random.RandomState(0).randint(0, 256, (SIDE, SIDE, 3), "uint8")
    each = {draws(noise, 13, resize=13, inter_method=m)[0][0].tobytes() for m in range(5)}
    assert {image.tobytes() for image in draws(noise, 13, resize=13, inter_method=10)[0]} == each


def colors(draws, **options):
    """What becomes of one colour, which lies beside black."""
    pixels = np.array([[COLOR, 0 * COLOR]] * 2, "uint8")
    return draws(pixels, 2, **options)[0][:, :, 0, 0]


GREY = COLOR @ [0.299, 0.587, 0.114]


@pytest.mark.parametrize(
    ("options", "fixed"),
    [
        ({"brightness": 0.4}, 0),
        ({"contrast": 0.4}, GREY / 2),
        ({"saturation": 0.4}, GREY),
        ({"max_random_contrast": 0.4}, 0),
    ],
    ids=str,
)
def test_jitter_scales_the_distance_from_a_level(options, fixed, draws):
    got = colors(draws, **options) - fixed
    factors = got @ (COLOR - fixed) / np.sum((COLOR - fixed) ** 2)
    assert_spans(factors, 0.6, 1.4, 0.02)
    assert np.abs(got - np.outer(factors, COLOR - fixed)).max() <= 1


def hls(rgb):
    return np.array(colorsys.rgb_to_hls(*np.divide(rgb, 255))) * [180, 255, 255]


DETECTION = {"name": "ImageDetRecordIter", "label": [2, 5, 0, 0, 0, 1, 1]}


@pytest.mark.parametrize(
    ("axis", "options"),
    [
        (0, {"random_h": 12}),
        (1, {"random_l": 12}),
        (2, {"random_s": 12}),
        (0, {"max_random_hue": 12, "random_hue_prob": 1, **DETECTION}),
        (1, {"max_random_illumination": 12, "random_illumination_prob": 1, **DETECTION}),
        (2, {"max_random_saturation": 12, "random_saturation_prob": 1, **DETECTION}),
    ],
)
def test_hue_lightness_and_saturation_shift_alone(axis, options, draws):
    shifts = np.array([hls(color) for color in colors(draws, **options)]) - hls(COLOR)
    assert_spans(shifts[:, axis], -11, 11, 1.5)
    assert np.abs(np.delete(shifts, axis, 1)).max() <= 1.5


def test_illumination_and_noise_add_to_the_levels(draws):
    shifts = colors(draws, max_random_illumination=9) - COLOR
    assert_spans(shifts, -9, 9, 0)
    assert np.ptp(shifts, axis=1).max() < 1e-4
    noise = colors(draws, pca_noise=0.2) - COLOR
    assert np.abs(noise.mean(axis=0)).max() < 1.2
    assert np.abs(noise.std(axis=0) / (0.2 * 55.46 / 3**0.5) - 1).max() < 0.15
    assert np.corrcoef(noise.T).min() > 0.95


def test_chances_are_kept(draws):
    changed = colors(draws, max_random_contrast=0.5, random_contrast_prob=0.25, **DETECTION)
    assert 0.17 < (changed != COLOR).any(axis=1).mean() < 0.33
    assert_spans(changed[:, 0] / COLOR[0], 0.5, 1.5, 0.01)


# Two objects, each the only thing in its channel.
SCENE = np.zeros((60, 80, 3), "uint8")
SCENE[6:30, 8:32, 0] = SCENE[30:54, 48:72, 1] = 255
OBJECTS = [2, 6, 0, 0.1, 0.1, 0.4, 0.5, 70, 1, 0.6, 0.5, 0.9, 0.9, 71]
MOVES = {
    "rand_mirror_prob": 0.5,
    "rand_pad_prob": 0.5,
    "max_pad_scale": 2,
    "fill_value": 0,
    "rand_crop_prob": 0.8,
    "num_crop_sampler": 2,
    "min_crop_scales": (0.5, 0.7),
    "min_crop_aspect_ratios": 0.5,
    "max_crop_aspect_ratios": 2,
    "min_crop_overlaps": (0.1, 0),
}


def objects_of(row):
    return row[6 : 4 + int(row[3])].reshape(-1, 6)


@pytest.mark.parametrize("mode", ["center", "overlap"])
def test_boxes_follow_their_objects(mode, draws):
    data, labels = draws(SCENE, 64, "ImageDetRecordIter", OBJECTS, crop_emit_mode=mode, **MOVES)
    assert {len(objects_of(row)) for row in labels} == {1, 2}
    for image, row in zip(data, labels):
        for kind, *box, extra in objects_of(row):
            rows, columns = np.nonzero(image[int(kind)] > 127)
            shown = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / 64
            # Crops and borders are cut at whole pixels, and boxes are not.
            assert np.abs(shown - box).max() < 0.06
            assert extra == 70 + kind


@pytest.mark.parametrize(
    ("limit", "measure"),
    [
        ("min_crop_object_coverages", lambda shown, pixels: pixels / 24**2),
        ("min_crop_sample_coverages", lambda shown, pixels: shown),
        ("min_crop_overlaps", lambda shown, pixels: pixels / (pixels / shown + 24**2 - pixels)),
    ],
)
def test_crops_meet_their_limits(limit, measure, draws):
    options = {"rand_crop_prob": 1, "min_crop_scales": 0.2, "max_crop_trials": 10_000, limit: 0.6}
    data, labels = draws(SCENE, 80, "ImageDetRecordIter", OBJECTS, resize_mode="shrink", **options)
    pixels = data.sum(axis=(2, 3)).max(axis=1) / 255
    assert 0.52 < measure(pixels / labels[:, 1:3].prod(axis=1), pixels).min() < 0.65


@pytest.mark.original
def test_boxes_are_spread_as_the_originals(draws):
    def statistics(library):
        _, labels = draws(SCENE, 8, "ImageDetRecordIter", OBJECTS, library, **MOVES)
        boxes = np.concatenate([objects_of(row)[:, 1:5] for row in labels])
        return np.array([len(boxes) / COUNT / 2, *boxes.mean(axis=0), *boxes.std(axis=0)])

    # Three standard errors of the difference.
    assert np.abs(statistics(None) - statistics(original)).max() < 0.06
