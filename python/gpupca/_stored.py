"""Arrays that are read a chunk of rows at a time: h5py's, Zarr's, and Dask's if they have gaps."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from . import _native
from ._arrays import Rows, is_dask, training_rows_of, weights_of, with_whole_rows
from ._resources import context_of

CHUNK_VALUES = 1 << 22


def is_stored(X: Any) -> bool:
    library = type(X).__module__.partition(".")[0]
    return library in ("h5py", "zarr") and getattr(X, "ndim", 0) == 2 and 0 not in X.shape


def sliceable(X: Any) -> Any:
    """A Dask array whose slices are of a known size, and of one type whether a cell is masked."""
    X = with_whole_rows(X)
    if np.isnan(X.shape[0]):
        X = X.copy().compute_chunk_sizes()
    is_masked = np.ma.isMaskedArray(X.blocks[0, 0].compute())
    return X.astype(np.result_type(X.dtype, np.float32)) if is_masked else X


class StoredRows(Rows):
    """For a fit, which reads them as often as it needs to."""

    def __init__(self, X: Any, estimator: object, allows_gaps: bool = False) -> None:
        self.array = sliceable(X) if is_dask(X) else X
        self.allows_gaps = allows_gaps
        self.estimator = estimator
        self.first_row = self._chunk(0, 1)

    def _chunk(self, first: int, count: int) -> Rows:
        rows = self.array[first : first + count]
        return training_rows_of(rows, self.estimator, least_rows=1, allows_gaps=self.allows_gaps)

    def handle(self) -> object:
        return _native.Source(
            self.first_row.handle(), self.array.shape[0], lambda *rows: self._chunk(*rows).handle()
        )

    def gives_float64(self) -> bool:
        return self.first_row.gives_float64()


def row_ranges(X: Any) -> list[slice]:
    step = max(1, CHUNK_VALUES // X.shape[1])
    return [slice(first, first + step) for first in range(0, X.shape[0], step)]


@contextmanager
def counted_from(rows: slice) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if rows.start > 0:
            error.add_note(f"Rows are counted from row {rows.start} of the array.")
        raise


def by_chunks(method: Callable[[np.ndarray], Any], X: Any) -> np.ndarray:
    """What a method that treats each row by itself gives for all of X."""
    results = []
    for rows in row_ranges(X):
        with counted_from(rows):
            results.append(method(X[rows]))
    return np.concatenate(results)


def accumulated_chunks(estimator: Any, X: Any, sample_weight: Any) -> _native.Accumulator:
    weights = weights_of(sample_weight, StoredRows(X, estimator))
    accumulator = _native.Accumulator(context_of(estimator))
    for rows in row_ranges(X):
        with counted_from(rows):
            chunk = training_rows_of(X[rows], estimator, least_rows=1)
            accumulator.add(chunk.handle(), None if weights is None else weights[rows])
    return accumulator
