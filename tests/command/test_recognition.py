"""Galleries and identify."""

import shutil
from pathlib import Path

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.spatial.distance import cdist


@pytest.fixture
def enrolled(gpupca, photos):
    return gpupca("fit", "photos", "--color", "-k", 6, "--gallery", "-o", "m.npz")


def test_orl_gives_177_of_200(gpupca, data_dir):
    for image in (data_dir / "orl_faces").glob("s*/*.pgm"):
        folder = Path("known" if int(image.stem) <= 5 else "new", image.parent.name)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(image, folder)
    gpupca("fit", "known", "-k", 50, "--gallery", "-o", "m.npz")
    found = gpupca("identify", "m.npz", "new", "-o", "m.csv")
    assert (found["accuracy"], found["n_right"]) == (177 / 200, 177)
    table = pandas.read_csv("m.csv")
    assert (table.nearest_1 == table.sample_label).sum() == 177
    assert (table.person == table.sample_label).mean() == found["accuracy_with_threshold"] > 0.87
    Image.new("L", (92, 112), 255).save("blank.png")
    assert gpupca("identify", "m.npz", "blank.png")["matches"][0]["person"] == "unknown"


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_distances_are_those_of_the_scores(gpupca, enrolled, rng, metric):
    np.save("new.npy", rng.integers(0, 256, (5, 20, 16, 3), np.uint8))
    gpupca("transform", "m.npz", "new.npy", "-o", "s.npy")
    model = np.load("m.npz")
    distances = cdist(np.load("s.npy"), model["gallery_scores"], metric)
    found = gpupca("identify", "m.npz", "new.npy", "--metric", metric, "--top", 2)
    assert "accuracy" not in found
    for match, row in zip(found["matches"], distances, strict=True):
        assert match["entry_1"] == model["gallery_names"][row.argmin()].decode()
        others = row[model["gallery_labels"] != match["nearest_1"].encode()]
        assert_allclose([match["distance_1"], match["distance_2"]], [row.min(), others.min()], 1e-5)


def test_only_a_gallery_keeps_the_samples_and_fit_says_so(gpupca, photos):
    text = gpupca.run("fit", "photos", "--gallery", "-o", "m.npz").stdout
    assert "holds the scores, names and labels of 12 sample(s) of 3 people" in text
    gpupca("fit", "photos", "-o", "plain.npz")
    assert not [name for name in np.load("plain.npz") if "gallery" in name]
    assert "--gallery" in gpupca.refusal("identify", "plain.npz", "photos")
    assert "-o" in gpupca.refusal("fit", "photos", "--gallery")


def test_people_come_and_go_without_a_refit(gpupca, enrolled):
    before = np.load("m.npz")["components"]
    gpupca("gallery", "m.npz", "--remove", "b", "-o", "m.npz")
    found = gpupca("identify", "m.npz", "photos", "--threshold", 1)
    assert (found["accuracy"], found["n_strangers"], found["n_strangers_rejected"]) == (1, 4, 4)
    gpupca("gallery", "m.npz", "--add", "photos/b", "--label", "=Zoë", "-o", "m.npz")
    people = gpupca("gallery", "m.npz")["gallery"]["people"]
    assert {p["person"]: p["entries"] for p in people} == {"=Zoë": 4, "a": 5, "c": 3}
    gpupca("identify", "m.npz", "photos/b", "-o", "m.csv")
    assert set(pandas.read_csv("m.csv").person) == {"'=Zoë"}
    assert np.array_equal(np.load("m.npz")["components"], before)


def test_a_gallery_is_not_changed_by_a_mistake(gpupca, enrolled):
    before = Path("m.npz").read_bytes()
    assert "no 'z'" in gpupca.refusal("gallery", "m.npz", "--remove", "z", "-o", "m.npz")
    assert "-o" in gpupca.refusal("gallery", "m.npz", "--remove", "a")
    assert Path("m.npz").read_bytes() == before
    gpupca("gallery", "m.npz", *(f"--remove={name}" for name in "abc"), "-o", "none.npz")
    assert "gallery_scores" not in np.load("none.npz")


def test_the_sheet_shows_a_probe_beside_its_match(gpupca, photos):
    gpupca("fit", "photos", "--color", "--gallery", "--whiten", "zca", "-o", "m.npz")
    gpupca("identify", "m.npz", "photos", "--sheet", "s.png", "--show", "c/10.png", "--top", 1)
    sheet = np.asarray(Image.open("s.png"))[6::5][:20].astype(int)
    for left in (6, 92):
        assert np.abs(sheet[:, left::5][:, :16] - photos[10]).max() <= 1


def test_unlabeled_images_of_one_name_do_not_become_one_person(gpupca, enrolled):
    gpupca("gallery", "m.npz", "--add", "photos/a/00.png", "-o", "m.npz")
    shutil.copy("photos/b/05.png", "00.png")
    assert "--label" in gpupca.refusal("gallery", "m.npz", "--add", "00.png", "-o", "m.npz")
