#!/usr/bin/env python3
"""Time LocallyLinearEmbedding beside scikit-learn's, with 12 neighbors and 2 dimensions."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import scipy.io
import scipy.linalg
import sklearn.manifold
from harness import print_heading, print_race
from sklearn.datasets import make_swiss_roll

import gpupca


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frey", type=Path, help="frey_rawface.mat")
    parser.add_argument("lfw", type=Path, nargs="?", help="lfw.npy; scikit-learn takes minutes")
    args = parser.parse_args()
    sets = {
        "Swiss roll": make_swiss_roll(20_000, random_state=0)[0],
        "Frey": scipy.io.loadmat(args.frey)["ff"].T,
    }
    if args.lfw:
        sets["`lfw`"] = np.load(args.lfw).reshape(-1, 62 * 47)

    print_heading("scikit-learn")
    angles = []
    for name, data in sets.items():
        ours = gpupca.LocallyLinearEmbedding(n_neighbors=12)
        theirs = sklearn.manifold.LocallyLinearEmbedding(n_neighbors=12, random_state=0)
        title = f"`LocallyLinearEmbedding`, {name}, {len(data):,} x {data.shape[1]}"
        print_race(title, partial(ours.fit, data), partial(theirs.fit, data.astype(float)))
        angles.append(scipy.linalg.subspace_angles(ours.embedding_, theirs.embedding_).max())
    print(f"\nThe two planes are at most {max(angles):.0e} radians apart.")


if __name__ == "__main__":
    main()
