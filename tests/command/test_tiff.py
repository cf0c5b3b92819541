"""TIFF images."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

STORAGE = [
    {"rowsperstrip": 8},
    {"tile": (16, 16), "compression": "zlib", "predictor": True},
    {"byteorder": ">", "bigtiff": True},
]


@pytest.mark.parametrize("storage", STORAGE)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_gray_and_rgb_keep_their_values(gpupca, rng, dtype, storage):
    top = np.iinfo(dtype).max
    rgba = rng.integers(0, top, (21, 35, 4), dtype)
    gray, rgb = rgba[..., 0], rgba[..., :3]
    for stored, kind, expected in (
        (gray, {}, gray),
        (gray, {"photometric": "miniswhite"}, top - gray),
        (rgba, {"photometric": "rgb"}, rgb),
        (np.moveaxis(rgb, 2, 0), {"photometric": "rgb", "planarconfig": "separate"}, rgb),
    ):
        tifffile.imwrite("a.tif", stored, **kind, **storage)
        assert_array_equal(gpupca.read("a.tif", *["--color"] * (expected is rgb))[0], expected)


@pytest.mark.parametrize("mode", ["1", "P", "L", "CMYK"])
@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_other_kinds_look_as_in_pillow(gpupca, rng, mode, orientation):
    image = Image.fromarray(rng.integers(0, 256, (9, 14, 3), np.uint8)).convert(mode)
    image.save("a.tif", compression="tiff_lzw", tiffinfo={274: orientation})
    expected = np.array(ImageOps.exif_transpose(Image.open("a.tif")).convert("RGB"), int)
    assert np.abs(gpupca.read("a.tif", "--color")[0] - expected).max() <= 1


def test_what_would_lose_data_is_refused(gpupca, rng):
    cube = rng.integers(0, 256, (6, 20, 30), np.uint8)
    for stored, kind, words in (
        (cube, {}, "several pages"),
        (cube, {"imagej": True, "truncate": True}, "several pages"),
        (cube, {"planarconfig": "separate"}, "6 bands"),
        (cube[0].astype(np.float32), {}, "floating-point"),
    ):
        tifffile.imwrite("a.tif", stored, **kind)
        assert words in gpupca.unreadable("a.tif")
    tifffile.imwrite("a.tif", cube[0])
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:-100])
    assert "damaged" in gpupca.unreadable("a.tif")
