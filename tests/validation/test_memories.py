"""One-seed versions of the memory's rows in the table of properties."""

import numpy as np
import pytest

from neuromodel.measures.probes import score_probes
from neuromodel.measures.recall import recalls
from neuromodel.studies.circuit import memories
from neuromodel.studies.protocols import disagreement, recall_errors


def test_replay_takes_the_agent_to_the_goal(trials):
    run = memories.shortcut(trials)
    errors = recall_errors(run, "probe")
    assert disagreement(run) <= 8
    assert np.median(errors) <= 7
    assert np.percentile(errors, 90) <= 15
    assert score_probes(run).success.mean() >= 0.9


@pytest.mark.parametrize(("name", "value"), memories.CONTROLS.items())
def test_each_control_fails(simulate, name, value):
    run = simulate("shortcut", {f"controls.{name}": value, "probe.count": 8, "probe.time": 7})
    assert score_probes(run).success.mean() <= 0.25
    assert len(run.epochs("replay")) == (0 if name == "replay" else 40)


def test_the_same_holds_at_half_the_time_step(simulate):
    run = simulate("shortcut", {"circuit.time_step": 0.0005})
    assert np.median(recalls(run, run.epochs("probe")).errors) <= 0.07
    assert score_probes(run).success.mean() >= 0.9


def test_recurrence_completes_a_silenced_module(trials, simulate):
    run = memories.shortcut(trials)
    assert not len(run.spikes("grid_3", *run.epochs("survey")[-1]).times)
    assert np.median(recalls(run, run.epochs("survey")).errors) <= 0.07
    stored, other = memories.completion(run).mean(axis=1)
    assert stored >= max(0.5, 20 * other)
    phases = [phase for phase in run.settings["phases"] if phase["kind"] != "probe"]
    cut = simulate("shortcut", {"phases": phases, "controls.recurrence": False})
    assert memories.completion(cut)[0].mean() <= 0.01


@pytest.mark.xfail(strict=True, reason="A missed target: see the table of recall in docs/results.md.")
def test_completion_fires_hardly_any_other_cell(trials):
    assert memories.completion(memories.shortcut(trials))[1].mean() <= 0.01


def test_further_replays_average_out_noise(trials):
    *_, once, often, _, _ = (row.values.mean() for row in memories.consolidation(trials))
    assert often < once


def test_cells_that_first_fire_in_replay_later_have_a_field_there(measured):
    _, _, _, with_a_field, matched, _, _, _, unlearned, _ = measured("circuit", "landmarks", seeds=(20, 21))
    assert with_a_field >= 20
    assert matched <= with_a_field / 5
    assert unlearned <= 10
