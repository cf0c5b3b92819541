#!/usr/bin/env python3
"""Eigenfaces: fit 150 components, draw some, whiten the faces and turn them back."""

import argparse

import numpy as np
from PIL import Image

from gpupca import PCA  # in place of: from sklearn.decomposition import PCA


def synthetic_faces(count: int = 1000, height: int = 62, width: int = 47) -> np.ndarray:
    """Ovals with eyes and a mouth, each a little different."""
    random = np.random.default_rng(0)
    y, x = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")

    def blob(*middle_and_size: float) -> np.ndarray:
        top, left, high, wide = (
            v + 0.02 * random.normal(size=(count, 1, 1)) for v in middle_and_size
        )
        return np.asarray(np.exp(-((((y - top) / high) ** 2 + ((x - left) / wide) ** 2) ** 2)))

    features = (
        blob(-0.25, -0.35, 0.1, 0.18) + blob(-0.25, 0.35, 0.1, 0.18) + blob(0.5, 0, 0.1, 0.35)
    )
    faces = blob(0, 0, 0.95, 0.85) * (1 - 0.7 * features)
    return np.asarray(faces + 0.02 * random.normal(size=faces.shape), np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", nargs="?", help="an n x height x width .npy file")
    parser.add_argument("-o", "--output", default="eigenfaces.png")
    args = parser.parse_args()
    if not args.faces:
        print("No file was given, so these faces are synthetic.")
    faces = np.load(args.faces) if args.faces else synthetic_faces()
    X = faces.reshape(len(faces), -1)

    pca = PCA(n_components=150, whiten=True).fit(X)
    print(f"150 components explain {pca.explained_variance_ratio_.sum():.2%} of the variance")
    report = pca.report_
    print(f"{report['solver']} on {report['backend']}, {report['seconds']['fit']:.3f} s")

    scores = pca.transform(X)
    rebuilt = pca.inverse_transform(scores)
    print(f"the whitened scores have variance {scores.var(axis=0, ddof=1).mean():.4f}")
    error = np.linalg.norm(X - rebuilt) / np.linalg.norm(X)
    print(f"the faces come back with an error of {error:.4f}")

    def strip(rows: np.ndarray) -> np.ndarray:
        return np.hstack(
            [((row - row.min()) / np.ptp(row)).reshape(faces.shape[1:]) for row in rows[:10]]
        )

    sheet = np.vstack([strip(pca.components_), strip(X), strip(rebuilt)])
    Image.fromarray(np.uint8(255 * sheet)).save(args.output)
    print(f"wrote {args.output}: components, faces, reconstructions")


if __name__ == "__main__":
    main()
