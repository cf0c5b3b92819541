#!/usr/bin/env python3
"""Write the benchmark workloads as .npy files, from the public data sets."""

import argparse
import gzip
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

LFW_CROP = (78, 70, 172, 195)  # scikit-learn's window: left, top, right, bottom
IDX_HEADER_BYTES = 16


def faces(paths: Iterable[Path], height: int, width: int) -> np.ndarray:
    """Cropped gray LFW faces, n x height x width."""
    return np.stack(
        [
            np.asarray(Image.open(path).crop(LFW_CROP).resize((width, height)).convert("L"))
            for path in paths
        ]
    )


def fashion(folder: Path) -> np.ndarray:
    parts = [
        gzip.decompress((folder / f"{part}-images-idx3-ubyte.gz").read_bytes())
        for part in ("train", "t10k")
    ]
    pixels = b"".join(part[IDX_HEADER_BYTES:] for part in parts)
    return np.frombuffer(pixels, np.uint8).reshape(-1, 28, 28)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lfw", type=Path, required=True, help="the lfw_funneled folder")
    parser.add_argument("--lfw60", type=Path, required=True, help="lfw60.npy")
    parser.add_argument("--orl", type=Path, required=True, help="the orl_faces folder")
    parser.add_argument("--fashion", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("output", type=Path, help="the folder to write")
    args = parser.parse_args()

    lfw = sorted(args.lfw.glob("*/*.jpg"))
    orl = sorted(args.orl.glob("*/*.pgm"))
    workloads = {
        "ar": faces(lfw[:1680], 50, 40),
        "lfw60": np.load(args.lfw60),
        "orl": np.stack([np.asarray(Image.open(path)) for path in orl]),
        "fashion": fashion(args.fashion),
        "lfw": faces(lfw, 62, 47),
        "lfw-large": faces(lfw, 125, 94),
    }
    args.output.mkdir(parents=True, exist_ok=True)
    for name, data in workloads.items():
        np.save(args.output / f"{name}.npy", data)
        print(name, data.shape, data.dtype)


if __name__ == "__main__":
    main()
