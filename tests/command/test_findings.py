"""What the command says about a table: importance, loadings, outliers, and MATLAB's files."""

import os
from pathlib import Path

import numpy as np
import pandas
import pytest
import scipy.io
import scipy.stats
from numpy.testing import assert_allclose

SAVED = Path(__file__).parent / "saved"


def test_usarrests_gives_what_prcomp_does(gpupca, data_dir):
    table = data_dir / "tables/USArrests.csv"
    found = gpupca("fit", table, "--standardize", "--ddof", 1, "-o", "m.npz")
    deviations = [1.5748783, 0.9948694, 0.5971291, 0.4164494]
    assert_allclose(np.sqrt(found["explained_variance"]), deviations, atol=1e-7)
    first = {row["feature"]: row["PC1"] for row in gpupca("loadings", "m.npz")["loadings"]}
    expected = {"Murder": 0.5358995, "Assault": 0.5831836, "UrbanPop": 0.2781909, "Rape": 0.5434321}
    assert first == pytest.approx(expected, abs=1e-7)


def test_hald_gives_what_matlabs_pca_does(gpupca, data_dir):
    table = data_dir / "tables/hald_ingredients.csv"
    gpupca("fit", table, "-o", "m.mat")
    latent = scipy.io.loadmat("m.mat")["latent"]
    assert_allclose(latent, [[517.7969], [67.4964], [12.4054], [0.2372]], atol=1e-4)
    gpupca("outliers", "m.mat", table, "-o", "o.csv")
    assert_allclose(pandas.read_csv("o.csv").t2[:3], [5.6803, 3.0758, 6.0002], atol=1e-4)


def test_fit_needs_no_option_and_then_writes_nothing(gpupca, samples):
    pandas.DataFrame(samples, columns=list("abcdefghijkl")).to_csv("t.csv", index=False)
    before = os.listdir()
    text = gpupca.run("fit", "t.csv").stdout
    assert os.listdir() == before
    assert "cumulative" in text and "\n  l " in text and "residual" not in text
    assert "largest residual" in gpupca.run("fit", "t.csv", "--verbose").stdout
    found = gpupca("fit", "t.csv")
    variances = np.linalg.eigvalsh(np.cov(samples.T))[::-1]
    assert_allclose(found["explained_variance"], variances, 1e-8)
    assert_allclose(found["explained_variance_ratio"], variances / variances.sum(), 1e-8)


@pytest.mark.parametrize(("rows", "complete", "k"), [(70, 70, 50), (70, 20, 20)])
def test_the_default_is_at_most_50_components(gpupca, rng, rows, complete, k):
    values = rng.normal(size=(rows, 60))
    values[complete:, 0] = np.nan
    np.save("x.npy", values)
    assert gpupca("fit", "x.npy", "--missing", "drop")["n_components"] == k


@pytest.mark.parametrize("weighted", [False, True])
def test_ddof_1_standardizes_by_the_sample_deviation(gpupca, samples, rng, weighted):
    weights = rng.integers(0, 4, 60) if weighted else np.ones(60, int)
    samples[:, 3] = 7
    np.save("x.npy", samples)
    np.save("w.npy", weights)
    options = ["--standardize", "--ddof", 1, *(["--weights", "w.npy"] if weighted else [])]
    found = gpupca("fit", "x.npy", "-o", "m.npz", *options)
    deviations = np.repeat(samples, weights, axis=0).std(axis=0, ddof=1)
    assert_allclose(np.load("m.npz")["scale"], np.where(deviations > 0, deviations, 1))
    assert sum(found["explained_variance"]) == pytest.approx(11)
    assert "--standardize" in gpupca.refusal("fit", "x.npy", "--ddof", 1)


def test_a_row_or_column_with_nearly_all_the_variance_is_named(gpupca, rng):
    table = pandas.DataFrame(rng.normal(size=(30, 3)), [f"s{i}" for i in range(30)], list("abc"))

    def notes(changed, *options):
        changed.to_csv("t.csv")
        return " ".join(gpupca("fit", "t.csv", *options).get("notes", []))

    assert notes(table) == ""
    assert "column 'b' holds 99." in notes(table * [1, 30, 1])
    assert notes(table * [1, 30, 1], "--standardize") == ""
    table.loc["s7"] = 500
    assert "row 's7' holds 96." in notes(table)
    assert notes(table.assign(w=np.arange(30) != 7).astype(float), "--weights", "w") == ""


@pytest.mark.parametrize("options", [[], ["--standardize"], ["--whiten", "pca"]])
def test_loadings_as_correlations_and_contributions(gpupca, samples, options):
    gpupca("fit", "data.npy", "-k", 4, "-o", "m.npz", *options)
    gpupca("transform", "m.npz", "data.npy", "-k", 3, "-o", "s.npy")

    def loadings(kind):
        gpupca("loadings", "m.npz", "-k", 3, "--kind", kind, "-o", "l.csv")
        return pandas.read_csv("l.csv", index_col="feature")

    expected = np.corrcoef(samples.T, np.load("s.npy").T)[:12, 12:]
    assert_allclose(loadings("correlations"), expected, atol=1e-9)
    assert_allclose(loadings("contributions"), 100 * loadings("coefficients") ** 2)
    assert_allclose(loadings("contributions").sum(), 100)


def test_a_released_model_has_loadings_and_limits(gpupca):
    model, table = SAVED / "table-1.npz", SAVED / "table.csv"
    gpupca("loadings", model, "-o", "l.csv")
    assert_allclose(pandas.read_csv("l.csv", index_col=0).T, np.load(model)["components"])
    assert gpupca("outliers", model, table)["t2_limit"] > 0


def test_the_limits_are_the_textbooks_and_do_not_depend_on_the_input(gpupca, samples):
    gpupca("fit", "data.npy", "-k", 3, "-o", "m.npz")
    disturbed = samples[:2].copy()
    disturbed[0], disturbed[1, 5] = samples.mean(axis=0), disturbed[1, 5] + 30
    np.save("new.npy", disturbed)
    found = gpupca("outliers", "m.npz", "new.npy", "--alpha", 0.01, "-o", "o.csv")
    f = scipy.stats.f.isf(0.01, 3, 57)
    assert found["t2_limit"] == pytest.approx(3 * (60**2 - 1) / (60 * 57) * f)
    left_out = np.linalg.eigvalsh(np.cov(samples.T))[:9]
    draws = np.random.default_rng(0).chisquare(1, (400_000, 9)) @ left_out
    assert found["q_limit"] == pytest.approx(np.quantile(draws, 0.99), rel=0.02)
    table = pandas.read_csv("o.csv")
    assert table.outlier.tolist() == [0, 1] and found["outlier_rows"] == [1]
    assert table.q_drivers[1].startswith("x6 (")
    centered = disturbed[1] - samples.mean(axis=0)
    scores = np.load("m.npz")["components"] @ centered
    assert table.q[1] == pytest.approx(centered @ centered - scores @ scores)
    assert "between 0 and 1" in gpupca.refusal("outliers", "m.npz", "new.npy", "--alpha", 5)


def test_a_mat_model_has_matlabs_names_and_works_as_any_other(gpupca, samples):
    for name in ("m.mat", "m.npz"):
        gpupca("fit", "data.npy", "-k", 4, "--standardize", "--whiten", "pca", "-o", name)
        gpupca("transform", name, "data.npy", "-o", name + ".npy")
    assert np.array_equal(np.load("m.mat.npy"), np.load("m.npz.npy"))
    mat = {key: value for key, value in scipy.io.loadmat("m.mat").items() if key[0] != "_"}
    scores = (samples - mat["mu"]) / mat["sigma"] @ mat["coeff"]
    assert_allclose(scores / np.sqrt(mat["latent"].T), np.load("m.mat.npy"), atol=1e-9)
    assert_allclose(mat["explained"].ravel(), 100 * np.load("m.npz")["explained_variance_ratio"])
    assert gpupca("compare", "m.mat", "m.npz", "data.npy")["relative_reconstruction_gap"] < 1e-12
    scipy.io.savemat("changed.mat", mat | {"coeff": -mat["coeff"]})
    assert "'coeff' has been changed" in gpupca.refusal("info", "changed.mat")


def test_compare_takes_a_square_coeff_as_columns(gpupca, samples):
    latent, coeff = np.linalg.eigh(np.cov(samples.T))
    theirs = {"coeff": coeff[:, ::-1], "latent": latent[::-1, None], "mu": samples.mean(axis=0)}
    scipy.io.savemat("theirs.mat", theirs)
    gpupca("fit", "data.npy", "-k", 4, "-o", "m.npz")
    found = gpupca("compare", "m.npz", "theirs.mat")
    assert max(found["component_angles"]) < 1e-5 and max(found["variance_differences"]) < 1e-8
    assert "only be compared" in gpupca.refusal("loadings", "theirs.mat")
    scipy.io.savemat("no_mean.mat", {"coeff": coeff})
    assert "'mu'" in gpupca.refusal("compare", "m.npz", "no_mean.mat")


@pytest.mark.parametrize(("name", "options"), [("s.csv", []), ("s.npy", ["-k", 2])])
def test_fewer_scores_map_back_with_the_error_that_is_printed(gpupca, samples, name, options):
    gpupca("fit", "data.npy", "-k", 5, "-o", "m.npz")
    gpupca("transform", "m.npz", "data.npy", "-k", 2, "-o", name)
    gpupca("inverse", "m.npz", name, "-o", "back.npy", *options)
    found = gpupca("reconstruct", "m.npz", "data.npy", "-k", 2, "-o", "rebuilt.npy")
    assert_allclose(np.load("back.npy"), np.load("rebuilt.npy"))
    lost = np.load("back.npy") - samples
    assert found["relative_errors"] == [
        pytest.approx(np.linalg.norm(lost) / np.linalg.norm(samples))
    ]
    assert found["rms_errors"] == [pytest.approx(np.sqrt(np.mean(lost**2)))]


def test_a_change_in_a_constant_column_is_an_outlier(gpupca, samples):
    samples[:, 4] = 5
    np.save("x.npy", samples)
    gpupca("fit", "x.npy", "-o", "m.npz")
    samples[0], samples[1:] = samples.mean(axis=0), samples.mean(axis=0)
    samples[1, 4] = 6
    np.save("new.npy", samples[:2])
    found = gpupca("outliers", "m.npz", "new.npy")
    assert found["outlier_rows"] == [1] and found["farthest"][0]["q_drivers"] == "x5 (100%)"


def test_scores_that_are_not_the_leading_ones_are_refused(gpupca, samples):
    gpupca("fit", "data.npy", "-k", 5, "-o", "m.npz")
    Path("s.csv").write_text("PC2,PC3\n1,2\n3,4.5\n")
    for options in ([], ["-k", 2]):
        assert "PC1 to PC2" in gpupca.refusal("inverse", "m.npz", "s.csv", "-o", "x.npy", *options)
    Path("s.csv").write_text("PC1,PC2\n1,2\n3,4.5\n")
    assert "give -k 2" in gpupca.refusal("inverse", "m.npz", "s.csv", "-o", "x.npy", "-k", 3)
