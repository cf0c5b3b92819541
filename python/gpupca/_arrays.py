"""Hands arrays to the library in place, and results back in the same kind."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.utils import check_array

from . import _native

# What the library reads. scikit-learn turns every other type into the first.
READ_TYPES = [
    np.dtype(name)
    for name in (
        "float64",
        "float32",
        "float16",
        "uint8",
        "uint16",
        "int8",
        "int16",
        "int32",
        "bool",
    )
]
DLPACK_GPUS = (2, 13)  # CUDA's own and its managed memory
NULL_STREAM = 1  # as DLPack numbers it
MISSING_ADVICE = 'PCA takes missing values with missing="impute" or missing="drop".'


def require_no_masked_cell(X: Any) -> None:
    """Converting a masked array, or a list of them, would keep what lies under the mask."""
    if isinstance(X, list | tuple) and any(map(np.ma.isMaskedArray, X)):
        X = np.ma.asarray(X)
    if np.ma.isMaskedArray(X) and np.ma.is_masked(X):
        place = np.unravel_index(np.argmax(X.mask), X.shape)
        raise ValueError(
            f"X has a missing value: the cell {tuple(map(int, place))} is masked. " + MISSING_ADVICE
        )


def with_gaps_as_nan(X: Any) -> Any:
    """Masked cells become NaN, in the type of the results."""
    if isinstance(X, list | tuple) and any(map(np.ma.isMaskedArray, X)):
        X = np.ma.asarray(X)
    if not np.ma.is_masked(X):
        return X
    return X.astype(np.result_type(X.dtype, np.float32)).filled(np.nan)


def require_negligible_rounding(X: Any, converted: np.ndarray) -> None:
    """float64 rounds integers beyond 2^53, such as times in nanoseconds. That may not exceed 1e-12
    of a feature's range."""
    is_float = getattr(getattr(X, "dtype", None), "kind", "") == "f"
    if is_float or converted.dtype != np.float64 or converted.size == 0:
        return
    if converted.min() > -(2.0**53) and converted.max() < 2.0**53:
        return
    cells = X.iloc if hasattr(X, "iloc") else X if hasattr(X, "shape") else np.array(X, object)
    for j in np.flatnonzero(np.abs(converted).max(axis=0) >= 2.0**53):
        column = np.asarray(cells[:, int(j)])
        exact = (column.view(np.int64) if column.dtype.kind in "mM" else column).astype(
            np.longdouble
        )
        if not np.isfinite(exact).all():
            continue  # the library says where
        error, extent = np.abs(exact - converted[:, j]).max(), np.ptp(exact)
        if extent > 0 and error > 1e-12 * extent:
            raise ValueError(
                f"Column {j} of X has integers beyond 2^53, which float64 would round by "
                f"{error:.0f} in a range of {extent:.0f}. "
                f"Subtract {int(exact.min())} from it first."
            )


def is_bfloat16(X: Any) -> bool:
    """Whether an array has the type that ml_dtypes gives NumPy and JAX."""
    return getattr(getattr(getattr(X, "dtype", None), "type", None), "__name__", "") == "bfloat16"


class Rows:
    """A matrix on the host: all that scikit-learn takes, but sparse ones."""

    device = 0

    def __init__(self, X: Any, estimator: object, least_rows: int, least_columns: int) -> None:
        if is_bfloat16(X):
            X = np.asarray(X)
        ready = (
            type(X) is np.ndarray
            and X.ndim == 2
            and (X.dtype in READ_TYPES or is_bfloat16(X))
            and len(X) >= least_rows
            and X.shape[1] >= least_columns
        )
        if not ready:
            require_no_masked_cell(X)
            if hasattr(X, "iloc") and X.ndim == 2 and hasattr(X, "sparse"):
                X = X.sparse.to_dense()  # scikit-learn would take each fill value for 0
            if (
                hasattr(X, "iloc")
                and X.ndim == 2
                and any(dtype == np.object_ for dtype in X.dtypes)
            ):
                X = X.astype(object).where(X.notna(), np.nan)  # float() does not take pandas's NA
            X = check_array(
                X,
                dtype=READ_TYPES,
                ensure_all_finite=False,  # the library finds that in its own pass, and says where
                ensure_min_samples=least_rows,
                ensure_min_features=least_columns,
                estimator=estimator,
                input_name="X",
            )
        self.array = X if X.flags.aligned else X.copy()

    def handle(self) -> object:
        X = self.array
        return _native.as_bfloat16(X.view(np.uint16)) if is_bfloat16(X) else X

    def gives_float64(self) -> bool:
        return str(self.array.dtype).endswith(("float64", "int32"))

    def mapped(self, mapping: Callable[..., Any], columns: int, float64: bool) -> Any:
        return mapping(self.handle())

    def in_kind(self, vector: np.ndarray) -> Any:
        return vector


class SparseRows(Rows):
    """A SciPy matrix or array, or a data frame whose columns are all sparse."""

    def __init__(self, X: Any, estimator: object, least_rows: int) -> None:
        self.array = check_array(
            X,
            accept_sparse=["csr", "csc"],
            dtype=READ_TYPES,
            ensure_all_finite=False,
            ensure_min_samples=least_rows,
            estimator=estimator,
            input_name="X",
        )

    def handle(self) -> object:
        X = self.array
        index_type = np.result_type(X.indices, X.indptr, np.int32)
        return _native.Sparse(
            X.format == "csr",
            X.shape[0],
            X.shape[1],
            np.require(X.data, requirements=["C", "A"]),
            *(np.require(array, index_type, ["C", "A"]) for array in (X.indices, X.indptr)),
        )


def is_sparse(X: Any) -> bool:
    """A frame's sparse columns may stand for another value than 0 where they store none."""
    fills = (
        (getattr(dtype, "fill_value", None) for dtype in X.dtypes)
        if hasattr(X, "iloc") and X.ndim == 2
        else ()
    )
    return scipy.sparse.issparse(X) or set(fills) == {0}


class ForeignRows(Rows):
    """A PyTorch tensor or a CuPy array, which goes through DLPack."""

    def __init__(self, X: Any, library: Any, least_rows: int) -> None:
        if getattr(X, "layout", None) != getattr(library, "strided", None):
            raise TypeError("Sparse data was passed for X, but dense data is required.")
        if X.ndim != 2 or len(X) < least_rows:
            raise ValueError(
                f"Expected a 2D array of {least_rows} sample(s) or more, not {tuple(X.shape)}."
            )
        type_name = str(X.dtype).removeprefix("torch.")
        if type_name.startswith("complex"):
            raise ValueError("Complex data not supported")
        self.library = library
        self.is_torch = library.__name__ == "torch"
        X = X.detach().resolve_neg() if self.is_torch else X
        if type_name not in (*map(str, READ_TYPES), "bfloat16"):
            X = X.to(library.float64) if self.is_torch else X.astype(library.float64)
        self.array = X
        kind, number = X.__dlpack_device__()
        self.on_gpu = kind in DLPACK_GPUS
        self.device = number if self.on_gpu else 0

    def _call(self, function: Callable[..., Any], *arguments: object, **settings: object) -> Any:
        """With the array's device as the current one, which both libraries require."""
        if not self.on_gpu:
            return function(*arguments, **settings)
        with self.library.cuda.device(self.device) if self.is_torch else self.array.device:
            return function(*arguments, **settings)

    def _capsule(self, array: Any) -> object:
        # The producer makes the null stream, which the library waits for, wait for its own.
        return self._call(array.__dlpack__, stream=NULL_STREAM if self.on_gpu else None)

    def handle(self) -> object:
        return self._capsule(self.array)

    def mapped(self, mapping: Callable[..., Any], columns: int, float64: bool) -> Any:
        dtype = self.library.float64 if float64 or self.gives_float64() else self.library.float32
        empty = self.array.new_empty if self.is_torch else self.library.empty
        out = self._call(empty, (len(self.array), columns), dtype=dtype)
        mapping(self.handle(), self._capsule(out))
        return out

    def in_kind(self, vector: np.ndarray) -> Any:
        result = self._call(self.library.asarray, vector)
        return result.to(self.array.device) if self.is_torch else result


def is_dask(X: Any) -> bool:
    return isinstance(X, getattr(sys.modules.get("dask.array"), "Array", ()))


def with_whole_rows(X: Any) -> Any:
    if X.ndim != 2:
        raise ValueError(f"Expected a 2D array, not one of shape {X.shape}.")
    return X.rechunk({1: -1}) if X.numblocks[1] > 1 else X


def has_sparse_blocks(X: Any) -> bool:
    return bool(scipy.sparse.issparse(X.blocks[0, 0].compute()))


def gathered(X: Any) -> Any:
    """A Dask array's blocks as one matrix, which is sparse or masked if they are."""
    import dask

    blocks = dask.compute(*with_whole_rows(X).to_delayed().ravel())
    if scipy.sparse.issparse(blocks[0]):
        return scipy.sparse.vstack(blocks)
    return np.ma.vstack(blocks) if any(map(np.ma.isMaskedArray, blocks)) else np.vstack(blocks)


def weights_of(sample_weight: Any, rows: Rows) -> np.ndarray | None:
    """As float64 on the host. One number stands for the weight of every row."""
    if sample_weight is None:
        return None
    if np.ma.is_masked(sample_weight):
        raise ValueError("sample_weight has a masked cell; a weight of 0 leaves its row out.")
    if hasattr(sample_weight, "__dlpack_device__") and not isinstance(sample_weight, np.ndarray):
        sample_weight = sample_weight.tolist()
    count = rows.array.shape[0]
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape not in ((), (count,)):
        raise ValueError(f"sample_weight has the shape {weights.shape}, but X has {count} rows.")
    return np.require(np.broadcast_to(weights, count), requirements=["C", "A"])


def training_rows_of(
    X: Any, estimator: object, least_rows: int, sparse: bool = False, allows_gaps: bool = False
) -> Rows:
    """For a fit, which depends on the differences between rows, however large the values are."""
    X = gathered(X) if is_dask(X) else X
    rows = rows_of(X, estimator, least_rows, sparse=sparse, allows_gaps=allows_gaps)
    if isinstance(rows, SparseRows):
        large = np.abs(rows.array.data).max(initial=0) >= 2.0**53
        if large and scipy.sparse.issparse(X) and X.dtype.kind in "iu":
            raise ValueError(
                "X has integers beyond 2^53, which float64 would round. Convert it first."
            )
    elif not isinstance(rows, ForeignRows):
        if rows.array is not X:
            require_negligible_rounding(X, rows.array)
    elif str(X.dtype).endswith("int64") and len(X) > 0 and abs(rows.array).max() >= 2.0**53:
        on_host = X.cpu().numpy() if rows.is_torch else X.get()
        require_negligible_rounding(on_host, on_host.astype(np.float64))
    return rows


def rows_of(
    X: Any,
    estimator: object,
    least_rows: int = 1,
    least_columns: int = 1,
    sparse: bool = False,
    allows_gaps: bool = False,
) -> Rows:
    """Unless `sparse`, sparse data is a TypeError."""
    if type(X) is np.ndarray:
        return Rows(X, estimator, least_rows, least_columns)
    if is_dask(X):
        X = gathered(X)
    if allows_gaps:
        X = with_gaps_as_nan(X)
    if is_sparse(X) and sparse:
        return SparseRows(X, estimator, least_rows)
    for module, kind in (("torch", "Tensor"), ("cupy", "ndarray")):
        library = sys.modules.get(module)
        if library and isinstance(X, getattr(library, kind)):
            return ForeignRows(X, library, least_rows)
    return Rows(X, estimator, least_rows, least_columns)
