#!/usr/bin/env python3
"""Time the installed Python package beside scikit-learn's PCA, taking turns in one run."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import sklearn.decomposition
from sklearn.datasets import load_iris

import gpupca

ROUNDS = 3
SECONDS_PER_TURN = 0.3


def best_seconds(work: Callable[[], object]) -> float:
    time.sleep(0.15)  # the other's threads stop spinning
    best, end = np.inf, time.perf_counter() + SECONDS_PER_TURN
    while (start := time.perf_counter()) < end:
        work()
        best = min(best, time.perf_counter() - start)
    return best


def compare(name: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    us, peer = np.min([(best_seconds(ours), best_seconds(theirs)) for _ in range(ROUNDS)], axis=0)
    print(f"| {name} | {1e3 * us:.3g} | {1e3 * peer:.3g} | **{peer / us:.1f}x** |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path, help="lfw60.npy")
    faces = np.load(parser.parse_args().faces)
    X = faces.reshape(len(faces), -1)
    classes = gpupca.PCA, sklearn.decomposition.PCA

    print("| Call | gpupca, ms | scikit-learn, ms | Speed-up |\n|---|---|---|---|")
    compare("`fit`, 150 x 4, k = 2", *(partial(PCA(2).fit, load_iris().data) for PCA in classes))
    ours, theirs = (PCA(150).fit(X) for PCA in classes)
    compare("`fit`, `lfw60`", partial(ours.fit, X), partial(theirs.fit, X))
    for rows in (1, 100, 20_000):
        floats = np.resize(X, (rows, X.shape[1]))
        inputs = {"float32": floats, "bytes": (255 * floats).astype(np.uint8)}
        for kind, data in inputs.items():
            calls = partial(ours.transform, data), partial(theirs.transform, data)
            compare(f"`transform`, {rows:,} x {X.shape[1]} {kind}", *calls)
        scores = ours.transform(floats)
        calls = partial(ours.inverse_transform, scores), partial(theirs.inverse_transform, scores)
        compare(f"`inverse_transform`, {rows:,} x 150", *calls)

    shares = []
    for _ in range(21):
        start = time.perf_counter()
        ours.fit(X)
        shares.append((time.perf_counter() - start) / ours.report_["seconds"]["fit"] - 1)
    print(f"\nThe binding adds {np.median(shares):.1%} to the library's own time for a fit.")


if __name__ == "__main__":
    main()
