#!/usr/bin/env python3
"""Time fits of sparse data through Python, beside scikit-learn's, scranpy's and Spectra's."""

import argparse
import ctypes
import importlib.util
import multiprocessing
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import harness
import numpy as np
import scipy.sparse
import sklearn.decomposition
from sklearn.feature_extraction.text import TfidfTransformer

import gpupca

MOST_COVARIANCE_FEATURES = 5000


def log_normalized(path: Path) -> Any:
    counts = scipy.sparse.csr_array(scipy.sparse.load_npz(path), dtype=np.float32)
    return (counts * (1e4 / np.maximum(counts.sum(axis=1), 1))[:, None]).tocsr().log1p()


def tf_idf(path: Path) -> Any:
    return TfidfTransformer().fit_transform(scipy.sparse.load_npz(path).astype(np.float32))


def generated_cells(rows: int, columns: int) -> Any:
    """The logarithms of Poisson counts from 40 factors; about 15% are not 0."""
    random = np.random.default_rng(0)
    loadings = random.normal(size=(40, columns)) / np.arange(1, 41)[:, None] ** 0.6 / 3
    levels = random.normal(-2.3, 1, columns)
    blocks = (
        random.poisson(np.exp(random.normal(size=(1000, 40)) @ loadings + levels))
        for _ in range(rows // 1000)
    )
    return scipy.sparse.vstack(
        [scipy.sparse.csr_array(np.log1p(block, dtype="f")) for block in blocks]
    )


def by_scranpy(data: Any, k: int) -> Any:
    scranpy = importlib.import_module("scranpy")
    found = scranpy.run_pca(data.T, number=k, num_threads=multiprocessing.cpu_count())
    return found["variance_explained"]


@cache
def compiled_spectra() -> Any:
    """It needs g++ and Debian's libspectra-dev."""
    source = Path(__file__).with_name("spectra_pca.cpp")
    flags = [
        "-O3",
        "-DNDEBUG",
        "-march=native",
        "-fopenmp",
        "-shared",
        "-fPIC",
        "-I/usr/include/eigen3",
    ]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["g++", *flags, source, "-o", f"{folder}/peer.so"], check=True)
        return ctypes.CDLL(f"{folder}/peer.so").spectra_pca


def by_spectra(solve: Any, data: Any, k: int) -> Any:
    variances = np.empty(k, np.float32)
    arrays = [np.asarray(a, np.int32) for a in (data.indptr, data.indices)]
    arrays += [np.asarray(data.data, np.float32), variances]
    return variances[: solve(*data.shape, k, *(array.ctypes for array in arrays))]


def by_estimator(kind: Any, data: Any, k: int, **settings: str) -> Any:
    return kind(k, **settings).fit(data).explained_variance_


def measure(fit: Callable[[], Any], results: Any) -> None:
    """In a child process: the best of up to three fits, and what they add to its memory."""
    Path("/proc/self/clear_refs").write_text("5")
    before = harness.resident_megabytes("VmRSS")
    seconds: list[float] = []
    while len(seconds) < 3 and sum(seconds) < 5:
        start = time.perf_counter()
        variances = fit()
        seconds.append(time.perf_counter() - start)
    results.put((min(seconds), harness.resident_megabytes("VmHWM") - before, np.asarray(variances)))


def compare(name: str, data: Any, k: int) -> float:
    theirs = partial(by_estimator, sklearn.decomposition.PCA, data, k)
    fits = {
        "gpupca": partial(by_estimator, gpupca.PCA, data, k),
        "scikit-learn, ARPACK": partial(theirs, svd_solver="arpack"),
        "Spectra": partial(by_spectra, compiled_spectra(), data, k),
    }
    if data.shape[1] <= MOST_COVARIANCE_FEATURES:
        fits["scikit-learn, covariance"] = partial(theirs, svd_solver="covariance_eigh")
    if importlib.util.find_spec("scranpy"):
        fits["scranpy"] = partial(by_scranpy, data, k)
    print(f"{name}: {data.shape[0]} x {data.shape[1]} {data.dtype}, {data.nnz} entries, k = {k}")
    found = {}
    for contender, fit in fits.items():
        processes = multiprocessing.get_context("fork")
        results = processes.SimpleQueue()
        child = processes.Process(target=measure, args=(fit, results))
        child.start()
        child.join()
        if child.exitcode != 0:
            raise RuntimeError(f"{contender} failed")
        seconds, megabytes, variances = found[contender] = results.get()
        difference = np.abs(variances / found["gpupca"][2] - 1).max()
        cost = f"{1e3 * seconds:8.0f} ms {megabytes:6.0f} MB"
        print(f"  {contender:26} {cost}  differs by {difference:.0e}")
    ours = found.pop("gpupca")[0]
    return float(min(seconds for seconds, _, _ in found.values()) / ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pbmc", type=Path, required=True, help="pbmc3k's counts, as SciPy's .npz")
    parser.add_argument("--news", type=Path, required=True, help="those of 20 Newsgroups")
    args = parser.parse_args()
    ratios = [
        compare("pbmc3k", log_normalized(args.pbmc), 50),
        compare("newsgroups", tf_idf(args.news), 100),
        compare("generated cells", generated_cells(50_000, 2000), 50),
    ]
    print("over the fastest:", *(f"{ratio:.1f}x" for ratio in ratios))
    print(f"geometric mean: {harness.geometric_mean(ratios):.1f}x")


if __name__ == "__main__":
    main()
