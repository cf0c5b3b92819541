from typing import Any, Literal, Self

import numpy as np
import sklearn.manifold
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._arrays import Rows, rows_of, training_rows_of
from ._parameters import (
    BACKEND,
    SEED,
    TOLERANCE,
    check_parameters,
    integer,
    one_of,
)
from ._resources import context_for, context_of
from ._state import seed_of

Backend = Literal["auto", "cpu", "cuda"]
RULES = {
    "n_neighbors": integer(1),
    "n_components": integer(1) | one_of("intrinsic"),
    "reg": TOLERANCE,
    "method": one_of("standard"),
    "random_state": SEED,
    "backend": BACKEND,
}


def intrinsic_dimension(
    X: Any, *, min_neighbors: int = 6, max_neighbors: int = 12, backend: Backend = "auto"
) -> float:
    """Levina and Bickel's estimate, averaged over the distinct rows of X and these counts."""
    rows = training_rows_of(X, "intrinsic_dimension", least_rows=1)
    context = context_for(backend, rows.device)
    return _native.intrinsic_dimension(context, rows.handle(), min_neighbors, max_neighbors)


class LocallyLinearEmbedding(sklearn.manifold.LocallyLinearEmbedding):
    """Roweis and Saul's embedding, with scikit-learn's parameters and defaults.

    Equal rows count as one sample, and a neighbor graph in several pieces raises ValueError.

    Parameters
    ----------
    n_neighbors : int
    n_components : int or "intrinsic"
    reg : float
        The fraction of each local Gram matrix's trace that is added to its diagonal.
    method : "standard"
    random_state : int, RandomState or None
        Seeds the eigensolver. None is 0, so that fits repeat.
    backend : "auto", "cpu" or "cuda"
    eigen_solver, tol, max_iter, hessian_tol, modified_tol, neighbors_algorithm, n_jobs
        Accepted, and not used: the search is exact, and the solver runs until it converges.

    Attributes
    ----------
    embedding_ : ndarray of float64
    reconstruction_error_ : float
    """

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        n_components: int | Literal["intrinsic"] = 2,
        reg: float = 1e-3,
        eigen_solver: str = "auto",
        tol: float = 1e-6,
        max_iter: int = 100,
        method: Literal["standard"] = "standard",
        hessian_tol: float = 1e-4,
        modified_tol: float = 1e-12,
        neighbors_algorithm: str = "auto",
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        backend: Backend = "auto",
    ) -> None:
        super().__init__(
            n_neighbors=n_neighbors,
            n_components=n_components,
            reg=reg,
            eigen_solver=eigen_solver,
            tol=tol,
            max_iter=max_iter,
            method=method,
            hessian_tol=hessian_tol,
            modified_tol=modified_tol,
            neighbors_algorithm=neighbors_algorithm,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.backend = backend

    def fit(self, X: Any, y: object = None) -> Self:
        """Embeds the rows of X."""
        self._embed(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Any:
        """`fit`, and then `embedding_` in the kind of array that X is."""
        return self._embed(X).in_kind(self.embedding_)

    def transform(self, X: Any) -> Any:
        """Places new rows among their neighbors in the embedding."""
        check_is_fitted(self, "embedding_")
        rows = rows_of(X, self)
        validate_data(self, X, reset=False, skip_check_array=True)
        context = context_of(self, rows.device)
        return rows.in_kind(self._embedding.transform(context, rows.handle()))

    def _embed(self, X: Any) -> Rows:
        check_parameters(self, RULES)
        rows = training_rows_of(X, self, least_rows=2)
        count = None if self.n_components == "intrinsic" else int(self.n_components)
        settings = count, int(self.n_neighbors), float(self.reg), seed_of(self)
        embedding = _native.embed(context_of(self, rows.device), rows.handle(), *settings)
        validate_data(self, X, reset=True, skip_check_array=True)
        self._embedding = embedding
        self.embedding_ = embedding.coordinates()
        self.reconstruction_error_ = embedding.reconstruction_error()
        self._n_features_out = self.embedding_.shape[1]
        return rows
