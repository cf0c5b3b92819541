"""Code that was written for scikit-learn."""

import copy
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas
import pytest
import scipy.stats
import sklearn.decomposition
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from gpupca import PCA


@pytest.mark.parametrize(
    "settings", [{}, {"whiten": "zca", "standardize": True}, {"missing": "impute"}]
)
def test_check_estimator(settings):
    results = check_estimator(PCA(**settings), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_scikit_learns_own_tests(tmp_path):
    path = os.pathsep.join([os.environ["PYTHONPATH"], str(Path(__file__).parent)])
    options = ["-q", "-p", "with_our_pca", "-p", "no:cacheprovider", "--tb=short"]
    result = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            *options,
            "--pyargs",
            "sklearn.decomposition.tests.test_pca",
            "sklearn.decomposition.tests.test_truncated_svd",
        ],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout[-6000:]
    assert int(result.stdout.splitlines()[-1].split()[0]) > 380


def test_full_on_float32_has_the_residuals_of_a_float32_svd():
    X = np.random.default_rng(0).normal(size=(900, 800)) / np.arange(1, 801) ** 0.3
    pca = PCA(10, svd_solver="full").fit(X.astype(np.float32))
    images = pca.components_ @ np.cov(X.T)
    residuals = images - pca.explained_variance_[:, None] * pca.components_
    assert np.linalg.norm(residuals, axis=1).max() < 1.3e-5 * pca.explained_variance_[0]
    assert pca.report_["solver"] != "svd"
    assert PCA(svd_solver="full").fit(X[:9]).report_["solver"] == "svd"


@pytest.mark.parametrize("k", [0, 3, 12, 0.9, "mle"])
@pytest.mark.parametrize("whiten", [False, True])
def test_every_quantity_is_scikit_learns(X, k, whiten):
    ours = PCA(k, whiten=whiten).fit(X)
    theirs = sklearn.decomposition.PCA(k, whiten=whiten, svd_solver="full").fit(X)
    for name, value in vars(theirs).items():
        if name.endswith("_") and not name.startswith("_"):
            assert_allclose(getattr(ours, name), value, rtol=1e-8, atol=1e-9, err_msg=name)
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-7)
    theirs.whiten = False  # with which it multiplies each variance in twice
    assert_allclose(ours.score_samples(X), theirs.score_samples(X), rtol=1e-8)
    assert_allclose(ours.get_covariance(), theirs.get_covariance(), rtol=1e-6)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


@pytest.mark.parametrize("whiten", [True, "zca"])
def test_whitening_changes_neither_the_covariance_nor_the_likelihood(X, whiten):
    pca = PCA(whiten=whiten).fit(X)
    covariance = np.cov(X.T)
    assert_allclose(pca.get_covariance(), covariance, atol=1e-10)
    assert_allclose(pca.get_precision(), np.linalg.inv(covariance), atol=1e-7)
    law = scipy.stats.multivariate_normal(X.mean(axis=0), covariance)
    assert pca.score(X) == pytest.approx(law.logpdf(X).mean())


def test_standardize_is_a_scaler_in_front(X):
    ours = PCA(3, standardize=True).fit(X)
    theirs = make_pipeline(StandardScaler(), sklearn.decomposition.PCA(3)).fit(X)
    assert_allclose(ours.scale_, theirs[0].scale_)
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-8)
    assert_allclose(ours.score_samples(X), theirs.score_samples(X))
    assert_allclose(ours.get_precision(), theirs[1].get_precision(), rtol=1e-6)


def test_zca_and_the_per_sample_measures(X):
    zca = PCA(whiten="zca").fit(X)
    assert_allclose(np.cov(zca.transform(X).T), np.eye(12), atol=1e-7)
    assert_allclose(zca.get_covariance(), np.cov(X.T))
    pca = PCA(3, whiten="zca").fit(X)
    assert len(pca.get_feature_names_out()) == 12
    white = pca.transform(X)
    assert_allclose(pca.reconstruction_error(X), ((X - pca.inverse_transform(white)) ** 2).sum(1))
    assert_allclose(pca.hotelling_t2(X), (white**2).sum(1))
    assert PCA().fit(X[:5]).score(X) == -np.inf


def test_grid_search_in_worker_processes():
    X, y = load_iris(return_X_y=True)
    scores = []
    for pca in (PCA(), sklearn.decomposition.PCA()):
        pipeline = make_pipeline(pca, LogisticRegression(max_iter=500))
        search = GridSearchCV(pipeline, {"pca__n_components": [1, 2, 3]}, n_jobs=2).fit(X, y)
        scores.append(search.cv_results_["mean_test_score"])
    assert_allclose(*scores)


def test_frames_keep_their_names(X):
    frame = pandas.DataFrame(X, index=range(100, 180)).add_prefix("f")
    pca = PCA(2).set_output(transform="pandas").fit(frame)
    scores = pca.transform(frame)
    assert (list(scores.columns), scores.index[0]) == (["pca0", "pca1"], 100)
    assert_allclose(pca.fit_transform(frame), PCA(2).fit_transform(X.tolist()), atol=1e-9)
    with pytest.raises(ValueError, match="same order"):
        pca.transform(frame[frame.columns[::-1]])
    assert not hasattr(pca.fit(X), "feature_names_in_")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda pca: pickle.loads(pickle.dumps(pca))])
def test_copies_give_the_same_bits(X, duplicate):
    data = (X + 1e4).astype(np.float32)
    pca = PCA(4, whiten=True, standardize=True).fit(data)
    assert_array_equal(duplicate(pca).transform(data), pca.transform(data))
    assert duplicate(pca).report_ == pca.report_
    assert clone(pca).get_params() == pca.get_params()


def test_transform_follows_changes_to_the_attributes(X):
    def flip(pca):
        pca.components_[1] *= -1

    def shift(pca):
        pca.mean_ += 1

    def whiten(pca):
        pca.set_params(whiten=True)
        pca.explained_variance_ = pca.explained_variance_ + 0.5

    def cut(pca):
        pca.components_ = pca.components_[:2]
        pca.explained_variance_ = pca.explained_variance_[:2]

    ours, theirs = PCA(4).fit(X), sklearn.decomposition.PCA(4).fit(X)
    for change in (flip, shift, whiten, cut, flip):
        change(ours)
        change(theirs)
        assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-8)
    by_hand = PCA()
    by_hand.components_, by_hand.mean_ = np.eye(12)[:2], np.ones(12)
    assert_allclose(by_hand.transform(X), X[:, :2] - 1)


@pytest.mark.parametrize(
    ("settings", "data", "error", "words"),
    [
        ({}, [[1, 2], [3, np.nan]], ValueError, "NaN at row 1, column 1"),
        ({}, [1, 2, 3], ValueError, "2D"),
        ({}, np.ones((1, 3)), ValueError, "1 sample"),
        ({}, np.ones((3, 0)), ValueError, "0 feature"),
        ({}, [["a", "b"], ["c", "d"]], ValueError, "string"),
        ({}, np.eye(2) * 1j, ValueError, "Complex"),
        ({"n_components": 4}, np.eye(3), ValueError, "from 0 to 3"),
        ({"n_components": 1.5}, np.eye(3), ValueError, "n_components"),
        ({"n_components": "mle"}, np.eye(3)[:2], ValueError, "as many samples"),
        ({"backend": "tpu"}, np.eye(3), ValueError, "backend"),
    ],
)
def test_bad_input_leaves_the_estimator_unfitted(settings, data, error, words):
    pca = PCA(**settings)
    with pytest.raises(error, match=words):
        pca.fit(data)
    with pytest.raises(NotFittedError):
        pca.transform(np.eye(3))
