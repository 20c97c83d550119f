"""What every study has in common, on one that is made here."""

import importlib
import os

import numpy as np
import pandas as pd
import pytest
from typer import Typer
from typer.testing import CliRunner

import neuromodel as nm
from neuromodel._util.progress import silent
from neuromodel.cli.study import study
from neuromodel.studies import jobs, runner
from neuromodel.studies.rows import Row, meets, pool_all

OWN = """
from neuromodel.studies.rows import Row
from neuromodel.studies.study import Condition, Section, Study

def lengths(trials):
    run = trials.run("forage", {"world.path": "generated"})
    yield Row("<b>Steps</b>", run.duration, target="≥ 15", label="steps")
    yield Row("Seed", trials.seed, label="seed")

def fragile(trials):
    yield Row("Inverse", 1 / trials.seed, label="curve", x=1)

BRIEF, LONG = (Condition(f"{time} s", {"agent": "abstract", "duration": time}) for time in (1, 2))
STUDY = Study("own", "Mine", "", [
    Section("lengths", "Lengths", lengths, [1, 2, 3], [BRIEF, LONG], axes=("steps",)),
    Section("shared", "The same runs", lengths, [1, 2], [LONG]),
    Section("fragile", "Fragile", fragile, [0, 1], [LONG]),
])
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    (tmp_path / "own_study.py").write_text(OWN, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return importlib.reload(importlib.import_module("own_study")).STUDY


def test_a_study_runs_on_workers_and_writes_its_results_three_ways(own, tmp_path):
    result = runner.run_study(own, tmp_path / "out", tables=tmp_path / "tables", workers=1, progress=silent)
    assert result.missed == ["lengths, 1 s: <b>Steps</b> is 10.0, not ≥ 15"]
    assert result.failures == ["fragile, 2 s, seed 0: ZeroDivisionError: division by zero"]
    table = pd.read_csv(tmp_path / "out" / "results.csv").query("section == 'lengths'")
    assert table[["n", "value"]].to_numpy().tolist() == [[3, 10], [3, 2], [3, 20], [3, 2]]
    assert len(list((tmp_path / "out" / "runs").iterdir())) == 6
    assert sorted(file.name for file in (tmp_path / "tables").iterdir()) == [
        "own-lengths.md",
        "own-shared.md",
    ]
    assert "| ≥ 15 | 10.0 **missed** | 20.0 | 3 |" in (tmp_path / "tables" / "own-lengths.md").read_text(
        "utf-8"
    )
    page = result.report.read_text("utf-8")
    assert "1 of 2" in page and "ZeroDivisionError" in page and "<b>Steps" not in page


def test_starting_again_does_only_what_is_missing_and_an_edit_is_measured_anew(own, performed, tmp_path):
    def again(edition, *only):
        performed.clear()
        return runner.run_study(edition, tmp_path / "out", only=only, progress=silent).table, len(performed)

    first, count = again(own, "lengths")
    written = {file: file.stat().st_mtime_ns for file in (tmp_path / "out" / "runs").iterdir()}
    assert (count, again(own, "lengths", "shared")[1], again(own, "shared")[1]) == (6, 2, 0)
    assert "Lengths</h2>" in (tmp_path / "out" / "report.html").read_text("utf-8")
    next((tmp_path / "out" / "measured").glob("shared-*")).write_text("{")
    assert again(own, "shared")[1] == 1
    (tmp_path / "own_study.py").write_text(
        OWN.replace("trials.seed, label", "2 * trials.seed, label"), "utf-8"
    )
    jobs._digest.cache_clear()
    edited, count = again(importlib.reload(importlib.import_module("own_study")).STUDY, "lengths")
    assert (count, edited["value"][1]) == (6, 2 * first["value"][1])
    assert written == {file: file.stat().st_mtime_ns for file in (tmp_path / "out" / "runs").iterdir()}


@pytest.mark.parametrize(("section", "status"), [("shared", 0), ("lengths", 1), ("fragile", 1)])
def test_a_miss_or_a_failure_fails_the_command(own, performed, monkeypatch, tmp_path, section, status):
    monkeypatch.setattr(runner, "load_study", lambda name: own)
    (app := Typer()).command()(study)
    assert CliRunner().invoke(app, ["own", "-o", str(tmp_path), "--only", section]).exit_code == status


def test_unknown_names_and_other_peoples_files_are_refused(own, tmp_path):
    with pytest.raises(nm.NeuromodelError, match="Did you mean 'claims'"):
        runner.run_study("claim", tmp_path)
    with pytest.raises(nm.NeuromodelError, match="Did you mean 'lengths'"):
        runner.run_study(own, tmp_path, only=["length"])
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(nm.NeuromodelError, match="not written by a study"):
        runner.run_study(own, tmp_path)


@pytest.mark.parametrize(
    ("target", "met"),
    [("≥ 3", True), ("> 3", False), ("≤ 2.9", False), ("-2 to 3", True), ("4 to 5", False), ("", None)],
)
def test_a_value_is_judged_by_its_target_and_nan_meets_none(target, met):
    assert meets(3, target) is met
    assert not meets(np.nan, target)


@pytest.mark.quick
def test_rows_are_pooled_by_their_kind():
    seeds = [
        [
            Row("percent", [True] * seed + [False], "percent"),
            Row("proportion", [seed, 10], "proportion"),
            Row("ratio", [seed, 4], "ratio"),
            Row("median", [1, 2, 100][:seed], "median"),
            Row("worst", [[seed, 0], [-9, -9]], ideal=0),
            Row("worlds", np.arange(5), worlds=True),
            Row("absent", np.nan, target="≥ 0"),
        ]
        for seed in (1, 3)
    ]
    found = pool_all(seeds)
    assert [one.estimate.value for one in found.values()][:-1] == pytest.approx([62.5, 20, 0.5, 1.5, -9, 2])
    assert [one.count for one in found.values()] == [2, 20, 2, 2, 2, 10, 0]
    assert found["absent"].met is False and pool_all(seeds, judged=False)["absent"].met is None
    with pytest.raises(ValueError, match="not a criterion"):
        Row("error", 1, target=">= 3")
    with pytest.raises(ValueError, match="same name"):
        pool_all([seeds[0] + seeds[1]])
