"""Patching scikit-learn, arrays on disk, limits, progress, and the affine form."""

import os
import pickle
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse
import sklearn.decomposition
from numpy.testing import assert_allclose

import gpupca
from gpupca import PCA, IncrementalPCA


@pytest.fixture
def patched():
    gpupca.patch_sklearn()
    gpupca.patch_sklearn()
    yield
    gpupca.unpatch_sklearn()


def test_patching_is_undone_and_spares_pickles(X, patched):
    ours = sklearn.decomposition.PCA(3).fit(X)
    assert type(ours) is PCA and sklearn.decomposition.TruncatedSVD is gpupca.TruncatedSVD
    covariance, saved = ours.get_covariance(), pickle.dumps(ours)
    assert_allclose(ours.get_precision() @ covariance, np.eye(12), atol=1e-9)
    gpupca.unpatch_sklearn()
    theirs = sklearn.decomposition.PCA(3).fit(X)
    assert not isinstance(theirs, PCA) and type(pickle.loads(saved)) is PCA
    assert_allclose(covariance, theirs.get_covariance(), atol=1e-9)


def test_scanpy_runs_on_us_and_gets_its_own_result(monkeypatch):
    scanpy = pytest.importorskip("scanpy")
    if "GPUPCA_DATA_DIR" not in os.environ:
        pytest.skip("GPUPCA_DATA_DIR does not name the real data sets")
    counts = scipy.sparse.load_npz(Path(os.environ["GPUPCA_DATA_DIR"], "sparse/pbmc3k.npz"))
    cells = scanpy.AnnData(scipy.sparse.csr_matrix(counts, dtype=np.float32))
    scanpy.pp.normalize_total(cells, target_sum=1e4)
    scanpy.pp.log1p(cells)
    theirs = scanpy.pp.pca(cells, 20, copy=True)
    fits, fit = [], gpupca._native.fit
    monkeypatch.setattr(gpupca._native, "fit", lambda *given: fits.append(1) or fit(*given))
    gpupca.patch_sklearn()
    try:
        ours = scanpy.pp.pca(cells, 20, copy=True)
    finally:
        gpupca.unpatch_sklearn()
    assert fits == [1]
    assert_allclose(ours.uns["pca"]["variance"], theirs.uns["pca"]["variance"], 1e-4)
    assert_allclose(ours.obsm["X_pca"][:, :10], theirs.obsm["X_pca"][:, :10], atol=5e-3)


@pytest.mark.parametrize("whiten", [False, True, "zca"])
def test_the_affine_form_is_the_transform(X, whiten):
    pca = PCA(5, whiten=whiten, standardize=True).fit(X)
    W, b = pca.as_affine()
    assert_allclose(X @ W + b, pca.transform(X), atol=1e-12)


@pytest.fixture(params=["h5py", "zarr"])
def stored(request, tmp_path):
    """Puts an array on disk, and fails a test that reads all of it at once."""

    def store(values):
        if request.param == "h5py":
            array = h5py.File(tmp_path / "x.h5", "w").create_dataset("x", data=values)
        else:
            zarr = pytest.importorskip("zarr")
            array = zarr.create_array(tmp_path / "x.zarr", data=values, chunks=(2000, 20))
        patch = request.getfixturevalue("monkeypatch")
        patch.setattr(type(array), "__array__", lambda *_, **__: pytest.fail("read whole"))
        patch.setattr(gpupca._stored, "CHUNK_VALUES", 100_000)
        return array

    return store


@pytest.mark.parametrize("dtype", ["uint8", ">f4", "int64"])
def test_an_array_on_disk_is_streamed_within_the_limit(stored, dtype):
    rng = np.random.default_rng(0)
    values = (rng.random((20_000, 40)) * np.linspace(250, 5, 40)).astype(dtype)
    weights = rng.integers(0, 3, 20_000)
    array, expected = stored(values), PCA(4).fit(values, sample_weight=weights)
    pca = PCA(4, memory_limit=2 << 20)
    scores = pca.fit_transform(array, sample_weight=weights)
    assert pca.report_["peak_bytes"] <= 2 << 20
    assert_allclose(scores, expected.transform(values), atol=0.2)
    assert_allclose(pca.hotelling_t2(array), pca.hotelling_t2(values), 1e-4, 1e-6)
    for fitted in (pca, IncrementalPCA(4).fit(array, sample_weight=weights)):
        assert_allclose(fitted.explained_variance_, expected.explained_variance_, 1e-4)


def test_a_failed_read_reaches_the_caller(stored, monkeypatch):
    array = stored(np.eye(50))
    read = type(array).__getitem__

    def fail(self, rows):
        if rows.stop > 1:
            raise OSError("the disk is gone")
        return read(self, rows)

    monkeypatch.setattr(type(array), "__getitem__", fail)
    with pytest.raises(OSError, match="disk is gone"):
        PCA(2).fit(array)


def test_a_fit_tells_its_progress_and_stops_if_that_raises(stored, monkeypatch, capsys):
    array = stored(np.random.default_rng(0).random((4000, 20)))
    read = type(array).__getitem__
    monkeypatch.setattr(type(array), "__getitem__", lambda *a: time.sleep(0.06) or read(*a))
    monkeypatch.setattr(gpupca._resources, "QUIET_SECONDS", 0)
    PCA(2, memory_limit=1 << 20, progress=True).fit(array)
    assert "[#" in capsys.readouterr().err
    with pytest.raises(ZeroDivisionError):
        PCA(2, memory_limit=1 << 20, progress=lambda stage, fraction: 1 / 0).fit(array)
    PCA(2, memory_limit=1 << 20).fit(array)
    assert capsys.readouterr().err == ""


def test_limits_reach_the_library(X):
    with pytest.raises(MemoryError):
        PCA(memory_limit=100).fit(X)
    with pytest.raises(ValueError, match="'n_threads' parameter of PCA must be None or an int"):
        PCA(n_threads=0).fit(X)
    count_threads = (
        "import os, numpy, gpupca; X = numpy.random.rand(6000, 400); "
        "threads = lambda: len(os.listdir('/proc/self/task')); before = threads(); "
        "added = lambda n: (gpupca.PCA(5, n_threads=n).fit_transform(X), threads() - before)[1]; "
        "print(added(1), added(3))"
    )
    assert subprocess.check_output([sys.executable, "-c", count_threads]).split() == [b"0", b"2"]
