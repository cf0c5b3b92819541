"""Sparse inputs of the command."""

import gzip
import os
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

BANNER = "%%MatrixMarket matrix coordinate real general\n"


@pytest.fixture
def counts():
    return np.random.default_rng(0).poisson(2 / np.arange(1, 13), (30, 12))


def write_h5ad(path, matrix, name="X"):
    with h5py.File(path, "w") as file:
        if scipy.sparse.issparse(matrix):
            group = file.create_group(name)
            group.attrs.update({"encoding-type": f"{matrix.format}_matrix", "shape": matrix.shape})
            for part in ("data", "indices", "indptr"):
                group.create_dataset(part, data=getattr(matrix, part), compression="gzip")
        else:
            file[name] = matrix
        for frame, count in zip(("obs", "var"), matrix.shape, strict=True):
            file.create_group(frame).attrs["_index"] = "id"
            file[f"{frame}/id"] = [f"{frame}-é{i}" for i in range(count)]


def write_cell_ranger(counts, kinds):
    Path("cells").mkdir()
    scipy.io.mmwrite("cells/matrix.mtx", scipy.sparse.coo_array(counts.T))
    lines = (f"E{j}\tG{j}\t{kind}\n" for j, kind in enumerate(kinds))
    Path("cells/features.tsv.gz").write_bytes(gzip.compress("".join(lines).encode()))
    Path("cells/barcodes.tsv").write_text("".join(f"AC-{i}\r\n" for i in range(len(counts))))


def refusal(gpupca, *arguments):
    result = gpupca.run("fit", *arguments, "-k", 1, "-o", "m.npz")
    assert result.returncode == 2, result.stderr
    return result.stderr


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_every_file_gives_the_matrix(gpupca, counts, form):
    matrix = scipy.sparse.csr_array(counts).asformat(form)
    scipy.sparse.save_npz("a.npz", matrix)
    scipy.io.mmwrite("a.mtx", matrix)
    scipy.io.savemat("a.mat", {"x": matrix.astype(float)}, do_compression=form == "csr")
    write_h5ad("a.h5ad", counts if form == "coo" else matrix)
    for name in ("a.npz", "a.mtx", "a.mat", "a.h5ad"):
        assert_array_equal(gpupca.read(name), counts)
        assert_array_equal(gpupca.read(name, "--samples", "columns"), counts.T)


@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
def test_matrix_market_symmetries_and_arrays(gpupca, counts, symmetry):
    square = (
        counts[:12] + {"general": 0, "symmetric": 1, "skew-symmetric": -1}[symmetry] * counts[:12].T
    )
    for matrix in (square / 4, scipy.sparse.coo_array(square)):
        scipy.io.mmwrite("a.mtx", matrix, symmetry=symmetry)
        assert_array_equal(gpupca.read("a.mtx"), scipy.sparse.coo_array(matrix).toarray())


def test_matrix_market_as_people_save_it(gpupca):
    text = "\ufeff%%matrixmarket MATRIX Coordinate Pattern General\r\n"
    text += "% a\r\n\r\n 2\t3 3\r\n1 3\r\n2 1\r\n2 1"
    Path("a.mtx.gz").write_bytes(gzip.compress(text.encode()))
    assert_array_equal(gpupca.read("a.mtx.gz"), [[0, 0, 1], [2, 0, 0]])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (BANNER + "2 2 2\n1 1 5\n", "1 of its 2 entries"),
        (BANNER + "2 2 1\n1 1 5\n2 2 6\n", "line 4: the file should have ended"),
        (BANNER + "2 2 1\n0 1 5\n", "line 3: a row must be an integer from 1 to 2, not 0"),
        (BANNER + "2 2 1\n1 1 1,5\n", "'1,5' is not a finite number"),
        (BANNER + "2 2 1\n1 1 5 6\n", "more fields"),
        (BANNER.replace("real", "complex"), "not 'complex'"),
    ],
)
def test_a_broken_matrix_market_file_is_refused(gpupca, text, words):
    Path("a.mtx").write_text(text)
    assert words in refusal(gpupca, "a.mtx")


def test_broken_archives_are_refused(gpupca, counts):
    for part, value, words in (("indices", 12, "column 12"), ("indptr", 10**6, "indptr")):
        matrix = scipy.sparse.csr_array(counts)
        getattr(matrix, part)[3] = value
        scipy.sparse.save_npz("a.npz", matrix)
        write_h5ad("a.h5ad", matrix)
        assert words in refusal(gpupca, "a.npz")
        assert words in refusal(gpupca, "a.h5ad")
    os.truncate("a.h5ad", 3000)
    assert refusal(gpupca, "a.h5ad").splitlines() == [
        "gpupca: a.h5ad: it is truncated or damaged, or compressed in a way that HDF5 lacks"
    ]


def test_h5ad_names_and_layers(gpupca, counts):
    write_h5ad("a.h5ad", scipy.sparse.csr_array(counts), "layers/counts")
    assert "--variable" in refusal(gpupca, "a.h5ad")
    gpupca("convert", "a.h5ad", "--variable", "layers/counts", "-o", "a.csv")
    table = pd.read_csv("a.csv", index_col=0)
    assert (table.columns[-1], table.index[0]) == ("var-é11", "obs-é0")


def test_cell_ranger_keeps_the_genes_and_their_names(gpupca, counts):
    write_cell_ranger(counts, ["Antibody Capture"] + ["Gene Expression"] * 11)
    assert_array_equal(gpupca.read("cells"), counts[:, 1:])
    gpupca("convert", "cells", "-o", "a.csv")
    table = pd.read_csv("a.csv", index_col=0)
    assert (table.columns[0], table.index[0]) == ("G1", "AC-0")
    Path("cells/barcodes.tsv").write_text("AC-0\n")
    assert "barcodes.tsv: it has 1 lines" in refusal(gpupca, "cells")
    os.remove("cells/barcodes.tsv")
    assert "it has no barcodes.tsv" in refusal(gpupca, "cells")


def test_a_fit_without_centering_saves_and_transforms(gpupca, counts):
    scipy.sparse.save_npz("a.npz", scipy.sparse.csc_array(counts))
    np.save("a.npy", counts)
    gpupca("fit", "a.npz", "-k", 4, "--no-center", "-o", "m.npz", "--report", "r.html")
    singular = np.linalg.svd(counts, compute_uv=False)[:4]
    for name in ("a.npz", "a.npy"):
        gpupca("transform", "m.npz", name, "-o", "s.npy")
        assert_allclose(np.linalg.norm(np.load("s.npy"), axis=0), singular, rtol=1e-9)


def test_a_large_matrix_is_never_dense(gpupca):
    diagonal = np.r_[1000, 500, np.ones(99_998)]
    scipy.io.savemat("a.mat", {"x": scipy.sparse.diags_array(diagonal).tocsc()})
    gpupca("fit", "a.mat", "-k", 2, "--no-center", "-o", "m.npz")
    assert_allclose(np.load("m.npz")["singular_values"], [1000, 500])


@pytest.mark.skipif("GPUPCA_DATA_DIR" not in os.environ, reason="GPUPCA_DATA_DIR is not set")
def test_known_answers_of_a_cell_ranger_folder(gpupca):
    gpupca("fit", Path(os.environ["GPUPCA_DATA_DIR"], "sparse/10x"), "-k", 10, "-o", "m.npz")
    model = np.load("m.npz")
    assert_allclose(model["explained_variance"][[0, 1, 9]], [38.584031, 8.3273508, 1.5250999], 1e-7)
    assert_allclose(model["explained_variance_ratio"].sum(), 0.72882767, 1e-7)
