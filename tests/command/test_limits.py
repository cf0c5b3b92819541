"""The command under the limits that a machine or a shell sets."""

import os
import resource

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
