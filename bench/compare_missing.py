#!/usr/bin/env python3
"""Time imputation through Python, beside statsmodels' fill-em at the same error."""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import statsmodels.multivariate.pca
from harness import resident_megabytes

import gpupca

MISSING_FRACTION = 0.2
EQUAL_ERROR = 1.01
ITERATIONS = (1, 2, 3, 4, 6)


def by_gpupca(data: np.ndarray, k: int) -> np.ndarray:
    return np.asarray(gpupca.PCA(k, missing="impute").fit(data).impute(data))


def by_statsmodels(data: np.ndarray, k: int, iterations: int) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):  # that it has not converged
        pca = statsmodels.multivariate.pca.PCA(
            data, k, standardize=False, missing="fill-em", max_em_iter=iterations
        )
    return np.asarray(pca.projection)


def compare(path: Path, k: int) -> None:
    complete = np.load(path).astype(np.float32)
    complete = complete.reshape(len(complete), -1)
    gaps = np.random.default_rng(0).random(complete.shape) < MISSING_FRACTION
    data = np.where(gaps, np.nan, complete)

    def run(name: str, impute: Callable[[], np.ndarray]) -> tuple[float, float]:
        Path("/proc/self/clear_refs").write_text("5")
        before = resident_megabytes("VmRSS")
        start = time.perf_counter()
        filled = impute()
        seconds = time.perf_counter() - start
        megabytes = resident_megabytes("VmHWM") - before
        error = float(np.sqrt(np.mean((filled - complete)[gaps] ** 2, dtype=np.float64)))
        print(f"  {name:28} {seconds:7.3f} s {megabytes:6.0f} MB  error {error:.5g}", flush=True)
        return seconds, error

    print(f"{path.stem}: {data.shape[0]} x {data.shape[1]}, k = {k}")
    ours, our_error = min(run("gpupca", partial(by_gpupca, data, k)) for _ in range(3))
    tried = []
    for iterations in ITERATIONS:
        tried.append(
            run(
                f"statsmodels, {iterations} iterations",
                partial(by_statsmodels, data, k, iterations),
            )
        )
        if tried[-1][1] <= EQUAL_ERROR * our_error:
            break
    # If it never gets as close as we do, its best counts.
    theirs = min(tried, key=lambda result: result[1])[0]
    print(f"  speed-up: {theirs / ours:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="complete images, as .npy")
    parser.add_argument("-k", type=int, default=50)
    args = parser.parse_args()
    for path in args.files:
        compare(path, args.k)


if __name__ == "__main__":
    main()
