"""Narrow types are read in place and give float32."""

import pickle
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

from gpupca import PCA, IncrementalPCA, LocallyLinearEmbedding, fit_many

TYPES = [np.float16, ml_dtypes.bfloat16, np.int8, np.int16, np.bool_]


def data_of(dtype, rows=60):
    return (np.random.default_rng(0).normal(size=(rows, 12)) * 2).round().astype(dtype)


@pytest.mark.parametrize("dtype", TYPES)
def test_every_estimator_gives_the_result_of_floats(dtype):
    X = data_of(dtype)[::-1, ::2]
    exact = PCA(3).fit(X.astype(np.float64))
    accumulated = pickle.loads(pickle.dumps(IncrementalPCA(3).partial_fit(X)))
    for pca in (PCA(3).fit(X), accumulated, fit_many(np.stack([X, X]), n_components=3)[1]):
        assert pca.components_.dtype == pca.transform(X).dtype == np.float32
        assert_allclose(pca.transform(X), exact.transform(X.astype(np.float64)), atol=1e-4)
    lle = LocallyLinearEmbedding(n_neighbors=12)
    X = data_of(dtype)
    expected = lle.fit_transform(X.astype(np.float64))
    assert_allclose(pickle.loads(pickle.dumps(lle.fit(X))).embedding_, expected, atol=1e-4)


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.bool_])
def test_sparse_matrices_have_them_too(dtype):
    X = data_of(dtype)
    scores = PCA(3).fit_transform(scipy.sparse.csr_array(X))
    assert scores.dtype == np.float32
    assert_allclose(scores, PCA(3).fit_transform(X), atol=1e-4)


@pytest.mark.parametrize("dtype", TYPES)
def test_numpy_makes_no_copy(dtype):
    X = data_of(dtype, 100_000)
    tracemalloc.start()
    PCA(2).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4
