"""The commands of docs/tutorial.md print what it shows."""

import os
import re
import subprocess
from pathlib import Path

import pytest

TUTORIAL = Path(__file__).resolve().parents[2] / "docs/tutorial.md"


def words_and_numbers(text):
    parts = re.split(r"(-?\d+(?:\.\d+)?)", " ".join(text.split()))
    return parts[::2], [float(number) for number in parts[1::2]]


def test_the_tutorial(gpupca, data_dir):
    os.symlink(data_dir / "orl_faces", "orl_faces")
    os.symlink(data_dir / "tables/USArrests.csv", "USArrests.csv")
    settings = os.environ | {"PATH": f"{gpupca.program.parent}:{os.environ['PATH']}"}
    page = TUTORIAL.read_text()
    steps = "".join(re.findall(r"```console\n(.*?)```", page, re.S)).split("$ ")[1:]
    assert len(steps) > 10
    for step in steps:
        line, shown = step.split("\n", 1)
        printed = subprocess.check_output(["bash", "-ec", line], env=settings, text=True)
        words, numbers = words_and_numbers(shown)
        # Processors differ in the last digits of float32 results.
        assert words_and_numbers(printed) == (words, pytest.approx(numbers, rel=2e-3)), line
    for picture in re.findall(r"\]\(tutorial/(.*?)\)", page):
        assert picture == "report.png" or os.path.exists(picture)
