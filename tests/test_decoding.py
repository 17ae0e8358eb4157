"""Image files give the pixels that were saved in them."""

import io

import numpy as np
import pytest

from support.compare import assert_equal
from support.frontend import MXNetError, mx
from support.oracle import original

Image = pytest.importorskip("PIL.Image")

ROWS, COLUMNS = np.mgrid[:23, :37]
PIXELS = np.stack([ROWS * 9, COLUMNS * 6, 250 - ROWS * 3 - COLUMNS * 4], axis=-1).astype("uint8")


def saved(kind, mode="RGB", **options):
    file = io.BytesIO()
    Image.fromarray(PIXELS).convert(mode).save(file, kind, **options)
    return file.getvalue()


def decoded(content, options):
    return mx.image.imdecode(content, **options).asnumpy()


@pytest.mark.parametrize("kind", ["PNG", "BMP", "PPM"])
def test_a_lossless_file_gives_its_pixels(kind, tmp_path):
    assert_equal(decoded(saved(kind), {"to_rgb": False}), PIXELS[..., ::-1])
    (tmp_path / "image").write_bytes(saved(kind))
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
        ("PNG", "P", {}),
    ],
    ids=str,
)
def test_pixels_are_the_originals_within_rounding(kind, mode, options, flag):
    question = saved(kind, mode, **options), {"flag": flag}
    got, want = decoded(*question), original(decoded, *question)
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    # JPEG leaves the rounding of its transform and of its upsampling to the decoder.
    assert np.abs(got.astype(int) - want).max() <= (4 if kind == "JPEG" else 1)


@pytest.mark.parametrize("content", [b"", b"not an image", saved("PNG")[:60]], ids=len)
def test_a_damaged_file_is_named(content, tmp_path):
    (tmp_path / "damaged.png").write_bytes(content)
    with pytest.raises(MXNetError, match=r"damaged\.png.*image"):
        mx.image.imread(str(tmp_path / "damaged.png"))
