"""Sparse input, and TruncatedSVD."""

import os
import pickle
from pathlib import Path

import numpy as np
import pandas
import pytest
import scipy.sparse
import sklearn.decomposition
from numpy.testing import assert_allclose
from sklearn.utils.estimator_checks import check_estimator

from gpupca import PCA, IncrementalPCA, TruncatedSVD


@pytest.fixture
def counts():
    return np.random.default_rng(0).poisson(2 / np.arange(1, 41), (90, 40))


def shuffled(counts):
    """CSR with each entry split in two, and its indices descending."""
    rows, columns = np.nonzero(counts[:, ::-1])
    values = np.repeat(counts[:, ::-1][rows, columns], 2) / 2
    offsets = 2 * np.searchsorted(rows, np.arange(len(counts) + 1))
    return scipy.sparse.csr_array((values, np.repeat(39 - columns, 2), offsets), counts.shape)


@pytest.mark.parametrize(
    "make",
    [
        scipy.sparse.csr_matrix,
        scipy.sparse.csc_array,
        scipy.sparse.coo_array,
        scipy.sparse.lil_array,
        shuffled,
        lambda counts: pandas.DataFrame(counts).astype(pandas.SparseDtype(int, 0)),
        lambda counts: pandas.DataFrame(counts).astype(pandas.SparseDtype(float, 1.0)),
    ],
)
def test_every_form_gives_the_dense_result(counts, make):
    data, expected = make(counts), PCA(5).fit(counts)
    for pca in (PCA(5).fit(data), IncrementalPCA(5).partial_fit(data)):
        assert_allclose(pca.explained_variance_, expected.explained_variance_, rtol=1e-9)
        assert_allclose(pca.transform(data), expected.transform(counts), atol=1e-5)
    for name in ("reconstruction_error", "hotelling_t2", "score_samples"):
        assert_allclose(getattr(expected, name)(data), getattr(expected, name)(counts), rtol=1e-10)


def test_broken_arrays_are_refused(counts):
    for name, value, words in (("indices", 40, "has the index 40"), ("indptr", 10**6, "indptr")):
        data = scipy.sparse.csr_array(counts.astype(float))
        getattr(data, name)[3] = value
        with pytest.raises(ValueError, match=words):
            PCA(2).fit(data)


def test_truncated_svd_is_scikit_learns(counts):
    theirs = sklearn.decomposition.TruncatedSVD(6, algorithm="arpack").fit(counts)
    for data in (counts, scipy.sparse.csc_array(counts)):
        ours = pickle.loads(pickle.dumps(TruncatedSVD(6, algorithm="arpack").fit(data)))
        for name in (
            "components",
            "singular_values",
            "explained_variance",
            "explained_variance_ratio",
        ):
            assert_allclose(getattr(ours, name + "_"), getattr(theirs, name + "_"), atol=1e-9)
        scores = ours.transform(data)
        assert_allclose(ours.inverse_transform(scores), theirs.inverse_transform(scores), atol=1e-8)


def test_truncated_svd_passes_check_estimator():
    assert sum(r["status"] == "passed" for r in check_estimator(TruncatedSVD(), on_skip=None)) > 40


@pytest.mark.skipif("GPUPCA_DATA_DIR" not in os.environ, reason="GPUPCA_DATA_DIR is not set")
def test_known_answers():
    folder = Path(os.environ["GPUPCA_DATA_DIR"], "sparse")
    pca = PCA(50).fit(scipy.sparse.load_npz(folder / "pbmc3k.npz"))
    assert_allclose(pca.explained_variance_[[0, 1, 49]], [4825.7492, 3806.7640, 28.696672], 1e-4)
    assert_allclose(pca.explained_variance_ratio_.sum(), 0.79050088, 1e-5)
    svd = TruncatedSVD(100).fit(scipy.sparse.load_npz(folder / "newsgroups.npz"))
    assert_allclose(svd.singular_values_[[0, 1, 99]], [6216.4000, 1219.2058, 137.11651], 5e-5)
