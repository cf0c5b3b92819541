#!/usr/bin/env python3
"""Time gpupca's default fit beside the other libraries on the CPU, taking turns in one run."""

import argparse
import itertools
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

import chart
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
MOST_SLOW_FLOPS = 3e10  # the same for faiss, ARPACK and the full SVD, which are far slower
BY_HAND = "NumPy by hand"


@dataclass
class Outcome:
    work: Workload
    ours: Result
    peer_name: str
    peer: Result
    exact_peer: float  # the seconds of the fastest that meets the contract, or infinity
    by_hand: float

    @property
    def speed_up(self) -> float:
        return self.peer.best / self.ours.best

    def row(self) -> str:
        us, peer = self.ours, self.peer
        others = (
            f"{s / us.best:.1f}x" if s < np.inf else "" for s in (self.exact_peer, self.by_hand)
        )
        return (
            f"| `{self.work.name}` | {1e3 * us.best:.1f} | {us.error:.0e} | {self.peer_name} "
            f"| {1e3 * peer.best:.1f} | {peer.error:.0e} | **{self.speed_up:.1f}x** "
            f"| {' | '.join(others)} |"
        )


def general_names(shapes: list[str], counts: list[str]) -> list[str]:
    """Each shape with each k in both types. Of each pair of types, one has a flat spectrum."""
    cases = itertools.product(enumerate(shapes), enumerate(counts), (0, 1))
    return [
        f"{shape},float{32 << wide},{k}{',flat' * ((i + j + wide) % 2)}"
        for (i, shape), (j, k), wide in cases
    ]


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


def peer_results(data: np.ndarray, k: int | float, reference: np.ndarray) -> dict[str, Result]:
    n, p = data.shape
    short, count = min(n, p), len(reference)
    truncates = isinstance(k, int) and 2 * k <= short
    solvers = ["auto", "arpack"] if truncates and n * p * count < MOST_SLOW_FLOPS / 3 else ["auto"]
    solvers += ["full"] if n * p * short < 2 * MOST_SLOW_FLOPS else []
    solvers += ["covariance_eigh"] if p**3 < MOST_DENSE_FLOPS else []
    estimators = {
        f"scikit-learn {solver}": sklearn.decomposition.PCA(k, svd_solver=solver, random_state=0)
        for solver in solvers
    }
    if "covariance_eigh" in solvers:  # the only one that it does not leave to scikit-learn
        estimators["scikit-learn-intelex"] = sklearnex.decomposition.PCA(
            k, svd_solver="covariance_eigh"
        )
    fits = {name: partial(peers.by_estimator, pca, data) for name, pca in estimators.items()}
    if short**3 < MOST_DENSE_FLOPS:
        fits[BY_HAND] = partial(peers.by_numpy, data, min(count, n - 1))
        if data.dtype == np.float32 and n * p * short < MOST_SLOW_FLOPS:
            fits["faiss"] = partial(peers.by_faiss, data, count)
    results = {name: Result(timed(fit)) for name, fit in fits.items()}
    if not truncates:
        return results
    results |= harness.first_usable(randomized_settings(data, count), reference)
    lowrank = peers.torch_lowrank_settings(torch.from_numpy(data), "cpu", count)
    return results | harness.first_usable(lowrank, reference)


def compare(work: Workload, driver: Path, rounds: int) -> Outcome:
    """Prints every contender."""
    print(work.title(), flush=True)
    data = work.load()
    reference = harness.reference_variances(data, work.k)
    # The peers get their floats for free.
    others = peer_results(data.astype(np.result_type(data, np.float32)), work.k, reference)
    with harness.ours(driver, work) as trial:
        us = Result(trial)
        harness.take_turns([us, *others.values()], reference, 1, patience=np.inf)
        close = [us, *(result for result in others.values() if result.best < 10 * us.best)]
        close += sorted(others.values(), key=lambda result: result.best)[len(close) - 1 : 3]
        harness.take_turns(close, reference, rounds - 1, patience=3 * rounds)
    harness.print_results({"gpupca": us, **others})
    by_hand = others.pop(BY_HAND).best if BY_HAND in others else np.inf
    fastest = harness.fastest_usable(others)
    assert fastest
    exact = [peer.best for peer in others.values() if peer.meets_contract(reference, work.dtype)]
    return Outcome(work, us, *fastest, min(exact, default=np.inf), by_hand)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="of workloads.txt, or ROWS,COLUMNS,TYPE,K[,flat]")
    parser.add_argument("--set", choices=["any", "real", "held-out"], default="any")
    parser.add_argument("--general", action="store_true", help="32 cases of floating-point data")
    shapes = ["100000,100", "20000,500", "1500,1500", "500,10000"]
    parser.add_argument("--shapes", nargs="+", default=shapes, help="those of --general")
    parser.add_argument("--counts", nargs="+", default=["2", "50", "0.9", "all"], help="its k")
    parser.add_argument("--data", type=Path, default=Path(), help="make_workloads.py's folder")
    parser.add_argument("--driver", type=Path, default=Path("build/bin/gpupca-time-fit"))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--chart", type=Path, help="draw the speed-ups into this .svg file")
    args = parser.parse_args()

    print(", ".join(f"{name} {version(name)}" for name in PACKAGES))
    for pool in threadpoolctl.threadpool_info():
        if pool["internal_api"] == "openblas":
            print(
                f"OpenBLAS {pool['version']}, {pool['architecture']}, {pool['num_threads']} threads"
            )
    names = general_names(args.shapes, args.counts) if args.general else args.names
    outcomes = []
    with tempfile.TemporaryDirectory() as scratch:
        for work in harness.workloads(names, [args.set]):
            with harness.data_file(work, args.driver, args.data, Path(scratch)):
                outcomes.append(compare(work, args.driver, args.rounds))
    print("\n| Workload | gpupca, ms | Error | Peer | ms | Error | Speed-up ", end="")
    print("| Over an exact peer | Over NumPy by hand |\n" + "|---" * 9 + "|")
    print(*(outcome.row() for outcome in outcomes), sep="\n")
    mean = harness.geometric_mean([outcome.speed_up for outcome in outcomes])
    print(f"\ngeometric mean: {mean:.1f}x")
    if args.chart:
        bars = [(o.work.name, o.ours.best, o.peer_name, o.peer.best) for o in outcomes]
        chart.draw(args.chart, bars)


if __name__ == "__main__":
    main()
