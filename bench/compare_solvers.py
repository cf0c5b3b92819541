#!/usr/bin/env python3
"""Time the automatic choice beside each solver that could be the fastest, on a sweep of shapes."""

import itertools
import time

import numpy as np

import gpupca

SHAPES = (50_000, 60), (12_000, 700), (5000, 2500), (1000, 1000), (700, 6000), (120, 40_000)


def generated(shape: tuple[int, int], dtype: str, decay: float) -> np.ndarray:
    rng = np.random.default_rng(0)
    short = min(shape)
    data = rng.standard_normal((max(shape), short), np.float32)
    if decay:
        turn = np.linalg.qr(rng.standard_normal((short, short), np.float32))[0]
        data = data * np.arange(1, short + 1, dtype=np.float32) ** -decay @ turn
    data = data if shape[0] >= shape[1] else data.T
    return np.ascontiguousarray((128 + 30 * data / data.std()).clip(0, 255), dtype)


def best_seconds(data: np.ndarray, k: int, solvers: list[str]) -> dict[str, float]:
    tolerance = 1e-7 if data.dtype == np.float64 else 1e-3  # the default
    time.sleep(0.15)  # NumPy's threads stop spinning
    best = dict.fromkeys(solvers, np.inf)
    for _, solver in itertools.product(range(3), solvers):
        if best[solver] < np.inf and best[solver] > 2 * min(best.values()):
            continue
        start = time.perf_counter()
        gpupca.PCA(k, svd_solver=solver, tol=tolerance).fit(data)
        best[solver] = min(best[solver], time.perf_counter() - start)
    return best


def main() -> None:
    ratios = []
    for shape, dtype, decay in itertools.product(SHAPES, ("uint8", "float32", "float64"), (0.6, 0)):
        data = generated(shape, dtype, decay)
        formed = "covariance" if shape[0] >= shape[1] else "gram"
        for k in (3, min(shape) // 20 + 5, min(shape) // 6):
            best = best_seconds(data, k, ["auto", formed, "lanczos"])
            ratios.append(best["auto"] / min(best.values()))
            times = "  ".join(f"{name} {1e3 * seconds:.1f}" for name, seconds in best.items())
            spectrum = "descending" if decay else "flat"
            print(f"{ratios[-1]:.2f}  {shape} {dtype} {spectrum} k = {k}:  {times} ms", flush=True)
    within = sum(ratio <= 1.2 for ratio in ratios)
    print(
        f"\nauto is within 20% of the best in {within} of {len(ratios)}; at worst {max(ratios):.2f}"
    )


if __name__ == "__main__":
    main()
