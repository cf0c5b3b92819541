import pickle

import numpy as np
import pytest
import sklearn.manifold
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import make_swiss_roll
from sklearn.pipeline import make_pipeline

from gpupca import PCA, LocallyLinearEmbedding, intrinsic_dimension

ROLL = make_swiss_roll(500, random_state=0)[0]


def test_the_defaults_are_scikit_learns():
    theirs = sklearn.manifold.LocallyLinearEmbedding().get_params()
    assert LocallyLinearEmbedding().get_params() == theirs | {"backend": "auto"}


@pytest.mark.parametrize(("rows", "neighbors", "k"), [(500, 10, 2), (200, 20, 9), (7, 5, 2)])
def test_the_embedding_is_scikit_learns(rows, neighbors, k):
    X = np.random.default_rng(0).normal(size=(rows + 5, 10)) * 0.8 ** np.arange(10)
    settings = {"n_neighbors": neighbors, "n_components": k, "eigen_solver": "dense"}
    theirs = sklearn.manifold.LocallyLinearEmbedding(**settings).fit(X[5:])
    ours = pickle.loads(pickle.dumps(LocallyLinearEmbedding(**settings).fit(X[5:])))
    signs = np.sign((ours.embedding_ * theirs.embedding_).sum(axis=0))
    assert_allclose(ours.embedding_ * signs, theirs.embedding_, atol=1e-6)
    assert_allclose(ours.transform(X[:5]) * signs, theirs.transform(X[:5]), atol=1e-6)
    assert ours.reconstruction_error_ == pytest.approx(theirs.reconstruction_error_, rel=1e-6)


def test_it_works_in_a_pipeline():
    lle = LocallyLinearEmbedding(n_neighbors=10, n_components="intrinsic")
    frame = clone(make_pipeline(PCA(), lle)).set_output(transform="pandas").fit_transform(ROLL)
    assert list(frame) == ["locallylinearembedding0", "locallylinearembedding1"]
    with pytest.raises(ValueError, match="standard"):
        LocallyLinearEmbedding(method="ltsa").fit(ROLL)
    with pytest.raises(ValueError, match="pieces"):
        lle.fit(np.vstack([ROLL, ROLL + 1000]))


def test_intrinsic_dimension_follows_its_formula():
    distances = np.sort(np.linalg.norm(ROLL[:, None] - ROLL, axis=2))[:, 1:]
    sums = {m: np.log(distances[:, [m - 1]] / distances[:, : m - 1]).sum(axis=1) for m in (8, 9)}
    expected = np.mean([(m - 2) / total for m, total in sums.items()])
    assert intrinsic_dimension(ROLL, min_neighbors=8, max_neighbors=9) == pytest.approx(expected)
    assert PCA("intrinsic").fit(ROLL).n_components_ == 2
