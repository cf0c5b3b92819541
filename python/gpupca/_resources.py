"""Where an estimator computes, and how it shows its progress."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from . import _native

Progress = bool | Callable[[str, float], object]

BAR_WIDTH = 30
QUIET_SECONDS = 0.5


@cache
def context_for(backend: str, device: int) -> _native.Context:
    return _native.Context(backend, device)


def context_of(estimator: Any, device: int = 0) -> _native.Context:
    """Contexts that differ only in their limits share one GPU's handles and memory."""
    context = context_for(estimator.backend, device)
    limits = getattr(estimator, "n_threads", None), getattr(estimator, "memory_limit", None)
    if limits == (None, None):
        return context
    return context.limited(*(int(limit or 0) for limit in limits))


class Bar:
    """A line on stderr, once the work has gone on for a while."""

    def __init__(self) -> None:
        self.start = time.monotonic()
        self.width = 0

    def __call__(self, stage: str, fraction: float) -> None:
        if time.monotonic() - self.start < QUIET_SECONDS:
            return
        fraction = min(max(fraction, 0), 1)
        line = f"{stage:<16} [{'#' * int(fraction * BAR_WIDTH):<{BAR_WIDTH}}] {fraction:4.0%}"
        self.width = max(self.width, len(line))
        print("\r" + line, end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self.width > 0:
            print("\r" + " " * self.width + "\r", end="", file=sys.stderr, flush=True)


@contextmanager
def listening(progress: Progress) -> Iterator[None]:
    bar = Bar()
    _native.listen(progress if callable(progress) else bar)
    try:
        yield
    finally:
        _native.listen(None)
        bar.clear()


def with_progress(estimator: Any, work: Callable[..., Any], *arguments: object) -> Any:
    """work(*arguments), which is a call of the library, under the estimator's `progress`."""
    progress = getattr(estimator, "progress", False)
    if not progress:
        return work(*arguments)
    with listening(progress):
        return work(*arguments)


def accumulator_from(context: _native.Context, arrays: dict[str, Any]) -> _native.Accumulator:
    """Arrays that have come over a network may lie at any address, so they are aligned first."""
    aligned = {
        name: np.require(value, requirements="A") if isinstance(value, np.ndarray) else value
        for name, value in arrays.items()
    }
    return _native.Accumulator(context, aligned)
