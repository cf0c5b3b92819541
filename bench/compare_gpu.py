#!/usr/bin/env python3
"""Time gpupca's CUDA backend beside the GPU libraries that are installed, and our CPU backend."""

import argparse
import importlib
import importlib.util
import math
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import harness
import numpy as np
import peers
from harness import Result, Workload, timed

ROUNDS = 4  # the first is the cold one
SLOW_SECONDS = 1  # a slower contender gets only one warm round


def installed(name: str) -> Any:
    return importlib.import_module(name) if importlib.util.find_spec(name) else None


class Comparison:
    """With `rehearse`, every contender runs on the CPU: that tests the script and nothing else."""

    def __init__(self, driver: Path, rehearse: bool) -> None:
        self.driver = driver
        self.rehearse = rehearse
        self.device = "cpu" if rehearse else "cuda"
        self.xp = np if rehearse else installed("cupy")
        self.torch = installed("torch")
        self.cuml: Any = None if rehearse else installed("cuml")
        self.rows: list[str] = []
        self.ratios: dict[str, list[float]] = {}

    def cuml_results(self, data: Any, k: int, resident: bool) -> dict[str, Result]:
        if not self.xp:
            return {}
        xp = self.xp
        source = xp.asarray(data) if resident else data

        def by_cuml() -> Any:
            floats = xp.asarray(source).astype("float32", copy=False)
            return peers.by_estimator(self.cuml.PCA(n_components=k), floats)

        if self.cuml:
            return {"cuML": Result(timed(by_cuml))}
        return {
            f"cuML's recipe in {xp.__name__}": Result(
                timed(partial(peers.by_cuml_recipe, xp, source, k))
            )
        }

    def torch_results(
        self, data: Any, k: int, resident: bool, reference: np.ndarray
    ) -> dict[str, Result]:
        if not self.torch:
            return {}
        tensor = self.torch.from_numpy(data).to(self.device if resident else "cpu")
        eigh = Result(timed(partial(peers.by_torch_eigh, tensor, self.device, k)))
        settings = peers.torch_lowrank_settings(tensor, self.device, k)
        return {"torch.linalg.eigh": eigh} | harness.first_usable(settings, reference)

    def measure(self, results: dict[str, Result], reference: np.ndarray) -> dict[str, Result]:
        """Runs them, then hands their GPU memory back for the next."""
        for result in results.values():
            for _ in range(ROUNDS):
                if not result.failure and (len(result.seconds) < 2 or result.best < SLOW_SECONDS):
                    result.run(reference)
            result.trial = timed(list)
        harness.print_results(results)
        self.release_memory()
        return results

    def release_memory(self) -> None:
        if self.xp and not self.rehearse:
            self.xp.get_default_memory_pool().free_all_blocks()
        if self.torch:
            self.torch.cuda.empty_cache()

    def compare(self, work: Workload) -> None:
        print(work.title(), flush=True)
        data = work.load()
        reference = harness.reference_variances(data, work.k, self.xp or np)
        self.release_memory()
        with harness.ours(self.driver, work, "--backend", "cpu") as trial:
            cpu = Result(trial)
            harness.take_turns([cpu], reference, 2, SLOW_SECONDS)
        harness.print_results({"gpupca on the CPU": cpu})
        for origin, resident in (("host", False), ("device", True)):
            print(f" from {origin} memory")
            options = ["--on-device"] if resident and not self.rehearse else []
            with harness.ours(self.driver, work, "--backend", self.device, *options) as trial:
                us = self.measure({"gpupca": Result(trial)}, reference)["gpupca"]
            groups = {
                "cuML": self.measure(self.cuml_results(data, int(work.k), resident), reference),
                "other": self.measure(
                    self.torch_results(data, int(work.k), resident, reference), reference
                ),
            }
            cold = us.seconds[0] if us.seconds else math.nan
            row = (
                f"{work.name:10} {origin:6} {1e3 * us.best:9.1f} {1e3 * cold:9.1f} {us.error:8.0e}"
            )
            for group, results in (*groups.items(), ("CPU", {"": cpu})):
                fastest = harness.fastest_usable(results)
                ratio = fastest[1].best / us.best if fastest else math.nan
                self.ratios.setdefault(f"{group} from {origin} memory", []).append(ratio)
                row += f" {ratio:8.1f}x"
            self.rows.append(row)

    def print_summary(self) -> None:
        print("\nA REHEARSAL ON THE CPU: no figure here is a GPU's" if self.rehearse else "")
        cuml = "cuML" if self.cuml else "recipe"
        print(f"workload   from     warm ms   cold ms    error {cuml:>9}     other       CPU")
        print(*self.rows, sep="\n")
        for name, ratios in self.ratios.items():
            label = name.replace("cuML", cuml)
            print(f"over {label}: {harness.geometric_mean(ratios):.1f}x, least {min(ratios):.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="of workloads.txt, or ROWS,COLUMNS,TYPE,K")
    parser.add_argument("--data", type=Path, default=Path(), help="make_workloads.py's folder")
    parser.add_argument("--driver", type=Path, default=Path("build/bin/gpupca-time-fit"))
    parser.add_argument("--rehearse", action="store_true", help="run everything on the CPU")
    args = parser.parse_args()

    comparison = Comparison(args.driver, args.rehearse)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            for work in harness.workloads(args.names, ["any"] if args.rehearse else ["any", "gpu"]):
                with harness.data_file(work, args.driver, args.data, Path(scratch)):
                    comparison.compare(work)
    finally:  # an interrupted run shows what it has
        comparison.print_summary()


if __name__ == "__main__":
    main()
