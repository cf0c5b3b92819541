"""scikit-learn's TruncatedSVD, on a fit that does not center."""

import json
from typing import Any, Literal, Self

import numpy as np
import sklearn.decomposition
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._arrays import Rows, rows_of, training_rows_of
from ._parameters import (
    RESOURCES,
    SEED,
    TOLERANCE,
    UNUSED,
    check_parameters,
    integer,
    one_of,
)
from ._pca import NAMED_ITERATIVE_TOLERANCE
from ._resources import Progress, context_of, with_progress
from ._state import seed_of

RULES = {
    "n_components": integer(1),
    "algorithm": one_of("randomized", "arpack"),
    "n_iter": integer(0),
    "random_state": SEED,
    "tol": TOLERANCE,
    **UNUSED,
    **RESOURCES,
}


class TruncatedSVD(sklearn.decomposition.TruncatedSVD):
    """The leading singular vectors of dense or sparse data, which is not centered.

    Parameters
    ----------
    n_components : int
    algorithm : "randomized" or "arpack"
        Both take the fastest solver, and are as accurate as a full SVD. With "arpack", float64 data
        is solved to a relative residual of 1e-12, or to `tol` unless that is 0.
    random_state : int, RandomState or None
        Seeds the iterative solvers. None is 0, so that fits repeat.
    backend, n_threads, memory_limit, progress
        As in `PCA`.
    n_iter, n_oversamples, power_iteration_normalizer
        Accepted, and not used: the solvers run until they converge.

    Attributes
    ----------
    Those of scikit-learn's TruncatedSVD, and `report_` as in PCA.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        algorithm: Literal["arpack", "randomized"] = "randomized",
        n_iter: int = 5,
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: int | np.random.RandomState | None = None,
        tol: float = 0.0,
        backend: Literal["auto", "cpu", "cuda"] = "auto",
        n_threads: int | None = None,
        memory_limit: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_components = n_components
        self.algorithm = algorithm
        self.n_iter = n_iter
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state
        self.tol = tol
        self.backend = backend
        self.n_threads = n_threads
        self.memory_limit = memory_limit
        self.progress = progress

    def fit(self, X: Any, y: object = None) -> Self:
        """Finds the right singular vectors of X, which has a sample per row."""
        self._fit_scores(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Any:
        """`fit`, then `transform`."""
        return self._fit_scores(X)

    def transform(self, X: Any) -> Any:
        """X times the components, in its own kind of array and on its own device."""
        check_is_fitted(self, "components_")
        rows = rows_of(X, self, sparse=True)
        validate_data(self, X, reset=False, skip_check_array=True)
        return self._mapped(rows, "transform", len(self.components_))

    def inverse_transform(self, X: Any) -> Any:
        """From scores back to the data's features."""
        check_is_fitted(self, "components_")
        return self._mapped(rows_of(X, self), "inverse_transform", self.components_.shape[1])

    def _fit_scores(self, X: Any) -> Any:
        check_parameters(self, RULES)
        rows = training_rows_of(X, self, least_rows=2, sparse=True)
        n, p = rows.array.shape
        if self.n_components > p:
            raise ValueError(f"n_components({self.n_components}) must be <= n_features({p}).")
        tolerance = None
        if self.algorithm == "arpack":
            tolerance = min(self.tol, 0.5) or (
                NAMED_ITERATIVE_TOLERANCE if rows.gives_float64() else None
            )
        count = min(int(self.n_components), n)
        options = _native.Options(
            count, "auto", "none", False, tolerance, seed_of(self), center=False
        )
        context = context_of(self, rows.device)
        model = with_progress(self, _native.fit, context, rows.handle(), options)
        # A fit of no components measures the variance about the mean, which the ratios divide by.
        options = _native.Options(0, "auto", "none", False, None, 0)
        centered = _native.fit(context, rows.handle(), options).parts()
        total = centered["noise_variance"] * min(n, p) * (n - 1) / n

        parts = model.parts()
        validate_data(self, X, reset=True, skip_check_array=True)
        self.components_ = parts["components"]
        self.singular_values_ = parts["singular_values"]
        self.report_ = json.loads(model.report())
        scores = self._mapped(rows, "transform", count)
        variances = ((scores - scores.mean(0)) ** 2).mean(0).tolist()
        self.explained_variance_ = np.array(variances, self.components_.dtype)
        self.explained_variance_ratio_ = self.explained_variance_ / (total or 1)
        return scores

    def _mapped(self, rows: Rows, name: str, columns: int) -> Any:
        """Through a model of `components_` as they are now."""
        k, p = self.components_.shape
        parts: dict[str, Any] = {
            "components": np.asarray(
                self.components_, np.result_type(self.components_, np.float32)
            ),
            **dict.fromkeys(("mean", "mean_remainder"), np.zeros(p)),
            **dict.fromkeys(
                ("singular_values", "explained_variance", "explained_variance_ratio"), np.zeros(k)
            ),
            **dict.fromkeys(("scale", "feature_variance"), np.zeros(0)),
            "noise_variance": 0.0,
            "n_samples": 2,
            "whiten": "none",
            "missing": "error",
            "report": "",
            "schema": "",
        }
        model = _native.assemble(parts).on(context_of(self, rows.device))
        return rows.mapped(getattr(model, name), columns, self.components_.dtype == np.float64)
