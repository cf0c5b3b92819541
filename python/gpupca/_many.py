from collections.abc import Sequence
from typing import Any, overload

import numpy as np
from sklearn.base import clone

from . import _native
from ._arrays import require_no_masked_cell, training_rows_of
from ._parameters import (
    check_parameters,
)
from ._pca import PCA, RULES
from ._resources import context_of
from ._state import State


class Fits(Sequence[PCA]):
    """What `fit_many` found. `fits[i]` is a fitted `PCA`, or raises that matrix's error.

    Attributes
    ----------
    errors : list of ValueError or None
    n_components_ : ndarray
        0 for a matrix that failed.
    components_, mean_, explained_variance_, explained_variance_ratio_, singular_values_ : ndarray
        Those of `PCA`, stacked. They hold NaN for a matrix that failed or has fewer components.
    """

    def __init__(self, outcomes: _native.Outcomes, estimator: PCA, features: int) -> None:
        self._outcomes = outcomes
        self._estimator = estimator
        stacks = outcomes.stacks()
        self.errors = [ValueError(message) if message else None for message in outcomes.errors()]
        self.explained_variance_ = stacks["explained_variance"]
        self.explained_variance_ratio_ = stacks["explained_variance_ratio"]
        self.singular_values_ = stacks["singular_values"]
        self.components_ = stacks["components"].reshape(*self.singular_values_.shape, features)
        self.mean_ = (
            stacks["mean"] if stacks["mean"].size else np.full((len(self), features), np.nan)
        )
        self.n_components_ = np.isfinite(self.singular_values_).sum(axis=1)

    def __len__(self) -> int:
        return len(self.errors)

    @overload
    def __getitem__(self, index: int) -> PCA: ...
    @overload
    def __getitem__(self, index: slice) -> list[PCA]: ...
    def __getitem__(self, index: int | slice) -> PCA | list[PCA]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[i] for i in chosen]
        pca: PCA = clone(self._estimator)
        pca._state = State.publish(self._outcomes.model(chosen), pca)
        return pca


def fit_many(X: Any, n_components: Any = None, **parameters: Any) -> Fits:
    """Fits `PCA(n_components, **parameters)` to each matrix of X, several at a time.

    X is count x samples x features, or a list of matrices of one shape.
    """
    estimator = PCA(n_components, **parameters)
    check_parameters(estimator, RULES)
    require_no_masked_cell(X)
    X = X if hasattr(X, "reshape") else np.asarray(X)
    if X.ndim != 3:
        raise ValueError(f"Expected a 3D array of matrices, not one of shape {tuple(X.shape)}.")
    count, samples, features = X.shape
    rows = training_rows_of(X.reshape(count * samples, features), estimator, least_rows=0)
    context = context_of(estimator, rows.device)
    outcomes = _native.fit_many(context, rows.handle(), count, estimator._options(rows))
    return Fits(outcomes, estimator, features)
