#!/usr/bin/env python3
"""Measure each library's peak of resident memory for one fit, its input included."""

import argparse
import multiprocessing
from pathlib import Path

import numpy as np
import peers
import sklearn.decomposition
import torch

import gpupca

CONTENDERS = "gpupca", "scikit-learn randomized", "scikit-learn arpack", "torch.pca_lowrank"


def resident_megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def measure(name: str, path: Path, k: int) -> None:
    """The peers start from float32, and scikit-learn may overwrite it."""
    before = resident_megabytes("VmRSS")
    data = np.load(path)
    data = data.reshape(len(data), -1).astype(data.dtype if name == "gpupca" else "f4", copy=False)
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts afresh
    if name == "gpupca":
        gpupca.PCA(k).fit(data)
    elif name == "torch.pca_lowrank":
        peers.by_torch_lowrank(torch.from_numpy(data), "cpu", k, k + 10, 2)
    else:
        sklearn.decomposition.PCA(k, svd_solver=name.split()[1], copy=False).fit(data)
    print(f"{name:26}{resident_megabytes('VmHWM') - before:6.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="such as lfw-large.npy")
    parser.add_argument("-k", type=int, default=150)
    args = parser.parse_args()
    for name in CONTENDERS:
        process = multiprocessing.Process(target=measure, args=(name, args.data, args.k))
        process.start()
        process.join()


if __name__ == "__main__":
    main()
