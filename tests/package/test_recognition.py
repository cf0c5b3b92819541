"""EigenfaceClassifier, and what PCA says about a table."""

import pickle
import subprocess

import numpy as np
import pytest
import scipy.sparse
import sklearn.decomposition
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from gpupca import PCA, EigenfaceClassifier


@pytest.fixture
def digits():
    data = load_digits()
    return data.images[:300], data.target[:300], data.images[300:500]


def test_the_classifier_passes_check_estimator():
    results = check_estimator(EigenfaceClassifier(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize(("whiten", "metric"), [(False, "euclidean"), (True, "cosine")])
def test_it_is_a_pca_and_a_nearest_neighbor(digits, whiten, metric):
    known, labels, new = digits
    ours = EigenfaceClassifier(12, whiten=whiten, metric=metric).fit(known, labels)
    pca = sklearn.decomposition.PCA(12, whiten=whiten, svd_solver="full")
    theirs = make_pipeline(pca, KNeighborsClassifier(1, metric=metric))
    theirs.fit(known.reshape(300, -1), labels)
    assert_array_equal(ours.predict(new), theirs.predict(new.reshape(200, -1)))
    people, distances = ours.identify(new, 4)
    nearest = theirs[1].kneighbors(pca.transform(new.reshape(200, -1)))[0]
    assert_allclose(distances[:, :1], nearest, 1e-6)
    assert all(len(set(row)) == 4 for row in people) and (np.diff(distances) >= 0).all()


@pytest.mark.parametrize(
    ("kind", "unknown"), [(np.uint8, -1), (str, "unknown"), (object, "unknown")]
)
def test_a_stranger_is_unknown_until_added(digits, kind, unknown):
    known, labels, _ = digits
    labels = labels.astype(str).astype(kind)
    ours = EigenfaceClassifier(threshold="auto").fit(known, labels).remove(labels[0])
    assert len(ours.classes_) == 9
    assert ours.predict(known[:2]).tolist() == [unknown, labels[1]]
    ours = pickle.loads(pickle.dumps(ours)).add(known[:1], labels[:1])
    assert_array_equal(ours.predict(known[:2]), labels[:2])
    with pytest.raises(ValueError, match="has no 77"):
        ours.remove([77])


def test_it_shares_its_file_with_the_command(digits, command, tmp_path):
    known, labels, new = digits
    ours = EigenfaceClassifier(12).fit(known, labels)
    ours.save(tmp_path / "m.npz")
    subprocess.run(
        [command, "gallery", "m.npz", "--remove=3", "-o", "m.npz"], cwd=tmp_path, check=True
    )
    loaded = EigenfaceClassifier.load(tmp_path / "m.npz")
    assert_array_equal(loaded.predict(new), ours.remove(3).predict(new).astype(str))
    assert loaded.default_threshold() == ours.default_threshold()
    loaded.pca_.save(tmp_path / "plain.npz")
    assert "gallery_scores" not in np.load(tmp_path / "plain.npz")


def test_loadings_and_limits_follow_a_pickle_and_sparse_data(X):
    pca = pickle.loads(pickle.dumps(PCA(3, standardize=True, ddof=1).fit(X)))
    assert_allclose(pca.scale_, X.std(axis=0, ddof=1))
    assert_allclose(pca.loadings("correlations"), np.corrcoef(X.T, pca.transform(X).T)[:12, 12:])
    limits = pca.control_limits(X, 0.5)
    assert_allclose(pca.control_limits(scipy.sparse.csr_array(X), 0.5), limits)
    medians = np.median([pca.hotelling_t2(X), pca.reconstruction_error(X)], axis=1)
    assert_allclose(limits, medians, 0.25)


def test_rounding_is_below_the_limit_of_a_model_with_all_components(X):
    pca = PCA().fit(X)
    assert pca.reconstruction_error(X).max() < pca.control_limits(X)[1] < 1e-20
