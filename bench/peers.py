"""The other ways to the top k components. Each returns their variances, on the host."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from harness import Trial, timed


def by_estimator(estimator: Any, data: Any) -> Any:
    return estimator.fit(data).explained_variance_.tolist()


def by_faiss(data: Any, k: int) -> Any:
    import faiss

    n, p = data.shape
    pca = faiss.PCAMatrix(p, k)
    pca.max_points_per_d = n  # it would train on a subset
    pca.train(data)
    return faiss.vector_to_array(pca.eigenvalues)[:k] / (n - 1)


def by_numpy(data: Any, k: int) -> Any:
    """syrk on the shorter side, then LAPACK's solver for the top k."""
    import scipy.linalg

    centered = data - data.mean(axis=0)
    wide = len(data) < data.shape[1]
    square = centered @ centered.T if wide else centered.T @ centered
    top = (len(square) - k, len(square) - 1)
    values, vectors = scipy.linalg.eigh(square, subset_by_index=top, check_finite=False)
    if wide:
        vectors = centered.T @ (vectors / values**0.5)
    return values[::-1] / (len(data) - 1)


def by_cuml_recipe(xp: Any, data: Any, k: int) -> Any:
    """cuML's steps: center, the p x p product, all p eigenpairs."""
    floats = xp.asarray(data).astype("float32", copy=False)
    centered = floats - floats.mean(axis=0)
    values, _ = xp.linalg.eigh(centered.T @ centered)
    return (values[::-1][:k] / (len(data) - 1)).tolist()


def by_torch_eigh(data: Any, device: str, k: int) -> Any:
    import torch

    floats = data.to(device).float()
    centered = floats - floats.mean(dim=0)
    wide = len(data) < data.shape[1]
    values, vectors = torch.linalg.eigh(centered @ centered.T if wide else centered.T @ centered)
    if wide:
        vectors = centered.T @ (vectors[:, -k:] / values[-k:].sqrt())
    return (values[-k:].flip(0) / (len(data) - 1)).tolist()


def by_torch_lowrank(data: Any, device: str, k: int, size: int, iterations: int) -> Any:
    import torch

    torch.manual_seed(0)
    floats = data.to(device)
    floats = floats if floats.is_floating_point() else floats.float()
    _, values, _ = torch.pca_lowrank(floats, q=min(size, *data.shape), niter=iterations)
    return (values[:k] ** 2 / (len(data) - 1)).tolist()


def cheapest_first(k: int) -> list[tuple[int, int]]:
    """Sketch sizes and iterations for a randomized SVD, by the vectors that they multiply."""
    settings = [(size, i) for size in {k + 10, k + k // 4 + 10, 2 * k + 10} for i in range(1, 8)]
    return sorted(settings, key=lambda setting: setting[0] * (setting[1] + 1))


def torch_lowrank_settings(data: Any, device: str, k: int) -> Iterator[tuple[str, Trial]]:
    for size, iterations in cheapest_first(k):
        fit = partial(by_torch_lowrank, data, device, k, size, iterations)
        yield f"torch.pca_lowrank q={size} niter={iterations}", timed(fit)
