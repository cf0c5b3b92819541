"""The C++ test program's exit status, by which CTest tells failures from skips."""

import os
import subprocess

import pytest


def run_tests(gpupca, pattern, **variables):
    line = [gpupca.program.with_name("gpupca-tests"), f"--gtest_filter={pattern}"]
    return subprocess.run(line, env=os.environ | variables, capture_output=True, text=True)


def test_only_a_run_that_skips_everything_counts_as_skipped(gpupca):
    assert run_tests(gpupca, "View.*").returncode == 0
    assert run_tests(gpupca, "*.GivesAKnownAnswer/gpu", CUDA_VISIBLE_DEVICES="").returncode == 77
    assert run_tests(gpupca, "*.GivesAKnownAnswer/cpu", GPUPCA_MAX_ISA="none").returncode == 1
    assert run_tests(gpupca, "NoSuchSuite.*").returncode == 1


def test_a_gpu_whose_backend_does_not_open_is_a_failure(gpupca):
    folder = gpupca.program.parents[1] / "tests" / "on-the-mock"
    if not (folder / "libcuda.so.1").exists():
        pytest.skip("the CUDA backend was not built")
    folders = os.pathsep.join([str(folder), os.environ.get("LD_LIBRARY_PATH", "")])
    # This driver shows a GPU, but cannot serve the real module.
    result = run_tests(gpupca, "*.GivesAKnownAnswer/gpu", LD_LIBRARY_PATH=folders)
    assert result.returncode == 1
    assert "there is a GPU, but it does not open" in result.stdout
