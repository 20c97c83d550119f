"""One-seed versions of the memory's rows in the table of properties."""

import numpy as np
import pytest

from neuromodel.measures.co_replay import decode_replays
from neuromodel.measures.probes import score_probes
from neuromodel.measures.recall import recalls
from neuromodel.studies.circuit import attractors, memories, table
from neuromodel.studies.circuit.protocols import CONTROLS, Trials


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    return Trials(tmp_path_factory.mktemp("memories"), 20, {})


def test_replay_takes_the_agent_to_the_goal(trials):
    run = trials["shortcut"]
    errors = recalls(run, run.epochs("probe")).errors
    assert np.median(decode_replays(run, run.epochs("replay")).disagreement) <= 0.08
    assert np.median(errors) <= 0.07
    assert np.percentile(errors, 90) <= 0.15
    assert score_probes(run).success.mean() >= 0.9


@pytest.mark.parametrize(("name", "value"), CONTROLS.items())
def test_each_control_fails(simulate, name, value):
    run = simulate("shortcut", {f"controls.{name}": value, "probe.count": 8, "probe.time": 7})
    assert score_probes(run).success.mean() <= 0.25
    assert len(run.epochs("replay")) == (0 if name == "replay" else 40)


def test_the_same_holds_at_half_the_time_step(simulate):
    run = simulate("shortcut", {"circuit.time_step": 0.0005, "probe.count": 10})
    assert np.median(recalls(run, run.epochs("probe")).errors) <= 0.07
    assert score_probes(run).success.mean() >= 0.9


def test_recurrence_completes_a_silenced_module(trials, simulate):
    run = trials["shortcut"]
    assert not len(run.spikes("grid_3", *run.epochs("survey")[-1]).times)
    assert np.median(recalls(run, run.epochs("survey")).errors) <= 0.07
    stored, other = memories.completion(run)
    assert stored.mean() >= 0.5
    assert other.mean() <= 0.01
    phases = [phase for phase in run.settings["phases"] if phase["kind"] != "probe"]
    cut = simulate("shortcut", {"phases": phases, "controls.recurrence": False})
    assert memories.completion(cut)[0].max() == 0


def test_further_replays_average_out_noise(trials):
    rows = list(table._consolidation([trials]))
    once, often = (row.estimate.value for row in rows[4:6])
    assert often < once


def test_cells_that_first_fire_in_replay_later_have_a_field_there(trials):
    def rates(name):
        found = [memories.landmark_rates(Trials(trials.folder, seed, {})[name]) for seed in (20, 21)]
        return np.hstack([[rate.replayed, rate.matched] for rate in found])

    (here, matched), (unlearned, _) = rates("landmarks"), rates("landmarks-no-plasticity")
    assert min(len(here), len(unlearned)) >= 10
    assert here.mean() - matched.mean() > 5
    assert np.mean(here > table.FIELD_RATE) >= 0.5
    assert np.mean(unlearned > table.FIELD_RATE) <= 0.1


def test_memory_corrects_drift(trials):
    corrected, drifting = (
        np.median(attractors.integration_errors(trials[name])[2][480:])
        for name in ("drift", "drift-no-recurrence")
    )
    assert corrected < drifting
