"""Rows and columns of a table that are not data, and the advice that a refusal gives."""

import csv
import re
import resource
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

TABLES = Path(__file__).parent / "tables"
SAVED = Path(__file__).parent / "saved"


def advice(message):
    """For each line "To <purpose>, use <options>" of a message, the options."""
    return {
        purpose: options.split() for purpose, options in re.findall(r"To (.*), use (.*)", message)
    }


def read_as_advised(gpupca, path, purpose, *options):
    remedies = advice(gpupca.unreadable(path, *options))
    return gpupca.read(path, *options, *remedies[purpose])


def write_table(path, header, rows):
    Path(path).write_text("".join(",".join(map(str, row)) + "\n" for row in [*header, *rows]))


def cells(path):
    return list(csv.reader(Path(path).read_text(encoding="utf-8-sig").splitlines()))


def scores_of(gpupca, model, path, *options):
    gpupca("transform", model, path, "-o", "scores.npy", *options)
    return np.load("scores.npy")


@pytest.mark.parametrize(
    ("name", "options", "purpose", "shape", "variances"),
    [
        ("two_axis_lines", [], "leave them out", (12, 9), [0.019064, 0.000183608]),
        ("numbered_header", [], None, (5, 3), [303.364, 16.5445]),
        ("id_column", [], None, (15, 3), [189.614, 6.61372]),
        ("average_is_a_label", [], None, (9, 2), [1.1649, 0.337986]),
        (
            "spectra_in_columns",
            ["--samples", "columns"],
            None,
            (6, 10),
            [1.21396e6, 1.14281e6],
        ),
        (
            "spectra_in_columns",
            [],
            "read each of those as a sample",
            (6, 10),
            [1.21396e6, 1.14281e6],
        ),
    ],
)
def test_known_answers(gpupca, name, options, purpose, shape, variances):
    table = TABLES / f"{name}.csv"
    if purpose:
        options = advice(gpupca.unreadable(table))[purpose]
    gpupca("fit", table, "-k", 2, "-o", "m.npz", *options)
    model = np.load("m.npz")
    assert (model["n_samples"], len(model["mean"])) == shape
    assert_allclose(model["explained_variance"], variances, rtol=1e-5)
    # The model reads its own table again without the options.
    assert_allclose(scores_of(gpupca, "m.npz", table).var(axis=0, ddof=1), variances, rtol=1e-5)


VALUES = [[5.5, 1, 7, 3, 2], [4, 8, 2.5, 6, 1], [9, 2, 4, 1.5, 8], [3, 7, 1, 9, 4.5]] * 3
AXIS = [400.5, 410, 420, 431, 440]
NAMES = list("abcde")
SUMS = np.sum(VALUES, axis=0).tolist()
COUNTED = [[i + 1, *row] for i, row in enumerate(VALUES)]
SHUFFLED = [[(7 * i) % 12 + 20, *row] for i, row in enumerate(VALUES)]
RESPONSES = [[0.3 * (i % 5), *row] for i, row in enumerate(VALUES)]
AMBIGUOUS = {  # the table's top, its rows, and what each remedy must give
    "a header of numbers": (
        [AXIS],
        VALUES,
        {"read it as the header": VALUES, "read it as a sample": [AXIS, *VALUES]},
    ),
    "an axis below the header": (
        [["Trial 7"], NAMES, AXIS],
        VALUES,
        {"leave it out": VALUES, "read it as data": [AXIS, *VALUES]},
    ),
    "two axes": (
        [AXIS, AXIS[::-1]],
        VALUES,
        {"leave them out": VALUES, "read them as data": [AXIS, AXIS[::-1], *VALUES]},
    ),
    "numbered rows": ([], COUNTED, {"leave it out": VALUES, "read it as data": COUNTED}),
    "an index or a measure": (
        [["index", *NAMES]],
        SHUFFLED,
        {"leave it out": VALUES, "read it as data": SHUFFLED},
    ),
    "a response": (
        [["target", *NAMES]],
        RESPONSES,
        {"leave it out": VALUES, "read it as data": RESPONSES},
    ),
    "an unmarked total": (
        [NAMES],
        [*VALUES, SUMS],
        {"leave it out": VALUES, "read every line as a sample": [*VALUES, SUMS]},
    ),
}


@pytest.mark.parametrize("case", AMBIGUOUS)
def test_each_remedy_does_what_it_says(gpupca, case):
    top, rows, results = AMBIGUOUS[case]
    write_table("t.csv", top, rows)
    remedies = advice(gpupca.unreadable("t.csv"))
    assert remedies.keys() == results.keys()
    for purpose, expected in results.items():
        assert_array_equal(gpupca.read("t.csv", *remedies[purpose]), expected)
        gpupca("fit", "t.csv", "-k", 2, "-o", "m.npz", *remedies[purpose])
        model = np.load("m.npz")
        assert_allclose(
            scores_of(gpupca, "m.npz", "t.csv"),
            (expected - model["mean"]) @ model["components"].T,
            atol=1e-9,
        )


def test_advice_names_a_column_whose_number_is_another_ones_name(gpupca):
    Path("t.csv").write_text(",0,1,2\n0,1,5,2\n1,7,x1,4\n2,2,3,9\n")
    expected = [[1, 2], [7, 4], [2, 9]]
    assert_array_equal(read_as_advised(gpupca, "t.csv", "leave the column out"), expected)
    remedies = advice(gpupca.unreadable("t.csv", "--ignore-column", "1"))
    assert_array_equal(gpupca.read("t.csv", *remedies["mean column 3 ('1')"]), expected)


@pytest.mark.parametrize(
    "name", ["id", "ID", "patient_id", "PassengerId", "Unnamed: 0", "Sample No."]
)
def test_an_identifier_gives_the_names(gpupca, name):
    write_table("t.csv", [[name, *NAMES]], SHUFFLED)
    gpupca("convert", "t.csv", "-o", "out.csv")
    assert cells("out.csv")[:2] == [["sample_name", *NAMES], ["20", "5.5", "1", "7", "3", "2"]]
    assert_array_equal(gpupca.read("t.csv", "--keep-column", name), SHUFFLED)


@pytest.mark.parametrize("name", ["acid", "width", "humidity", "fixed acidity"])
def test_a_name_that_only_contains_id_is_a_feature(gpupca, name):
    write_table("t.csv", [[name, *NAMES]], SHUFFLED)
    assert_array_equal(gpupca.read("t.csv"), SHUFFLED)


def test_a_released_model_still_gets_its_id_feature(gpupca):
    scores = scores_of(gpupca, SAVED / "id-feature-1.npz", TABLES / "id_column.csv")
    assert_allclose(scores, np.load(SAVED / "id-feature-scores.npy"), atol=1e-6)


def test_a_released_model_finds_its_latin1_names(gpupca):
    scores = scores_of(gpupca, SAVED / "latin1-1.npz", TABLES / "latin1.csv")
    assert_allclose(scores, np.load(SAVED / "latin1-scores.npy"), atol=1e-12)


def test_a_model_remembers_its_label_column(gpupca):
    write_table("t.csv", [], [[i % 3, *row] for i, row in enumerate(VALUES)])
    gpupca("fit", "t.csv", "--label-column", 1, "-k", 2, "-o", "m.npz")
    gpupca("transform", "m.npz", "t.csv", "-o", "scores.csv")
    assert [row[0] for row in cells("scores.csv")[:4]] == ["sample_label", "0", "1", "2"]
    write_table("bare.csv", [], VALUES)
    assert_array_equal(scores_of(gpupca, "m.npz", "bare.csv"), scores_of(gpupca, "m.npz", "t.csv"))


def test_a_model_remembers_its_dialect(gpupca):
    Path("t.csv").write_text("1,234:5\n2,345:9\n7,001:4\n")
    gpupca("fit", "t.csv", "--delimiter", ":", "--decimal", "comma", "-k", 2, "-o", "m.npz")
    assert_allclose(np.load("m.npz")["mean"], [10.58 / 3, 6])
    assert_allclose(scores_of(gpupca, "m.npz", "t.csv").mean(axis=0), 0, atol=1e-12)


def test_other_lines_than_the_models_are_not_skipped_unasked(gpupca):
    write_table("t.csv", [AXIS], VALUES)
    gpupca("fit", "t.csv", "--skip-rows", 1, "-k", 2, "-o", "m.npz")
    write_table("new.csv", [], VALUES)
    remedies = advice(gpupca.refusal("transform", "m.npz", "new.csv", "-o", "x.npy"))
    assert len(scores_of(gpupca, "m.npz", "new.csv", *remedies["read them"])) == 12
    assert len(scores_of(gpupca, "m.npz", "new.csv", *remedies["skip these too"])) == 11


def test_legacy_text_is_decoded(gpupca):
    shutil.copy(TABLES / "latin1.csv", "t.csv")
    gpupca("convert", "t.csv", "-o", "out.csv")
    assert cells("out.csv")[0] == ["sample_name", "Février", "Août", "Décembre"]
    assert cells("out.csv")[3][0] == "Besançon"
    Path("t.csv").write_bytes("Łódź,b\n1,2\n5,3\n".encode("cp1250"))
    gpupca("convert", "t.csv", "-o", "out.csv", "--encoding", "WINDOWS-1250")
    assert cells("out.csv")[0] == ["Łódź", "b"]


def test_a_wide_table_is_read_within_a_cap_on_processor_time(gpupca, rng):
    """The cap stands for "no end": a reader that is quadratic in the columns needs far more."""

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (120, 120))

    values = rng.integers(0, 9, (4, 300_000))
    names = [f"g{j}" for j in range(values.shape[1])]
    write_table("t.csv", [names], values)
    write_table("reversed.csv", [names[::-1]], values[:, ::-1])
    for line in (
        "fit t.csv -k 2 --whiten zca -o m.npz",
        "transform m.npz reversed.csv -o white.npy",
        "inverse m.npz reversed.csv -o back.npy",
    ):
        assert gpupca.run(*line.split(), preexec_fn=cap).returncode == 0
    assert_array_equal(np.load("m.npz")["mean"], values.mean(axis=0))


def test_a_line_of_wavelengths_that_names_the_label_column_is_the_header(gpupca):
    Path("t.csv").write_text(
        "900,904,908,912,fat\n.1,.4,.2,.3,1.5\n.2,.1,.5,.3,2.5\n.6,.1,.2,.4,2\n"
    )
    assert gpupca.read("t.csv", "--label-column", "fat").shape == (3, 4)
