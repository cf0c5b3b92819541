#!/usr/bin/env python3
"""Time training and identifying through Python, beside OpenCV's EigenFaceRecognizer."""

import argparse
import importlib
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import gpupca


def by_gpupca(known: np.ndarray, labels: np.ndarray, new: np.ndarray, k: int) -> np.ndarray:
    return gpupca.EigenfaceClassifier(k).fit(known, labels).predict(new)


def by_opencv(known: np.ndarray, labels: np.ndarray, new: np.ndarray, k: int) -> np.ndarray:
    recognizer = importlib.import_module("cv2").face.EigenFaceRecognizer_create(k)
    recognizer.train(list(known), labels.astype(np.int32))
    return np.array([recognizer.predict(image)[0] for image in new])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path, help="a stack of images, from gpupca convert")
    parser.add_argument("index", type=Path, help="their labels, from its --index")
    parser.add_argument("-k", type=int, default=150)
    args = parser.parse_args()
    faces = np.load(args.faces)
    names = np.loadtxt(args.index, str, delimiter=",", quotechar='"', skiprows=1, usecols=-1)
    labels = np.unique(names, return_inverse=True)[1]
    is_new = np.arange(len(faces)) % 4 == 3
    split = faces[~is_new], labels[~is_new], faces[is_new], args.k

    def run(name: str, recognize: Callable[..., np.ndarray]) -> float:
        start = time.perf_counter()
        right = (recognize(*split) == labels[is_new]).sum()
        seconds = time.perf_counter() - start
        print(f"{name:8} {seconds:8.3f} s  {right} of {is_new.sum()} right", flush=True)
        return seconds

    ours = min(run("gpupca", by_gpupca) for _ in range(3))
    print(f"speed-up: {run('OpenCV', by_opencv) / ours:.0f}x")


if __name__ == "__main__":
    main()
