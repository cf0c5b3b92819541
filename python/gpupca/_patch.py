"""Lets code that imports scikit-learn's estimators use ours."""

import sklearn.decomposition

from ._incremental import IncrementalPCA
from ._pca import PCA
from ._truncated_svd import TruncatedSVD

OURS = (PCA, IncrementalPCA, TruncatedSVD)
originals: dict[str, type] = {}


def patch_sklearn() -> None:
    """Puts our PCA, IncrementalPCA and TruncatedSVD into `sklearn.decomposition`.

    Names that have already been imported from there keep scikit-learn's classes.
    """
    for estimator in OURS:
        name = estimator.__name__
        originals.setdefault(name, getattr(sklearn.decomposition, name))
        setattr(sklearn.decomposition, name, estimator)


def unpatch_sklearn() -> None:
    """Undoes `patch_sklearn`. Estimators that were made meanwhile stay ours."""
    while originals:
        setattr(sklearn.decomposition, *originals.popitem())
