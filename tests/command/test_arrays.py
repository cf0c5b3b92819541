""".npy, .npz, MAT, IDX and vecs files."""

import gzip
import os
import struct
import warnings
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image


@pytest.mark.parametrize(
    "kind", ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "g"]
)
def test_npy_of_every_type_order_and_endianness(gpupca, rng, kind):
    for byte_order, order, shape in [("<", "F", (5, 7)), (">", "C", (5, 7)), ("<", "F", (4, 3, 5))]:
        array = rng.uniform(0 if kind[0] in "?u" else -100, 100, shape).astype(
            byte_order + kind, order=order
        )
        np.save("a.npy", array)
        assert_array_equal(gpupca.read("a.npy"), array.astype(float))


def test_npy_without_a_real_matrix(gpupca):
    for array, words in [
        (np.ones((2, 2), complex), "complex"),
        (np.array([["a"]]), "text"),
        (np.array([[None]]), "Python objects"),
        (np.zeros((2, 2), "i4,f4"), "records"),
        (np.ones(4), "1 dimension"),
    ]:
        np.save("a.npy", array)
        assert words in gpupca.unreadable("a.npy")


def test_headers_that_claim_too_much(gpupca):
    with open("a.npy", "wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 10**9)}
        np.lib.format.write_array_header_1_0(file, header)
    Path("a.idx").write_bytes(struct.pack(">4B3I", 0, 0, 8, 3, *[2**32 - 1] * 3))
    Path("a.fvecs").write_bytes(struct.pack("<If", 2**31, 1))
    Path("a4.mat").write_bytes(struct.pack("<5i2s", 0, 10**5, 10**5, 0, 2, b"a"))
    scipy.io.savemat("a5.mat", {"a": np.ones((7, 9))})
    honest = Path("a5.mat").read_bytes()
    Path("a5.mat").write_bytes(
        honest.replace(struct.pack("<2i", 7, 9), struct.pack("<2i", 10**5, 10**5))
    )
    Path("short.mat").write_bytes(
        honest.replace(struct.pack("<2i", 7, 9), struct.pack("<2i", 8, 9))
    )
    for name in ("a.npy", "a.idx", "a.fvecs", "a4.mat", "a5.mat", "short.mat"):
        message = gpupca.unreadable(name)
        assert "truncated" in message or "claims" in message


def test_npz_takes_the_one_matrix_and_its_labels(gpupca, samples):
    np.savez_compressed("a.npz", x=samples, y=np.array(["é", "b"] * 30), note="hello", scale=3)
    gpupca("convert", "a.npz", "-o", "x.npy", "--index", "index.csv")
    assert_array_equal(np.load("x.npy"), samples)
    assert Path("index.csv").read_text("utf-8-sig").startswith('row,sample_label\n0,"é"\n1,"b"\n')
    np.savez("a.npz", train=samples, test=samples[:9])
    message = gpupca.unreadable("a.npz")
    assert "--variable" in message
    assert "'test'  9 x 12" in message
    assert gpupca.read("a.npz", "--variable", "test").shape == (9, 12)
    assert "no variable 'x'" in gpupca.unreadable("a.npz", "--variable", "x")


@pytest.mark.parametrize("rows", [50, 66_000])
def test_a_compressed_npz_array_is_read_in_pieces(gpupca, rng, rows):
    if rows > 50 and "GPUPCA_LARGE_TESTS" not in os.environ:
        pytest.skip("set GPUPCA_LARGE_TESTS for an array of more than 4 GiB")
    data = np.zeros((rows, 1 << 16), np.uint8)
    data[:, -1] = rng.integers(0, 256, rows)
    np.savez_compressed("x.npz", data)
    gpupca("convert", "x.npz", "-o", "x.npy")
    assert_array_equal(np.load("x.npy", mmap_mode="r")[:, -1], data[:, -1])


def save_mat(name, variables, version):
    if version != "7.3":
        return scipy.io.savemat(
            name, variables, format="4" if version == "4" else "5", do_compression=version == "7"
        )
    with h5py.File(name, "w", userblock_size=512) as file:
        for key, array in variables.items():
            file.create_dataset(key, data=array.T).attrs["MATLAB_class"] = np.array("double", "S7")
    with open(name, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.mark.parametrize("version", ["4", "6", "7", "7.3"])
def test_mat_versions_whole_and_truncated(gpupca, samples, version):
    save_mat("a.mat", {"gnd": np.arange(60.0)[:, None] % 3, "fea": samples}, version)
    found = gpupca("convert", "a.mat", "-o", "x.npy")["input"]
    assert found["n_labels"] == 3
    assert "'fea' is 60 x 12, with a sample per row" in found["notes"][0]
    assert_array_equal(np.load("x.npy"), samples)
    assert_array_equal(gpupca.read("a.mat", "--samples", "columns"), samples.T)
    whole = Path("a.mat").read_bytes()
    for size in (50, len(whole) // 2, len(whole) - 9):
        Path("a.mat").write_bytes(whole[:size])
        assert "truncated" in gpupca.unreadable("a.mat")


def test_a_damaged_compressed_mat_file(gpupca, samples):
    save_mat("a.mat", {"x": samples}, "7")
    damaged = bytearray(Path("a.mat").read_bytes())
    damaged[-100] ^= 1
    Path("a.mat").write_bytes(damaged)
    assert "damaged" in gpupca.unreadable("a.mat")


def test_mat_structs_and_sparse_matrices(gpupca, samples):
    scipy.io.savemat("a.mat", {"set": {"title": "faces", "x": samples}})
    assert_array_equal(gpupca.read("a.mat"), samples)
    assert_array_equal(gpupca.read("a.mat", "--variable", "set.x"), samples)
    scipy.io.savemat("a.mat", {"s": scipy.sparse.csc_array(samples * (samples > 5))})
    assert_array_equal(gpupca.read("a.mat"), samples * (samples > 5))


def test_matlab_images_come_out_upright(gpupca, photos):
    gray = photos[..., 0]
    scipy.io.savemat("stack.mat", {"x": gray.transpose(1, 2, 0)})
    scipy.io.savemat("colour.mat", {"x": photos.transpose(1, 2, 3, 0)})
    scipy.io.savemat("columns.mat", {"x": gray.T.reshape(320, 12)})
    scipy.io.savemat("by_rows.mat", {"x": gray.reshape(12, 320).T})
    assert_array_equal(gpupca.read("stack.mat"), gray)
    assert_array_equal(gpupca.read("colour.mat"), photos)
    assert_array_equal(gpupca.read("columns.mat", "--image-shape", "20x16"), gray)
    assert_array_equal(
        gpupca.read("by_rows.mat", "--image-shape", "20x16", "--pixel-order", "rows"), gray
    )
    gpupca("convert", "photos", "--color", "-o", "out.mat")
    assert_array_equal(scipy.io.loadmat("out.mat")["data"], photos.transpose(1, 2, 3, 0))


def test_a_matlab_model_keeps_its_pixel_order_and_takes_photographs(gpupca, photos):
    columns = photos[..., 0].T.reshape(320, 12)
    scipy.io.savemat("columns.mat", {"x": columns})
    gpupca("fit", "columns.mat", "--image-shape", "20x16", "-k", 4, "-o", "m.npz")
    assert_allclose(np.load("m.npz")["mean"], columns.mean(axis=1), rtol=1e-6)
    gpupca("transform", "m.npz", "columns.mat", "-o", "all.npy")
    Image.fromarray(photos[3, ..., 0]).save("new.png")
    np.save("new.npy", photos[3, ..., 0])
    for name in ("new.png", "new.npy"):
        gpupca("transform", "m.npz", name, "-o", "one.npy")
        assert_allclose(np.load("one.npy")[0], np.load("all.npy")[3], atol=1e-2)
    np.save("stack.npy", photos[..., 0])
    gpupca("fit", "stack.npy", "-k", 4, "-o", "n.npz")
    assert max(gpupca("compare", "m.npz", "n.npz")["component_angles"]) < 0.01


def test_idx_plain_and_gzipped(gpupca, rng):
    for code, kind in [(8, "u1"), (11, ">i2"), (13, ">f4")]:
        array = rng.uniform(0, 200, (6, 4, 5)).astype(kind)
        content = struct.pack(">4B3I", 0, 0, code, 3, *array.shape) + array.tobytes()
        for packed in (content, gzip.compress(content[:50]) + gzip.compress(content[50:])):
            Path("images-idx3").write_bytes(packed)
            assert_array_equal(gpupca.read("images-idx3"), array)
            Path("images-idx3").write_bytes(packed[:-1])
            assert "truncated" in gpupca.unreadable("images-idx3")


@pytest.mark.parametrize(
    ("name", "kind"), [("a.fvecs", "f4"), ("a.bvecs", "u1"), ("a.ivecs", "i4")]
)
def test_vecs(gpupca, rng, name, kind):
    array = rng.uniform(0, 200, (6, 5)).astype(kind)
    records = [struct.pack("<i", 5) + row.tobytes() for row in array]
    Path(name).write_bytes(b"".join(records))
    assert_array_equal(gpupca.read(name), array)
    records[2] = b"\4" + records[2][1:]
    Path(name).write_bytes(b"".join(records))
    assert "vector 2 has length 4" in gpupca.unreadable(name)


def real_arrays(value, name):
    """The real matrices and vectors in what loadmat gives, with those in single structs."""
    value = value.toarray() if scipy.sparse.issparse(value) else value
    if type(value) is not np.ndarray:
        return {}
    if value.dtype.names and value.shape == (1, 1):
        fields = [real_arrays(value[0, 0][field], f"{name}.{field}") for field in value.dtype.names]
        return {key: array for found in fields for key, array in found.items()}
    return {name: value} if value.dtype.kind in "biuf" and value.size > 0 else {}


def files_in(folder, pattern):
    files = sorted(folder.glob(pattern))
    assert files, f"{folder} has no {pattern}"
    return files


def test_every_sample_mat_file_as_scipy_reads_it(gpupca, data_dir):
    for path in files_in(data_dir / "formats/mat", "*.mat"):
        if "hdf5" in path.name:
            assert_allclose(gpupca.read(path), [np.arange(9) * np.pi / 4])
            continue
        variables = {
            k: v
            for k, v in scipy.io.loadmat(path, spmatrix=False).items()
            if not k.startswith("__")
        }
        arrays = {k: a for name, v in variables.items() for k, a in real_arrays(v, name).items()}
        for name, array in arrays.items():
            expected = np.moveaxis(array, -1, 0) if array.ndim == 3 else array
            assert_array_equal(gpupca.read(path, "--variable", name), expected, err_msg=path.name)
        if all(array.size == 1 for array in arrays.values()):
            assert "no matrix of real numbers" in gpupca.unreadable(path), path.name


def test_every_sample_npy_file_as_numpy_reads_it(gpupca, data_dir):
    for path in files_in(data_dir / "formats/npy", "*.npy"):
        with warnings.catch_warnings(action="ignore"):
            expected = np.load(path)
        if expected.ndim == 1:
            assert "1 dimension" in gpupca.unreadable(path)
        else:
            assert_array_equal(gpupca.read(path), expected)


def test_integers_that_float64_would_round_are_refused(gpupca):
    times = np.c_[np.arange(50) % 7, 1_700_000_000_000_000_000 + 37 * np.arange(50)]
    np.save("c.npy", times)
    np.save("fortran.npy", np.asfortranarray(times.astype(">u8")))
    np.save("columns.npy", times.T.copy())
    np.savetxt("t.csv", times, "%d", ",", header="level,time", comments="")
    for line in ("c.npy", "fortran.npy", "columns.npy --samples columns", "t.csv"):
        message = gpupca.unreadable(*line.split())
        assert "feature 2 has" in message or "column 2 ('time') has" in message
        assert "subtract 1700000000000000000 from it" in message
    times[:, 1] += 10**14 * np.arange(50)  # now the rounding is negligible
    np.savez("long.npz", data=times, ids=times[:, 1])
    assert_array_equal(gpupca.read("long.npz", "--index", "index.csv"), times.astype(float))
    assert str(times[1, 1]) in Path("index.csv").read_text()


def test_our_own_mat_file_keeps_its_names_and_labels(gpupca):
    Path("t.csv").write_text("who,kind,größe,b\nÅsa,x,1,5\nBo,,7,3\n李,x,4,9\n")
    gpupca("convert", "t.csv", "-o", "direct.csv")
    gpupca("convert", "t.csv", "-o", "t.mat")
    gpupca("convert", "t.mat", "-o", "again.csv")
    assert Path("again.csv").read_text() == Path("direct.csv").read_text()
    assert "李" in Path("again.csv").read_text()


def test_names_and_labels_beside_an_array(gpupca):
    texts = {"names": ["Åsa", "Bo"], "labels": ["x", "y"], "feature_names": ["p", "q"]}
    np.savez("t.npz", data=[[1, 5], [7, 3]], **texts)
    cells = {name: np.array(values, object) for name, values in texts.items()}
    scipy.io.savemat("t.mat", {"data": [[1, 5], [7, 3]], **cells})
    for path in ("t.npz", "t.mat"):
        gpupca("convert", path, "-o", "t.csv")
        lines = Path("t.csv").read_text("utf-8-sig").replace('"', "").splitlines()
        assert lines == ["sample_name,sample_label,p,q", "Åsa,x,1,5", "Bo,y,7,3"]


@pytest.mark.parametrize("bands", ["first", "last"])
def test_a_cube_has_its_pixels_as_samples(gpupca, rng, bands):
    cube = rng.integers(-900, 900, (7, 5, 4), np.int16)
    stored = cube if bands == "last" else np.moveaxis(cube, 2, 0)
    np.save("cube.npy", stored)
    scipy.io.savemat("cube.mat", {"cube": stored})
    assert np.array_equal(gpupca.read("cube.npy", "--bands", bands), cube.reshape(35, 4))
    assert np.array_equal(gpupca.read("cube.mat", "--bands", bands), cube.reshape(35, 4, order="F"))
    gpupca("fit", "cube.npy", "--bands", bands, "-k", 4, "-o", "m.npz")
    gpupca("reconstruct", "m.npz", "cube.npy", "-o", "again.npy")
    assert np.allclose(np.load("again.npy"), cube.reshape(35, 4), atol=1e-2)
    assert "no cube" in gpupca.unreadable("again.npy", "--bands", bands)
