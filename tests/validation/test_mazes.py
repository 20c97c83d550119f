"""The spiking agent in the tasks of labs, on a few trials of each."""

import numpy as np
import pytest

import neuromodel as nm
from neuromodel.measures.trials import from_memory

QUIET = {"record.populations": ["omission"]}
BRIEF = {"kind": "trials", "pause": 1.5, "time": 15, "cue": {"goal": 0}}


def session(preset, count):
    """The preset's first session, after one trial in which the goal is lit."""
    own = next(phase for phase in nm.load_experiment(preset).phases if phase.kind == "trials")
    table = own.model_dump() | {"count": count, "targets": own.targets[::-1], "pause": 1.5}
    return [BRIEF | {"count": 1, "starts": own.starts, "pause": 12 if own.starts else 1.5}, table]


@pytest.mark.parametrize("preset", ["linear-track", "t-maze", "w-maze", "barriers", "home-away"])
def test_the_circuit_returns_to_a_goal_that_it_has_found(preset, simulate):
    run = simulate(preset, QUIET | {"phases": session(preset, 4)})
    table = nm.score_trials(run)
    home = table[from_memory(table) & (table["target"] == "goal")]
    assert len(home) >= 2 and home["success"].mean() >= 0.5
    assert not run.health


def test_with_its_vector_cells_silent_it_does_not(simulate):
    first, later = session("home-away", 4)
    run = simulate("home-away", QUIET | {"phases": [first, later | {"silence": ["goal_vector"], "time": 6}]})
    assert not nm.score_trials(run)["success"].any()


def test_it_gives_up_on_a_goal_that_has_gone(simulate):
    trial = {"kind": "trials", "count": 1, "pause": 1, "time": 10}
    phases = [
        {"kind": "follow", "through": ["goal", [0.5, 0.3]]},
        {"kind": "change", "to": [0.95, 0.95]},
        trial,
    ]
    run = simulate("forage", QUIET | {"world.goal": [0.3, 0.3], "world.start": [0.4, 0.3], "phases": phases})
    began, gave_up = nm.score_trials(run)["start"][0], run.spikes("omission").times[0]
    assert 2 < gave_up - began < 8
    before, after = (
        np.linalg.norm(run.behaviour.between(*span).positions - [0.3, 0.3], axis=1).max()
        for span in ((began + 1, gave_up), (gave_up, gave_up + 3))
    )
    assert before < 0.3 < after


def test_replay_runs_along_a_track_by_its_boundary_cells_and_a_large_reward_brings_more(simulate):
    replay = {"kind": "rest", "time": 15}
    phases = [
        {"kind": "follow", "through": ["goal"], "speed": 0.4},
        replay,
        replay | {"silence": ["boundary"]},
    ]
    track = {"world.apparatus.outline": [[0, 0], [1, 0], [1, 0.1], [0, 0.1]], "world.start": [0.05, 0.05]}
    settings = QUIET | track | {"world.goal": [0.95, 0.05], "phases": phases}
    small, large = (simulate("forage", settings | {"world.values": {"goal": value}}) for value in (0, 20))
    events = large.epochs("replay")
    along = np.array(
        [large.arena.contains(large.imagined.between(*event).positions[:8], 0.07).all() for event in events]
    )
    intact = events[:, 0] < large.duration - 15
    assert along[intact].mean() > 0.6 > 0.3 > along[~intact].mean()
    assert len(events) > 1.5 * len(small.epochs("replay"))


def test_a_run_on_arms_is_analysed_along_them(simulate):
    phases = [{"kind": "follow", "through": [[0.5, 0.5]]}]
    run = simulate("w-maze", {"phases": phases, "record.populations": ["place"]})
    edges = {frozenset(edge) for edge in nm.read_recording(run.path).graph.edges}
    assert len(edges) == 5 and {"left_corner", "junction"} in edges
