"""Two days through ``memory_from`` behave as one unbroken run, whichever release wrote the first."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import neuromodel as nm
from neuromodel.io.runs.inheritance import memories_of
from neuromodel.measures.recall import recalls

VERSION_1 = Path(__file__).with_name("format-1.h5")
WORLD = {
    "goal": [0.5, 0.8],
    "start": [0.5, 0.2],
    "landmarks": [[0.2, 0.2]],
    "walls": [[[0.2, 0.5], [0.8, 0.5]]],
}
GOAL, LANDMARK = ({"kind": "follow", "through": [name]} for name in ("goal", "landmark1"))
FIRST = [
    {"kind": "follow", "through": ["wall1", "goal"]},
    {"kind": "replay", "count": 6},
    {"kind": "change", "object": "landmark1", "to": [0.8, 0.2]},
    LANDMARK,
]
ASKED = []


def noting(request, rng):
    ASKED.append(
        (request.arena.walls, request.start, request.goal, len(request.replayed), request.walked[[0, -1]])
    )
    return np.add(request.start, [[0, 0], [0.01, 0]])


def as_released(run):
    """What a file of version 0.2.0 lacks."""
    with h5py.File(run.path, "r+") as file:
        for name in ("known", "health", "notes", "interventions", "memory/sensory"):
            file.pop(name, None)
    return run.path


@pytest.mark.parametrize("written", [lambda run: run.path, as_released])
def test_a_planner_is_told_the_same_on_the_second_day(simulate, written):
    ask = {"kind": "replay", "count": 4, "planner": f"{__name__}:noting"}
    second, base = (
        [ask, ask | {"start": "object"}],
        {"agent": "abstract", "world": WORLD, "controls.latent": False},
    )
    ASKED.clear()
    whole = simulate("forage", base | {"phases": FIRST + second})
    unbroken, first = ASKED[:], simulate("forage", base | {"phases": FIRST})
    ASKED.clear()
    day = {"world": WORLD | {"start": None}, "phases": second, "memory_from": str(written(first))}
    run = simulate("forage", base | day, seed=5)
    assert len(ASKED) == len(unbroken) == 5
    for told, expected in zip(ASKED, unbroken, strict=True):
        for ours, theirs in zip(told, expected, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=0.021)
    np.testing.assert_array_equal(run.layout().positions, whole.layout(np.inf).positions)
    assert len(run.memory("landmark1")["vector"]) > len(first.memory("landmark1")["vector"])


def test_the_world_stays_as_it_was_left_unless_it_is_given_anew(simulate):
    base = {"agent": "abstract", "world": WORLD | {"absent": ["goal"]}}
    phases = [{"kind": "change"}, {"kind": "change", "object": "wall1", "remove": True}, *FIRST[2:]]
    run = simulate("forage", base | {"phases": phases})
    left, rest = run.layout(np.inf).positions, base | {"phases": [{"kind": "rest"}]}
    for _ in range(2):
        run = simulate("forage", rest | {"memory_from": str(run.path)})
        np.testing.assert_array_equal(run.layout().positions, left)
    moved = simulate("forage", rest | {"memory_from": str(run.path), "world.landmarks": [[0.1, 0.9]]})
    np.testing.assert_array_equal(moved.layout().positions[0, :2], [[0.5, 0.8], [0.1, 0.9]])


def test_probes_keep_away_from_the_first_days_path(simulate):
    first = simulate("forage", {"agent": "abstract", "world": WORLD, "phases": FIRST})
    day = {"agent": "abstract", "world": WORLD, "memory_from": str(first.path), "phases": [{"kind": "probe"}]}
    starts = nm.Simulation(nm.load_experiment("forage", day)).protocol.phases[0].starts
    assert np.linalg.norm(starts[:, None] - first.behaviour.positions, axis=2).min() > 0.095


def test_the_circuit_keeps_its_places_and_can_replay_at_once(shortcut_run, simulate):
    phases = [{"kind": "replay", "count": 2}, {"kind": "replay", "count": 2, "start": "object"}]
    run = simulate("forage", {"memory_from": str(shortcut_run.path), "phases": phases}, seed=5)
    np.testing.assert_equal(run.arrays("world/scenery"), shortcut_run.arrays("world/scenery"))
    for event in run.epochs("replay"):
        assert len(run.spikes("goal_conjunctive", *event).times) > 100
    assert run.spike_counts["place"] > 100


@pytest.mark.parametrize(("shift", "noticed"), [(0.0, False), (0.45, True)])
def test_the_anchor_that_version_0_1_lacks_is_rebuilt(simulate, shift, noticed):
    old = nm.Run(VERSION_1)
    goal = old.goal + shift * np.sign(0.5 - old.goal) * [1, 0]
    settings = {"memory_from": str(VERSION_1), "world.goal": goal.tolist(), "phases": [GOAL | {"speed": 0.4}]}
    run = simulate("forage", settings | {"circuit.conjunctive": {"grid_side": 4, "vector_side": 7}})
    assert run.spike_counts["goal_anchor"]
    assert bool(run.spike_counts["goal_novelty"]) == noticed


def test_the_first_circuits_memory_still_leads_to_its_goal(simulate):
    old = nm.Run(VERSION_1)
    inherited = memories_of(old, "memory", context=True)
    assert len(inherited["goal/inherited_vector"]) > 30
    places = old.goal - inherited["goal/inherited_vector"]
    starts = places[old.arena.contains(places)][::10][:6].tolist()
    probe = {"kind": "probe", "count": len(starts), "starts": starts, "time": 0.25, "hide_objects": True}
    run = simulate("forage", {"memory_from": str(VERSION_1), "phases": [probe]})
    assert np.median(recalls(run, run.epochs("probe")).errors) < 0.15


def test_an_oblong_arenas_old_channels_stood_for_shorter_vectors(tmp_path):
    with h5py.File(path := shutil.copy(VERSION_1, tmp_path), "r+") as file:
        file["world/bounds"][1] = 1.0, 0.4
    vectors = memories_of(nm.Run(path), "memory", context=True)["goal/inherited_vector"]
    assert 0 < np.abs(vectors[:, 1]).max() <= 0.4
