"""Dask arrays."""

import contextlib
import os
import signal

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

import gpupca
from gpupca import PCA, IncrementalPCA, TruncatedSVD

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")


def assert_same_model(ours, expected):
    assert ours.n_samples_ == expected.n_samples_
    assert_allclose(ours.explained_variance_, expected.explained_variance_, 1e-9)
    assert_allclose(ours.components_, expected.components_, atol=1e-6)


@pytest.mark.parametrize("chunks", [(3, 12), (33, 5), ((0, 79, 1, 0), (12,))])
@pytest.mark.parametrize("weighted", [False, True])
def test_any_blocks_give_the_fit_of_the_whole(X, chunks, weighted):
    weights = np.arange(80) % 3 if weighted else None
    settings = {"n_components": 4, "standardize": True, "whiten": True}
    expected = PCA(**settings).fit(X, sample_weight=weights)
    for kind in (PCA, IncrementalPCA):
        pca = kind(**settings)
        scores = pca.fit_transform(da.from_array(X, chunks), sample_weight=weights)
        assert_same_model(pca, expected)
        assert_allclose(scores.compute(), expected.transform(X), atol=1e-6)


def test_results_are_lazy_and_of_the_model_as_it_was(X):
    pca, reads = PCA(3).fit(X), []
    blocks = da.from_array(X, (30, 12)).map_blocks(lambda b: reads.append(1) or b, meta=X[:0])
    expected = pca.inverse_transform(pca.transform(X)), pca.reconstruction_error(X)
    lazy = pca.inverse_transform(pca.transform(blocks)), pca.reconstruction_error(blocks)
    pca.fit(X[:10])
    assert reads == [] and (lazy[0].shape, lazy[1].shape) == ((80, 12), (80,))
    for found, wanted in zip(dask.compute(*lazy), expected, strict=True):
        assert_allclose(found, wanted)


def test_blocks_of_unknown_size(X):
    blocks = da.from_array(X, (30, 12))
    assert_same_model(PCA(3).fit(blocks[blocks[:, 0] > 5]), PCA(3).fit(X[X[:, 0] > 5]))


@pytest.mark.parametrize(("features", "sparse"), [(30, True), (200_000, True), (200_000, False)])
def test_sparse_and_wide_blocks(features, sparse):
    """A matrix of 200,000 x 200,000 would take 320 GB."""
    values = scipy.sparse.random(40, features, 20 / features, "csr", random_state=0)
    blocks = da.from_array(values.toarray(), (10, features), name=False)
    pca = PCA(3).fit(blocks.map_blocks(scipy.sparse.csr_matrix) if sparse else blocks)
    assert_allclose(pca.explained_variance_, PCA(3).fit(values).explained_variance_, 1e-8)


def test_what_reads_an_array_whole_keeps_its_sparse_blocks_and_masks(X):
    blocks = da.from_array(X, (30, 12)).map_blocks(scipy.sparse.csr_array)
    expected = TruncatedSVD(3).fit(X).singular_values_
    assert_allclose(TruncatedSVD(3).fit(blocks).singular_values_, expected)
    pca = PCA(3).fit(X)
    assert_allclose(pca.control_limits(blocks), pca.control_limits(X))
    masked = da.from_array(np.ma.masked_equal(X, X[40, 2]), (30, 5))
    for estimator in (TruncatedSVD(3), PCA("intrinsic")):
        with pytest.raises(ValueError, match=r"\(40, 2\) is masked"):
            estimator.fit(masked)


@pytest.mark.parametrize("missing", ["drop", "impute"])
def test_blocks_with_gaps_give_the_fit_of_the_whole(X, missing):
    X[7, 1] = np.nan
    masked = np.ma.masked_equal(X, X[40, 2])
    expected = PCA(3, missing=missing).fit(masked)
    blocks = da.from_array(masked, (30, 5))
    unknown_size = blocks.map_blocks(np.ma.copy, chunks=((np.nan,) * 3, blocks.chunks[1]))
    for rows in (blocks, unknown_size):
        pca = PCA(3, missing=missing).fit(rows)
        assert_same_model(pca, expected)
    integers = np.ma.array(10 * masked.filled(0)[8:] + 40, "int16", mask=masked.mask[8:])
    found = [PCA(3, missing=missing).fit(rows) for rows in (integers, da.from_array(integers, 30))]
    assert_allclose(found[0].explained_variance_, found[1].explained_variance_, 1e-4)
    assert_allclose(pca.transform(blocks).compute(), expected.transform(masked))


def test_a_tall_block_is_summed_up_where_it_lies(X):
    sent = [gpupca._dask.summed_block(PCA(), block, None, 0) for block in (X, X[:5])]
    assert [(len(part["waiting_rows"]), "triangle" in part) for part in sent] == [
        (0, True),
        (5, False),
    ]


def test_a_bad_value_is_named_with_its_block(X):
    X[65, 2] = np.nan
    with pytest.raises(ValueError, match=r"block 2 .* NaN .*row 5"):
        PCA(3).fit(da.from_array(X, (30, 12)))


def test_a_fit_on_a_cluster_outlives_a_killed_worker(X, tmp_path):
    distributed = pytest.importorskip("distributed")
    mark = tmp_path / "killed"

    def kill_once(block, block_id=None):
        if block_id[0] == 12 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    blocks = da.from_array(X, (4, 12)).map_blocks(kill_once, meta=X[:0])
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    cluster = distributed.LocalCluster(host="127.0.0.1", **settings)
    try:
        with cluster.get_client():
            pca = gpupca.PCA(4).fit(blocks)
            scores = pca.transform(blocks).compute()
    finally:
        # Dask gives its workers 5 s to stop, which a busy machine may not keep. They are killed.
        with contextlib.suppress(TimeoutError):
            cluster.close()
    assert mark.exists()
    assert_same_model(pca, PCA(4).fit(X))
    assert_allclose(scores, pca.transform(X))
