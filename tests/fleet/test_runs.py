"""Runs over tables, which take the same path as video and cost less."""

import multiprocessing
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from recordings import cabwatch, summary_of, write_signal

from cabwatch import Settings
from cabwatch.fleet import Batch, Options
from cabwatch.fleet.workers import run_locally

TABLES = Options(tables=True)


def run(inputs, out, options=TABLES, **how):
    """Whether each input was skipped."""
    return [outcome.skipped for outcome in Batch(inputs, out, options).run(1, **how)]


@pytest.fixture
def nap(tmp_path):
    return write_signal(tmp_path / "in" / "nap.csv", [(5, 9)])


def test_only_a_changed_file_setting_or_weight_is_redone(nap, tmp_path):
    out = tmp_path / "out"
    assert (run([nap], out), run([nap], out), run([nap], out, force=True)) == ([False], [True], [False])
    write_signal(nap)
    assert (run([nap], out), summary_of(out / "nap")["verdict"]) == ([False], "awake")
    stricter = replace(TABLES, settings=Settings().changed(fatigue={"microsleep_s": 0.8}))
    assert (run([nap], out, stricter), run([nap], out, stricter)) == ([False], [True])
    summary = out / "nap" / "summary.json"
    summary.write_text(summary.read_text().replace(summary_of(out / "nap")["weights"]["anomaly"], "older"))
    assert run([nap], out, stricter) == [False]


@pytest.mark.parametrize("lost", ["summary.json", "frames.parquet", "report.html"])
def test_an_incomplete_result_is_redone_in_place(nap, tmp_path, lost):
    run([nap], tmp_path / "out")
    (tmp_path / "out/nap" / lost).rename(tmp_path / "out/nap/.partial-0.tmp")
    (tmp_path / "out/nap/my notes.txt").touch()
    assert run([nap], tmp_path / "out") == [False]
    assert len(list((tmp_path / "out").rglob("*"))) == 6
    assert (tmp_path / "out/nap/my notes.txt").exists()


def test_a_later_namesake_leaves_the_earlier_result_alone(nap, tmp_path):
    out, other = tmp_path / "out", write_signal(tmp_path / "other" / "nap.csv")
    run([nap], out)
    nap.unlink()
    assert (run([other], out), run([other], out)) == ([False], [True])
    assert [summary_of(out / name)["verdict"] for name in ("nap", "nap-2")] == ["drowsy", "awake"]


def test_a_moved_archive_keeps_its_results(nap, tmp_path):
    run([nap.parent], tmp_path / "out")
    assert run([nap.parent.rename(tmp_path / "moved")], tmp_path / "out") == [True]


def test_scoring_a_result_never_overwrites_it(nap, tmp_path):
    (tmp_path / "events").mkdir()
    table = shutil.copy(nap, tmp_path / "events" / "events.csv")
    run([table], tmp_path)
    assert table.read_bytes() == nap.read_bytes()


def test_the_queue_keeps_the_results_of_earlier_runs(nap, tmp_path):
    run([nap.parent], tmp_path / "out")
    run([write_signal(tmp_path / "later.csv")], tmp_path / "out")
    page = (tmp_path / "out/index.html").read_text()
    assert '"nap.csv"' in page
    assert '"later.csv"' in page


def test_decisions_follow_footage_whose_result_moves_and_it_is_listed_once(nap, tmp_path):
    out = tmp_path / "out"
    (tmp_path / "copy").mkdir()
    shutil.copy(nap, tmp_path / "copy")
    run([nap.parent], out)
    run([nap.parent, tmp_path / "copy"], out)
    run([write_signal(tmp_path / "later.csv")], out)
    first, second, copy = (
        summary_of(out / name)["origin"]["review_id"] for name in ("nap", "in/nap", "copy/nap")
    )
    assert first == second != copy
    assert (out / "index.html").read_text().count(first) == 1


def test_a_name_that_is_not_utf8(tmp_path):
    write_signal(tmp_path / "in" / os.fsdecode(b"caf\xe9.csv"))
    done = cabwatch("score", tmp_path / "in", "--out", tmp_path / "out")
    assert (done.returncode, done.stderr) == (0, "")
    assert "./caf%E9/" in (tmp_path / "out/index.html").read_text()


def test_a_killed_run_resumes_and_leaves_no_worker(tmp_path):
    for number in range(4):
        write_signal(tmp_path / "in" / f"{number}.csv", seconds=300)
    arguments = ["score", tmp_path / "in", "--out", tmp_path / "out", "--jobs", "1"]
    with subprocess.Popen([sys.executable, "-m", "cabwatch", *arguments], stdout=subprocess.PIPE) as killed:
        killed.stdout.readline()
        killed.kill()
        killed.communicate(timeout=60)  # the pipe closes only when the workers have gone too
    finished = {path: path.stat().st_mtime_ns for path in (tmp_path / "out").glob("*/summary.json")}
    done = cabwatch(*arguments)
    assert 1 <= len(finished) < 4
    assert f"Skipped {len(finished)} of 4" in done.stdout
    assert all(path.stat().st_mtime_ns == written for path, written in finished.items())
    assert len(list((tmp_path / "out").glob("*/summary.json"))) == 4


@pytest.mark.parametrize(("deaths", "failures"), [(1, 0), (2, 1)])
def test_a_worker_that_dies_costs_at_most_its_own_file(nap, tmp_path, deaths, failures):
    jobs = Batch([write_signal(tmp_path / "a.csv", seconds=600), nap], tmp_path / "out", TABLES).jobs
    before, killed = set(multiprocessing.active_children()), set()

    def kill_the_worker(job, share):
        if job is jobs[0] and share == 0 and len(killed) < deaths:
            for worker in set(multiprocessing.active_children()) - before:
                killed.add(worker.pid)
                worker.kill()

    outcomes = list(run_locally(jobs, 1, kill_the_worker))
    assert (len(outcomes), len(killed)) == (2, deaths)
    assert [outcome.error for outcome in outcomes if outcome.error] == [
        f"{tmp_path / 'a.csv'}: its worker process died twice"
    ] * failures
