"""Image files give the pixels that were saved in them."""

import io
import re
import resource
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from support.compare import assert_equal
from support.data import encoded, exif, picture
from support.frontend import MXNetError, mx
from support.oracle import original

ROWS, COLUMNS = np.mgrid[:23, :37]
PIXELS = np.stack([ROWS * 9, COLUMNS * 6, 250 - ROWS * 3 - COLUMNS * 4], axis=-1).astype("uint8")


def saved(kind, mode="RGB", **options):
    return encoded(PIXELS, kind, mode, **options)


def decoded(content, options):
    return mx.image.imdecode(content, **options).asnumpy()


@pytest.mark.parametrize("kind", ["PNG", "BMP", "PPM", "TIFF", "WEBP"])
def test_a_lossless_file_gives_its_pixels(kind, tmp_path):
    assert_equal(decoded(saved(kind, lossless=True), {"to_rgb": False}), PIXELS[..., ::-1])
    (tmp_path / "image").write_bytes(saved(kind, lossless=True))
    assert_equal(mx.image.imread(str(tmp_path / "image")), PIXELS)


@pytest.mark.original
@pytest.mark.parametrize("flag", [0, 1])
@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        ("JPEG", "RGB", {}),
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "L", {}),
        ("JPEG", "CMYK", {}),
        ("PNG", "RGBA", {}),
        ("JPEG", "RGB", {"subsampling": 0, "restart_marker_rows": 1}),
        ("JPEG", "RGB", {"keep_rgb": True}),
        ("PNG", "P", {}),
        ("PNG", "P", {"transparency": 3}),
        ("PNG", "LA", {}),
        ("PNG", "1", {}),
        ("BMP", "P", {}),
        ("TIFF", "RGB", {"compression": "tiff_lzw"}),
        ("TIFF", "CMYK", {}),
        ("TIFF", "1", {"compression": "group4"}),
    ],
    ids=str,
)
def test_pixels_are_the_originals_within_rounding(kind, mode, options, flag):
    question = saved(kind, mode, **options), {"flag": flag}
    got, want = decoded(*question), original(decoded, *question)
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    assert np.abs(got.astype(int) - want).max() <= (flag == 0) + (mode == "CMYK")


@pytest.mark.parametrize("content", [b"", b"not an image", saved("PNG")[:60]], ids=len)
def test_a_damaged_file_is_named(content, tmp_path):
    (tmp_path / "damaged.png").write_bytes(content)
    with pytest.raises(MXNetError, match=r"damaged\.png.*image"):
        mx.image.imread(str(tmp_path / "damaged.png"))


@pytest.mark.original
@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize(
    "pixels", [picture(9, 7, channels=4), picture(9, 7)[..., 0] * np.uint16(201)], ids=np.ndim
)
def test_transparency_and_16_bits_are_dropped_as_in_the_original(kind, pixels):
    question = encoded(pixels, kind), {}
    assert_equal(decoded(*question), original(decoded, *question))


def test_a_gif_gives_its_palettes_colours():
    content = saved("GIF")
    assert_equal(decoded(content, {}), Image.open(io.BytesIO(content)).convert("RGB"))


@pytest.mark.original
@pytest.mark.parametrize("orientation", range(1, 9))
def test_only_a_jpeg_without_a_jfif_header_is_turned(orientation):
    jfif = saved("JPEG", exif=exif(orientation))
    from_camera = jfif[:2] + jfif[20:]
    for question in [(jfif, {}), (from_camera, {}), (from_camera, {"flag": 129})]:
        assert_equal(decoded(*question), original(decoded, *question))


def test_stray_bytes_around_a_jpegs_data_do_no_harm():
    content = saved("JPEG")
    untidy = content[:20] + bytes(7) + content[20:] + b"trailer"
    assert_equal(decoded(untidy, {}), decoded(content, {}))


FILES = {
    **{kind: saved(kind) for kind in ["JPEG", "PNG", "BMP", "PPM", "GIF", "TIFF", "WEBP"]},
    "progressive": saved("JPEG", progressive=True),
    "lossless": saved("WEBP", lossless=True),
}


def decoded_or_none(content):
    try:
        return decoded(content, {})
    except MXNetError as error:
        assert "internal error" not in str(error)


@pytest.mark.parametrize("content", FILES.values(), ids=FILES)
def test_a_file_cut_short_never_gives_wrong_pixels_in_silence(content, capfd):
    whole = decoded(content, {})
    for length in range(1, len(content), 7):
        got, is_told = decoded_or_none(content[:length]), "cut short" in capfd.readouterr().err
        assert got is None or (got == whole).all() or is_told, length


@pytest.mark.parametrize("damage", ["no end", "short scan", "cut"])
def test_a_damaged_jpeg_gives_what_is_there_and_its_record_is_named(damage, tmp_path, capfd):
    whole, path = encoded(picture(96, 64), "JPEG", quality=98), str(tmp_path / "pets.rec")
    half = whole[: len(whole) // 2]
    damaged = {"no end": whole[:-2], "short scan": half + whole[-2:], "cut": half}[damage]
    writer = mx.recordio.MXRecordIO(path, "w")
    for number, content in enumerate([whole, damaged, whole], 40):
        writer.write(mx.recordio.pack(mx.recordio.IRHeader(0, 0, number, 0), content))
    writer.close()
    batches = mx.io.ImageRecordIter(path_imgrec=path, data_shape=(3, 96, 64), batch_size=3)
    first, got, last = next(batches).data[0].asnumpy().transpose(0, 2, 3, 1)
    assert re.search(r"pets.rec.* id 41: the JPEG is damaged", capfd.readouterr().err)
    assert_equal(first, last)
    assert_equal(got[:24], first[:24])
    assert_equal(got[-24:], first[-24:] if damage == "no end" else np.full((24, 64, 3), 128))


@pytest.mark.parametrize("content", FILES.values(), ids=FILES)
def test_changed_bytes_give_an_image_or_an_error(content):
    random, outcomes = np.random.RandomState(0), set()
    for _ in range(200):
        changed = bytearray(content)
        changed[random.randint(len(content)) // random.choice([1, 20])] ^= 1 << random.randint(8)
        outcomes.add(decoded_or_none(bytes(changed)) is None)
    assert True in outcomes


def claiming(kind, side):
    content = bytearray(saved(kind))
    if kind == "PNG":
        content[16:24] = struct.pack(">2I", side, side)
        content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    else:
        struct.pack_into(">2H", content, content.index(b"\xff\xc0") + 5, side, side)
    return bytes(content)


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
@pytest.mark.parametrize(("side", "cause"), [(60_000, "too large"), (30_000, "cannot decode")])
def test_the_size_that_a_file_claims_costs_no_memory(kind, side, cause):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with pytest.raises(MXNetError, match=cause):
        decoded(claiming(kind, side), {})
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 64 << 10
