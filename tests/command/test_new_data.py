"""A model remembers how its data was read, and new data is read alike or refused."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

SAVED = Path(__file__).parent / "saved"


def save_images(pixels, extension="pgm"):
    os.mkdir("images")
    for i, image in enumerate(pixels):
        Image.fromarray(image).save(f"images/{i:02}.{extension}")


def scores_of(gpupca, path, model="m.npz"):
    gpupca("transform", model, path, "-o", "scores.npy")
    return np.load("scores.npy")


def forget_the_values():
    """Makes m.npz a model of format 1."""
    arrays = dict(np.load("m.npz")) | {"format_version": 1}
    del arrays["values"]
    np.savez("m.npz", **arrays)


@pytest.fixture
def dark(gpupca, rng):
    """Stars on a black sky: no pixel's mean is above 1."""
    pixels = np.zeros((60, 8, 9), np.uint8)
    pixels.reshape(60, -1)[np.arange(60), np.arange(60)] = rng.integers(20, 60, 60)
    save_images(pixels)
    return pixels


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32])
@pytest.mark.parametrize("is_released", [False, True])
def test_dark_images_are_not_taken_for_fractions(gpupca, dark, dtype, is_released):
    np.save("dark.npy", dark.astype(dtype))
    gpupca("fit", "dark.npy", "-k", 3, "-o", "m.npz")
    if is_released:
        forget_the_values()
    assert_allclose(scores_of(gpupca, "images"), scores_of(gpupca, "dark.npy"), atol=1e-4)


def test_bytes_of_0_and_1_are_not_taken_for_fractions(gpupca, rng):
    np.save("masks.npy", rng.integers(0, 2, (20, 8, 9), np.uint8))
    save_images(np.load("masks.npy"))
    gpupca("fit", "masks.npy", "-k", 3, "-o", "m.npz")
    assert_allclose(scores_of(gpupca, "images"), scores_of(gpupca, "masks.npy"), atol=1e-5)


def test_dark_fractions_are_not_taken_for_bytes(gpupca, dark):
    np.save("dark.npy", dark / 255)
    gpupca("fit", "dark.npy", "-k", 3, "-o", "m.npz")
    assert_allclose(scores_of(gpupca, "images"), scores_of(gpupca, "dark.npy"), atol=1e-6)


def test_images_on_another_scale_are_refused(gpupca, rng):
    pixels = rng.integers(0, 256, (20, 8, 9), np.uint8)
    save_images(pixels)
    arrays = {"bytes": pixels, "unit": pixels / 255, "signed": pixels - 127.5}
    for name, array in (arrays | {"deep": pixels * np.uint16(257)}).items():
        np.save(f"{name}.npy", array)
    for fitted, given, words in [
        ("images", "unit.npy", "that have 8 bits, but these run from 0 to 1"),
        ("unit.npy", "bytes.npy", "that run from 0 to 1, but these have 8 bits"),
        ("signed.npy", "images", "that have negative values, but these have 8 bits"),
        ("deep.npy", "images", "that have more than 8 bits, but these have 8 bits"),
    ]:
        gpupca("fit", fitted, "-k", 3, "-o", "m.npz")
        assert words in gpupca.refusal("transform", "m.npz", given, "-o", "x.npy")


def test_a_model_remembers_its_variable(gpupca, samples):
    np.savez("both.npz", other=samples[::-1], chosen=samples)
    gpupca("fit", "both.npz", "--variable", "chosen", "-k", 2, "-o", "m.npz")
    assert_allclose(scores_of(gpupca, "both.npz"), scores_of(gpupca, "data.npy"))


def test_a_model_of_format_2_opens_whole(gpupca):
    """Never write these files again: they stand for those that users have saved."""
    gpupca("transform", SAVED / "labelled-2.npz", SAVED / "labelled.txt", "-o", "scores.csv")
    rows = list(csv.reader(Path("scores.csv").read_text().splitlines()[1:]))
    assert [row[0] for row in rows] == ["1", "2", "1", "2"]
    scores = np.array(rows, float)[:, 1:]
    assert_allclose(scores, [[-3, 0], [3, 0], [0, -1], [0, 1]], atol=1e-12)
