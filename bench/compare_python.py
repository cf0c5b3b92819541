#!/usr/bin/env python3
"""Time the installed Python package beside scikit-learn's PCA, taking turns in one run."""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
import sklearn.decomposition
from harness import print_heading, print_race
from sklearn.datasets import load_iris

import gpupca


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path, help="lfw60.npy")
    faces = np.load(parser.parse_args().faces)
    X = faces.reshape(len(faces), -1)
    classes = gpupca.PCA, sklearn.decomposition.PCA

    print_heading("scikit-learn")
    print_race("`fit`, 150 x 4, k = 2", *(partial(PCA(2).fit, load_iris().data) for PCA in classes))
    ours, theirs = (PCA(150).fit(X) for PCA in classes)
    print_race("`fit`, `lfw60`", partial(ours.fit, X), partial(theirs.fit, X))
    for rows in (1, 100, 20_000):
        floats = np.resize(X, (rows, X.shape[1]))
        inputs = {"float32": floats, "bytes": (255 * floats).astype(np.uint8)}
        for kind, data in inputs.items():
            calls = partial(ours.transform, data), partial(theirs.transform, data)
            print_race(f"`transform`, {rows:,} x {X.shape[1]} {kind}", *calls)
        scores = ours.transform(floats)
        calls = partial(ours.inverse_transform, scores), partial(theirs.inverse_transform, scores)
        print_race(f"`inverse_transform`, {rows:,} x 150", *calls)

    shares = []
    for _ in range(21):
        start = time.perf_counter()
        ours.fit(X)
        shares.append((time.perf_counter() - start) / ours.report_["seconds"]["fit"] - 1)
    print(f"\nThe binding adds {np.median(shares):.1%} to the library's own time for a fit.")


if __name__ == "__main__":
    main()
