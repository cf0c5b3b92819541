"""Memory, other libraries' arrays, files, threads, signals and processes."""

import _thread
import json
import multiprocessing
import pickle
import subprocess
import sys
import threading
import tracemalloc
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from gpupca import PCA, IncrementalPCA, fit_many, intrinsic_dimension


@pytest.fixture
def pixels():
    rng = np.random.default_rng(2)
    return (rng.random((3000, 5)) @ rng.random((5, 400)) * 50).astype(np.uint8)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64])
def test_arrays_go_in_without_a_copy(pixels, dtype, tmp_path):
    data = pixels.astype(dtype)
    np.save(tmp_path / "data.npy", data)
    expected = PCA(3).fit(pixels.astype(float)).explained_variance_
    mapped = np.load(tmp_path / "data.npy", mmap_mode="r")
    for view in (data, np.asfortranarray(data), data[::-1, ::-1], mapped):
        tracemalloc.start()  # it sees NumPy's memory
        pca = PCA(3).fit(view)
        scores = pca.transform(view)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < pixels.nbytes / 4
        assert scores.dtype == (np.float64 if dtype == np.float64 else np.float32)
        assert_allclose(pca.explained_variance_, expected, rtol=1e-4)


def test_odd_arrays(X):
    records = np.zeros(len(X), [("flag", "u1"), ("x", "f8", 12)])
    records["x"] = X
    for odd in (X.astype(">f8"), records["x"], X.astype(object)):
        assert_allclose(PCA(3).fit_transform(odd), PCA(3).fit_transform(X), atol=1e-9)
    assert_array_equal(PCA(1).fit(np.broadcast_to(X[0], (5, 12))).explained_variance_, [0])


def test_a_masked_cell_is_a_missing_value(X):
    pca = PCA(3).fit(np.ma.masked_array(X, False))
    assert_array_equal(pca.components_, PCA(3).fit(X).components_)
    X[7, 2] = 9.97e36
    masked = np.ma.masked_greater(X, 1e36)
    for call in (PCA(3).fit, pca.transform, IncrementalPCA(3).partial_fit, intrinsic_dimension):
        for data in (masked, list(masked)):
            with pytest.raises(ValueError, match=r"\(7, 2\) is masked"):
                call(data)
    with pytest.raises(ValueError, match=r"\(1, 7, 2\) is masked"):
        fit_many([np.zeros_like(X), masked], 3)


@pytest.fixture(params=["torch", "cupy", "a stand-in for cupy"])
def library(request, monkeypatch):
    if request.param in ("torch", "cupy"):
        return pytest.importorskip(request.param)

    class Array(np.ndarray):
        pass

    stand_in = types.SimpleNamespace(
        __name__="cupy",
        ndarray=Array,
        float32=np.float32,
        float64=np.float64,
        int64=np.int64,
        empty=lambda shape, dtype: np.empty(shape, dtype).view(Array),
        asarray=lambda values, dtype=None: np.asarray(values, dtype).view(Array),
    )
    monkeypatch.setitem(sys.modules, "cupy", stand_in)
    return stand_in


def test_dlpack_arrays_come_back_in_their_own_kind(library, pixels):
    expected = PCA(3).fit(pixels)
    for dtype, result in [(None, library.float32), (library.int64, library.float64)]:
        data = library.asarray(pixels.T.copy(), dtype=dtype).T
        pca = PCA(3)
        scores = pca.fit_transform(data)
        for found, wanted in [
            (scores, expected.transform(pixels)),
            (pca.inverse_transform(scores), expected.inverse_transform(expected.transform(pixels))),
            (pca.hotelling_t2(data), expected.hotelling_t2(pixels)),
        ]:
            assert (type(found), found.dtype, found.device) == (type(data), result, data.device)
            assert_allclose(found.tolist(), wanted, rtol=1e-3, atol=0.05)
    with pytest.raises(ValueError, match="features"):
        pca.transform(data[:, :5])


def test_models_pass_to_and_from_the_command(X, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pandas.DataFrame(X).add_prefix("é")
    frame.to_csv("data.csv", index=False)
    pca = PCA(3, whiten="zca", standardize=True).fit(frame)
    pca.save("ours.npz")
    subprocess.run([command, "transform", "ours.npz", "data.csv", "-o", "scores.npy"], check=True)
    assert_allclose(np.load("scores.npy"), pca.transform(frame), atol=1e-12)

    options = ["-k", "3", "--whiten", "zca", "--standardize"]
    subprocess.run([command, "fit", "data.csv", *options, "-o", "theirs.npz"], check=True)
    loaded = PCA.load(tmp_path / "theirs.npz")
    assert loaded.get_params() == pca.get_params()
    assert_array_equal(loaded.feature_names_in_, frame.columns)
    assert_allclose(loaded.transform(frame), pca.transform(frame), atol=1e-9)
    with pytest.raises(FileNotFoundError):
        PCA.load("absent.npz")
    with pytest.raises(ValueError, match="not a gpupca model"):
        PCA.load("data.csv")


def test_ctrl_c_stops_a_fit_which_does_not_hold_the_gil():
    data = np.random.default_rng(3).normal(size=(3000, 3000))
    pca = PCA(300, svd_solver="arpack")  # a flat spectrum: this would take seconds
    timer = threading.Timer(0.2, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        pca.fit(data)
    assert not hasattr(pca, "components_")
    assert PCA(1).fit(data[:9]).n_samples_ == 9


def test_one_estimator_serves_many_threads(pixels):
    pca = PCA(5).fit(pixels)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(pca.transform, np.array_split(pixels, 16)))
    assert_allclose(np.vstack(parts), pca.transform(pixels), atol=1e-2)


THREADS_STARTED = """
import os, numpy, threadpoolctl, gpupca
data = numpy.random.default_rng(0).random((2000, 300))
for limit in (1, 3):
    before = len(os.listdir("/proc/self/task"))
    with threadpoolctl.threadpool_limits(limit, user_api="openmp"):
        gpupca.PCA(40).fit_transform(data)
    print(len(os.listdir("/proc/self/task")) - before)
"""


def test_threadpoolctl_sets_the_threads():
    assert subprocess.check_output([sys.executable, "-c", THREADS_STARTED]).split() == [b"0", b"2"]


def first_variance(data):
    return PCA(3).fit(data).explained_variance_[0]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_workers_fit_after_their_parent_has(pixels):
    with threadpool_limits(2, user_api="openmp"):
        expected = first_variance(pixels)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map_async(first_variance, [pixels] * 3).get(60) == [expected] * 3


def test_an_image_model_keeps_its_shape_and_preprocessing(tmp_path):
    original = Path(__file__).parents[1] / "command" / "saved" / "images-1.npz"
    loaded = PCA.load(original)
    changed = PCA.load(original).set_params(whiten="zca")
    for pca in (loaded, pickle.loads(pickle.dumps(loaded)), changed):
        pca.save(tmp_path / "again.npz")
        for name in ("image_shape", "preprocessing", "pixel_order", "samples"):
            assert_array_equal(np.load(tmp_path / "again.npz")[name], np.load(original)[name])
    loaded.fit(np.eye(9, dtype=np.uint8)).save(tmp_path / "again.npz")
    refitted = np.load(tmp_path / "again.npz")
    assert "image_shape" not in refitted
    assert json.loads(refitted["values"].item()) == {"type": "uint8", "min": 0, "max": 1}


def test_integers_that_float64_would_round_are_refused():
    times = np.c_[np.arange(50) % 7, 1_700_000_000_000_000_000 + 37 * np.arange(50)]
    frame = pandas.DataFrame({"level": times[:, 0] / 2, "time": times[:, 1]})
    for given in (times, times.astype(np.uint64), times.tolist(), times.astype("M8[ns]"), frame):
        for estimator in (PCA(), IncrementalPCA()):
            with pytest.raises(ValueError, match=r"Column 1 .* Subtract 1700000000000000000 from"):
                estimator.fit(given)
    times[:, 1] += 10**14 * np.arange(50)  # now the rounding is negligible
    expected = PCA(1).fit(times - times[0]).explained_variance_
    assert_allclose(PCA(1).fit(times).explained_variance_, expected, rtol=1e-11)
