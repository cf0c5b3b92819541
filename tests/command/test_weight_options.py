"""gpupca fit --weights."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

ROWS = np.arange(24.0).reshape(8, 3) ** 2 % 11
WEIGHTS = np.array([3, 0, 1, 2, 2, 5, 1, 1])


@pytest.fixture(autouse=True)
def files(gpupca):
    lines = [
        f"s{i},{a},{w},{b},{c}" for i, ((a, b, c), w) in enumerate(zip(ROWS, WEIGHTS, strict=True))
    ]
    Path("table.csv").write_text("\n".join(["name,a,people,b,c", *lines]))
    Path("named.csv").write_text(
        "name,w\n" + "".join(f"s{i},{WEIGHTS[i]}\n" for i in range(7, -1, -1))
    )
    np.savetxt("plain.csv", np.insert(ROWS, 1, WEIGHTS, axis=1), delimiter=",")
    pd.read_csv("table.csv", index_col=0).T.to_csv("columns.csv")
    np.save("cube.npy", ROWS.reshape(2, 4, 3))
    np.save("mask.npy", WEIGHTS.reshape(2, 4))
    np.save("rows.npy", ROWS)
    np.save("w.npy", WEIGHTS)
    np.savetxt("w.txt", WEIGHTS)


@pytest.mark.parametrize(
    "arguments",
    [
        ("table.csv", "--weights", "people"),
        ("table.csv", "--ignore-column", "people", "--weights", "named.csv"),
        ("plain.csv", "--weights", "2"),
        ("columns.csv", "--samples", "columns", "--weights", "people"),
        ("cube.npy", "--bands", "last", "--weights", "mask.npy"),
        ("rows.npy", "--weights", "w.npy"),
        ("rows.npy", "--weights", "w.txt"),
    ],
)
def test_a_column_or_a_file_repeats_the_rows(gpupca, arguments):
    gpupca("fit", *arguments, "-k", 3, "-o", "m.npz")
    expected = np.linalg.eigvalsh(np.cov(ROWS.T, fweights=WEIGHTS))[::-1]
    assert_allclose(np.load("m.npz")["explained_variance"], expected, rtol=1e-12)
    gpupca("transform", "m.npz", arguments[0], "-o", "s.npy")
    assert_allclose(np.cov(np.load("s.npy").T, fweights=WEIGHTS).diagonal(), expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("table.csv", "--weights", "peopel"), "names no file"),
        (("rows.npy", "--weights", "rows.npy"), "one for each of the 8 samples"),
        (("rows.npy", "--weights", "m.npz"), "m.npz"),
    ],
)
def test_bad_weights_are_refused_and_kept(gpupca, arguments, words):
    np.savez("m.npz", w=WEIGHTS)
    result = gpupca.run("fit", *arguments, "-k", 1, "-o", "m.npz")
    assert (result.returncode, words in result.stderr) == (2, True), result.stderr
    assert list(np.load("m.npz")) == ["w"]
