"""The command under the limits that a machine or a shell sets."""

import json
import os
import resource
from pathlib import Path

import numpy as np
import pytest


def limited(address_space=None, cpu_seconds=60):
    """Settings for a process that is killed if it spins, and refused memory beyond the cap."""

    def apply():
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
        if address_space:
            resource.setrlimit(resource.RLIMIT_AS, (address_space, address_space))

    return {"preexec_fn": apply, "env": os.environ | {"OMP_NUM_THREADS": "2"}}


def test_a_low_ulimit_gives_a_result_or_a_refusal(gpupca, rng):
    if b"libasan" in gpupca.program.read_bytes():
        pytest.skip("AddressSanitizer maps terabytes")
    np.save("data.npy", rng.normal(size=(10_000, 1000)).astype("f4"))
    statuses = []
    for megabytes in (200, 300, 400, 450, 500, 550, 600, 2000):
        line = ("fit", "data.npy", "-k", 100, "-o", "m.npz")
        result = gpupca.run(*line, **limited(megabytes << 20, cpu_seconds=20))
        assert result.returncode == 0 or (result.returncode == 2 and "memory" in result.stderr)
        statuses.append(result.returncode)
    assert (statuses[0], statuses[-1]) == (2, 0)


def truncate_input(_process):
    os.truncate("big.npy", 4096)


@pytest.mark.parametrize("output", ["out.csv", "out.npy"])
@pytest.mark.parametrize("options", [[], ["--memory-limit", "4M"]])
def test_an_input_that_shrinks_ends_the_run_and_leaves_nothing(gpupca, rng, output, options):
    np.save("big.npy", rng.normal(size=(400_000, 30)))
    line = ["convert", "big.npy", "-o", output, *options]
    result = gpupca.run_disturbed(truncate_input, "big.npy", output, *line)
    assert (result.returncode, "was truncated" in result.stderr) == (1, True)
    assert os.listdir() == ["big.npy"]


def test_an_input_that_shrinks_fails_only_its_own_job(gpupca, rng, samples):
    np.save("big.npy", rng.normal(size=(400_000, 12)))
    gpupca("fit", "data.npy", "-k", 12, "-o", "m.npz")
    job = {"command": "transform", "model": "m.npz", "memory_limit": "4M"}
    jobs = [job | {"input": f"{name}.npy", "output": f"{name}.csv"} for name in ("big", "data")]
    Path("jobs.jsonl").write_text("\n".join(map(json.dumps, jobs)))
    result = gpupca.run_disturbed(truncate_input, "big.npy", "big.csv", "batch", "jobs.jsonl")
    lost, other = map(json.loads, result.stdout.splitlines())
    assert "was truncated" in lost["error"]
    assert (other["status"], result.returncode) == ("done", 1)
    assert [name for name in os.listdir() if name.endswith((".csv", ".part"))] == ["data.csv"]
