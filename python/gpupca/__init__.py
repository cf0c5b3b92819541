"""Exact, fast principal component analysis, with scikit-learn's interface."""

from ._classifier import EigenfaceClassifier
from ._incremental import IncrementalPCA
from ._manifold import LocallyLinearEmbedding, intrinsic_dimension
from ._many import Fits, fit_many
from ._native import version as _version
from ._patch import patch_sklearn, unpatch_sklearn
from ._pca import PCA
from ._truncated_svd import TruncatedSVD

__version__ = _version()
__all__ = [
    "PCA",
    "EigenfaceClassifier",
    "Fits",
    "IncrementalPCA",
    "LocallyLinearEmbedding",
    "TruncatedSVD",
    "__version__",
    "fit_many",
    "intrinsic_dimension",
    "patch_sklearn",
    "unpatch_sklearn",
]
