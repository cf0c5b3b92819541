"""Image files and folders, against Pillow."""

import os
import shutil
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps


def gray(pixels):
    return np.stack([np.asarray(Image.fromarray(one).convert("L")) for one in pixels])


def smooth(height, width):
    y, x = np.mgrid[:height, :width]
    channels = [128 + 100 * np.sin(y / a) * np.cos(x / b) for a, b in [(3, 5), (7, 2), (4, 9)]]
    return Image.fromarray(np.dstack(channels).astype(np.uint8))


def test_a_folder_is_read_in_order_and_can_be_traced(gpupca, photos):
    os.rename("photos/a/01.png", "photos/a/01")
    os.rename("photos/a/02.png", "photos/a/02.JPG")
    Path("photos/README").write_text("P2 is a person")
    Path("photos/a/._00.png").write_bytes(b"\0\5\x16\7")
    os.mkfifo("photos/pipe")
    shutil.copytree("photos/b", "photos/.thumbnails")
    found = gpupca("convert", "photos/", "-o", "x.npy", "--index", "index.csv")["input"]
    assert (found["passed_over"], found["n_labels"]) == (3, 3)
    assert_array_equal(np.load("x.npy"), gray(photos))
    assert Path("index.csv").read_text().splitlines()[6] == '5,"b/05.png","b"'
    assert_array_equal(gpupca.read("photos", "--color"), photos)
    assert_array_equal(gpupca.read("photos", "--min-per-label", 4), gray(photos[:9]))
    assert "no label has 6" in gpupca.unreadable("photos", "--min-per-label", 6)


@pytest.mark.parametrize("extension", ["png", "jpg", "gif", "bmp", "ppm"])
def test_each_format_whole_and_truncated(gpupca, extension):
    name = f"a.{extension}"
    smooth(40, 33).save(name)
    assert_array_equal(gpupca.read(name, "--color")[0], Image.open(name).convert("RGB"))
    assert_array_equal(gpupca.read(name)[0], Image.open(name).convert("L"))
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[: len(whole) * 4 // 5])
    assert name in gpupca.unreadable(name)
    assert name in gpupca.unreadable(name, "--crop", "4x4@0,0")


def test_plain_pgm_with_comments_and_another_maximum(gpupca):
    Path("a.pgm").write_bytes(b"P2\r\n# made by hand\r\n3 2\r\n15\r\n0 1 2\r\n15 14 13\r\n")
    assert_array_equal(gpupca.read("a.pgm"), [[[0, 17, 34], [255, 238, 221]]])


def test_16_bits_are_kept_and_8_are_raised_to_them(gpupca, photos, rng):
    deep = rng.integers(0, 65536, (20, 16), np.uint16)
    Image.fromarray(deep).save("photos/c/12.png")
    Image.fromarray(deep).save("photos/c/13.pgm")
    found = gpupca.read("photos")
    assert_array_equal(found[12:], [deep, deep])
    assert_allclose(found[:12] / 257, gray(photos), atol=0.51)


@pytest.mark.parametrize("extension", ["jpg", "png"])
def test_every_exif_orientation(gpupca, extension):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x112] = orientation
        smooth(24, 40).save(f"a.{extension}", exif=exif)
        expected = np.asarray(ImageOps.exif_transpose(Image.open(f"a.{extension}")))
        assert_array_equal(gpupca.read(f"a.{extension}", "--color")[0], expected)
        assert_array_equal(
            gpupca.read(f"a.{extension}", "--color", "--crop", "5x7@2,3")[0], expected[2:7, 3:10]
        )


@pytest.mark.parametrize(
    "settings", [{}, {"subsampling": 0}, {"subsampling": 1}, {"progressive": True}]
)
def test_a_cropped_jpeg_has_the_pixels_of_the_whole(gpupca, rng, settings):
    Image.fromarray(rng.integers(0, 256, (99, 90, 3), np.uint8)).save("a.jpg", **settings)
    whole = np.asarray(Image.open("a.jpg"))
    for top, left, height, width in [
        (0, 0, 1, 1),
        (16, 32, 32, 16),
        (37, 19, 62, 71),
        (70, 50, 28, 9),
    ]:
        found = gpupca.read("a.jpg", "--color", "--crop", f"{height}x{width}@{top},{left}")
        assert_array_equal(found[0], whole[top : top + height, left : left + width])
    assert_array_equal(gpupca.read("a.jpg", "--color", "--crop", "9x10")[0], whole[45:54, 40:50])
    assert "leaves its 99 x 90" in gpupca.unreadable("a.jpg", "--crop", "100x10")


def test_resizing_and_lfw_follow_pillow(gpupca):
    image = smooth(250, 250)
    image.save("a.png")
    for height, width in [(60, 41), (300, 100), (250, 333)]:
        found = gpupca.read("a.png", "--color", "--resize", f"{height}x{width}")[0]
        assert_allclose(found.astype(int), image.resize((width, height)), atol=1)
    expected = np.mean(image.crop((78, 70, 172, 195)).resize((47, 62)), axis=2)
    assert_allclose(gpupca.read("a.png", "--lfw")[0], expected, atol=1.5)


def test_bad_images_stop_the_run_or_are_skipped(gpupca, photos):
    damaged = bytearray(Path("photos/a/00.png").read_bytes())
    damaged[200] ^= 1
    for name, write, words in [
        ("a/0.png", lambda path: smooth(9, 9).save(path), "--resize"),
        ("b/x.png", lambda path: path.write_bytes(damaged), "damaged PNG"),
        ("b/x.jpg", lambda path: path.write_bytes(b""), "empty"),
        ("b/x.jpg", lambda path: path.write_text("<html>404"), "not a PGM"),
        ("b/x.webp", lambda path: smooth(20, 16).save(path), "WebP"),
    ]:
        path = Path("photos", name)
        write(path)
        message = gpupca.unreadable("photos")
        assert all(part in message for part in (name, words, "--skip-bad"))
        assert gpupca("convert", "photos", "--skip-bad", "-o", "x.npy")["input"]["skipped"] == 1
        assert_array_equal(np.load("x.npy"), gray(photos))
        path.unlink()


def test_an_image_beyond_the_pixel_limit_is_refused(gpupca):
    header = b"IHDR" + struct.pack(">2I5B", 60000, 60000, 8, 2, 0, 0, 0)
    checksum = struct.pack(">I", zlib.crc32(header))
    Path("a.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + checksum)
    smooth(33, 35).save("a.jpg")
    sizes = struct.pack(">2H", 33, 35), struct.pack(">2H", 60000, 60000)
    Path("a.jpg").write_bytes(Path("a.jpg").read_bytes().replace(*sizes, 1))
    for name in ("a.png", "a.jpg"):
        assert "beyond the limit" in gpupca.unreadable(name)


def test_the_model_remembers_its_preprocessing(gpupca, photos):
    gpupca(
        "fit", "photos", "--color", "--crop", "16x12@1,2", "--resize", "8x6", "-k", 3, "-o", "m.npz"
    )
    gpupca("transform", "m.npz", "photos", "-o", "all.npy")
    gpupca("transform", "m.npz", "photos/b/06.png", "-o", "one.npy")
    assert_allclose(np.load("one.npy")[0], np.load("all.npy")[6], atol=1e-3)
    gpupca("fit", "photos", "-k", 3, "-o", "m.npz")
    smooth(16, 20).save("sideways.png")
    assert "--resize 20x16" in gpupca.refusal("transform", "m.npz", "sideways.png", "-o", "x.npy")


def test_photographs_take_the_range_of_a_model_from_0_to_1(gpupca, photos):
    np.save("unit.npy", gray(photos) / 255)
    gpupca("fit", "unit.npy", "-k", 3, "-o", "m.npz")
    gpupca("transform", "m.npz", "unit.npy", "-o", "a.npy")
    gpupca("transform", "m.npz", "photos", "-o", "b.npy")
    assert_allclose(np.load("a.npy"), np.load("b.npy"), atol=1e-5)


def test_a_sheet_never_replaces_one_of_the_photographs(gpupca, photos):
    gpupca("fit", "photos", "-k", 3, "-o", "m.npz")
    assert "its own input" in gpupca.refusal(
        "reconstruct", "m.npz", "photos", "-o", "photos/c/10.png"
    )


@pytest.mark.parametrize("folder", ["pngsuite/png", "jpeg", "exif"])
def test_every_sample_image_as_pillow_reads_it(gpupca, data_dir, folder):
    paths = [path for path in sorted((data_dir / "formats" / folder).iterdir()) if path.suffix]
    assert paths
    for path in paths:
        found = gpupca.read(path, "--color")[0]
        image = ImageOps.exif_transpose(Image.open(path))
        if image.mode == "I;16":
            assert_array_equal(found[..., 0], image, err_msg=path.name)
        else:  # of 16 bits in colour, Pillow keeps the upper 8
            ours = found >> 8 if found.dtype == np.uint16 else found
            assert_array_equal(ours, np.asarray(image.convert("RGBA"))[..., :3], err_msg=path.name)


def test_file_names_that_are_not_utf8_are_written_as_valid_text(gpupca, photos):
    os.rename(b"photos/a", b"photos/caf\xe9")
    os.rename(b"photos/b", b"photos/caf\xe8")
    name = os.fsdecode(b"ann\xe9e")
    line = ("fit", "photos", "-k", 2, "-o", f"{name}.npz", "--index", "i.csv", "--report", "r.html")
    assert "ann\\xE9e.npz" in gpupca.run(*line).stdout
    labels = {row.split(",")[2] for row in Path("i.csv").read_text("utf-8-sig").splitlines()[1:]}
    assert labels == {'"caf\\xE9"', '"caf\\xE8"', '"c"'}
    assert "caf\\xE9" in Path("r.html").read_text("utf-8")
    assert "ann\\xE9e.csv" in gpupca.unreadable(f"{name}.csv")
