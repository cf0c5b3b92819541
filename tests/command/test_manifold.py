"""lle, dimension and the plots."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose
from PIL import Image
from sklearn.datasets import make_swiss_roll
from sklearn.manifold import LocallyLinearEmbedding
from threadpoolctl import threadpool_limits


def assert_same_but_for_signs(ours, theirs):
    assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=1e-6)


def test_frey_gives_the_known_answers(gpupca, data_dir):
    frey = data_dir / "frey_rawface.mat", "--image-shape", "28x20", "--pixel-order", "rows"
    assert gpupca("dimension", *frey)["dimension"] == pytest.approx(6.28679, abs=1e-5)
    result = gpupca("lle", *frey, "-o", "y.npy", "--plot", "y.png")
    assert result["reconstruction_error"] == pytest.approx(5.02532e-06, rel=1e-5)
    faces = scipy.io.loadmat(frey[0])["ff"].T.astype(float)
    with threadpool_limits(1):  # with many threads, it does not break ties by index
        theirs = LocallyLinearEmbedding(n_neighbors=12, random_state=0).fit_transform(faces)
    assert_same_but_for_signs(np.load("y.npy"), theirs)
    assert gpupca("fit", *frey, "-k", "intrinsic", "-o", "model.npz")["n_components"] == 6
    assert gpupca("lle", *frey, "-k", "intrinsic", "-o", "y.csv")["n_components"] == 6


def test_options_and_new_samples_are_as_in_scikit_learn(gpupca):
    roll, _ = make_swiss_roll(450, random_state=0)
    np.savetxt("old.csv", roll[:400], delimiter=",", header="x,y,z", comments="")
    np.savetxt("new.csv", roll[400:, ::-1], delimiter=",", header="z,y,x", comments="")
    options = "-k", 3, "--neighbors", 15, "--regularization", 0.01
    gpupca(
        "lle", "old.csv", *options, "-o", "y.npy", "--new", "new.csv", "--new-output", "more.npy"
    )
    theirs = LocallyLinearEmbedding(n_neighbors=15, n_components=3, reg=0.01, eigen_solver="dense")
    expected = np.vstack([theirs.fit_transform(roll[:400]), theirs.transform(roll[400:])])
    assert_same_but_for_signs(np.vstack([np.load("y.npy"), np.load("more.npy")]), expected)


def test_refusals_leave_no_file(gpupca, samples):
    np.save("apart.npy", np.vstack([samples, samples[:20] + 1000]))
    message = gpupca.refusal("lle", "apart.npy", "-o", "y.npy", "--plot", "y.png")
    assert "2 pieces, of 60 and 20" in message
    assert "neighbors" in message
    more = "--new", "apart.npy", "--new-output"
    assert "same file" in gpupca.refusal("lle", "data.npy", "-o", "y.npy", *more, "./y.npy")
    assert "own input" in gpupca.refusal("lle", "data.npy", "-o", "y.npy", *more, "apart.npy")
    assert ".png" in gpupca.refusal("lle", "data.npy", "-o", "y.npy", "--plot", "y.jpg")


@pytest.mark.parametrize("k", [1, 2])
def test_a_plot_has_each_marker_at_its_score_and_its_thumbnail_beside_it(gpupca, k):
    os.mkdir("flat")
    for i in range(5):
        Image.new("RGB", (8, 8), (50 * i, 7, 9 + 3 * (i % 2))).save(f"flat/{i}.png")
    gpupca("fit", "flat", "--color", "-k", k, "-o", "model.npz")
    gpupca("transform", "model.npz", "flat", "-o", "scores.npy", "--plot", "plot.png")
    plot = np.asarray(Image.open("plot.png"))
    spots = [np.argwhere((plot == (50 * i, 7, 9 + 3 * (i % 2))).all(axis=2)) for i in range(5)]
    assert [len(spot) for spot in spots] == [56 * 56] * 5
    gpupca("transform", "model.npz", "flat", "-o", "scores.npy", "--plot", "plot.svg")
    markers = np.array(re.findall(r'cx="(.*?)" cy="(.*?)"', Path("plot.svg").read_text()), float)
    assert np.abs(np.mean(spots, axis=1)[:, ::-1] - markers).max() < 56
    across, down = markers.T
    scores = np.load("scores.npy")
    assert np.corrcoef(across, scores[:, 0] if k == 2 else range(5))[0, 1] > 0.9999
    assert np.corrcoef(-down, scores[:, -1])[0, 1] > 0.9999
