"""The image iterators without chance: their batches are the original's."""

import time
from pathlib import Path

import numpy as np
import pytest

from support.compare import assert_close, assert_equal
from support.data import (
    assert_as_original,
    encoded,
    epochs,
    examples,
    exif,
    paired_with_original,
    picture,
    write_images,
)
from support.frontend import MXNetError, mx, nd
from support.oracle import original

FIRST = ["ImageRecordIter_v1", "ImageRecordUInt8Iter_v1"]
SECOND = ["ImageRecordIter", "ImageRecordUInt8Iter", "ImageRecordInt8Iter"]
SIZES = [(40, 52), (57, 41), (32, 32), (20, 27), (90, 70), (48, 96), (33, 24)]
NORMALIZED = {"mean_r": 120.6, "mean_g": 110, "mean_b": 3, "std_r": 50, "std_b": 2, "scale": 0.5}


def dataset(folder, kind="PNG", channels=3, labels=None):
    files = [encoded(picture(*size, i, channels), kind) for i, size in enumerate(SIZES)]
    path = write_images(folder / "a.rec", files, labels)
    return {"path_imgrec": path, "data_shape": (channels, 24, 28), "batch_size": 3, "verbose": 0}


def compare(name, options, count=1, levels=0):
    # The second generation's indexes are all 0 in the original, and a buffer that it reuses keeps
    # its old padding count.
    options = {**options, "prefetch_buffer": 100}
    assert_as_original(name, options, count, levels, index=name not in SECOND)


@pytest.mark.original
@pytest.mark.parametrize("name", FIRST + SECOND)
@pytest.mark.parametrize("options", [{}, {"mirror": True}, NORMALIZED], ids=len)
@pytest.mark.parametrize("channels", [3, 4])
def test_cropping_and_normalizing(name, options, channels, tmp_path):
    options = {**dataset(tmp_path, channels=channels), **options, "data_shape": (channels, 19, 23)}
    compare(name, options, 3)


@pytest.mark.original
@pytest.mark.parametrize(
    "options",
    [
        {"dtype": "uint8", "device_id": -1},
        {"dtype": "int8", "ctx": "cpu", "batch_size": 1, **NORMALIZED},
        {"pad": 5, "fill_value": 9},
        *({"num_parts": 2, "part_index": part, "batch_size": 1} for part in range(2)),
    ],
    ids=str,
)
@pytest.mark.parametrize("indexed", [False, True])
def test_dtypes_borders_and_parts(options, indexed, tmp_path):
    index = str(tmp_path / "a.idx") if indexed else ""
    options = {**dataset(tmp_path), "data_shape": (3, 20, 24), "path_imgidx": index, **options}
    compare("ImageRecordIter", options, 2)


@pytest.mark.original
@pytest.mark.parametrize("method", [0, 1, 2, 3, 4, 9])
@pytest.mark.parametrize(
    "options", [{"resize": 36}, {"min_crop_size": 20, "max_crop_size": 20}], ids=len
)
def test_resizing(method, options, tmp_path):
    options = {**dataset(tmp_path), **options, "inter_method": method}
    compare("ImageRecordIter", options, levels=1 if method else 0)


@pytest.mark.original
@pytest.mark.parametrize("method", [1, 2, 3, 4])
@pytest.mark.parametrize(
    "options",
    [
        {"rotate": 30, "fill_value": 40},
        {"rotate_list": "90"},
        {"min_random_scale": 1.5, "max_random_scale": 1.5, "max_img_size": 50},
        {"min_aspect_ratio": 1.25, "max_aspect_ratio": 1.25, "min_img_size": 45},
    ],
    ids=str,
)
def test_warping(method, options, tmp_path):
    options = {**dataset(tmp_path), "data_shape": (3, 20, 24), **options, "inter_method": method}
    compare("ImageRecordIter", options, levels=1)


@pytest.mark.original
@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
@pytest.mark.parametrize("channels", [1, 3])
def test_small_images_grow_and_grey_is_computed(kind, channels, tmp_path):
    options = {**dataset(tmp_path, kind), "data_shape": (channels, 24, 28)}
    compare("ImageRecordIter", options, levels=1 + (channels == 1))


@pytest.mark.original
@pytest.mark.parametrize("name", ["ImageRecordIter", "ImageRecordIter_v1"])
def test_exif_orientations(name, tmp_path):
    files = [encoded(picture(24, 32), "JPEG", exif=exif(turn)) for turn in range(1, 9)]
    path = write_images(tmp_path / "a.rec", files)
    compare(name, {"path_imgrec": path, "data_shape": (3, 24, 24), "batch_size": 8})


@pytest.mark.original
@pytest.mark.parametrize("listed", [False, True])
def test_several_labels(listed, tmp_path):
    options = dataset(tmp_path, labels=[[i, -i, 0.5] for i in range(len(SIZES))])
    if listed:
        lines = [f"{100 + i}\t{i * i}\t7\t8\t9\ta.png\n" for i in reversed(range(len(SIZES)))]
        (tmp_path / "a.lst").write_text("".join(lines))
        options["path_imglist"] = str(tmp_path / "a.lst")
    compare("ImageRecordIter_v1", {**options, "label_width": 3, "round_batch": False}, levels=1)


@pytest.mark.original
@pytest.mark.parametrize("name", ["ImageRecordIter", "ImageRecordIter_v1"])
def test_a_mean_image_is_made_and_used(name, tmp_path):
    options = {**dataset(tmp_path), "data_shape": (3, 20, 24)}
    ours, theirs = str(tmp_path / "ours"), str(tmp_path / "theirs")
    data, _ = examples(name, **options, mean_img=ours, scale=0.5)
    plain, _ = examples(name, **options)
    assert_close(data, (plain - plain.mean(axis=0, dtype="float64")) / 2)
    original(epochs, name, {**options, "mean_img": theirs})
    assert_close(nd.load(ours)["mean_img"], nd.load(theirs)["mean_img"])
    compare(name, {**options, "mean_img": ours, "mirror": True, "std_g": 3})
    with pytest.raises(MXNetError, match="ours': the mean image must be float32 of shape"):
        examples(name, **{**options, "data_shape": (3, 21, 24)}, mean_img=ours)


def boxes(count):
    return [2, 6, *[x for i in range(count) for x in (i, 0.1 * i, 0.2, 0.9, 0.5 + 0.1 * i, 7)]]


@pytest.mark.original
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rand_mirror_prob": 1, "label_pad_width": 40, "label_pad_value": -2},
        {"num_parts": 2, "part_index": 1, "batch_size": 1, "inter_method": 9},
        {**NORMALIZED, "std_g": 0, "scale": 1},
    ],
    ids=str,
)
def test_detection(options, tmp_path):
    labels = [boxes(1 + i % 3) for i in range(len(SIZES))]
    compare("ImageDetRecordIter", {**dataset(tmp_path, labels=labels), **options}, 2, levels=1)


@pytest.mark.original
@pytest.mark.parametrize("mode", ["fit", "shrink"])
def test_detection_keeps_proportions_and_reads_a_list(mode, tmp_path):
    lines = ["\t".join(map(str, [100 + i, *boxes(1 + i % 2), "a.png\n"])) for i in range(7)]
    (tmp_path / "a.lst").write_text("".join(lines))
    options = {**dataset(tmp_path), "resize_mode": mode, "path_imglist": str(tmp_path / "a.lst")}
    for got, want in paired_with_original("ImageDetRecordIter", options):
        assert_close(got.label, want.label)
        for image, theirs, (height, width) in zip(got.data, want.data, got.label[:, 1:3]):
            inside = np.s_[:, : int(height), : int(width)]
            assert np.abs(image[inside] - theirs[inside]).max() <= 1
            assert image.sum() == image[inside].sum()


@pytest.mark.parametrize("dtype", ["float16", "float64", "int32"])
def test_the_other_dtypes(dtype, tmp_path):
    options = {**dataset(tmp_path), "mean_r": 200}
    data, labels = examples("ImageRecordIter", **options, dtype=dtype)
    assert (data.dtype, labels.dtype) == (dtype, "float32")
    assert_equal(data, examples("ImageRecordIter", **options)[0])


def test_the_last_batch_tells_its_padding_and_ids(tmp_path):
    last = epochs("ImageRecordIter", {**dataset(tmp_path), "round_batch": False})[0][-1]
    assert (last.pad, last.index.tolist()) == (2, [106, 104, 105])


@pytest.mark.parametrize("count", [1, 2, 5])
def test_the_parts_of_a_folder_hold_each_record_once(count, tmp_path):
    (tmp_path / "all").mkdir()
    # The magic number in a record splits it, and a part must not start at the second piece.
    file = encoded(picture(4, 4)).ljust(400, b"\0") + b"\x0a\x23\xd7\xce" * 50
    for first in (0, 7, 14):
        path = Path(write_images(tmp_path / "a.rec", [file] * 7, range(first, first + 7)))
        path.rename(tmp_path / "all" / f"{first:02}.rec")
    options = {"path_imgrec": tmp_path / "all", "data_shape": (3, 4, 4), "num_parts": count}
    parts = [examples("ImageRecordIter", **options, part_index=i)[1] for i in range(count)]
    assert_equal(np.concatenate(parts), range(21))


@pytest.mark.parametrize(
    "options", [{}, {"path_imgidx": "a.idx"}, {"shuffle_chunk_size": 1}], ids=str
)
def test_each_epoch_is_a_new_order_of_all_records(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = write_images(tmp_path / "a.rec", [encoded(picture(4, 4)).ljust(60_000, b"\0")] * 60)
    options = {**options, "path_imgrec": path, "data_shape": (3, 4, 4), "batch_size": 60}
    runs = epochs("ImageRecordIter", {**options, "shuffle": True}, 12)
    orders = [tuple(epoch[0].label) for epoch in runs]
    assert len(set(orders)) == 12
    assert all(sorted(order) == list(range(60)) for order in orders)
    assert max(order[0] for order in orders) >= 30


def test_damage_between_two_parts_is_not_passed_over(tmp_path):
    path = Path(write_images(tmp_path / "a.rec", [encoded(picture(4, 4))] * 4))
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(MXNetError, match=f"record at byte {len(content) // 2}: no record starts"):
        examples("ImageRecordIter", path_imgrec=path, data_shape=(3, 4, 4), num_parts=2)


@pytest.mark.parametrize("file", [b"", b"words", encoded(picture(40, 40), "JPEG")[:150]], ids=len)
def test_a_damaged_image_is_named_after_the_batches_before_it(file, tmp_path):
    path = write_images(tmp_path / "a.rec", [encoded(picture(4, 4)), file])
    iterator = mx.io.ImageRecordIter(path_imgrec=path, data_shape=(3, 4, 4), batch_size=1)
    assert_equal(iterator.next().label[0], [0])
    with pytest.raises(MXNetError, match=r"a\.rec', record at byte \d+, id 101: .*image"):
        iterator.next()


@pytest.mark.parametrize(
    ("key", "text", "cause"),
    [
        ("path_imglist", "id\tlabel\tpath\n", "b', line 1: the id: 'id' is not a number"),
        ("path_imglist", "100\t0,5\ta.png\n", "b', line 1: a label: '0,5'"),
        ("path_imglist", "100\t1\ta\n100\t2\ta\n", "b', line 2: id 100 has another label"),
        ("path_imglist", "100\t1\ta.png\n", "id 101: path_imglist lacks it"),
        ("path_imgidx", "0\t0\n1\n", "b', line 2: it must have a key and an offset"),
        ("path_imgidx", "0\t0\n1\t9999999\n", "b', line 2: the offset 9999999 is beyond"),
        ("path_imgidx", "0\t0\n1\t8\n", "record at byte 8: no record starts here"),
    ],
)
def test_a_wrong_list_or_index_is_named(key, text, cause, tmp_path):
    (tmp_path / "b").write_text(text)
    with pytest.raises(MXNetError, match=cause):
        examples("ImageRecordIter", **dataset(tmp_path), **{key: tmp_path / "b"})


@pytest.mark.parametrize("label", [1.0, [2, 5, 0, 0, 1], [9, 5, 0], [2, 4, 0, 0, 1, 1]], ids=str)
def test_a_malformed_detection_label_is_named(label, tmp_path):
    with pytest.raises(MXNetError, match="id 100: a detection label starts with"):
        examples("ImageDetRecordIter", **dataset(tmp_path, labels=[label]))


@pytest.mark.gpu
def test_batches_that_are_uploaded_ahead_arrive_as_they_are_when_copied(tmp_path):
    files = [encoded(picture(160, 160, i, 3), "JPEG") for i in range(96)]
    iterator = mx.io.ImageRecordIter(
        path_imgrec=write_images(tmp_path / "a.rec", files, None),
        data_shape=(3, 160, 160),
        batch_size=4,
        verbose=0,
    )
    uploaded, wanted = [], []
    for number, batch in enumerate(iterator):
        (data,) = batch.data
        if number % 3 == 2:
            data[1] = number
        uploaded.append(data.copyto(mx.gpu()))
        wanted.append(data.asnumpy())
        # The loader gets ahead meanwhile.
        time.sleep(0.01)
    for got, want in zip(uploaded, wanted):
        assert_equal(got.asnumpy(), want)
