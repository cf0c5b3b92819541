import os
import sys
from pathlib import Path

import numpy as np
import pytest

BUILD = Path(__file__).resolve().parents[2] / "build"
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = str(BUILD / "python")  # for the processes that tests start


@pytest.fixture
def X():
    rng = np.random.default_rng(1)
    rotation, _ = np.linalg.qr(rng.normal(size=(12, 12)))
    return rng.normal(size=(80, 12)) * 3 * 0.75 ** np.arange(12) @ rotation + 5


@pytest.fixture
def command():
    return BUILD / "bin" / "gpupca"
