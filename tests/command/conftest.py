import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

PROJECT = Path(__file__).resolve().parents[2]
BIN = PROJECT / os.environ.get("GPUPCA_BUILD_DIR", "build") / "bin"


class Command:
    """The gpupca command, run in the current folder."""

    program = BIN / "gpupca"

    def run(self, *arguments, **settings):
        line = [self.program, *map(str, arguments)]
        return subprocess.run(line, capture_output=True, encoding="utf-8", **settings)

    def __call__(self, *arguments):
        """What it prints with --json."""
        result = self.run(*arguments, "--json")
        assert (result.returncode, result.stderr) == (0, "")
        return json.loads(result.stdout)

    def peak_bytes(self, *arguments):
        """Of resident memory. Our own child would inherit its peak, hence a go-between."""
        measure = (
            "import os, subprocess as s, sys; print(*os.wait4(s.Popen(sys.argv[1:]).pid, 0)[1:])"
        )
        settings = os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=0"}
        line = [sys.executable, "-S", "-c", measure, self.program, *map(str, arguments)]
        last = subprocess.check_output(line, text=True, env=settings).splitlines()[-1]
        assert last.startswith("0 ")
        return 1024 * int(re.search(r"maxrss=(\d+)", last)[1])

    def run_disturbed(self, disturb, source, output, *arguments):
        """A run in which disturb(process) is called with less than source's size written."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        for _ in range(10):  # on a busy machine, it may be through before we get to look
            with subprocess.Popen([self.program, *arguments], **pipes) as process:
                while process.poll() is None:
                    os.kill(process.pid, signal.SIGSTOP)
                    os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
                    written = sum(path.stat().st_size for path in Path().glob(".*.part"))
                    is_early = 0 < written < os.stat(source).st_size
                    if is_early:
                        disturb(process)
                    os.kill(process.pid, signal.SIGCONT)
                    if is_early:
                        printed = process.communicate()
                        return subprocess.CompletedProcess(arguments, process.returncode, *printed)
                    time.sleep(0.002)
            os.remove(output)
        pytest.fail("it was never seen writing")

    def signal_early_in_write(self, number, source, output, *options):
        """The status of a `convert` that gets the signal with less than source's size written."""
        line = ["convert", source, "-o", output, *options]
        return self.run_disturbed(
            lambda p: os.kill(p.pid, number), source, output, *line
        ).returncode

    def read(self, path, *options):
        self("convert", path, "-o", "converted.npy", *options)
        return np.load("converted.npy")

    def refusal(self, *arguments):
        """Its message, once it has exited with 2 and left the folder as it was."""
        before = sorted(os.listdir())
        result = self.run(*arguments)
        assert result.returncode == 2, result.stdout + result.stderr
        assert sorted(os.listdir()) == before
        return result.stderr

    def unreadable(self, path, *options):
        return self.refusal("convert", path, "-o", "refused.npy", *options)


@pytest.fixture
def gpupca(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command()


@pytest.fixture
def data_dir():
    if "GPUPCA_DATA_DIR" not in os.environ:
        pytest.skip("GPUPCA_DATA_DIR does not name the real data sets")
    return Path(os.environ["GPUPCA_DATA_DIR"]).resolve()


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def samples(gpupca, rng):
    """60 x 12, with a descending spectrum, saved as data.npy."""
    data = rng.normal(size=(60, 12)) * 0.7 ** np.arange(12) @ rng.normal(size=(12, 12)) + 5
    np.save("data.npy", data)
    return data


@pytest.fixture
def photos(gpupca, rng):
    """12 colour pictures of 20 x 16 in photos/, in sub-folders a, b and c of 5, 4 and 3."""
    pixels = rng.integers(0, 256, (12, 20, 16, 3), np.uint8)
    for i, label in enumerate("aaaaabbbbccc"):
        os.makedirs(f"photos/{label}", exist_ok=True)
        Image.fromarray(pixels[i]).save(f"photos/{label}/{i:02}.png")
    return pixels
