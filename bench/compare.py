#!/usr/bin/env python3
"""Time gpupca's default fit beside the other libraries on the CPU, taking turns in one run."""

import argparse
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path

import harness
import numpy as np
import peers
import sklearn.decomposition
import sklearnex.decomposition
import threadpoolctl
import torch
from harness import Result, Trial, Workload, timed

PACKAGES = ("numpy", "scikit-learn", "scikit-learn-intelex", "faiss-cpu", "torch")
MOST_DENSE_FLOPS = 3e11  # a full decomposition beyond this takes minutes, and is not the fastest
BY_HAND = "NumPy by hand"


def randomized_settings(data: np.ndarray, k: int) -> Iterator[tuple[str, Trial]]:
    for size, iterations in peers.cheapest_first(k):
        pca = sklearn.decomposition.PCA(
            k,
            svd_solver="randomized",
            n_oversamples=size - k,
            iterated_power=iterations,
            random_state=0,
        )
        name = f"scikit-learn randomized q={size} niter={iterations}"
        yield name, timed(partial(peers.by_estimator, pca, data))


def peer_results(data: np.ndarray, k: int, reference: np.ndarray) -> dict[str, Result]:
    n, p = data.shape
    short = min(n, p)
    solvers = ["auto", "arpack"] if k < short else ["auto"]
    solvers += ["full"] if n * p * short < MOST_DENSE_FLOPS else []
    solvers += ["covariance_eigh"] if p**3 < MOST_DENSE_FLOPS else []
    estimators = {
        f"scikit-learn {solver}": sklearn.decomposition.PCA(k, svd_solver=solver, random_state=0)
        for solver in solvers
    }
    if (
        "covariance_eigh" in solvers
    ):  # the one that it speeds up; for the others it calls scikit-learn
        estimators["scikit-learn-intelex"] = sklearnex.decomposition.PCA(
            k, svd_solver="covariance_eigh"
        )
    fits = {name: partial(peers.by_estimator, pca, data) for name, pca in estimators.items()}
    if short**3 < MOST_DENSE_FLOPS:
        fits[BY_HAND] = partial(peers.by_numpy, data, k)
        if data.dtype == np.float32:
            fits["faiss"] = partial(peers.by_faiss, data, k)
    results = {name: Result(timed(fit)) for name, fit in fits.items()}
    results |= harness.first_usable(randomized_settings(data, k), reference)
    tensor = torch.from_numpy(data)
    return results | harness.first_usable(peers.torch_lowrank_settings(tensor, "cpu", k), reference)


def compare(work: Workload, driver: Path, rounds: int) -> tuple[float, str]:
    """Prints every contender. Returns our speed-up and the summary's row."""
    print(work.title(), flush=True)
    data = work.load()
    reference = harness.reference_variances(data, work.k)
    # The peers get their floats for free.
    others = peer_results(data.astype(np.result_type(data, np.float32)), work.k, reference)
    with harness.ours(driver, work) as trial:
        us = Result(trial)
        harness.take_turns([us, *others.values()], reference, rounds, patience=3 * rounds)
    harness.print_results({"gpupca": us, **others})
    fastest = harness.fastest_usable({name: r for name, r in others.items() if name != BY_HAND})
    assert fastest
    name, peer = fastest
    by_hand = f"{others[BY_HAND].best / us.best:.1f}x" if BY_HAND in others else ""
    return peer.best / us.best, (
        f"| `{work.name}` | {1e3 * us.best:.1f} | {us.error:.0e} | {name} | {1e3 * peer.best:.1f} "
        f"| {peer.error:.0e} | **{peer.best / us.best:.1f}x** | {by_hand} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="of workloads.txt, or ROWS,COLUMNS,TYPE,K")
    parser.add_argument("--data", type=Path, default=Path(), help="make_workloads.py's folder")
    parser.add_argument("--driver", type=Path, default=Path("build/bin/gpupca-time-fit"))
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()

    print(", ".join(f"{name} {version(name)}" for name in PACKAGES))
    for pool in threadpoolctl.threadpool_info():
        if pool["internal_api"] == "openblas":
            print(
                f"OpenBLAS {pool['version']}, {pool['architecture']}, {pool['num_threads']} threads"
            )
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for work in harness.workloads(args.names, gpu=False):
            with harness.data_file(work, args.driver, args.data, Path(scratch)):
                rows.append(compare(work, args.driver, args.rounds))
    print("\n| Workload | gpupca, ms | Error | Fastest peer | ms | Error | Speed-up | Over NumPy |")
    print("|---|---|---|---|---|---|---|---|", *(row for _, row in rows), sep="\n")
    print(f"\ngeometric mean: {harness.geometric_mean([ratio for ratio, _ in rows]):.1f}x")


if __name__ == "__main__":
    main()
