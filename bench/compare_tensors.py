#!/usr/bin/env python3
"""Check and time the Python package on PyTorch's and CuPy's arrays in a GPU's memory."""

import argparse
import importlib.util
from functools import partial
from typing import Any

import harness
import numpy as np
import torch

import gpupca


def face_like(rows: int, columns: int, device: str) -> torch.Tensor:
    """Bytes whose variances fall as those of face images do."""
    torch.manual_seed(0)
    spread = torch.arange(1, columns + 1, device=device) ** -0.6
    axes = torch.linalg.qr(torch.randn(columns, columns, device=device)).Q
    data = torch.randn(rows, columns, device=device) * spread @ axes
    return (128 + 40 * data / data.std()).clamp(0, 255).to(torch.uint8)


def check(data: Any, k: int) -> None:
    """Against float64 on the host. The results must be of the input's kind, and on its device."""
    pca = gpupca.PCA(k).fit(data)
    scores = pca.transform(data)
    rebuilt = pca.inverse_transform(scores)
    for result in (scores, rebuilt):
        if type(result) is not type(data) or result.device != data.device:
            raise AssertionError(f"a result is a {type(result)} on {result.device}")
    host, found = (torch.as_tensor(array).cpu().double().numpy() for array in (data, scores))
    np.testing.assert_allclose(pca.explained_variance_, harness.reference_variances(host, k), 1e-4)
    expected = (host - host.mean(axis=0)) @ pca.components_.T
    np.testing.assert_allclose(found, expected, atol=1e-5 * np.abs(expected).max())


def check_layouts_and_streams(device: str) -> None:
    data = face_like(3000, 500, device)
    for tensor in (data, data / 255, data.double(), data.T, data[::2, 3:], data.half()):
        check(tensor, 20)
    if device == "cpu":
        return
    with torch.cuda.stream(torch.cuda.Stream()):
        late = torch.zeros_like(data)
        torch.cuda._sleep(200_000_000)  # so that a fit which does not wait would see zeros
        check(late.copy_(data), 20)
    if importlib.util.find_spec("cupy"):
        check(importlib.import_module("cupy").asarray(data), 20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true", help="use tensors on the CPU")
    device = "cpu" if parser.parse_args().rehearse else "cuda"
    check_layouts_and_streams(device)
    print(f"Tensors on {device} give the right results.")
    if device == "cpu":
        return

    def finished(work: Any) -> None:
        work()
        torch.cuda.synchronize()

    def race(name: str, ours: Any, theirs: Any) -> None:
        harness.print_race(name, partial(finished, ours), partial(finished, theirs))

    harness.print_heading("PyTorch")
    data, k = face_like(13233, 2914, device), 150
    pca = gpupca.PCA(k).fit(data)
    mean, axes = (torch.as_tensor(array, device=device) for array in (pca.mean_, pca.components_))
    lowrank = partial(torch.pca_lowrank, q=k + k // 4 + 10, niter=3)
    race("fit, 13,233 x 2914 bytes", lambda: pca.fit(data), lambda: lowrank(data.float()))
    race("transform", lambda: pca.transform(data), lambda: (data - mean) @ axes.T)


if __name__ == "__main__":
    main()
