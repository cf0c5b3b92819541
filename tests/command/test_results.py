"""The numbers, against scikit-learn and the known answers for real faces."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

KNOWN = {  # options, variances 1, 2 and k, share, error
    "lfw60.npy": (["-k", 150], [13.593346, 8.8589391, 0.03111729], 0.93631027, 0.07027735),
    "orl_faces": (["-k", 50], [2823910.06, 2069739.46, 38479.7109], 0.81605024, 0.13716493),
    "olivettifaces.mat": (
        ["-k", 20, "--image-shape", "64x64"],
        [1103356.05, 648406.676, 34611.3280],
        0.76336064,
        0.11771958,
    ),
}


@pytest.mark.parametrize("name", KNOWN)
def test_known_answers(gpupca, data_dir, name):
    options, variances, share, error = KNOWN[name]
    summary = gpupca("fit", data_dir / name, *options, "-o", "m.npz")
    assert_allclose(np.load("m.npz")["explained_variance"][[0, 1, -1]], variances, rtol=1e-4)
    assert summary["explained_share"] == pytest.approx(share, rel=1e-5)
    errors = gpupca("compare", "m.npz", "m.npz", data_dir / name)["relative_errors"]
    assert_allclose(errors, error, rtol=1e-5)


def test_known_count_for_a_share(gpupca, data_dir):
    assert gpupca("fit", data_dir / "lfw60.npy", "-k", 0.95, "-o", "m.npz")["n_components"] == 184


@pytest.mark.parametrize("solver", ["auto", "covariance", "gram", "lanczos", "svd", "randomized"])
def test_contract_by_the_independent_checker(gpupca, data_dir, solver):
    np.save("faces.npy", np.load(data_dir / "lfw60.npy")[:500, ::2, ::2])
    gpupca("fit", "faces.npy", "-k", 40, "--solver", solver, "-o", "m.npz")
    checker = data_dir.parent / "tools" / "check_model.py"
    assert subprocess.run([sys.executable, checker, "faces.npy", "m.npz"]).returncode == 0


@pytest.mark.parametrize("k", [4, 0.9, "mle", "all"])
@pytest.mark.parametrize("whiten", ["none", "pca"])
def test_equals_scikit_learn(gpupca, samples, k, whiten):
    theirs = PCA(None if k == "all" else k, whiten=whiten == "pca", svd_solver="full").fit(samples)
    gpupca("fit", "data.npy", "-k", k, "--whiten", whiten, "-o", "m.npz")
    for name, ours in np.load("m.npz").items():
        if hasattr(theirs, name + "_"):
            assert_allclose(ours, getattr(theirs, name + "_"), rtol=1e-8, atol=1e-9, err_msg=name)
    gpupca("transform", "m.npz", "data.npy", "-o", "scores.npy")
    scores = theirs.transform(samples)
    assert_allclose(np.load("scores.npy"), scores, atol=1e-7)
    gpupca("inverse", "m.npz", "scores.npy", "-o", "back.npy")
    gpupca("reconstruct", "m.npz", "data.npy", "-o", "rebuilt.npy")
    for name in ("back.npy", "rebuilt.npy"):
        assert_allclose(np.load(name), theirs.inverse_transform(scores), atol=1e-8)


def test_standardizing_equals_a_scaler_first(gpupca, samples):
    gpupca("fit", "data.npy", "-k", 3, "--standardize", "-o", "m.npz")
    gpupca("transform", "m.npz", "data.npy", "-o", "scores.npy")
    expected = PCA(3).fit_transform(StandardScaler().fit_transform(samples))
    assert_allclose(np.load("scores.npy"), expected, atol=1e-8)


def test_reconstruct_from_fewer_components(gpupca, samples):
    gpupca("fit", "data.npy", "-k", 8, "-o", "m.npz")
    gpupca("reconstruct", "m.npz", "data.npy", "-k", 2, "-o", "rebuilt.npy")
    two = PCA(2).fit(samples)
    assert_allclose(np.load("rebuilt.npy"), two.inverse_transform(two.transform(samples)))
    assert "9 of" in gpupca.refusal("reconstruct", "m.npz", "data.npy", "-k", 9, "-o", "x.npy")


def test_compare_is_blind_to_signs_and_takes_a_bare_file(gpupca, samples):
    gpupca("fit", "data.npy", "-k", 4, "-o", "m.npz")
    theirs = PCA(5).fit(samples)
    np.savez("t.npz", mean=theirs.mean_[None], components=-3 * theirs.components_.T)
    assert gpupca("compare", "m.npz", "t.npz")["variance_differences"] == []
    found = gpupca("compare", "t.npz", "m.npz", "data.npy")
    assert found["n_components"] == 4
    for name in ("variance_differences", "component_angles", "principal_angles", "mean_distance"):
        assert np.max(found[name]) < 1e-8
    assert found["reconstruction_gap"] < 1e-9


@pytest.mark.parametrize("degrees", [1e-6, 30, 90])
def test_compare_measures_a_planted_angle(gpupca, samples, degrees):
    a = np.eye(12)[:2]
    b = a.copy()
    b[1, 1:3] = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    np.savez("a.npz", mean=np.zeros(12), components=a, explained_variance=[4, 2])
    np.savez("b.npz", mean=np.zeros(12), components=b, explained_variance=[4, 1])
    found = gpupca("compare", "a.npz", "b.npz", "data.npy")
    assert_allclose(found["principal_angles"], [0, degrees], atol=1e-11)
    assert_allclose(found["component_angles"], [0, degrees], atol=1e-11)
    assert found["variance_differences"] == [0, 0.5]
    gap = np.linalg.norm(samples @ (a.T @ a - b.T @ b))
    assert found["reconstruction_gap"] == pytest.approx(gap, rel=1e-6)


def test_compare_matches_features_by_name(gpupca, samples):
    for name, columns in {
        "abc": [0, 1, 2],
        "cba": [2, 1, 0],
        "abx": [0, 1, 2],
        "xba": [2, 1, 0],
    }.items():
        np.savetxt("t.csv", samples[:, columns], delimiter=",", header=",".join(name), comments="")
        gpupca("fit", "t.csv", "-k", 2, "-o", f"{name}.npz")
    for other in ("cba.npz", "abx.npz"):
        assert max(gpupca("compare", "abc.npz", other)["component_angles"]) < 1e-9
    assert "only the first has 'c'" in gpupca.refusal("compare", "abc.npz", "xba.npz")
    for shape in ("3x4", "4x3"):
        gpupca("fit", "data.npy", "--image-shape", shape, "-k", 2, "-o", f"{shape}.npz")
    assert "3 x 4 and 4 x 3" in gpupca.refusal("compare", "3x4.npz", "4x3.npz")
