"""Sharing a process or a machine: other OpenMP runtimes, forks, and limits."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

FORK = """
import os, signal, numpy, gpupca
signal.alarm(120)
data = numpy.random.default_rng(0).random((2000, 600))
def variances():
    return gpupca.PCA(200).fit(data).explained_variance_
expected = variances()
if (child := os.fork()) == 0:
    signal.alarm(60)
    os._exit(not numpy.allclose(variances(), expected))
assert os.waitpid(child, 0)[1] == 0
assert numpy.array_equal(variances(), expected)
"""


def library_file(name):
    """Where the loader finds a shared library, or None."""
    script = f"import ctypes; ctypes.CDLL({name!r}); print(open('/proc/self/maps').read())"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    found = re.search(rf"/\S*/{re.escape(name)}\S*", result.stdout)
    return found and Path(found[0])


def fork_with_runtime(path):
    """Runs FORK in a process whose libgomp.so.1 is this file."""
    folders = os.pathsep.join([str(path.parent), os.environ.get("LD_LIBRARY_PATH", "")])
    settings = {"LD_PRELOAD": str(path), "LD_LIBRARY_PATH": folders, "OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", FORK], env=os.environ | settings, check=True)


def test_a_child_fits_under_llvms_openmp_as_conda_installs_it(tmp_path):
    llvm = library_file("libomp.so.5")
    if not llvm:
        pytest.skip("LLVM's OpenMP runtime is not installed")
    (tmp_path / "libgomp.so.1").symlink_to(llvm)
    fork_with_runtime(tmp_path / "libgomp.so.1")


def test_the_package_loads_and_forks_with_a_libgomp_before_openmp_5(tmp_path):
    old = library_file("libgomp.so.1").read_bytes()
    for name in (b"OMP_5.0", b"OMP_5.1", b"omp_pause_resource"):
        old = old.replace(name, name[:-1] + b"X")
    (tmp_path / "libgomp.so.1").write_bytes(old)
    fork_with_runtime(tmp_path / "libgomp.so.1")


CHANGE_IN_PLACE = """
import numpy, gpupca
data = numpy.random.default_rng(0).random((50, 8))
pca = gpupca.PCA(3, backend="cuda").fit(data)
assert pca.report_["backend"] == "cuda"
scores = pca.transform(data)
pca.components_[1] *= -1
assert numpy.allclose(pca.transform(data), scores * [1, -1, 1])
"""


def test_a_change_of_the_components_in_place_reaches_the_gpu(command):
    folder = command.parents[1] / "tests" / "on-the-mock"
    if not (folder / "libcuda.so.1").exists():
        pytest.skip("the CUDA backend was not built")
    folders = os.pathsep.join([str(folder), os.environ.get("LD_LIBRARY_PATH", "")])
    settings = {"LD_PRELOAD": str(folder / "libgpupca.so"), "LD_LIBRARY_PATH": folders}
    subprocess.run([sys.executable, "-c", CHANGE_IN_PLACE], env=os.environ | settings, check=True)
