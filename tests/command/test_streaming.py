"""Inputs that are larger than the memory limit."""

import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

LIMIT = ("--memory-limit", "1M")


def assert_same_models(a, b):
    a, b = np.load(a), np.load(b)
    np.testing.assert_allclose(a["explained_variance"], b["explained_variance"], rtol=1e-4)
    np.testing.assert_allclose(a["mean"], b["mean"], rtol=1e-6)
    np.testing.assert_allclose(a["components"], b["components"], atol=2e-3)


@pytest.fixture
def tall(rng):
    return (rng.normal(size=(40_000, 30)) * 25 * 0.9 ** np.arange(30) + 128).clip(0, 255).round()


@pytest.mark.parametrize(
    ("stored", "options"),
    [
        (lambda x: x.astype("u1"), []),
        (lambda x: x.astype(">f4"), []),
        (lambda x: np.asfortranarray(x), []),
        (lambda x: x.astype("i2").T.copy(), ["--samples", "columns"]),
        (lambda x: np.asfortranarray(x.astype("u1").reshape(-1, 5, 6)), []),
    ],
)
def test_a_streamed_array_gives_what_a_held_one_does(gpupca, tall, stored, options):
    np.save("big.npy", stored(tall))
    gpupca("fit", "big.npy", "-k", 5, "-o", "held.npz", *options)
    result = gpupca("fit", "big.npy", "-k", 5, "-o", "model.npz", *options, *LIMIT)
    assert "centering and product" in result["stages"]
    assert_same_models("model.npz", "held.npz")

    model = np.load("model.npz")
    scores = (tall - model["mean"]) @ model["components"].T
    gpupca("transform", "model.npz", "big.npy", "-o", "scores.npy", *options, *LIMIT)
    np.testing.assert_allclose(np.load("scores.npy"), scores, atol=1e-3)
    gpupca("reconstruct", "model.npz", "big.npy", "-o", "rebuilt.npy", *options, *LIMIT)
    rebuilt = scores @ model["components"] + model["mean"]
    np.testing.assert_allclose(np.load("rebuilt.npy"), rebuilt, atol=1e-3)
    assert (gpupca.read("big.npy", *options, *LIMIT).reshape(tall.shape) == tall).all()


def test_a_bad_row_far_down_is_named_and_leaves_no_output(gpupca, tall):
    np.save("good.npy", tall)
    gpupca("fit", "good.npy", "-k", 2, "-o", "model.npz")
    tall[39_000, 4] = np.nan
    np.save("bad.npy", tall)
    for command in (
        ["fit", "bad.npy", "-k", 2, "-o", "x.npz"],
        ["transform", "model.npz", "bad.npy", "-o", "x.csv"],
    ):
        assert "row 39000, column 4" in gpupca.refusal(*command, *LIMIT)
    assert "in memory" in gpupca.refusal("convert", "good.npy", "-o", "x.mat", *LIMIT)


def test_a_streamed_folder_gives_what_a_held_one_does(gpupca, rng):
    for i in range(600):
        os.makedirs(f"faces/{i % 7}", exist_ok=True)
        pixels = (rng.normal(size=(9, 8)) * 40 * 0.9 ** np.arange(8) + 128).clip(0, 255)
        deep = i == 500  # met long after the first chunk
        image = Image.fromarray((pixels * 257).astype("u2") if deep else pixels.astype("u1"))
        image.save(f"faces/{i % 7}/{i}.{'png' if deep else ('png', 'jpg', 'pgm')[i % 3]}")
    with open("faces/README", "w") as file:
        file.write("not an image")
    small = ("--memory-limit", "160K")
    held = gpupca(
        "fit", "faces", "-k", 3, "-o", "held.npz", "--index", "held.csv", "--report", "held.html"
    )
    result = gpupca(
        "fit",
        "faces",
        "-k",
        3,
        "-o",
        "model.npz",
        "--index",
        "rows.csv",
        "--report",
        "page.html",
        "--memory-limit",
        "600K",
    )
    assert result["input"] == held["input"]
    assert_same_models("model.npz", "held.npz")
    index = Path("rows.csv").read_text()
    assert index == Path("held.csv").read_text()
    assert len(index.splitlines()) == 601
    worst = [
        re.findall(r"<td>(\d/\d+\.\w+)</td>", Path(name).read_text())
        for name in ("page.html", "held.html")
    ]
    assert worst[0] == worst[1]
    assert len(worst[0]) == 8
    assert (gpupca.read("faces", *small) == gpupca.read("faces")).all()
    gpupca("reconstruct", "model.npz", "faces", "-o", "sheet.png", *small)

    Image.new("L", (5, 5)).save("faces/6/odd.jpg")
    assert "odd.jpg has 5 x 5" in gpupca.unreadable("faces", *small)
    assert (gpupca.read("faces", "--skip-bad", *small) == gpupca.read("faces", "--skip-bad")).all()


@pytest.mark.parametrize("order", "CF")
def test_resident_memory_stays_within_the_limit(gpupca, rng, order):
    def peaks(rows):
        tile = rng.integers(0, 256, (1000, 200), np.uint8)
        np.save("big.npy", np.tile(tile, (rows // 1000, 1)).copy(order))
        yield gpupca.peak_bytes("fit", "big.npy", "-k", 20, "-o", "m.npz", "--memory-limit", "16M")
        yield gpupca.peak_bytes(
            "transform", "m.npz", "big.npy", "-o", "s.npy", "--memory-limit", "16M"
        )

    for small, large in zip(list(peaks(30_000)), peaks(600_000), strict=True):
        assert large < small + (40 << 20), "the file has 120 MB"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_long_write_and_leaves_nothing(gpupca, tall, number):
    np.save("big.npy", np.tile(tall / 7, (10, 1)))
    assert gpupca.signal_early_in_write(number, "big.npy", "big.csv", *LIMIT) == -number
    assert os.listdir() == ["big.npy"]
