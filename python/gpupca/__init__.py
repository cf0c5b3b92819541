"""Exact, fast principal component analysis, with scikit-learn's interface."""

from ._native import version as _version
from ._pca import PCA

__version__ = _version()
__all__ = ["PCA", "__version__"]
