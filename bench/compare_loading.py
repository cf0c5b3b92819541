#!/usr/bin/env python3
"""Time the command's loaders beside a Pillow loop and pandas.read_csv, taking turns in one run."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas
from make_workloads import faces

ROUNDS = 3


def our_seconds(program: Path, scratch: Path, *arguments: object) -> float:
    command = list(
        map(str, [program, "fit", *arguments, "-k", 0, "-o", scratch / "m.npz", "--json"])
    )
    return float(json.loads(subprocess.check_output(command))["seconds"]["load"])


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(name: str, ours: Callable[[], float], theirs: Callable[[], object]) -> None:
    us, peer = np.min([(ours(), seconds_of(theirs)) for _ in range(ROUNDS)], axis=0)
    print(f"| {name} | {us:.2f} | {peer:.2f} | **{peer / us:.1f}x** |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lfw", type=Path, help="the lfw_funneled folder")
    parser.add_argument("--program", type=Path, default=Path("build/bin/gpupca"))
    args = parser.parse_args()

    random = np.random.default_rng(0)
    reals = random.normal(size=(100_000, 50))
    tables = {
        "20,000 x 784 bytes": (random.integers(0, 256, (20_000, 784)), ",", "."),
        "100,000 x 50 doubles": (reals, ",", "."),
        "the same to 4 places, decimal commas": (reals.round(4), ";", ","),
    }
    print("| Input | gpupca, s | Peer, s | Speed-up |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        ours = partial(our_seconds, args.program, Path(folder))
        if args.lfw:
            pillow = partial(faces, sorted(args.lfw.glob("*/*.jpg")), 62, 47)
            compare("all LFW JPEGs, `--lfw`", partial(ours, args.lfw, "--lfw"), pillow)
        table = Path(folder, "table.csv")
        for name, (values, separator, decimal) in tables.items():
            frame = pandas.DataFrame(values).add_prefix("x")
            frame.to_csv(table, index=False, sep=separator, decimal=decimal)
            theirs = partial(pandas.read_csv, table, sep=separator, decimal=decimal)
            compare(f"CSV, {name}", partial(ours, table), theirs)


if __name__ == "__main__":
    main()
