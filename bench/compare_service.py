#!/usr/bin/env python3
"""Time streaming, the accumulator and fit_many, each beside what it replaces."""

import argparse
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import sklearn.decomposition
from harness import print_heading, print_race

import gpupca


def accumulate(estimator_class: Any, data: np.ndarray, repeats: int) -> Any:
    pca = estimator_class(150)
    for _ in range(repeats):
        for first in range(0, len(data), 1000):
            pca.partial_fit(data[first : first + 1000])
    return pca.components_


def batched_eigh(stack: np.ndarray) -> Any:
    centered = stack - stack.mean(axis=1, keepdims=True)
    return np.linalg.eigh(centered.transpose(0, 2, 1) @ centered)


def loop(stack: np.ndarray) -> Any:
    return [sklearn.decomposition.PCA().fit(matrix) for matrix in stack]


def time_command(command: Path, *arguments: object) -> str:
    """The best of three runs, with GNU time's peak of resident memory."""
    line = ["time", "-f", "%e %M", str(command), *map(str, arguments)]
    runs = [subprocess.run(line, capture_output=True, check=True).stderr for _ in range(3)]
    seconds, kibibytes = min(tuple(map(float, run.split())) for run in runs)
    return f"{seconds:.2f} | {kibibytes * 1024 / 1e6:.0f}"


def time_streaming(command: Path, data: np.ndarray, gigabytes: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, rows = f"{folder}/big.npy", int(gigabytes * 1e9 / data.shape[1])
        big = np.lib.format.open_memmap(path, "w+", data.dtype, (rows, data.shape[1]))
        for first in range(0, rows, len(data)):
            big[first : first + len(data)] = data[: rows - first]
        big.flush()
        fit = partial(time_command, command, "fit", path, "-k", 50, "-o", f"{folder}/model.npz")
        print(f"| {rows:,} x {data.shape[1]} | {fit('--memory-limit', '512M')} | {fit()} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="make_workloads.py's folder")
    parser.add_argument("--command", type=Path, default=Path("build/bin/gpupca"))
    args = parser.parse_args()
    lfw = np.load(args.data / "lfw.npy").reshape(-1, 62 * 47)

    print_heading("peer")
    classes = gpupca.IncrementalPCA, sklearn.decomposition.IncrementalPCA
    floats = lfw / np.float32(255)
    cases = ("bytes", lfw, 1), ("float32", floats, 1), ("bytes, twice over", lfw, 2)
    for name, data, repeats in cases:
        ours = partial(accumulate, classes[0], data, repeats)
        print_race(
            f"`IncrementalPCA`, `lfw` {name}",
            ours,
            partial(accumulate, classes[1], floats, repeats),
        )
    for dtype in ("float64", "float32"):
        stack = np.random.default_rng(0).normal(size=(2000, 200, 32)).astype(dtype)
        for name, peer in ("NumPy's batched `eigh`", batched_eigh), ("a scikit-learn loop", loop):
            title = f"`fit_many`, 2000 x 200 x 32 {dtype}, against {name}"
            print_race(title, partial(gpupca.fit_many, stack), partial(peer, stack))

    print("\n| Bytes | 512M: seconds | MB | No limit: seconds | MB |\n|---|---|---|---|---|")
    fashion = np.load(args.data / "fashion.npy").reshape(-1, 784)
    for data, gigabytes in (fashion, 0.4), (fashion, 4), (lfw, 4), (fashion[:, 360:424], 4):
        time_streaming(args.command, data, gigabytes)


if __name__ == "__main__":
    main()
