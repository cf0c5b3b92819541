"""Sheets, the report page and compress."""

import base64
import io
import os
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas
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


def test_users_choose_the_samples_and_the_columns(gpupca, photos):
    gpupca(
        "convert", "photos", "--color", "-o", "s.png", "--show", "b/06.png,c,0-1", "--columns", 4
    )
    assert Image.open("s.png").size == (4 * 86 + MARGIN, 2 * 120 + MARGIN)
    for place, row in enumerate([6, 9, 10, 11, 0, 1]):
        assert_array_equal(tile("s.png", *divmod(place, 4)), photos[row])
    assert "'12' is no" in gpupca.refusal("convert", "photos", "-o", "t.png", "--show", "12")
    assert "for a sheet" in gpupca.refusal("convert", "photos", "-o", "t.npy", "--show", "1")


def stretched(images):
    return 255 * (images - np.nanmin(images)) / (np.nanmax(images) - np.nanmin(images))


def test_whitened_and_inverted_images_are_drawn(gpupca, photos):
    gpupca("fit", "photos", "-k", 5, "--whiten", "zca", "-o", "m.npz")
    for command, source in (("transform", "photos"), ("inverse", "transform.npy")):
        gpupca(command, "m.npz", source, "-o", command + ".npy")
        gpupca(command, "m.npz", source, "-o", "s.png")
        expected = stretched(np.load(command + ".npy").reshape(12, 20, 16))
        assert_allclose(tile("s.png", 1, 2), expected[10], atol=0.51)
    gpupca("fit", "photos", "-k", 5, "-o", "m.npz")
    assert "--plot" in gpupca.refusal("transform", "m.npz", "photos", "-o", "t.png")


def test_impute_draws_the_incomplete_images_above_their_estimates(gpupca, photos):
    images = photos[..., 0].astype(np.float32)
    images[7, 5:9] = np.nan
    np.save("x.npy", images)
    gpupca("impute", "x.npy", "-k", 3, "-o", "s.png")
    gpupca("impute", "x.npy", "-k", 3, "-o", "filled.npy")
    assert_allclose(tile("s.png", 0, 0), np.nan_to_num(stretched(images[7])), atol=0.51)
    assert_allclose(tile("s.png", 1, 0), np.load("filled.npy")[7], atol=3)


def svg_elements(name, tag):
    return list(ElementTree.parse(name).iter("{http://www.w3.org/2000/svg}" + tag))


def plot_with_labels(gpupca, labels, name):
    values = np.random.default_rng(0).normal(size=(len(labels), 3))
    pandas.DataFrame(values, columns=list("abc")).assign(kind=labels).to_csv("t.csv", index=False)
    gpupca("fit", "t.csv", "--label-column", "kind", "-o", "m.npz")
    gpupca("transform", "m.npz", "t.csv", "-o", "s.npy", "--plot", name)


def test_svg_and_png_show_the_same_plot_with_labels_in_natural_order(gpupca):
    for name in ("p.svg", "p.png"):
        plot_with_labels(gpupca, ["s10", "s2", "<s1>\x1b\uffff"] * 4, name)
    legend = [text.text.strip() for text in svg_elements("p.svg", "text")][-3:]
    assert legend == ["<s1>", "s2", "s10"]
    picture = Image.open("p.png")
    for disk in svg_elements("p.svg", "circle"):
        pixel = picture.getpixel((float(disk.get("cx")), float(disk.get("cy"))))
        color = np.array(list(bytes.fromhex(disk.get("fill")[1:])))
        assert_allclose(pixel, 0.85 * color + 0.15 * 255, atol=36)  # a grid line may lie below


def test_numbers_as_labels_get_a_scale_from_dark_to_light(gpupca):
    plot_with_labels(gpupca, np.arange(20) / 4, "p.svg")
    colors = [list(bytes.fromhex(disk.get("fill")[1:])) for disk in svg_elements("p.svg", "circle")]
    assert len(colors) == 20 and all(np.diff(np.dot(colors, [0.3, 0.59, 0.11])) > 0)


def test_thumbnails_hide_no_point(gpupca, rng):
    np.save("x.npy", rng.integers(0, 256, (300, 8, 8), np.uint8))
    gpupca("fit", "x.npy", "-k", 2, "-o", "m.npz")
    gpupca("transform", "m.npz", "x.npy", "-o", "s.npy", "--plot", "p.svg")

    def places(tag, *names):
        return np.array(
            [[float(e.get(name)) for name in names] for e in svg_elements("p.svg", tag)]
        )

    points, boxes = (
        places("circle", "cx", "cy")[:, None],
        places("image", "x", "y", "width", "height"),
    )
    assert len(points) == 300 and len(boxes) > 10
    assert (
        not ((points > boxes[:, :2] - 3) & (points < boxes[:, :2] + boxes[:, 2:] + 3)).all(2).any()
    )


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
    gpupca("fit", Path("photos").absolute(), "-k", 5, "--report", "r.html")
    page = Page("r.html")
    assert label in page.text
    assert os.getcwd() not in Path("r.html").read_text()
    assert not page.all("script") + page.all("b") + page.all("link")
    assert len(page.all("image")) > 30
    for image in page.all("image"):
        Image.open(io.BytesIO(base64.b64decode(image["href"].split(",")[1], validate=True))).load()


def test_the_report_leads_with_findings_and_names_its_variables(gpupca, samples):
    names = [f"<v{j}>" for j in range(12)]
    pandas.DataFrame(samples, [f"s{i}" for i in range(60)], names).to_csv("t.csv")
    gpupca("fit", "t.csv", "--report", "r.html")
    text = Page("r.html").text
    order = ["Importance", "Biplot", "s59", "Loadings", "Outliers", "How it was computed", "Solver"]
    assert sorted(order, key=text.index) == order
    assert all(name in text for name in names)


@pytest.mark.parametrize("k", [0, 1, 2])
def test_the_report_of_a_table_names_its_outlier(gpupca, rng, k):
    values = rng.normal(size=(40, 2)) @ rng.normal(size=(2, 6)) * 3
    values[17] += 1 if k == 2 else 0
    np.save("data.npy", values)
    gpupca("fit", "data.npy", "-k", k, "-o", "m.npz", "--report", "r.html")
    worst = gpupca("outliers", "m.npz", "data.npy")["farthest"][0]["row"]
    assert k < 2 or worst == 17
    page = Path("r.html").read_text()
    assert page.split("<h2>Outliers")[1].split("<td")[1].startswith(f' class="number">{worst}<')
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
    used = int(re.search(r"With (\d+) component", page)[1])
    assert 0 < used < rank
