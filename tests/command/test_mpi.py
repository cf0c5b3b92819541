import json
import os
import subprocess

import numpy as np
import pytest
import scipy.sparse


@pytest.fixture
def mpi(gpupca):
    program = gpupca.program.with_name("gpupca-mpi")
    if not program.exists():
        pytest.skip("gpupca was built without MPI")
    settings = {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_pml": "ob1",  # no search for network cards
        "OMPI_MCA_btl": "^openib,ofi,tcp",
        "OMPI_MCA_odls_base_sigkill_timeout": "0",
        "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI leaks
    }

    def run(ranks, *arguments):
        line = ["mpirun", "--oversubscribe", "-n", ranks, program, "fit", *arguments]
        return subprocess.run(
            list(map(str, line)),
            capture_output=True,
            text=True,
            env=os.environ | settings,
            timeout=120,
        )

    return run


def assert_is_the_pca_of(data, result):
    assert result.returncode == 0, result.stderr
    _, values, vectors = np.linalg.svd(data - data.mean(axis=0), full_matrices=False)
    model = np.load("model.npz")
    np.testing.assert_allclose(model["singular_values"], values[:4], rtol=5e-5)
    np.testing.assert_allclose(abs(model["components"] @ vectors[:4].T), np.eye(4), atol=1e-3)


@pytest.mark.parametrize(
    ("ranks", "solver"),
    [(1, "auto"), (2, "covariance"), (2, "gram"), (3, "lanczos"), (3, "svd"), (3, "randomized")],
)
def test_ranks_share_one_file(mpi, samples, ranks, solver):
    result = mpi(ranks, "data.npy", "-k", 4, "--solver", solver, "-o", "model.npz", "--json")
    assert_is_the_pca_of(samples, result)
    printed = json.loads(result.stdout)
    assert (printed["ranks"], printed["solver"] == solver) == (ranks, solver != "auto")


def test_ranks_share_one_folder(gpupca, mpi, photos):
    result = mpi(3, "photos", "-k", 4, "-o", "model.npz", "--report", "page.html")
    assert_is_the_pca_of(gpupca.read("photos").reshape(12, -1).astype(float), result)
    assert list(np.load("model.npz")["image_shape"]) == [20, 16, 1]


def test_each_rank_may_have_its_own_file_of_any_size(mpi, samples):
    for rank, shard in enumerate(np.split(samples, [0, 1])):
        np.save(f"part{rank}.npy", shard)
    result = mpi(3, "part{rank}.npy", "-k", 4, "-o", "model.npz", "--json")
    assert_is_the_pca_of(samples, result)
    assert json.loads(result.stdout)["n_samples"] == 60


def test_bad_input_on_one_rank_fails_all_with_its_message(mpi, samples):
    np.save("part0.npy", samples)
    np.savetxt("table0.csv", samples[:, :2], delimiter=",", header="a,b", comments="")
    np.savetxt("table1.csv", samples[:, :2], delimiter=",", header="b,a", comments="")
    samples[55, 3] = np.inf
    np.save("data.npy", samples)
    for name, words in (
        ("data.npy", "rank 1: the data holds infinity at row 55, column 3"),
        ("part{rank}.npy", "rank 1: part1.npy"),
        ("table{rank}.csv", "column names"),
    ):
        result = mpi(2, name, "-k", 2, "-o", "model.npz")
        assert result.returncode == 2
        assert result.stderr.count(words) == 1
    assert not os.path.exists("model.npz")


def test_sparse_and_weighted_shards(mpi):
    counts = np.random.default_rng(0).poisson(0.3, (50, 9))
    scipy.sparse.save_npz("counts.npz", scipy.sparse.csc_array(counts))
    result = mpi(3, "counts.npz", "-k", 3, "-o", "m.npz")
    assert result.returncode == 0, result.stderr
    expected = np.linalg.eigvalsh(np.cov(counts.T))[:-4:-1]
    np.testing.assert_allclose(np.load("m.npz")["explained_variance"], expected, rtol=1e-9)
    np.save("w.npy", np.arange(50) % 4)
    assert mpi(3, "counts.npz", "--weights", "w.npy", "-k", 3, "-o", "m.npz").returncode == 0
    expected = np.linalg.eigvalsh(np.cov(counts.T, fweights=np.load("w.npy")))[:-4:-1]
    np.testing.assert_allclose(np.load("m.npz")["explained_variance"], expected, rtol=1e-9)
