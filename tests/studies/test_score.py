"""The scorecard's verdicts, and its measures on effects that are planted in a run."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import neuromodel as nm
from neuromodel._util.progress import silent
from neuromodel.io.recording import Lfp
from neuromodel.measures.intervals import Estimate
from neuromodel.studies.score import content, signals, tasks
from neuromodel.studies.score.evidence import Evidence
from neuromodel.studies.score.findings import FINDINGS

NAMED = {finding.name: finding for finding in FINDINGS}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    phases = [
        {"kind": "explore", "time": 50},
        {"kind": "follow", "through": ["goal"]},
        {"kind": "rest", "time": 25},
    ]
    settings = {"phases": phases, "world.speed": 0.35, "record.populations": ["place", "grid"]}
    return nm.simulate(
        "forage", tmp_path_factory.mktemp("field") / "run.h5", seed=20, settings=settings, progress=silent
    )


@pytest.mark.parametrize(
    ("found", "verdict"),
    [
        (Estimate(150, 140, 160), "agrees"),
        (Estimate(150, 130, 160), "cannot tell"),
        (Estimate(180, 170, 190), "cannot tell"),
        (Estimate(190, 180, 200), "differs"),
        (Estimate(100, 90, 110), "differs"),
        (Estimate(190), "cannot tell"),
        (Estimate(np.nan), "cannot tell"),
        (None, "not modelled"),
    ],
)
def test_a_verdict_rests_on_the_whole_interval(found, verdict):
    assert NAMED["Ripple frequency"].verdict(found) == verdict


def test_enough_seeds_become_the_units_of_the_interval():
    seeds = [np.full(200, level) for level in (130.0, 140, 150, 160, 170)]
    by_seed, by_event = (NAMED["Ripple frequency"].estimate(own) for own in (seeds, [np.concatenate(seeds)]))
    assert by_seed.value == by_event.value == pytest.approx(150)
    assert by_seed.high - 150 == pytest.approx(
        2.776 * np.std([130, 140, 150, 160, 170], ddof=1) / 5**0.5, rel=1e-3
    )
    assert by_event.high < 151


def test_a_few_probes_that_all_agree_claim_no_certainty():
    found = NAMED["Disrupting ripples impairs learning"].estimate([[[100, 1, 0, 0]] * 2 + [[0, 0, 0, 1]] * 2])
    assert found.value == 100 and found.low < 20


def test_a_planted_lag_of_the_grid_cells_is_measured(run):
    recording = tasks.as_recorded(run)
    spikes, is_grid = recording.spikes, recording.spikes.population.cells["kind"] == "grid"
    times = spikes.times + 0.012 * is_grid[spikes.rows]
    order = np.argsort(times, kind="stable")
    late = replace(recording, spikes=replace(spikes, times=times[order], cells=spikes.cells[order]))
    before, after = (np.mean(content.grid_lag(Evidence(own))) for own in (recording, late))
    assert after - before == pytest.approx(12, abs=4)


@pytest.mark.parametrize("fall", [0, 20])
def test_a_planted_fall_in_ripple_frequency_is_measured(run, fall):
    recording, own = tasks.as_recorded(run), run.lfp()
    samples = np.random.default_rng(0).normal(size=len(own.samples))
    for peak in np.arange(run.duration - 20, run.duration - 1):
        since = own.times - peak
        samples += (
            30 * np.exp(-np.square(since / 0.025)) * np.sin(2 * np.pi * since * (170 - fall * since / 0.04))
        )
    planted = Evidence(replace(recording, lfp=Lfp(samples[:, None].astype(np.float32), own.rate)))
    assert np.mean(signals.frequency_fall(planted)) == pytest.approx(fall, abs=3)


def test_recordings_are_scored_from_the_command_line(run, tmp_path, command):
    (tmp_path / "theirs").mkdir()
    shutil.copy(run.path, tmp_path / "theirs" / "Field.h5")
    done = command("score", "-o", "card", "--recordings", "theirs", "--rival-seeds", 0, "--json")
    assert done.returncode == 0, done.stderr
    found = {row["name"]: row for row in json.loads(done.stdout)["findings"]}
    assert len(found) == 21 and sum(row["status"] == "predicted" for row in found.values()) >= 8
    assert found["Ripple frequency"]["verdict"] == "agrees"
    for name in ("Forward and reverse replay", "Replay is more diffusive in sleep"):
        assert found[name]["verdict"] == "not modelled"
    assert "Your recordings" in (tmp_path / "card" / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("theory", [tasks.MODEL, *tasks.RIVALS], ids=lambda theory: theory.name)
def test_every_theory_can_be_given_every_task(theory):
    for name in (name for names in tasks.RECORDINGS.values() for name in names):
        source, settings = tasks.experiment(name, theory)
        preset, own = (source, {}) if isinstance(source, str) else ("forage", {"phases": source})
        assert nm.Simulation(nm.load_experiment(preset, own | settings)).forecast.duration > 30


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"settings": {"world.size": [2, 2]}}, "part of the tasks"),
        ({"settings": {"circuit.basket.bais": 1}}, "bias"),
        ({"seeds": 0}, "goes from 1"),
        ({"recordings": ["nowhere"]}, "not a folder"),
        ({"recordings": ["empty"]}, "named after a task"),
        ({"recordings": ["half"]}, "needs both"),
    ],
)
def test_bad_requests_are_refused_before_anything_is_written(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("empty", "half/delayed"):
        (tmp_path / folder).mkdir(parents=True)
    with pytest.raises(nm.NeuromodelError, match=cause):
        nm.run_score("card", **arguments)
    assert not (tmp_path / "card").exists()
