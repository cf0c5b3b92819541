import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest


def fit_job(name, **settings):
    return {"command": "fit", "input": "data.npy", "k": 3, "output": f"{name}.npz", **settings}


def write_jobs(jobs):
    lines = [job if isinstance(job, str) else json.dumps(job) for job in jobs]
    Path("jobs.jsonl").write_text("".join(line + "\n" for line in lines))


def run_queue(gpupca, *options, status=0):
    result = gpupca.run("batch", "jobs.jsonl", *options)
    assert result.returncode == status, result.stdout + result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def statuses(results):
    return [result["status"] for result in sorted(results, key=lambda result: result["line"])]


def worker(gpupca, *options):
    pipe = subprocess.PIPE
    line = [gpupca.program, "batch", *options]
    return subprocess.Popen(line, stdin=pipe, stdout=pipe, text=True, bufsize=1)


@pytest.mark.parametrize("parallel", [1, 3])
def test_each_job_sees_the_files_of_those_before(gpupca, samples, parallel):
    jobs = []
    for k in range(1, 9):
        uses = {"model": "model.npz", "input": "data.npy"}
        jobs += [
            fit_job("model", k=k, whiten="pca", standardize=k % 2 == 0, memory_limit="8M", id=k),
            {"command": "transform", **uses, "output": f"scores{k}.npy"},
            {"command": "reconstruct", **uses, "k": [1], "output": f"rebuilt{k}.csv"},
            {
                "command": "inverse",
                "model": "model.npz",
                "scores": f"scores{k}.npy",
                "output": "x.npy",
            },
        ]
    write_jobs(jobs)
    results = run_queue(gpupca, "--parallel", parallel)
    assert statuses(results) == ["done"] * len(jobs)
    assert parallel > 1 or [result["line"] for result in results] == list(range(1, len(jobs) + 1))
    assert all(r["n_components"] == r["id"] for r in results if r["command"] == "fit")
    assert [np.load(f"scores{k}.npy").shape[1] for k in range(1, 9)] == list(range(1, 9))
    gpupca("fit", "data.npy", "-k", 8, "--whiten", "pca", "--standardize", "-o", "alone.npz")
    assert (np.load("alone.npz")["components"] == np.load("model.npz")["components"]).all()


def test_a_bad_job_fails_alone(gpupca, samples):
    bad = {
        "not JSON": '{"command": "fit"',
        "JSON object": "[1]",
        "nested": "[" * 5000,
        'no "input"': {"command": "fit"},
        "not 'batch'": {"command": "batch"},
        "missing.npy": fit_job("a", input="missing.npy"),
        "cannot find 99": fit_job("a", k=99),
        "--colour": fit_job("a", colour=True),
        "--no-such-key": fit_job("a", no_such_key=False),
        "--no-such-value": fit_job("a", no_such_value=None),
        "twice": fit_job("a", components=3),
        "text or a number": fit_job("a", solver={}),
        "help": fit_job("a", help=True),
    }
    write_jobs(
        [
            fit_job("first", model=None, plot=None, standardize=False),
            "",
            *bad.values(),
            fit_job("-last one"),
        ]
    )
    first, *failed, last = run_queue(gpupca, status=2)
    assert (first["status"], last["status"], last["line"]) == ("done", "done", len(bad) + 3)
    for words, result in zip(bad, failed, strict=True):
        assert result["status"] == "failed"
        assert words in result["error"]
    assert sorted(Path().glob("*.npz")) == [Path("-last one.npz"), Path("first.npz")]


def test_links_that_loop_fail_their_job_alone(gpupca, samples, photos):
    os.symlink("..", "photos/a/up")
    os.symlink("..", "photos/b/up")
    for level in range(40):  # no loop, but 2^40 paths
        os.makedirs(f"maze/{level}")
        os.symlink(f"../{level + 1}", f"maze/{level}/left")
        os.symlink(f"../{level + 1}", f"maze/{level}/right")
    write_jobs([fit_job("a", input="photos"), fit_job("b", input="maze"), fit_job("c")])
    result = gpupca.run("batch", "jobs.jsonl", timeout=60)
    loop, maze, good = map(json.loads, result.stdout.splitlines())
    assert "up is a link to a folder that holds it" in loop["error"]
    assert "more than 100 paths" in maze["error"]
    assert (good["status"], result.returncode) == ("done", 2)


def test_a_journal_must_be_a_file(gpupca, samples):
    write_jobs([fit_job("a")])
    os.mkfifo("pipe")
    result = gpupca.run("batch", "jobs.jsonl", "--journal", "pipe", timeout=60)
    assert (result.returncode, "not a regular file" in result.stderr) == (2, True)
    assert statuses(run_queue(gpupca, "--journal", "/dev/null")) == ["done"]


def test_a_closed_stdout_is_an_error_and_spares_the_journal(gpupca, samples):
    job = json.dumps(fit_job("a"))
    result = gpupca.run("batch", "-", "--journal", "J", input=job, preexec_fn=lambda: os.close(1))
    assert (result.returncode, "standard output" in result.stderr) == (1, True)
    assert "status" not in Path("J").read_text()


def test_a_file_from_windows_is_read(gpupca, samples):
    lines = [json.dumps(fit_job(name, k=2.0), ensure_ascii=False) for name in ("é", "b")]
    Path("jobs.jsonl").write_bytes(("\ufeff" + "\r\n\r\n".join(lines)).encode())
    assert [result["output"] for result in run_queue(gpupca)] == ["é.npz", "b.npz"]


def test_resume_redoes_what_has_changed(gpupca, samples, photos):
    np.save("other.npy", samples)
    jobs = [fit_job("a"), fit_job("b"), fit_job("c", input="other.npy"), fit_job("d")]
    jobs += [fit_job("photos/e", input="photos"), fit_job("f", input="later.npy")]
    jobs += [{"command": "transform", "model": "b.npz", "input": "data.npy", "output": "g.npy"}]
    write_jobs(jobs)
    run_queue(gpupca, "--resume", status=2)
    np.save("later.npy", samples)
    assert statuses(run_queue(gpupca, "--resume")) == ["skipped"] * 5 + ["done", "skipped"]

    jobs[0] = dict(reversed(jobs[0].items()))
    jobs[1]["k"] = 4
    write_jobs(jobs)
    np.save("other.npy", samples + 1)
    os.remove("d.npz")
    os.remove("photos/a/00.png")
    assert statuses(run_queue(gpupca, "--resume")) == ["skipped", *["done"] * 4, "skipped", "done"]
    assert set(statuses(run_queue(gpupca))) == {"done"}
    assert "not a journal" in gpupca.refusal("batch", "jobs.jsonl", "--journal", "data.npy")
    assert "--journal" in gpupca.refusal("batch", "-", "--resume")


def test_a_killed_queue_of_1000_resumes(gpupca, samples):
    write_jobs(fit_job(i) for i in range(1000))
    answered = 0
    for wanted, pause in ((50, 0), (300, 0.0003), (301, 0.001), (600, 0.002)):
        with worker(gpupca, "jobs.jsonl", "--resume") as process:
            results = [json.loads(process.stdout.readline()) for _ in range(wanted)]
            time.sleep(pause)
            process.kill()
        assert set(statuses(results[:answered])) <= {"skipped"}
        answered = wanted
    kept = {path.name: path.stat().st_mtime_ns for path in Path().glob("*.npz")}
    assert all(np.load(name)["components"].shape == (3, 12) for name in kept)

    results = run_queue(gpupca, "--resume")
    skipped = [result["output"] for result in results if result["status"] == "skipped"]
    assert 1000 > len(kept) >= len(skipped) >= len(kept) - 1
    assert all(os.stat(name).st_mtime_ns == kept[name] for name in skipped)
    assert len(os.listdir()) == 1003, "the models, the data, the jobs and the journal"


def test_a_killed_write_is_cleared_away_by_the_next(gpupca, rng):
    np.save("big.npy", rng.normal(size=(100_000, 30)))
    gpupca.signal_early_in_write(signal.SIGKILL, "big.npy", "big.csv")
    assert not os.path.exists("big.csv")
    np.save("big.npy", np.eye(2))
    gpupca("convert", "big.npy", "-o", "big.csv")
    assert sorted(os.listdir()) == ["big.csv", "big.npy"]


def test_a_worker_answers_each_line_as_it_comes_in_flat_memory(gpupca, samples, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "quarantine_size_mb=0:malloc_context_size=0")
    resident = []
    with worker(gpupca, "-") as process:
        for i in range(1000):
            process.stdin.write(json.dumps(fit_job("model", k=1 + i % 12, id=i)) + "\n")
            answer = json.loads(process.stdout.readline())
            assert (answer["id"], answer["status"]) == (i, "done")
            resident.append(int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]))
    assert process.returncode == 0
    assert (resident[-1] - resident[200]) * os.sysconf("SC_PAGESIZE") < 1 << 20
