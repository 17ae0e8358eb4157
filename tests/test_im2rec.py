"""The program im2rec, which is built beside the library."""

import io
import random
import subprocess

import numpy as np
import pytest
from PIL import Image

from support.compare import assert_equal
from support.data import assert_as_original, encoded, exif, picture, read_records
from support.frontend import LIBRARY, mx
from support.oracle import original

NAMES = [f"{folder}/{i} é.png" for folder in ("cats", "dogs", "dogs/small") for i in range(4)]


def pixels_of(number):
    return picture(30 + number, 40, number)


@pytest.fixture
def im2rec(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, name in enumerate(NAMES):
        path = tmp_path / "root" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded(pixels_of(number)))
    (tmp_path / "root/cats/notes.txt").write_text("no image")
    lines = [f"{10 + i}\t{i}.5\t-{i}\t{name}\n" for i, name in enumerate(NAMES)]
    (tmp_path / "given.lst").write_text("".join(lines), "utf-8")

    def run(arguments, status=0):
        command = [LIBRARY.with_name("im2rec"), *arguments.split()]
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
        assert done.returncode == status, done.stderr
        return done

    return run


def unpacked(path):
    """Each record's header and image."""
    parts = map(mx.recordio.unpack, read_records(path))
    return [(header, Image.open(io.BytesIO(file))) for header, file in parts]


def test_a_list_labels_folders_and_is_split_as_mxnet_splits_it(im2rec, tmp_path):
    lines = [f"{i}\t{i // 4}.000000\t{name}" for i, name in enumerate(NAMES)]

    def listed(name):
        return (tmp_path / f"{name}.lst").read_text("utf-8").splitlines()

    done = im2rec("--list --recursive --no-shuffle a root")
    assert (done.stdout, listed("a")) == ("cats 0\ndogs 1\ndogs/small 2\n", lines)
    random.Random(100).shuffle(lines)
    im2rec("b root --list --rec --train-ratio 0.5 --test-ratio=0.25 --exts .jpg .PNG")
    assert [listed(f"b_{use}") for use in ("test", "train", "val")] == [
        lines[:3],
        lines[3:9],
        lines[9:],
    ]
    im2rec("--list --recursive --chunks 2 --train-ratio 0.75 --test-ratio 0.25 c root")
    assert sum((listed(f"c_{i}_{use}") for i in (0, 1) for use in ("test", "train")), []) == lines


def read_by_index(prefix):
    reader = mx.recordio.MXIndexedRecordIO(f"{prefix}.idx", f"{prefix}.rec", "r")
    return {key: reader.read_idx(key) for key in reader.keys}


@pytest.mark.original
@pytest.mark.parametrize(
    "arguments",
    [
        "given root --pass-through --pack-label",
        "given.lst root/ given.rec unchanged=1 label_width=2 pack_label=1",
    ],
)
def test_the_original_reads_what_is_packed(arguments, im2rec, tmp_path):
    assert "given.rec: 12 of 12 images" in im2rec(arguments).stderr
    records = original(read_by_index, tmp_path / "given")
    assert list(records) == list(range(10, 22))
    for i, (header, file) in enumerate(map(mx.recordio.unpack, records.values())):
        assert (header.id, header.label.tolist()) == (10 + i, [i + 0.5, -i])
        assert file == (tmp_path / "root" / NAMES[i]).read_bytes()


@pytest.mark.original
def test_the_originals_iterator_decodes_our_jpegs(im2rec, tmp_path):
    im2rec("given root --resize 24")
    options = {"path_imgrec": str(tmp_path / "given.rec"), "data_shape": (3, 24, 24)}
    assert_as_original("ImageRecordIter_v1", {**options, "batch_size": 4})


@pytest.mark.parametrize(
    "arguments",
    [
        "given root --resize 20 --center-crop --encoding .png --quality 9 --num-thread 2",
        "given.lst root given.rec resize=20 center_crop=1 encoding=.png",
    ],
)
def test_cropping_and_resizing(arguments, im2rec):
    im2rec(arguments)
    records = unpacked("given.rec")
    assert [header.label for header, _ in records] == [i + 0.5 for i in range(12)]
    square = mx.nd.array(pixels_of(0)[:, 5:35], dtype="uint8")
    want = mx.image.imresize(square, 20, 20).asnumpy().astype(int)
    assert np.abs(records[0][1] - want).max() <= 1


def test_quality_colours_and_orientation(im2rec, tmp_path):
    def first(arguments):
        im2rec(f"given root {arguments}")
        return unpacked("given.rec")[0][1]

    for quality in (95, 20):
        libjpegs = Image.open(io.BytesIO(encoded(pixels_of(0), "JPEG", quality=quality)))
        images = first(f"--quality {quality}"), libjpegs
        ours, theirs = (np.abs(image - pixels_of(0).astype(int)).mean() for image in images)
        assert 0.9 < ours / theirs < 1.1
    assert first("--color 0").mode == "L"
    path, transparent = tmp_path / "root" / NAMES[0], picture(8, 6, channels=4)
    path.write_bytes(encoded(transparent))
    assert_equal(first("--color -1 --encoding .png"), transparent)
    assert first("--color -1").mode == "RGB"
    path.write_bytes(encoded(picture(8, 6), "JPEG", exif=exif(6)))
    assert (first("").size, first("--color -1").size) == ((8, 6), (6, 8))


def test_parts_hold_each_image_once(im2rec, tmp_path):
    for part in range(3):
        im2rec(f"given.lst root a.rec nsplit=3 part={part} label_width=2")
    ids = [[header.id for header, _ in unpacked(f"a.rec.part00{i}")] for i in range(3)]
    assert all(ids) and sum(ids, []) == list(range(10, 22))
    assert (tmp_path / "a.idx.part001").read_text().startswith(f"{ids[1][0]}\t0\n")


def test_an_unreadable_image_is_named_and_the_rest_packed(im2rec, tmp_path):
    (tmp_path / "root" / NAMES[1]).unlink()
    (tmp_path / "root" / NAMES[2]).write_bytes(encoded(pixels_of(2), "JPEG")[:150])
    errors = im2rec("given root", status=1).stderr
    assert NAMES[1] in errors and NAMES[2] in errors and "left out 2" in errors
    assert "no image could be read" in im2rec("given elsewhere", status=1).stderr
    assert list(read_by_index("given")) == [10, *range(13, 22)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "wrong number of paths"),
        ("missing root", "there is no list"),
        ("given root --size 3", "--size is unknown"),
        ("given root --quality 101", "quality cannot be '101'"),
        ("given.lst root a.rec size=3", "'size=3' is not a known"),
        ("given.lst root a.rec label_width=3", "given.lst', line 1: a label"),
        ("given.lst root nowhere/a.rec", "cannot save 'nowhere/a.rec'"),
        ("given.lst root /dev/full", "No space left"),
        ("--list a root", "add --recursive"),
    ],
)
def test_a_mistake_is_named(arguments, cause, im2rec):
    assert cause in im2rec(arguments, status=1).stderr
