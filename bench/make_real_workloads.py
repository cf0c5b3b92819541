#!/usr/bin/env python3
"""Write real data that is not bytes as .npy files, for compare.py's sets real and held-out."""

import argparse
from pathlib import Path

import numpy as np
import scipy.sparse
from PIL import Image

SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def resampled(images: np.ndarray, side: int) -> np.ndarray:
    """To side x side, in float32, so that the values fall between the bytes."""
    floats = (Image.fromarray(image.astype(np.float32)) for image in images)
    return np.stack([np.asarray(image.resize((side, side))) for image in floats]).clip(0, 255)


def log_counts(path: Path, columns: int) -> np.ndarray:
    """log(1 + counts per 10,000), of the columns with the largest variance."""
    counts = scipy.sparse.csr_array(scipy.sparse.load_npz(path), dtype=np.float32)
    logs = (counts * (1e4 / np.maximum(counts.sum(axis=1), 1))[:, None]).tocsr().log1p()
    variances = logs.power(2).mean(axis=0) - logs.mean(axis=0) ** 2
    return np.asarray(logs[:, np.sort(np.argsort(-variances)[:columns])].toarray(), np.float32)


def embeddings(glosses: Path, count: int) -> np.ndarray:
    """Of the first definitions in a data file of WordNet."""
    from sentence_transformers import SentenceTransformer

    lines = (line for line in glosses.read_text().splitlines() if not line.startswith(" "))
    sentences = [line.split("|")[1].split(";")[0] for line in lines][:count]
    return np.asarray(SentenceTransformer(SENTENCE_MODEL).encode(sentences, batch_size=128))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pines", type=Path, required=True, help="Indian_pines_corrected.npy")
    parser.add_argument("--pbmc", type=Path, required=True, help="pbmc3k's counts, as SciPy's .npz")
    parser.add_argument("--news", type=Path, required=True, help="20 Newsgroups' counts, likewise")
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    parser.add_argument("folder", type=Path, help="where make_workloads.py has written")
    args = parser.parse_args()

    large, fashion, orl = (
        np.load(args.folder / f"{n}.npy") for n in ("lfw-large", "fashion", "orl")
    )
    pines = np.load(args.pines).reshape(-1, 200).astype(np.uint16)
    workloads = {
        "faces-16": (257 * resampled(large[:8000], 64)).astype(np.uint16),
        "faces-all": resampled(large[:1700], 32) / 255,
        "fashion-scaled": fashion / np.float32(255),
        "pines": pines,
        "pbmc": log_counts(args.pbmc, 2000),
        "nouns": embeddings(args.wordnet / "data.noun", 30_000),
        "faces-12": (16 * resampled(large[-2400:], 112)).astype(np.uint16),
        "orl-scaled": orl / np.float32(255),
        "pines-all": pines[:, ::2],
        "pbmc-wide": log_counts(args.pbmc, 12_000),
        "news": log_counts(args.news, 1500),
        "verbs": embeddings(args.wordnet / "data.verb", 5000),
    }
    for name, data in workloads.items():
        np.save(args.folder / f"{name}.npy", np.ascontiguousarray(data))
        print(name, data.shape, data.dtype)


if __name__ == "__main__":
    main()
