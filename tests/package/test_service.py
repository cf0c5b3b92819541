"""IncrementalPCA and fit_many."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn.decomposition
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator

from gpupca import PCA, IncrementalPCA, fit_many

SAVED = Path(__file__).with_name("saved")


def assert_same_fit(ours, X, **parameters):
    theirs = sklearn.decomposition.PCA(svd_solver="full", **parameters).fit(X)
    assert_allclose(ours.explained_variance_, theirs.explained_variance_, rtol=1e-9)
    assert_allclose(ours.noise_variance_, theirs.noise_variance_, rtol=1e-9)
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-8)


def test_check_estimator():
    check_estimator(IncrementalPCA())


@pytest.mark.parametrize("rows", [80, 100_000])
def test_chunks_give_the_one_shot_answer_for_any_k(X, rows):
    X = np.resize(X, (rows, 12)) + np.linspace(0, 3, rows)[:, None]
    pca = IncrementalPCA(4, whiten=True)
    for chunk in np.split(X, [1, 2, 30, rows // 2, rows - 1]):
        pca.partial_fit(chunk)
        assert pca.n_samples_seen_ < 4 or pca.components_.shape == (4, 12)
    assert pca.n_samples_seen_ == rows
    assert_allclose(pca.var_, X.var(axis=0))
    assert_same_fit(pca, X, n_components=4, whiten=True)
    assert_same_fit(pca.set_params(n_components=0.9, whiten=False), X, n_components=0.9)


@pytest.mark.parametrize("rows", [80, 100_000])
def test_merging_pickling_and_saving_lose_nothing(X, rows, tmp_path):
    frame = pd.DataFrame(np.resize(X, (rows, 12)), columns=list("abcdefghijkl"))
    first = IncrementalPCA(3).fit(frame[: rows // 2])
    first.save_accumulator(tmp_path / "sums.npz")
    resumed = IncrementalPCA.load_accumulator(tmp_path / "sums.npz", n_components=3)
    second = IncrementalPCA().partial_fit(frame[rows // 2 :])
    assert_same_fit(resumed.merge(second), frame, n_components=3)
    copied = pickle.loads(pickle.dumps(first))
    assert_same_fit(copied.partial_fit(frame[rows // 2 :]), frame, n_components=3)
    with pytest.raises(ValueError, match="feature names"):
        resumed.partial_fit(frame[frame.columns[::-1]])
    with pytest.raises(ValueError, match="not a gpupca model"):
        PCA.load(tmp_path / "sums.npz")


@pytest.mark.parametrize("name", ["float32", "float64"])
def test_accumulators_of_format_1_still_open(name):
    pca = IncrementalPCA.load_accumulator(SAVED / f"accumulator-1-{name}.npz")
    X = (np.arange(300_005)[:, None] % [7, 11, 77, 13]).astype(float)  # the last 5 were waiting
    assert (pca.n_samples_seen_, pca.components_.dtype) == (len(X), name)
    assert_allclose(pca.explained_variance_, np.linalg.eigvalsh(np.cov(X.T))[::-1], rtol=1e-6)


def test_a_refused_chunk_changes_nothing(X):
    pca = IncrementalPCA(2)
    with pytest.raises(NotFittedError):
        pca.transform(X)
    pca.partial_fit(X)
    for chunk, words in ((X * np.nan, "NaN"), (X[:, :5], "features")):
        with pytest.raises(ValueError, match=words):
            pca.partial_fit(chunk)
    assert_same_fit(pca, X, n_components=2)


def test_fit_many_fits_each_matrix_or_keeps_its_error(X):
    stack = np.stack([X ** (1 + i) for i in range(6)])
    stack[2, 7, 1] = np.nan
    fits = fit_many(stack, 0.97, whiten=True)
    assert [error is None for error in fits.errors] == [True, True, False, True, True, True]
    with pytest.raises(ValueError, match="row 7, column 1"):
        fits[2]
    assert fits.n_components_[2] == 0
    assert np.isnan(fits.components_[2]).all()
    for i in (0, 1, -1):
        assert_same_fit(fits[i], stack[i], n_components=0.97, whiten=True)
        assert (fits.components_[i, : fits.n_components_[i]] == fits[i].components_).all()
        assert (fits.mean_[i] == fits[i].mean_).all()
    assert fit_many(list(stack[:2].astype("f4"))).components_.dtype == np.float32
    assert len(fit_many(stack[:0])) == 0
    with pytest.raises(ValueError, match="cannot find 13"):
        fit_many(stack, 13)
    with pytest.raises(ValueError, match="3D"):
        fit_many(X)
