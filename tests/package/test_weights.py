"""sample_weight."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

from gpupca import PCA, IncrementalPCA

ROWS = np.arange(24.0).reshape(8, 3) ** 2 % 11
WEIGHTS = np.arange(8) / 28


def variances(rows, weights):
    return np.linalg.eigvalsh(np.cov(rows.T, aweights=weights))[::-1]


@pytest.mark.parametrize("kind", [PCA, IncrementalPCA])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_fractions_are_numpys_aweights(kind, form):
    pca = kind().fit(form(ROWS), sample_weight=list(WEIGHTS))
    assert_allclose(pca.explained_variance_, variances(ROWS, WEIGHTS), rtol=1e-12)
    assert_allclose(pca.mean_, np.average(ROWS, axis=0, weights=WEIGHTS))


def test_a_weighted_accumulator_is_saved_and_pickled(tmp_path):
    start = IncrementalPCA().partial_fit(ROWS[:5], sample_weight=WEIGHTS[:5])
    start.save_accumulator(tmp_path / "a.npz")
    released = Path(__file__).with_name("saved") / "accumulator-2-weighted.npz"
    for pca in (
        pickle.loads(pickle.dumps(start)),
        *map(IncrementalPCA.load_accumulator, (tmp_path / "a.npz", released)),
    ):
        pca.partial_fit(ROWS[5:], sample_weight=WEIGHTS[5:])
        assert_allclose(pca.explained_variance_, variances(ROWS, WEIGHTS), rtol=1e-12)


@pytest.mark.parametrize(
    ("weights", "words"),
    [(-WEIGHTS, "row 1"), (WEIGHTS[:3], "8 rows"), ([], "8 rows"), (0, "zero")],
)
def test_bad_weights_are_refused(weights, words):
    with pytest.raises(ValueError, match=words):
        PCA().fit(ROWS, sample_weight=weights)
