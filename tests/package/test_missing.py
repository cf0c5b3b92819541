"""The parameter `missing`, and `impute`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from gpupca import PCA

rng = np.random.default_rng(0)
COMPLETE = rng.integers(-9, 9, (40, 2)) @ rng.integers(-9, 9, (2, 10))
GAPS = rng.random(COMPLETE.shape) < 0.1
WITH_NAN = np.where(GAPS, np.nan, COMPLETE)
FORMS = {
    "NaN": WITH_NAN,
    "masked": np.ma.array(np.where(GAPS, 10**6, COMPLETE), mask=GAPS),
    "nullable": pd.DataFrame(WITH_NAN).astype("Int64"),
    "objects": pd.DataFrame(WITH_NAN).astype("Int64").astype(object),
}


@pytest.mark.parametrize("X", FORMS.values(), ids=FORMS)
def test_every_form_of_gap_counts(X):
    with pytest.raises(ValueError, match='missing="impute" or missing="drop"'):
        PCA(2).fit(X)
    assert_allclose(PCA(2, missing="impute").fit(X).impute(X), COMPLETE, atol=1e-7)
    dropped = PCA(2, missing="drop").fit(X)
    assert dropped.report_["gaps"]["dropped_rows"] == GAPS.any(axis=1).sum()
    assert_allclose(dropped.transform(X), dropped.transform(COMPLETE), atol=1e-7)
    assert_array_equal(np.isnan(WITH_NAN), GAPS)


def test_the_default_count_imputes_too():
    assert_allclose(PCA(missing="impute").fit(WITH_NAN).impute(WITH_NAN), COMPLETE, atol=1e-6)


def test_the_option_is_saved_and_pickled(tmp_path):
    pca = PCA(missing="impute").fit(WITH_NAN)
    pca.save(tmp_path / "m.npz")
    for again in (PCA.load(tmp_path / "m.npz"), pickle.loads(pickle.dumps(pca))):
        assert again.missing == "impute"
        assert_allclose(again.transform(WITH_NAN), pca.transform(WITH_NAN), atol=1e-9)


def test_a_pickle_without_the_option_opens():
    pca = PCA(2).fit(COMPLETE)
    del pca.missing
    assert pickle.loads(pickle.dumps(pca)).get_params()["missing"] == "error"


def test_an_empty_column_is_named():
    frame = pd.DataFrame({"a": [1.0, 2, 4], "b": np.nan})
    with pytest.raises(ValueError, match="the column 'b' has no value"):
        PCA(missing="impute").fit(frame)


def test_not_converging_is_a_warning():
    X = np.outer(np.arange(400.0), [1, 2, 3])
    X[2:, 2] = np.nan  # two close points must set a line's slope
    with pytest.warns(ConvergenceWarning):
        assert not PCA(1, missing="impute").fit(X).report_["gaps"]["converged"]
