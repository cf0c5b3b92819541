"""The C API, through ctypes, as another language would call it."""

import ctypes
from ctypes import byref, c_double, c_int32, c_int64, c_size_t, c_void_p

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gpupca import PCA

OK, INPUT_ERROR, FILE_ERROR, MEMORY_ERROR = range(4)
TYPES = {"uint8": 0, "float32": 3, "float64": 4}


class Matrix(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("type", c_int32), ("sizes", c_int64 * 4))


class Options(ctypes.Structure):
    _fields_ = (
        ("n_components", c_int64),
        ("variance_fraction", c_double),
        *((name, c_int32) for name in ("whiten", "standardize", "ddof", "missing")),
        ("weights", c_void_p),
    )


def matrix(array):
    sizes = (*array.shape, *(stride // array.itemsize for stride in array.strides))
    return byref(Matrix(array.ctypes.data, TYPES[array.dtype.name], sizes))


@pytest.fixture
def c(command):
    library = ctypes.CDLL(command.parents[1] / "lib/libgpupca_model.so")
    library.gpupca_last_error.restype = ctypes.c_char_p
    return library


def test_a_fit_in_column_order_is_pythons(c, X, tmp_path):
    X, weights, model = np.asfortranarray(X), np.arange(80.0) % 3, c_void_p()
    options = Options(0, 0.9, whiten=1, standardize=1, ddof=1, weights=weights.ctypes.data)
    assert c.gpupca_fit(None, matrix(X), byref(options), byref(model)) == OK
    pca = PCA(0.9, whiten=True, standardize=True, ddof=1).fit(X, sample_weight=weights)
    assert c.gpupca_model_n_outputs(model) == pca.n_components_
    names = "components mean scale singular_values explained_variance explained_variance_ratio"
    for number, name in enumerate(names.split()):
        expected = np.atleast_2d(getattr(pca, name + "_"))
        out = np.zeros(expected.shape, order="F")
        assert c.gpupca_model_array(model, number, matrix(out)) == OK
        assert_allclose(out, expected, 1e-12)

    size, loaded = c_size_t(), c_void_p()
    assert c.gpupca_model_save_bytes(model, None, c_size_t(0), byref(size)) == OK
    buffer = ctypes.create_string_buffer(size.value)
    assert c.gpupca_model_save_bytes(model, buffer, c_size_t(9), byref(size)) == INPUT_ERROR
    assert c.gpupca_model_save_bytes(model, buffer, size, byref(size)) == OK
    c.gpupca_model_free(model)
    (tmp_path / "m.npz").write_bytes(buffer.raw)
    assert_array_equal(PCA.load(tmp_path / "m.npz").components_, pca.components_)
    assert c.gpupca_model_load_bytes(None, buffer, size, byref(loaded)) == OK
    ctypes.memset(buffer, 0, size.value)
    scores = np.zeros((80, pca.n_components_), np.float32)
    assert c.gpupca_transform(loaded, matrix(X), matrix(scores)) == OK
    assert_allclose(scores, pca.transform(X), atol=1e-6)
    assert c.gpupca_inverse_transform(loaded, matrix(scores), matrix(X[:5])) == INPUT_ERROR
    c.gpupca_model_free(loaded)


def test_every_failure_is_a_status_and_a_message(c, X):
    model, context = c_void_p(1), c_void_p()

    def failure(function, *arguments):
        status = function(*arguments, byref(model))
        assert not model
        return status, c.gpupca_last_error().decode()

    assert failure(c.gpupca_fit, None, None, None) == (INPUT_ERROR, "a matrix is NULL")
    assert (
        failure(c.gpupca_fit, None, matrix(X), byref(Options(whiten=7)))[1] == "7 is no whitening"
    )
    assert failure(c.gpupca_model_load, None, b"/no/such.npz")[0] == FILE_ERROR
    assert failure(c.gpupca_model_load_bytes, None, b"PK\3\4", c_size_t(4))[0] == FILE_ERROR
    assert c.gpupca_context_create(1, 1, c_int64(100), byref(context)) == OK
    assert failure(c.gpupca_fit, context, matrix(X), None)[0] == MEMORY_ERROR
    c.gpupca_context_free(context)
    X[3, 4] = np.nan
    assert "row 3" in failure(c.gpupca_fit, None, matrix(X), None)[1]
    assert c.gpupca_transform(None, matrix(X), matrix(X)) == INPUT_ERROR
