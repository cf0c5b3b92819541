"""What gpupca-bench prints. No time is judged."""

import json
import subprocess
from pathlib import Path

import numpy as np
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


def test_a_sweep_has_a_row_for_fewer_threads(bench):
    result = bench("60,9,uint16,all", "--threads", "2", "--sweep-threads", "--json")
    rows = json.loads(result.stdout)["workloads"][0]["results"]
    assert [row["backend"] for row in rows][:2] == ["cpu", "cpu, 1 thread"]


def test_a_saved_profile_steers_the_planner(gpupca, bench):
    assert bench("--save-profile", "measured.json", "--threads", "1").returncode == 0
    profile = json.loads(Path("measured.json").read_text())
    (cpu,) = (backend for backend in profile if backend.startswith("1 thread, "))
    np.save("noise.npy", np.random.default_rng(0).normal(size=(900, 300)) / np.arange(1, 301))

    def solver(slow):
        rates = {name: 1e6 if slow in name else rate for name, rate in profile[cpu].items()}
        rates["two gemms, float64 to float64"] = 1e6
        Path("edited.json").write_text(json.dumps({cpu: rates}))
        line = ["noise.npy", "-k", "2", "-o", "m.npz", "--threads", "1", "--profile", "edited.json"]
        return gpupca("fit", *line, "--backend", "cpu")["solver"]

    assert (solver("cross-product"), solver("fused")) == ("lanczos", "covariance")
    Path("jobs.jsonl").write_text(
        '{"command": "fit", "input": "noise.npy", "k": 2, "output": "m.npz"}'
    )
    queue = gpupca.run("batch", "jobs.jsonl", "--threads", "1", "--profile", "edited.json")
    assert '"solver":"covariance"' in queue.stdout


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"9 threads, z80": {}}', "no rates for this CPU"),
        ('{"x": {"gemm": -1}}', "'gemm' must be a positive number"),
        ("[1]", "bad.json: not a profile"),
        ("", "bad.json: not a profile"),
    ],
)
def test_a_wrong_profile_is_refused(gpupca, samples, text, words):
    Path("bad.json").write_text(text)
    line = [gpupca.program, "fit", "data.npy", "-k", "2", "-o", "m.npz", "--profile", "bad.json"]
    result = subprocess.run(line, capture_output=True, text=True)
    assert (result.returncode, words in result.stderr) == (2, True), result.stderr
