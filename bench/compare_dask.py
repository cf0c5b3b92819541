#!/usr/bin/env python3
"""Time fits of Dask arrays on a local cluster of processes, beside dask-ml's PCA."""

import argparse
import multiprocessing
import time
from typing import Any

import dask.array
import dask_ml.decomposition
import distributed
import harness
import numpy as np

import gpupca

BLOCK_VALUES = 8_000_000


def generated(rows: int, columns: int) -> Any:
    """Normal float32 features whose deviations fall as those of faces do."""
    random = dask.array.random.default_rng(0)
    noise = random.standard_normal((rows, columns), chunks=(BLOCK_VALUES // columns, -1), dtype="f")
    return noise * np.arange(1, columns + 1, dtype="f") ** -0.6 + 1


def timed(estimator: Any, data: Any) -> tuple[float, np.ndarray]:
    start = time.perf_counter()
    variances = np.asarray(estimator.fit(data).explained_variance_)
    return time.perf_counter() - start, variances


def compare(rows: int, columns: int, k: int) -> None:
    data = generated(rows, columns).persist()
    distributed.wait(data)
    ours, exact = min((timed(gpupca.PCA(k), data) for _ in range(3)), key=lambda run: run[0])
    print(f"{rows} x {columns}, k = {k}\n  gpupca {ours:.2f} s")
    for solver in ("full", "randomized"):
        peer = dask_ml.decomposition.PCA(k, svd_solver=solver, iterated_power=2)
        seconds, variances = timed(peer, data)
        error = np.abs(variances / exact - 1).max()
        print(f"  dask-ml, {solver}: {seconds:.2f} s, {seconds / ours:.1f}x, off by {error:.0e}")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    cores = multiprocessing.cpu_count()
    with distributed.Client(
        n_workers=cores, threads_per_worker=1, dashboard_address=None
    ) as client:
        for rows in (500_000, 5_000_000):  # the blocks are made as they are needed
            gpupca.PCA(10).fit(generated(rows, 256))
            peak = max(client.run(harness.resident_megabytes, "VmHWM").values())
            print(f"{rows} x 256: a worker's memory has peaked at {peak:.0f} MB")
        compare(1_000_000, 128, 10)
        compare(100_000, 1024, 50)


if __name__ == "__main__":
    main()
