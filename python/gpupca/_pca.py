import copy
import json
import os
import warnings
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
import sklearn.decomposition
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._arrays import (
    MISSING_ADVICE,
    Rows,
    has_sparse_blocks,
    is_dask,
    is_sparse,
    rows_of,
    training_rows_of,
    weights_of,
)
from ._dask import accumulated, is_summable, lazily
from ._errors import EmptyColumnError, MissingValueError
from ._parameters import (
    BOOLEAN,
    FRACTION,
    NONE,
    RESOURCES,
    SEED,
    TOLERANCE,
    UNUSED,
    check_parameters,
    integer,
    one_of,
)
from ._resources import Progress, context_of, with_progress
from ._state import State, seed_of, whitening_of
from ._stored import StoredRows, by_chunks, is_stored

SOLVERS = {  # scikit-learn's names, then the library's others
    "auto": "auto",
    "full": "svd",
    "covariance_eigh": "covariance",
    "arpack": "lanczos",
    "randomized": "lanczos",  # also from random vectors, and several times faster
} | {name: name for name in ("svd", "covariance", "gram", "lanczos")}
NAMED_ITERATIVE_TOLERANCE = 1e-12  # in float64: those who ask for ARPACK expect its precision
# Our `svd` works in float64. The other solvers reach what one in float32 would, and much sooner.
FULL_FLOAT32_TOLERANCE = 1e-6
RULES = {
    "n_components": integer(0) | FRACTION | one_of("mle", "intrinsic") | NONE,
    "copy": BOOLEAN,
    "whiten": BOOLEAN | one_of("zca"),
    "svd_solver": one_of(*SOLVERS),
    "tol": TOLERANCE,
    "iterated_power": one_of("auto") | integer(0),
    "random_state": SEED,
    "standardize": BOOLEAN,
    "missing": one_of("error", "drop", "impute"),
    "ddof": integer(0, 1),
    **UNUSED,
    **RESOURCES,
}


def require_model_path(path: str | os.PathLike[str]) -> None:
    if os.fspath(path).lower().endswith(".mat"):
        raise ValueError("Python saves models as .npz; only the gpupca command writes MAT-files.")
    os.stat(os.path.dirname(os.path.abspath(path)))  # for Python's own exception


class PCA(sklearn.decomposition.PCA):
    """Principal component analysis that is as accurate as a full SVD with every solver.

    Parameters
    ----------
    n_components : int, float, "mle", "intrinsic" or None
        A count, a fraction of the variance, Minka's estimate, `intrinsic_dimension`, or all.
    whiten : bool or "zca"
        Whether `transform` gives unit variances; "zca" also rotates back to the features' axes.
    svd_solver : str
        Where the fit starts: "auto", the fastest, or one of scikit-learn's or the library's names.
    tol : float
        With "arpack" or "lanczos", the relative residual to accept, unless it is 0.
    random_state : int, RandomState or None
        Seeds the iterative solvers. None is 0, so that fits repeat.
    backend : "auto", "cpu" or "cuda"
    standardize : bool
        Whether to divide each feature by its standard deviation first.
    ddof : 0 or 1
        Those deviations have the divisor n - ddof: 0 as in StandardScaler, 1 as in R and MATLAB.
    missing : "error", "drop" or "impute"
        What `fit` does about NaN, masked cells and pandas's NA: raise, leave out their rows, or
        estimate them. With the last two, `transform` also takes incomplete rows.
    n_threads : int or None
        None takes OpenMP's number, and 1 in each of Dask's tasks.
    memory_limit : int or None
        The bytes that a call may use beside its input. None takes what the machine has.
    progress : bool or callable
        True shows a bar on stderr during a long fit. A callable gets a stage's name and fraction.
    copy, iterated_power, n_oversamples, power_iteration_normalizer
        Accepted, and not used: X is never written to, and the solvers run until they converge.

    Attributes
    ----------
    Those of scikit-learn's PCA, as NumPy arrays, and:

    scale_ : ndarray or None
        The features' standard deviations, with `standardize`.
    report_ : dict
        The fit's backend, solver, reason, rank, largest residual and times.
    """

    # For subclasses without these parameters, and for pickles of version 0.1.
    missing = "error"
    ddof = 0
    n_threads: int | None = None
    memory_limit: int | None = None
    progress: Progress = False

    components_: np.ndarray
    mean_: np.ndarray
    scale_: np.ndarray | None
    explained_variance_: np.ndarray
    explained_variance_ratio_: np.ndarray
    singular_values_: np.ndarray
    noise_variance_: float
    n_components_: int
    n_features_in_: int
    n_samples_: int

    def __init__(
        self,
        n_components: int | float | Literal["mle", "intrinsic"] | None = None,
        *,
        copy: bool = True,
        whiten: bool | Literal["zca"] = False,
        svd_solver: str = "auto",
        tol: float = 0.0,
        iterated_power: int | Literal["auto"] = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: int | np.random.RandomState | None = None,
        backend: Literal["auto", "cpu", "cuda"] = "auto",
        standardize: bool = False,
        missing: Literal["error", "drop", "impute"] = "error",
        ddof: int = 0,
        n_threads: int | None = None,
        memory_limit: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_components = n_components
        self.copy = copy
        self.whiten = whiten
        self.svd_solver = svd_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state
        self.backend = backend
        self.standardize = standardize
        self.missing = missing
        self.ddof = ddof
        self.n_threads = n_threads
        self.memory_limit = memory_limit
        self.progress = progress

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        """Finds the components of X, which has a sample per row.

        Weights that are all integers stand for repeated rows. Others are relative, as NumPy's
        `aweights` are.
        """
        self._fit_rows(X, sample_weight)
        return self

    def fit_transform(self, X: Any, y: object = None, sample_weight: Any = None) -> Any:
        """`fit`, then `transform`."""
        rows = self._fit_rows(X, sample_weight)
        return self._transform_rows(rows) if rows else self._map("_scores", X)

    def transform(self, X: Any) -> Any:
        """The scores of X, in its own kind of array and on its own device."""
        return self._map("_scores", X)

    def inverse_transform(self, X: Any) -> Any:
        """From scores back to the data's units."""
        return self._map("_inverse", X)

    def impute(self, X: Any) -> Any:
        """A copy of X with each missing value estimated from the other cells of its row."""
        return self._map("_imputed", X)

    def reconstruction_error(self, X: Any) -> Any:
        """Q: each sample's squared distance from its reconstruction."""
        return self._map("_q", X)

    def hotelling_t2(self, X: Any) -> Any:
        """Each sample's sum of squared scores over their variances."""
        return self._map("_t2", X)

    def as_affine(self) -> tuple[np.ndarray, np.ndarray]:
        """W and b in float64, such that `X @ W + b` is `transform(X)` for complete rows."""
        return self._current_state().on(self, 0).as_affine()

    def control_limits(self, X: Any, alpha: float = 0.05) -> tuple[float, float]:
        """The `hotelling_t2` and the `reconstruction_error` that a new, normal sample exceeds with
        probability alpha. X is the data of the fit, in host memory."""
        rows = self._new_rows(X)
        model = self._current_state().on(self, rows.device)
        return _native.control_limits(model, rows.handle(), alpha)

    def loadings(
        self, kind: Literal["coefficients", "correlations", "contributions"] = "coefficients"
    ) -> np.ndarray:
        """A row for each feature and a column for each component: the components' entries, the
        features' correlations with the scores, or the squared entries in percent."""
        return _native.loadings(self._current_state().model, kind)

    def score_samples(self, X: Any) -> Any:
        """Each sample's log-likelihood; minus infinity if the model's covariance is singular."""
        return self._map("_log_likelihood", X)

    def score(self, X: Any, y: object = None) -> float:
        """The samples' mean log-likelihood."""
        return float(self.score_samples(X).mean())

    def get_covariance(self) -> Any:
        """The covariance of probabilistic PCA. Whitening does not change it."""
        return super(PCA, self._unwhitened()).get_covariance()

    def get_precision(self) -> Any:
        """The inverse of `get_covariance`."""
        return super(PCA, self._unwhitened()).get_precision()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the .npz file that the gpupca command reads."""
        model = self._current_state().model
        require_model_path(path)
        model.save(path, list(getattr(self, "feature_names_in_", [])))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a model that `save` or the gpupca command wrote."""
        os.stat(path)
        return cls._from_model(_native.load(path))

    @classmethod
    def _from_model(cls, model: _native.Model) -> Self:
        parts = model.parts()
        whiten: Any = {"none": False, "pca": True, "zca": "zca"}[parts["whiten"]]
        pca = cls(len(parts["components"]), whiten=whiten, standardize=parts["scale"].size > 0)
        if parts["missing"] != "error":
            pca.missing = parts["missing"]
        pca._state = State.publish(model, pca)
        if names := model.feature_names():
            pca.feature_names_in_ = np.array(names, object)
        return pca

    @cached_property
    def report_(self) -> Any:
        return json.loads(self._state.model.report())

    @cached_property
    def _schema(self) -> str:
        """As JSON, how the model's data was read: its type, image shape, table format and so on."""
        return self._state.model.schema()

    def __getstate__(self) -> dict[str, Any]:
        if "_state" in vars(self):
            self.report_, self._schema  # noqa: B018 - read now, as the state does not go along
        return {name: value for name, value in super().__getstate__().items() if name != "_state"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing != "error"
        tags.array_api_support = False
        return tags

    @property
    def _n_features_out(self) -> int:
        return int(self.components_.shape[1 if self.whiten == "zca" else 0])

    def _fit_rows(self, X: Any, sample_weight: Any) -> Rows | None:
        """Returns X as the library has read it, unless X is not in memory."""
        check_parameters(self, RULES)
        needs_all_rows = self.n_components == "intrinsic"
        allows_gaps = self.missing != "error"
        if is_dask(X) and not (needs_all_rows or allows_gaps) and is_summable(X, sample_weight):
            total = accumulated(self, X, sample_weight)
            model = with_progress(self, total.finish, self._summary_options())
            validate_data(self, np.empty((0, total.shape()[1])), skip_check_array=True)
            self._state = State.publish(model, self)
            return None
        streams = is_stored(X) or (allows_gaps and is_dask(X) and not has_sparse_blocks(X))
        rows = (
            StoredRows(X, self, allows_gaps)
            if streams and not needs_all_rows
            else training_rows_of(X, self, least_rows=2, sparse=True, allows_gaps=allows_gaps)
        )
        settings = self._options(rows), weights_of(sample_weight, rows)
        try:
            model = with_progress(
                self, _native.fit, context_of(self, rows.device), rows.handle(), *settings
            )
        except MissingValueError as error:
            raise ValueError(str(error) if is_sparse(X) else f"{error}. {MISSING_ADVICE}") from None
        except EmptyColumnError as error:
            if not hasattr(X, "columns"):
                raise
            raise ValueError(f"the column {X.columns[error.column]!r} has no value") from None
        self._match_features(X, rows, reset=True)
        self._state = State.publish(model, self)
        if self.missing == "impute" and not self.report_.get("gaps", {}).get("converged", True):
            message = "The imputation did not converge. Try fewer components, or fuller rows."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return None if is_dask(X) or is_stored(X) else rows

    def _count(self) -> int | float | str | None:
        count = self.n_components
        if count is None or isinstance(count, int | str):
            return count
        return int(count) if isinstance(count, Integral) else float(count)

    def _options(self, rows: Rows) -> _native.Options:
        solver = SOLVERS[self.svd_solver]
        tolerance = (
            min(self.tol, 0.5) if self.svd_solver in ("arpack", "lanczos") and self.tol else None
        )
        if not tolerance and solver == "lanczos" and rows.gives_float64():
            tolerance = NAMED_ITERATIVE_TOLERANCE
        if self.svd_solver == "full" and not rows.gives_float64():
            solver, tolerance = "auto", FULL_FLOAT32_TOLERANCE
        settings = whitening_of(self), bool(self.standardize), tolerance, seed_of(self)
        return _native.Options(
            self._count(), solver, *settings, missing=self.missing, ddof=int(self.ddof)
        )

    def _summary_options(self) -> _native.Options:
        """An accumulator chooses its own solver."""
        settings = whitening_of(self), bool(self.standardize), None, 0
        return _native.Options(self._count(), "auto", *settings, ddof=int(self.ddof))

    def _match_features(self, X: Any, rows: Rows, reset: bool) -> None:
        """scikit-learn's check of names and count, unless it is plain that it has nothing to do."""
        unnamed = X is rows.array and not hasattr(self, "feature_names_in_")
        if not (unnamed and (reset or X.shape[1] == getattr(self, "n_features_in_", 0))):
            validate_data(self, X, reset=reset, skip_check_array=True)

    def _new_rows(self, X: Any, sparse: bool = True, allows_gaps: bool = False) -> Rows:
        self._require_fitted()
        rows = rows_of(X, self, sparse=sparse, allows_gaps=allows_gaps or self.missing != "error")
        self._match_features(X, rows, reset=False)
        return rows

    def _require_fitted(self) -> None:
        if not hasattr(self, "components_"):
            check_is_fitted(self, "components_")

    def _current_state(self) -> State:
        self._require_fitted()
        if not (hasattr(self, "_state") and self._state.is_current(self)):
            self._state = State.assemble(self)
        return self._state

    def _map(self, method: str, X: Any) -> Any:
        """One of the six methods below, each of which treats every row by itself."""
        if type(X) is not np.ndarray:
            if is_dask(X):
                return lazily(self, method, X)
            if is_stored(X):
                return by_chunks(getattr(self, method), X)
        return getattr(self, method)(X)

    def _scores(self, X: Any) -> Any:
        return self._transform_rows(self._new_rows(X))

    def _inverse(self, X: Any) -> Any:
        state = self._current_state()
        rows = rows_of(X, self, least_columns=0)
        mapping = state.on(self, rows.device).inverse_transform
        return rows.mapped(mapping, state.components.shape[1], state.components.dtype == np.float64)

    def _imputed(self, X: Any) -> Any:
        rows = self._new_rows(X, sparse=False, allows_gaps=True)
        return rows.in_kind(self._current_state().on(self, rows.device).impute(rows.handle()))

    def _q(self, X: Any) -> Any:
        return self._measure("reconstruction_error", self._new_rows(X))

    def _t2(self, X: Any) -> Any:
        return self._measure("hotelling_t2", self._new_rows(X))

    def _log_likelihood(self, X: Any) -> Any:
        rows = self._new_rows(X)
        rank = np.count_nonzero(self.explained_variance_)
        if self.noise_variance_ == 0 and rank < self.components_.shape[1]:
            return self._measure("hotelling_t2", rows) * 0 - np.inf
        return self._measure("log_likelihood", rows)

    def _transform_rows(self, rows: Rows) -> Any:
        mapping = self._current_state().on(self, rows.device).transform
        return rows.mapped(mapping, self._n_features_out, self.components_.dtype == np.float64)

    def _measure(self, name: str, rows: Rows) -> Any:
        values = getattr(self._current_state().on(self, rows.device), name)(rows.handle())
        wide = rows.gives_float64() or self.components_.dtype == np.float64
        return rows.in_kind(values if wide else values.astype(np.float32))

    def _unwhitened(self) -> Self:
        self._require_fitted()
        plain = copy.copy(self)
        plain.whiten = False
        return plain
