"""Dask arrays. Each block is summed up where it lies, and the sums are merged in a tree.

Every task is a pure function of its inputs, so Dask can repeat those of a worker that it loses.
"""

import copy
from typing import Any

import numpy as np

from . import _native
from ._arrays import has_sparse_blocks, training_rows_of, weights_of, with_whole_rows
from ._resources import accumulator_from, context_of

MERGED_AT_ONCE = 8
# An accumulator makes sparse rows dense, and sums up weighted ones at once into a p x p matrix.
MOST_SUMMED_FEATURES = 4096

Arrays = dict[str, Any]  # an accumulator, in a form that can be sent


def for_tasks(estimator: Any) -> Any:
    """A copy that later changes do not reach. It has one thread, as Dask fills the cores."""
    copied = copy.deepcopy(estimator)
    copied.n_threads = estimator.n_threads or 1
    copied.progress = False
    return copied


def to_send(accumulator: _native.Accumulator) -> Arrays | None:
    """Rows that are fewer than their features are sent as they are."""
    samples, features = accumulator.shape()
    if samples >= features:
        accumulator.sum_up()
    return accumulator.arrays() if samples > 0 else None


def summed_block(settings: Any, block: Any, weights: Any, number: int) -> Arrays | None:
    if block.shape[0] == 0:
        return None
    try:
        rows = training_rows_of(block, settings, least_rows=1, sparse=True)
        accumulator = _native.Accumulator(context_of(settings, rows.device))
        accumulator.add(rows.handle(), weights_of(weights, rows))
    except ValueError as error:
        raise ValueError(f"In block {number} of the Dask array, {error}") from None
    return to_send(accumulator)


def merged(settings: Any, *parts: Arrays | None) -> Arrays | None:
    context = context_of(settings)
    total = _native.Accumulator(context)
    for part in filter(None, parts):
        total.merge(accumulator_from(context, part))
    return to_send(total)


def weights_by_block(sample_weight: Any, X: Any) -> list[Any]:
    import dask.array

    if np.ndim(sample_weight) == 0:
        return [sample_weight] * int(X.numblocks[0])
    weights = dask.array.asanyarray(sample_weight)
    if weights.chunks != X.chunks[:1]:
        if weights.shape != X.shape[:1]:
            raise ValueError(
                f"sample_weight has the shape {weights.shape}, but X has {X.shape[0]} rows."
            )
        weights = weights.rechunk(X.chunks[:1])
    return list(weights.to_delayed())


def is_summable(X: Any, sample_weight: Any) -> bool:
    """Other wide rows wait in their accumulators, which then hold no p x p matrix either."""
    if X.shape[1] <= MOST_SUMMED_FEATURES:
        return True
    return sample_weight is None and not has_sparse_blocks(X)


def accumulated(estimator: Any, X: Any, sample_weight: Any) -> _native.Accumulator:
    import dask
    from sklearn.base import clone

    X = with_whole_rows(X)
    settings = dask.delayed(for_tasks(clone(estimator)), traverse=False)
    blocks = zip(X.to_delayed().ravel(), weights_by_block(sample_weight, X), strict=True)
    parts = [dask.delayed(summed_block)(settings, *block, i) for i, block in enumerate(blocks)]
    while len(parts) > 1:
        groups = range(0, len(parts), MERGED_AT_ONCE)
        parts = [dask.delayed(merged)(settings, *parts[i : i + MERGED_AT_ONCE]) for i in groups]
    arrays = parts[0].compute()
    if arrays is None:
        raise ValueError("The Dask array has no sample whose weight is above 0.")
    return accumulator_from(context_of(estimator), arrays)


def applied(block: Any, estimator: Any, method: str, empty: np.ndarray) -> Any:
    return np.asarray(getattr(estimator, method)(block)) if block.shape[0] > 0 else empty


def lazily(estimator: Any, method: str, X: Any) -> Any:
    """A Dask array of what a method that treats each row by itself gives for X."""
    import dask

    X = with_whole_rows(X)
    example = getattr(estimator, method)(np.zeros((1, X.shape[1]), X.dtype))
    shape = {"chunks": (X.chunks[0], example.shape[1:])} if example.ndim == 2 else {"drop_axis": 1}
    settings = dask.delayed(for_tasks(estimator), traverse=False)
    return X.map_blocks(applied, settings, method, example[:0], meta=example[:0], **shape)
