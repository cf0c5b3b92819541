"""What gpupca-bench prints. No time is judged."""

import json
import subprocess

import pytest


@pytest.fixture
def bench(gpupca):
    def run(*arguments):
        line = [gpupca.program.with_name("gpupca-bench"), "--seconds", "0.001", *arguments]
        return subprocess.run(line, capture_output=True, text=True)

    return run


def test_every_solver_and_stage_on_the_users_data(bench, samples):
    result = json.loads(bench("--input", "data.npy", "-k", "3", "--solvers", "--json").stdout)
    assert result["machine"]["cpu"]["ceilings"]["gemm_float64"] > 0
    (workload,) = result["workloads"]
    assert (workload["n_samples"], workload["n_features"], workload["n_components"]) == (60, 12, 3)
    rows = {row["asked"]: row for row in workload["results"] if row["backend"] == "cpu"}
    assert list(rows) == ["auto", "covariance", "gram", "lanczos", "svd", "randomized"]
    assert all(row["error"] < 1e-9 and row["seconds"] > 0 for row in rows.values())
    assert rows["auto"]["speed_up"] == 1
    assert rows["gram"]["stages"]["back-projection"]["ceiling"] == "float64 gemm"


def test_the_table_names_the_machine_and_each_workload(gpupca, bench):
    table = bench("300,40,uint8,5", "50,60,float32,0.9,flat", "--stages").stdout
    assert ("no GPU" in table) != gpupca("info")["cuda"]["available"]
    for words in ("300 x 40 uint8, k = 5", "50 x 60 float32", "auto -> ", "bandwidth ceiling"):
        assert words in table


def test_bad_usage_is_refused(bench):
    for arguments, words in ((["lwf"], "not a workload"), (["--input", "gone.npy"], "gone.npy")):
        result = bench(*arguments)
        assert (result.returncode, words in result.stderr) == (2, True)
