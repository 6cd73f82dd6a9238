import numpy as np
import polars as pl
import pytest
from pytest import approx
from stories import Story
from typer.testing import CliRunner

from cabwatch.cli.app import app
from cabwatch.errors import CabwatchError
from cabwatch.evaluation.drowsiness import cross_validate, evaluate, score_test
from cabwatch.evaluation.metrics import auc
from cabwatch.evaluation.sleep_loss import label_minutes, read_tests
from cabwatch.fatigue import FatigueSettings, drowsiness
from cabwatch.settings import load_settings


def run(*arguments):
    return CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False).stdout


def test_auc_counts_ties_as_half():
    assert auc(np.array([1, 2, 2, 3]), np.array([False, False, True, True])) == 0.875


def test_minutes_are_labelled_by_the_harmonic_mean():
    moments_s, slow = label_minutes(
        np.array([30, 70, 140, 210, 220.0]), np.array([250, 900, 450, 500, 600.0])
    )
    assert (moments_s.tolist(), slow.tolist()) == ([70, 210, 220], [False, True, True])


def test_a_held_out_person_has_no_say_in_their_own_scale():
    signs, people = np.random.default_rng(0).random((90, 3)), np.arange(90) // 30
    slow = np.arange(90) % 5 == 0
    doubled = np.where(people[:, None] == 0, 2 * signs, signs)
    assert cross_validate(doubled, slow, people)[:30] == approx(2 * cross_validate(signs, slow, people)[:30])


def test_evaluate_drowsiness_on_generated_people(tmp_path):
    eyelids, reactions = [], []
    for person in range(3):
        for test, blink_s, reaction_ms in [(1, 0.1 + 0.1 * (person % 2), 300), (2, 0.7, 600)]:
            rows, keys = Story().drive(100, blink_s).observations(10), {"subject": person, "test": test}
            lids = dict.fromkeys(["eyelid_a_px", "eyelid_b_px"], 150 * rows["eye_opening"])
            eyelids.append(pl.DataFrame({"time_s": rows["time_s"], **lids, **keys}))
            reactions += [{**keys, "stimulus_s": at_s, "reaction_ms": reaction_ms} for at_s in (50, 70, 90)]
    pl.concat(eyelids).write_parquet(tmp_path / "eyelids.parquet")
    pl.DataFrame(reactions).write_csv(tmp_path / "reactions.csv")
    output = run("drowsiness", tmp_path)
    assert "6 slow and 6 normal minutes of 3 people" in output
    assert "1.000 (1.000 to 1.000) | 100.0%" in next(
        line for line in output.splitlines() if "held out" in line
    )
    assert "worse: 0 of 3" in output


def test_the_drowsiness_score_holds_on_real_sleep_loss(data):
    tests = read_tests(data / "eval" / "sleep_deprivation")
    result = evaluate([score_test(test, FatigueSettings()) for test in tests])
    assert min(result.figures[name].auc[0] for name in ("held_out", "drowsiness")) >= 0.95
    assert result.figures["drowsiness"].caught[0] >= 0.8
    assert result.figures["drowsiness"].flagged[0] <= 0.03
    assert result.rested_alarms == 0
    assert (*result.spread, result.limit) == approx((*drowsiness.SPREAD, drowsiness.LIMIT), rel=0.05)
    assert result.figures["paper"].auc[0] == approx(0.772, abs=0.001)


def manifest_of_tables(folder, labels):
    lines = ["video,person,label"]
    for person in ("a", "b", "c"):
        for label in labels:
            rows = Story().drive(14, 0.15 if label == "awake" else 0.9, every_s=2).observations()
            pl.DataFrame({"time_s": rows["time_s"], "ear": rows["eye_opening"]}).write_csv(
                folder / f"{person}_{label}.csv"
            )
            lines.append(f"{person}_{label}.csv,{person},{label}")
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder / "manifest.csv"


def test_evaluate_gaussian_gives_settings_that_load(tmp_path):
    output = run("gaussian", manifest_of_tables(tmp_path, ["awake", "drowsy"]))
    assert "6 normal and 6 drowsy clips; people: 3" in output
    (tmp_path / "fitted.toml").write_text(output[output.index("[fatigue]") :])
    fitted = load_settings(tmp_path / "fitted.toml").fatigue
    assert (fitted.method, fitted.paper_sigma) == ("paper", 0.1)
    assert fitted.paper_threshold == approx(200 * (0.08 + 0.45) / 2 / 17.2, rel=0.15)


def test_evaluate_gaussian_needs_both_states(tmp_path):
    with pytest.raises(CabwatchError, match="both normal and drowsy"):
        run("gaussian", manifest_of_tables(tmp_path, ["awake"]))
