"""The report in Chromium, at the widths of a desktop and a phone."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas
import pytest
from playwright.sync_api import sync_playwright

BUILD = Path(__file__).resolve().parents[2] / "build"

# For each drawing that is shown: its texts' boxes and sizes on the screen, and its own box.
MEASURE = """() => [...document.querySelectorAll("svg")]
.filter(svg => svg.checkVisibility()).map(svg => ({
  box: svg.getBoundingClientRect().toJSON(),
  texts: [...svg.querySelectorAll("text")].map(text => ({
    text: text.textContent,
    size: text.getAttribute("font-size") * svg.getScreenCTM().a,
    ...text.getBoundingClientRect().toJSON()}))}))"""


def spectra(folder):
    """Three bands of random heights, with one height as the label."""
    rng = np.random.default_rng(0)
    wavelengths, heights = np.arange(900, 1700, 4), rng.random((80, 3))
    bands = np.exp(-(((wavelengths - np.c_[[1100, 1210, 1450]]) / np.c_[[40, 25, 70]]) ** 2))
    table = pandas.DataFrame(heights @ bands + rng.normal(0, 0.004, (80, 200)), columns=wavelengths)
    table.assign(fat=heights[:, 1].round(3)).to_csv(folder / "spectra.csv", index=False)
    return [folder / "spectra.csv", "-k", "3", "--label-column", "fat"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(
    scope="module", params=["orl_faces", "tables/USArrests.csv", "spectra", "sparse/pbmc3k.npz"]
)
def report(request):
    folder = BUILD / "reports"
    folder.mkdir(exist_ok=True)
    data = Path(os.environ["GPUPCA_DATA_DIR"], request.param)
    page = folder / f"{data.stem}.html"
    arguments = spectra(folder) if request.param == "spectra" else [data]
    subprocess.run([BUILD / "bin/gpupca", "fit", *arguments, "--report", page], check=True)
    return page


def overlap(a, b):
    """By more than the blank that a font leaves around its letters."""
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return across > 1 and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > 3


@pytest.mark.parametrize("width", [1280, 375])
def test_the_report_is_readable(browser, report, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto(report.as_uri())
    page.screenshot(path=report.with_name(f"{report.stem}-{width}.png"), full_page=True)
    assert (requests, messages) == ([report.as_uri()], [])
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    drawings = page.evaluate(MEASURE)
    assert len(drawings) >= 7
    for drawing in drawings:
        box, texts = drawing["box"], drawing["texts"]
        for i, text in enumerate(texts):
            assert text["size"] >= 9
            assert box["left"] - 1 <= text["left"] and text["right"] <= box["right"] + 1, text
            assert not [other for other in texts[:i] if overlap(text, other)], text
