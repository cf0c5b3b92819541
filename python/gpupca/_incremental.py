import os
from typing import Any, Literal, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._arrays import Rows, is_dask, training_rows_of, weights_of
from ._dask import accumulated
from ._parameters import (
    NONE,
    check_parameters,
    integer,
)
from ._pca import PCA
from ._pca import RULES as PCA_RULES
from ._resources import Progress, accumulator_from, context_of, with_progress
from ._state import PUBLISHED, State
from ._stored import accumulated_chunks, is_stored

RULES = PCA_RULES | {"batch_size": NONE | integer(1)}


class IncrementalPCA(PCA):
    """PCA of data that comes in chunks of any size. The result is that of one fit of them all.

    `partial_fit` only adds to an accumulator. The components are found when they are first asked
    for, so `set_params` may change `n_components`, `whiten` and `standardize` at any time.

    Parameters
    ----------
    n_components, whiten, backend, standardize, n_threads, memory_limit, progress
        As in `PCA`.
    copy, batch_size
        Accepted, and not used: X is never written to, and no result depends on the chunks.

    Attributes
    ----------
    Those of `PCA`, and:

    n_samples_seen_ : int
    var_ : ndarray
        Each feature's variance, with divisor n.
    """

    svd_solver = "auto"  # no parameter here, but the base classes read it
    _accumulator: _native.Accumulator

    def __init__(
        self,
        n_components: int | float | Literal["mle"] | None = None,
        *,
        whiten: bool | Literal["zca"] = False,
        copy: bool = True,
        batch_size: int | None = None,
        backend: Literal["auto", "cpu", "cuda"] = "auto",
        standardize: bool = False,
        n_threads: int | None = None,
        memory_limit: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.copy = copy
        self.batch_size = batch_size
        self.backend = backend
        self.standardize = standardize
        self.n_threads = n_threads
        self.memory_limit = memory_limit
        self.progress = progress

    def partial_fit(
        self, X: Any, y: object = None, check_input: bool = True, sample_weight: Any = None
    ) -> Self:
        """Adds the rows of X. If it raises, none of them has been added."""
        if "_accumulator" not in vars(self) and "components_" in vars(self):
            raise ValueError("A model cannot take more samples; see load_accumulator.")
        self._add(X, sample_weight, restart="_accumulator" not in vars(self))
        return self

    def merge(self, other: "IncrementalPCA") -> Self:
        """Adds the samples that `other` has seen."""
        if "_accumulator" not in vars(other):
            return self
        names = [list(getattr(pca, "feature_names_in_", [])) for pca in (self, other)]
        if all(names) and names[0] != names[1]:
            raise ValueError("The feature names of the two estimators differ.")
        accumulator = vars(self).get("_accumulator") or self._new_accumulator(0)
        accumulator.merge(other._accumulator)
        return self._adopt(accumulator, names[1])

    def save_accumulator(self, path: str | os.PathLike[str]) -> None:
        """Writes a .npz file from which `load_accumulator` goes on. `save` writes the model."""
        check_is_fitted(self, "n_samples_seen_")
        os.stat(os.path.dirname(os.path.abspath(path)))  # for Python's own exception
        self._accumulator.save(path, list(getattr(self, "feature_names_in_", [])))

    @classmethod
    def load_accumulator(cls, path: str | os.PathLike[str], **parameters: Any) -> Self:
        """An estimator with these parameters that has seen the file's samples."""
        os.stat(path)
        pca = cls(**parameters)
        return pca._adopt(*_native.load_accumulator(path, context_of(pca)))

    def set_params(self, **parameters: Any) -> Self:
        super().set_params(**parameters)
        if parameters.keys() & {"n_components", "standardize"} and "_accumulator" in vars(self):
            self._adopt(self._accumulator)
        return self

    def __getattr__(self, name: str) -> Any:
        if "_accumulator" in vars(self) and name in PUBLISHED:
            self._finish()
        elif "_accumulator" in vars(self) and name == "var_":
            self.var_ = self._accumulator.feature_variances()
        return object.__getattribute__(self, name)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "_accumulator" in state:
            state["_accumulator"] = self._accumulator.arrays()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_accumulator" in state:
            context = context_of(self)
            self._accumulator = accumulator_from(context, state["_accumulator"])

    def _new_accumulator(self, device: int) -> _native.Accumulator:
        return _native.Accumulator(context_of(self, device))

    def _adopt(self, accumulator: _native.Accumulator, names: list[str] | None = None) -> Self:
        self._accumulator = accumulator
        self.n_samples_seen_, self.n_features_in_ = accumulator.shape()
        if names:
            self.feature_names_in_ = np.array(names, object)
        for name in (*PUBLISHED, "var_", "_state"):
            self.__dict__.pop(name, None)
        return self

    def _add(self, X: Any, sample_weight: Any, restart: bool, least_rows: int = 1) -> Rows | None:
        check_parameters(self, RULES)
        if is_dask(X) or is_stored(X):
            more = (accumulated if is_dask(X) else accumulated_chunks)(self, X, sample_weight)
            total = self._new_accumulator(0) if restart else self._accumulator
            total.merge(more)
            if restart:
                self.__dict__.pop("feature_names_in_", None)
            self._adopt(total)
            return None
        rows = training_rows_of(X, self, least_rows, sparse=True)
        if not restart:
            self._match_features(X, rows, reset=False)
        accumulator = self._new_accumulator(rows.device) if restart else self._accumulator
        accumulator.add(rows.handle(), weights_of(sample_weight, rows))
        if restart:
            self._match_features(X, rows, reset=True)
        self._adopt(accumulator)
        return rows

    def _finish(self) -> None:
        model = with_progress(self, self._accumulator.finish, self._summary_options())
        self._state = State.publish(model, self)

    def _fit_rows(self, X: Any, sample_weight: Any) -> Rows | None:
        if sample_weight is not None and not np.asarray(sample_weight).any():
            raise ValueError("Every sample has the weight zero.")
        rows = self._add(X, sample_weight, restart=True, least_rows=2)
        self._finish()
        return rows
