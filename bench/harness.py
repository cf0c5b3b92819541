"""What the comparison scripts share: the workloads, our side, the reference and the turns."""

import json
import math
import re
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

USABLE_ERROR = 0.1  # a peer counts if its variances are within this fraction of the true ones
REFERENCE_CHUNK_ENTRIES = 1 << 26

# One fit: its seconds and its variances.
Trial = Callable[[], tuple[float, Any]]


@dataclass
class Workload:
    name: str
    rows: int
    columns: int
    dtype: str
    k: int | float  # a count, or a fraction of the variance
    flat: bool = False  # generated as white noise, and not like faces
    file: Path = Path()

    @property
    def is_real(self) -> bool:
        return self.file.suffix == ".npy"

    def arguments(self) -> list[str]:
        return [str(part) for part in (self.file, self.rows, self.columns, self.dtype, self.k)]

    def load(self) -> np.ndarray:
        data = np.load(self.file) if self.is_real else np.fromfile(self.file, self.dtype)
        return np.ascontiguousarray(data.reshape(self.rows, self.columns), self.dtype)

    def title(self) -> str:
        origin = "" if self.is_real else ", generated flat" if self.flat else ", generated"
        return f"{self.name}: {self.rows} x {self.columns} {self.dtype}, k = {self.k}{origin}"


def workloads(names: Sequence[str], sets: Sequence[str]) -> list[Workload]:
    """Those named as in workloads.txt or as ROWS,COLUMNS,TYPE,K[,flat], or else those of `sets`."""
    lines = Path(__file__).with_name("workloads.txt").read_text().splitlines()[1:]
    known = {fields[0]: fields for fields in map(str.split, lines)}
    names = names or [name for name, fields in known.items() if fields[5] in sets]
    chosen = [known.get(name, [name, *name.split(",")]) for name in names]
    return [parse_workload(*fields) for fields in chosen]


def parse_workload(name: str, n: str, p: str, dtype: str, k: str, *rest: str) -> Workload:
    count = min(int(n), int(p)) if k == "all" else float(k) if "." in k else int(k)
    return Workload(name, int(n), int(p), dtype, count, "flat" in rest)


@contextmanager
def data_file(work: Workload, driver: Path, folder: Path, scratch: Path) -> Iterator[None]:
    """Points the workload at its real data in `folder`, or else at generated data."""
    work.file = folder / f"{work.name}.npy"
    if not work.file.exists():
        work.file = scratch / "generated.raw"
        line = [str(driver), *work.arguments(), "--generate", *["--flat"] * work.flat]
        subprocess.run(line, input="", text=True, check=True)
    yield
    (scratch / "generated.raw").unlink(missing_ok=True)


@contextmanager
def ours(driver: Path, work: Workload, *options: str) -> Iterator[Trial]:
    """gpupca in a process of its own, which prints the details of its last fit when it ends."""
    command = [str(driver), *work.arguments(), *options]
    last: dict[str, Any] = {}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1) as process:

        def trial() -> tuple[float, Any]:
            assert process.stdin and process.stdout
            process.stdin.write("\n")
            last.update(json.loads(process.stdout.readline()))
            return last["seconds"], last["variances"]

        yield trial
    if last:
        stages = ", ".join(f"{name} {1e3 * s:.1f}" for name, s in last["stages"].items())
        print(f"  {last['reason']}\n    {stages} ms; {last['peak_bytes'] / 2**20:.0f} MiB")


def timed(fit: Callable[[], Any]) -> Trial:
    def trial() -> tuple[float, Any]:
        start = time.perf_counter()
        variances = fit()
        return time.perf_counter() - start, variances

    return trial


def reference_variances(data: np.ndarray, k: int | float, xp: Any = np) -> np.ndarray:
    """The top k in float64, from the smaller cross-product matrix. `xp` is NumPy or CuPy."""
    n = len(data)
    wide = n < data.shape[1]
    long = data.T if wide else data
    step = max(1, REFERENCE_CHUNK_ENTRIES // long.shape[1])

    def chunks() -> Iterator[Any]:
        return (xp.asarray(long[i : i + step]).astype("float64") for i in range(0, len(long), step))

    mean = None if wide else sum(chunk.sum(axis=0) for chunk in chunks()) / n
    square = xp.zeros((long.shape[1],) * 2)
    for chunk in chunks():
        chunk -= chunk.mean(axis=1, keepdims=True) if wide else mean
        square += chunk.T @ chunk
    variances = np.array((xp.linalg.eigvalsh(square)[::-1] / (n - 1)).tolist())
    return variances[
        : k if isinstance(k, int) else 1 + sum(variances.cumsum() <= k * variances.sum())
    ]


@dataclass
class Result:
    """One contender on one workload."""

    trial: Trial
    seconds: list[float] = field(default_factory=list)
    error: float = math.inf
    failure: str = ""
    variances: np.ndarray = field(default_factory=lambda: np.zeros(0))

    @property
    def best(self) -> float:
        return min(self.seconds, default=math.inf)

    def run(self, reference: np.ndarray) -> None:
        try:
            seconds, variances = self.trial()
        except Exception as error:  # a contender that fails must not cost the others' figures
            self.failure = f"{type(error).__name__}: {error}".splitlines()[0]
            self.error = math.inf
            return
        self.seconds.append(seconds)
        # The reference is itself a squared matrix, which says nothing of smaller variances.
        count = min(len(variances), sum(reference > 1e-10 * reference[0]))
        self.variances = np.maximum(np.asarray(variances)[:count], 0)
        self.error = float(np.abs(self.variances / reference[:count] - 1).max())

    def meets_contract(self, reference: np.ndarray, dtype: str) -> bool:
        """By its clause on the singular values, the only one that variances can show."""
        share, floor = (5e-10, 100 * 2.0**-52) if dtype == "float64" else (5e-5, 10 * 2.0**-23)
        exact = np.sqrt(reference[: len(self.variances)])
        errors = np.abs(np.sqrt(self.variances) - exact)
        return not self.failure and bool(
            (errors <= share * exact + floor * reference[0] ** 0.5).all()
        )


def take_turns(
    results: Iterable[Result], reference: np.ndarray, rounds: int, patience: float
) -> None:
    """Each contender fits once a round, until it has had `patience` seconds."""
    results = list(results)
    for _ in range(rounds):
        for result in results:
            if not result.failure and sum(result.seconds) < patience:
                time.sleep(0.15)  # the threads of the one before stop spinning
                result.run(reference)


def first_usable(settings: Iterable[tuple[str, Trial]], reference: np.ndarray) -> dict[str, Result]:
    """The first of a peer's settings, cheapest first, that is within USABLE_ERROR."""
    found = {}
    for name, trial in settings:
        result = Result(trial)
        found = {name: result}
        result.run(reference)
        if result.failure or result.error <= USABLE_ERROR:
            break
    return found


def fastest_usable(results: dict[str, Result]) -> tuple[str, Result] | None:
    usable = [item for item in results.items() if item[1].error <= USABLE_ERROR]
    return min(usable, key=lambda item: item[1].best, default=None)


def print_results(results: dict[str, Result]) -> None:
    for name, result in results.items():
        figures = result.failure or (
            f"{1e3 * result.best:10.1f} ms  first {1e3 * result.seconds[0]:10.1f} ms"
            f"  error {result.error:.1e}"
        )
        print(f"  {name:44} {figures}", flush=True)


def resident_megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def geometric_mean(ratios: Sequence[float]) -> float:
    return math.prod(ratios) ** (1 / len(ratios)) if ratios else math.nan


def best_seconds(work: Callable[[], object]) -> float:
    time.sleep(0.15)  # the other's threads stop spinning
    best, end = math.inf, time.perf_counter() + 0.3
    while (start := time.perf_counter()) < end:
        work()
        best = min(best, time.perf_counter() - start)
    return best


def print_heading(peer: str) -> None:
    print(f"| Call | gpupca, ms | {peer}, ms | Speed-up |\n|---|---|---|---|")


def print_race(name: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    """A row with the best of three turns each; a peer that takes over 5 s has one."""
    us = peer = math.inf
    for turn in range(3):
        us = min(us, best_seconds(ours))
        peer = min(peer, best_seconds(theirs)) if turn == 0 or peer < 5 else peer
    times = (f"{1e3 * s:,.0f}" if s > 0.1 else f"{1e3 * s:.3g}" for s in (us, peer))
    print(f"| {name} | {' | '.join(times)} | **{peer / us:.1f}x** |", flush=True)
