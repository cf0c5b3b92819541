"""--missing, and the impute command."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

TABLE = "name,a,b,c\nr1,1,2,3\nr2,2,{},6.5\nr3,3,6,9\nr4,{},8.5,12\nr5,5,10,{}\nr6,6,12,18.5\n"


@pytest.fixture
def table(gpupca):
    Path("gaps.csv").write_text(TABLE.format("NA", "?", ""))
    return pd.read_csv("gaps.csv", index_col=0, na_values="?")


def test_by_default_the_error_names_both_options(gpupca, table):
    np.save("gaps.npy", table.to_numpy())
    for name, place in (("gaps.csv", "line 3, column 3 ('b')"), ("gaps.npy", "row 1, column 1")):
        message = gpupca.refusal("fit", name, "-k", 1, "-o", "m.npz")
        assert all(words in message for words in (place, "--missing impute", "--missing drop"))


def test_drop_says_how_many(gpupca, table):
    result = gpupca.run(
        "fit", "gaps.csv", "-k", 1, "-o", "m.npz", "--missing", "drop", "--report", "r.html"
    )
    assert "3 samples with missing values" in result.stdout
    assert_allclose(np.load("m.npz")["mean"], table.dropna().mean())
    assert gpupca("info", "m.npz")["gaps"]["dropped_rows"] == 3
    for options, names in (((), table.index), (("--missing", "drop"), ["r1", "r3", "r6"])):
        gpupca("transform", "m.npz", "gaps.csv", "-o", "s.csv", *options)
        scores = pd.read_csv("s.csv", index_col=0)["PC1"]
        assert list(scores.index) == list(names)
        assert scores.is_monotonic_increasing
    assert_array_equal(gpupca.read("gaps.csv", "--missing", "drop"), table.dropna())
    np.save("gaps.npy", table.to_numpy())
    gpupca("transform", "m.npz", "gaps.npy", "--missing", "drop", "-o", "s.npy", "--index", "i.csv")
    assert list(pd.read_csv("i.csv")["sample_name"]) == [0, 2, 5]
    assert "gpupca impute" in gpupca.unreadable("gaps.csv", "--missing", "impute")


def test_impute_keeps_the_table_and_fills_its_gaps(gpupca, table):
    gaps = gpupca("impute", "gaps.csv", "-k", 1, "--standardize", "-o", "filled.csv")["gaps"]
    assert (gaps["filled_cells"], gaps["converged"]) == (3, True)
    filled = pd.read_csv("filled.csv", index_col=0)
    assert filled.where(table.notna().to_numpy()).rename_axis("name").equals(table)
    assert_allclose(filled.to_numpy()[table.isna()], [4, 4, 15], atol=0.3)


def test_lines_without_a_sample_are_not_imputed(gpupca, table):
    gpupca("impute", "gaps.csv", "-k", 1, "-o", "clean.npy")
    text = Path("gaps.csv").read_text()
    Path("saved.csv").write_text(text.replace("r1,", ",-,,-\nr1,").replace("r3,", ",,,\nr3,"))
    notes = gpupca("impute", "saved.csv", "-k", 1, "-o", "saved.npy")["input"]["notes"]
    assert_array_equal(np.load("saved.npy"), np.load("clean.npy"))
    assert any("1 empty line" in note for note in notes)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("word", ["", "NA", "?"])
def test_tables_that_are_full_of_gaps_keep_their_shape(gpupca, rng, header, word):
    for _ in range(5):
        frame = pd.DataFrame(rng.normal(size=(30, 8)), columns=list("abcdefgh"))
        frame = frame.mask(
            (rng.random(frame.shape) < 0.5) & ~np.eye(8, dtype=bool)[np.arange(30) % 8]
        )
        frame.to_csv("t.csv", header=header, index=False, na_rep=word)
        gpupca("impute", "t.csv", "-k", 1, "-o", "t.npy")
        assert_array_equal(np.where(frame.isna(), np.nan, np.load("t.npy")), frame)


def test_any_model_takes_incomplete_rows_when_asked(gpupca, table):
    table.dropna().to_csv("complete.csv")
    gpupca("fit", "complete.csv", "-k", 1, "-o", "m.npz")
    line = ["reconstruct", "m.npz", "gaps.csv", "-o", "r.npy"]
    assert "--missing impute" in gpupca.refusal(*line)
    gpupca(*line, "--missing", "impute")
    rebuilt = np.load("r.npy")
    assert_allclose(rebuilt[~table.isna()], table.to_numpy()[~table.isna()], atol=0.5)
    assert_allclose(rebuilt[table.isna()], [4, 4, 15], rtol=0.1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b,c\n1.5,NA,3\n2,NA,1\n4,NA,7\n", "the column 'b' has no value"),
        (TABLE.format("NA", "<0.1", 1), "'<0.1' is not a finite number"),
        (TABLE.format("NA", "NA", "NA") + "r7,17,38.5,49\n", "line 8 is the sum"),
        (TABLE.format("NA", 1, 1) + "Source: a survey,,,\n", "line 8 may be a remark"),
        (TABLE.format("NA", 1, 1) + "r7,1\n", "line 8 has 2 cell(s)"),
    ],
)
def test_other_faults_stay_errors(gpupca, text, words):
    Path("t.csv").write_text(text)
    assert words in gpupca.refusal("impute", "t.csv", "-k", 1, "-o", "filled.csv")


@pytest.mark.parametrize(("k", "known"), [(5, 0.148), (10, 0.158)])
def test_the_known_errors_of_the_metabolites(gpupca, data_dir, k, known):
    source = data_dir / "missing/metaboliteData.csv"
    gpupca("impute", source, "-k", k, "-o", "filled.npy")
    complete = pd.read_csv(data_dir / "missing/metaboliteDataComplete.csv", index_col=0)
    errors = (np.load("filled.npy") - complete.to_numpy())[pd.read_csv(source, index_col=0).isna()]
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(known, rel=0.02)


def test_the_air_quality_table(gpupca, data_dir):
    line = ["fit", data_dir / "missing/airquality.txt", "-k", 2, "-o", "m.npz", "--standardize"]
    assert gpupca(*line, "--missing", "drop")["n_samples"] == 111
    assert gpupca(*line, "--missing", "impute", "--report", "r.html")["gaps"]["filled_cells"] == 44


def test_occluded_faces_are_restored(gpupca, data_dir):
    faces = np.array([Image.open(path) for path in sorted(data_dir.glob("orl_faces/s*/*.pgm"))])
    occluded = faces.astype(np.float16)
    occluded[::10, 40:60] = np.nan  # the eyes, in one picture of each person
    np.save("occluded.npy", occluded)
    gpupca("impute", "occluded.npy", "-k", 50, "-o", "restored.npy")
    gaps = np.isnan(occluded)
    errors = np.load("restored.npy") - faces
    assert not errors[~gaps].any()
    assert errors[gaps].std() < 0.7 * (faces - faces.mean(axis=0))[gaps].std()
