"""Sheets, the report page and compress."""

import base64
import io
import os
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.decomposition import PCA

ZOOM = 5  # of pictures 20 high
MARGIN = 6
CAPTION = 14


def tile(name, row, column):
    top = MARGIN + row * (20 * ZOOM + CAPTION + MARGIN)
    left = MARGIN + column * (16 * ZOOM + MARGIN)
    return np.asarray(Image.open(name))[top::ZOOM, left::ZOOM][:20, :16].astype(float)


@pytest.mark.parametrize("flat", [False, True])
def test_eigenfaces_are_upright_and_at_full_contrast(gpupca, photos, flat):
    stack = photos[..., 0].transpose(1, 2, 0)
    scipy.io.savemat("faces.mat", {"x": stack.reshape(320, 12, order="F") if flat else stack})
    gpupca("fit", "faces.mat", "--samples", "columns", "-k", 3, "-o", "m.npz")
    gpupca("eigenfaces", "m.npz", "-o", "sheet.png", *(["--image-shape", "20x16"] if flat else []))
    model = np.load("m.npz")
    for column, vector in enumerate([model["mean"], *model["components"]]):
        expected = 255 * (vector - vector.min()) / np.ptp(vector)
        assert_allclose(tile("sheet.png", 0, column), expected.reshape(16, 20).T, atol=0.51)


def test_originals_stand_above_each_reconstruction(gpupca, photos):
    gpupca("fit", "photos", "--color", "-k", 11, "-o", "m.npz")
    gpupca("reconstruct", "m.npz", "photos", "-k", "0,11", "-n", 4, "-o", "sheet.png")
    assert_array_equal(tile("sheet.png", 0, 2), photos[6])
    assert_allclose(tile("sheet.png", 1, 2), photos.mean(axis=0), atol=0.51)
    assert_array_equal(tile("sheet.png", 2, 2), photos[6])


class Page(HTMLParser):
    def __init__(self, name):
        super().__init__()
        self.elements = []
        self.text = ""
        self.feed(Path(name).read_text())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.text += text

    def all(self, tag):
        return [attributes for name, attributes in self.elements if name == tag]


def test_the_report_is_self_contained_and_keeps_text_as_text(gpupca, photos):
    label = '<script>alert("&amp;")<b x=\''
    os.rename("photos/a", f"photos/{label}")
    os.rename(b"photos/b", b"photos/\xff")
    gpupca("fit", "photos", "-k", 5, "-o", "m.npz", "--report", "r.html")
    page = Page("r.html")
    assert label in page.text
    assert not page.all("script") + page.all("b") + page.all("link")
    assert len(page.all("svg")) == len(page.all("img")) == 3
    for image in page.all("img"):
        Image.open(io.BytesIO(base64.b64decode(image["src"].split(",")[1], validate=True))).load()
    assert len({circle["fill"] for circle in page.all("circle")[-12:]}) == 3


@pytest.mark.parametrize("k", [0, 1, 2])
def test_the_report_of_a_table_names_its_outlier(gpupca, rng, k):
    values = rng.normal(size=(40, 2)) @ rng.normal(size=(2, 6)) * 3
    values[17] += 1 if k == 2 else 0
    np.save("data.npy", values)
    gpupca("fit", "data.npy", "-k", k, "-o", "m.npz", "--report", "r.html")
    pca = PCA(k).fit(values)
    centered = values - pca.mean_
    worst = ((centered - centered @ pca.components_.T @ pca.components_) ** 2).sum(axis=1).argmax()
    page = Path("r.html").read_text()
    assert page.split("<tr><td>")[1].startswith(f"{worst}<")
    assert "nan" not in page


def test_compress_is_a_pca_of_each_channels_rows(gpupca, photos):
    found = gpupca("compress", "photos/a/00.png", "-k", 4, "-o", "x.png")
    rebuilt = np.asarray(Image.open("x.png")).astype(float)
    for channel in range(3):
        rows = photos[0, ..., channel].astype(float)
        pca = PCA(4).fit(rows)
        expected = pca.inverse_transform(pca.transform(rows)).clip(0, 255)
        assert_allclose(rebuilt[..., channel], expected, atol=0.51)
    lost = rebuilt - photos[0]
    assert found["psnr"] == pytest.approx(10 * np.log10(255**2 / np.mean(lost**2)))
    assert found["error"] == pytest.approx(np.linalg.norm(lost) / np.linalg.norm(photos[0]))


def test_compress_keeps_16_bits(gpupca, rng):
    deep = rng.integers(0, 65536, (9, 6), np.uint16)
    Image.fromarray(deep).save("deep.png")
    assert gpupca("compress", "deep.png", "-k", "all", "-o", "x.png")["error"] == 0
    assert_array_equal(Image.open("x.png"), deep)


@pytest.mark.parametrize(("rank", "k"), [(12, "all"), (3, 3), (3, 5)])
def test_the_report_ranks_no_rounding_errors(gpupca, samples, rank, k):
    np.save("x.npy", samples[:, :rank] @ np.random.default_rng(2).normal(size=(rank, 12)))
    gpupca("fit", "x.npy", "-k", k, "-o", "m.npz", "--report", "r.html")
    page = Path("r.html").read_text()
    assert "nothing to rank" in page
    assert "<th>Q</th>" not in page
