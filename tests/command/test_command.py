"""Exit statuses, messages, model files, and outputs that are whole or absent."""

import os
import pty
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal

COMMANDS = [
    "fit",
    "transform",
    "inverse",
    "reconstruct",
    "eigenfaces",
    "convert",
    "compress",
    "compare",
    "info",
]
SAVED = Path(__file__).parent / "saved"


@pytest.fixture
def model(gpupca, samples):
    return gpupca("fit", "data.npy", "-k", 3, "-o", "m.npz")


def test_fit_prints_its_fixed_keys(gpupca, model):
    assert (model["n_samples"], model["n_features"], model["n_components"]) == (60, 12, 3)
    assert (model["backend"], model["rank"]) == ("cpu", 3)
    assert model["max_residual"] < 1e-7
    assert set(model["seconds"]) == {"load", "fit", "write"}
    assert gpupca("info", "m.npz")["solver"] == model["solver"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(gpupca, command):
    result = gpupca.run(command, "--help")
    assert result.returncode == 0
    assert f"Example:\n  gpupca {command} " in result.stdout
    assert "--json" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "subcommand"),
        ("fot", "'fot' is not a command"),
        ("impute data.npy -o x.npy", "--components is required"),
        ("fit data.npy -k 13 -o x.npz", "cannot find 13 components"),
        ("fit data.npy -k many -o x.npz", "not 'many'"),
        ("fit data.npy -k 2 -o x.npz --solver qr", "qr"),
        ("fit absent.npy -k 2 -o x.npz", "absent.npy: No such file"),
        ("fit data.npy -k 2 -o absent/x.npz", "cannot write absent/x.npz"),
        ("fit data.npy -k 2 -o x.npz --report absent/r.html", "cannot write absent/r.html"),
        ("fit data.npy -k 2 -o x.txt", "must end in .npz"),
        ("fit data.npy -k 2 -o x.npz --memory-limit 1K", "the job needs"),
        ("fit data.npy -k 2 -o x.npz --resize 3x4", "only for image files"),
        ("fit data.npy -k 2 -o x.npz --image-shape 5x5", "25 values"),
        ("transform m.npz data.npy -o ./data.npy", "replace its own input"),
        ("transform m.npz data.npy -o x.csv --index x.csv", "the same file"),
        ("transform data.npy data.npy -o x.npy", "not a gpupca model"),
        ("inverse m.npz data.npy -o x.npy", "takes 3 scores"),
        ("eigenfaces m.npz -o x.png", "--image-shape"),
    ],
)
def test_bad_usage(gpupca, model, arguments, words):
    assert words in gpupca.refusal(*arguments.split())


def test_bad_data(gpupca, samples, model):
    np.save("narrow.npy", samples[:12, :11])
    assert "takes 12 features" in gpupca.refusal("transform", "m.npz", "narrow.npy", "-o", "x.npy")
    np.save("one.npy", samples[:1])
    assert "at least 2 samples" in gpupca.refusal("fit", "one.npy", "-k", 1, "-o", "x.npz")
    samples[7, 4] = np.nan
    np.save("data.npy", samples)
    before = Path("m.npz").read_bytes()
    assert "row 7, column 4" in gpupca.refusal("fit", "data.npy", "-k", 1, "-o", "m.npz")
    assert Path("m.npz").read_bytes() == before


def test_asking_for_a_missing_gpu_is_an_error(gpupca, samples):
    if gpupca("info")["cuda"]["available"]:
        pytest.skip("this machine has a GPU")
    result = gpupca.run("fit", "data.npy", "-k", 2, "--backend", "cuda", "-o", "x.npz")
    assert result.returncode == 1
    assert "cuda backend is not available" in result.stderr


def test_damaged_and_foreign_models(gpupca, model):
    whole = Path("m.npz").read_bytes()
    arrays = dict(np.load("m.npz"))
    flipped = bytearray(whole)
    flipped[whole.index(arrays["components"].tobytes()) + 9] ^= 1
    for content in (b"", whole[:3], whole[: len(whole) // 2], whole[:-1], flipped):
        Path("bad.npz").write_bytes(content)
        assert "bad.npz" in gpupca.refusal("info", "bad.npz")
    for change, words in [
        ({"format_version": 99}, "format version 99"),
        ({"mean": np.zeros(5)}, "mean has 5 entries"),
        ({"components": arrays["components"] * np.nan}, "not unit vectors"),
    ]:
        np.savez("bad.npz", **arrays | change)
        assert words in gpupca.refusal("info", "bad.npz")
    np.savez("bad.npz", weights=np.eye(3))
    assert "not a gpupca model" in gpupca.refusal("info", "bad.npz")


def test_models_of_format_1_open_whole(gpupca):
    """Never write these files again: they stand for those that users have saved."""
    for name, source in (("table", "table.csv"), ("images", "face.png")):
        gpupca("transform", SAVED / f"{name}-1.npz", SAVED / source, "-o", "scores.npy")
        assert_allclose(np.load("scores.npy"), np.load(SAVED / f"{name}-scores.npy"), atol=1e-3)
    table = gpupca("info", SAVED / "table-1.npz")
    assert (table["whiten"], table["standardize"], table["n_samples"]) == ("zca", True, 6)
    assert gpupca("info", SAVED / "images-1.npz")["image_shape"] == [12, 10, 3]


def test_scores_come_back_from_every_format(gpupca, photos):
    gpupca("fit", "photos", "-k", 3, "-o", "m.npz")
    for extension in ("npy", "csv", "mat"):
        gpupca("transform", "m.npz", "photos", "-o", f"scores.{extension}")
        gpupca("inverse", "m.npz", f"scores.{extension}", "-o", f"{extension}.npy")
        assert_allclose(np.load(f"{extension}.npy"), np.load("npy.npy"), atol=1e-3)
    saved = scipy.io.loadmat("scores.mat", simplify_cells=True)
    assert_array_equal(saved["scores"], np.load("scores.npy"))
    assert (saved["names"][5], saved["labels"][5]) == ("b/05.png", "b")
    lines = Path("scores.csv").read_text().splitlines()
    assert lines[0] == 'sample_name,sample_label,"PC1","PC2","PC3"'
    assert lines[6].startswith('"b/05.png","b",')


@pytest.mark.parametrize("output", ["x.npz", "x.npy", "x.csv", "x.mat"])
def test_a_failed_write_keeps_the_old_file(gpupca, samples, output):
    Path(output).write_text("old")
    command = ["fit", "-k", 12] if output == "x.npz" else ["convert"]
    result = gpupca.run(
        *command,
        "data.npy",
        "-o",
        output,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert result.returncode == 1
    assert "cannot write" in result.stderr
    assert sorted(os.listdir()) == ["data.npy", output]
    assert Path(output).read_text() == "old"


def test_a_reader_that_leaves_early_does_not_cost_the_model(gpupca, samples):
    reader, writer = os.pipe()
    os.close(reader)
    line = [gpupca.program, "fit", "data.npy", "-k", "2", "-o", "m.npz"]
    assert subprocess.run(line, stdout=writer).returncode == 0
    os.close(writer)
    assert gpupca("info", "m.npz")["n_components"] == 2


def test_ctrl_c_during_a_write_leaves_no_partial_file(gpupca, rng):
    np.save("data.npy", rng.normal(size=(3000, 500)))
    assert gpupca.signal_early_in_write(signal.SIGINT, "data.npy", "x.csv") == -signal.SIGINT
    assert set(os.listdir()) <= {"data.npy", "x.csv"}
    assert not Path("x.csv").exists() or Path("x.csv").read_text().count("\n") == 3001


def test_progress_shows_on_a_terminal_only(gpupca, rng):
    np.save("data.npy", rng.normal(size=(900, 700)))
    line = [gpupca.program, "fit", "data.npy", "-k", "5", "--solver", "randomized", "-o", "m.npz"]
    for on_terminal in (True, False):
        ours, theirs = pty.openpty() if on_terminal else os.pipe()
        with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=theirs) as process:
            process.stdout.readline()
            process.send_signal(signal.SIGSTOP)  # makes the work long on any machine
            time.sleep(0.3)
            process.send_signal(signal.SIGCONT)
            process.stdout.read()
        os.write(theirs, b"end")
        assert (b"%" in os.read(ours, 4096)) == on_terminal
        os.close(ours)
        os.close(theirs)


def test_the_report_has_its_attempts_as_data_and_a_model_keeps_them(gpupca, rng):
    np.save(
        "steep.npy",
        rng.normal(size=(300, 40)).astype(np.float32)
        * np.float32(0.1) ** np.arange(40, dtype=np.float32),
    )
    fitted = gpupca("fit", "steep.npy", "-k", 4, "--solver", "randomized", "-o", "m.npz")
    steps = [(a["solver"], a["precision"], a["outcome"]) for a in fitted["attempts"]]
    assert steps == [
        ("randomized", "float32", "precision_too_low"),
        ("randomized", "float64", "accepted"),
    ]
    assert (fitted["backend_choice"], fitted["solver_was_named"]) == ("short_job", True)
    assert fitted["reason"] == (
        "cpu, as the job is too short to look for a GPU; the solver named: subspace iteration in "
        "float32; the singular values span too wide a range for that, so "
        "subspace iteration in float64"
    )
    assert gpupca("info", "m.npz")["attempts"] == fitted["attempts"]
