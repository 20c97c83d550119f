"""No setting is accepted and then ignored."""

from contextlib import nullcontext

import numpy as np
import pytest

import neuromodel as nm
from neuromodel._util.progress import silent
from neuromodel.settings.base import Section
from neuromodel.settings.circuit import CircuitSettings
from neuromodel.settings.loading import load_experiment
from neuromodel.settings.reference import setting_names

WALL = [[0.3, 0.5], [0.7, 0.5]]


@pytest.mark.parametrize(
    ("preset", "settings", "key"),
    [
        ("forage", {"world.path": "rat", "world.speed": 0.4}, "world.speed"),
        ("forage", {"world.path": "rat", "world.start": [0.5, 0.5]}, "world.start"),
        ("detour", {"world.speed": 0.4}, "world.speed"),
        ("detour", {"duration": 60}, "duration"),
        ("forage", {"abstract.radius": 0.1}, "abstract.radius"),
        ("forage", {"agent": "abstract", "circuit.grid.ratio": 1.5}, "circuit.grid.ratio"),
        ("forage", {"agent": "abstract", "backend": "brian2"}, "backend"),
        ("forage", {"agent": "abstract", "record.sheet_cells": 5}, "record.sheet_cells"),
        ("forage", {"record.trace_cells": 2}, "record.trace_cells"),
        ("forage", {"agent": "abstract", "controls.replay": False}, "controls.replay"),
        ("forage", {"agent": "abstract", "controls.sweeps": False}, "controls.sweeps"),
        ("shortcut", {"replay.planner": "circuit", "replay.speed": 4}, "speed"),
        ("shortcut", {"replay.planner": "random", "replay.time": 4}, "time"),
        ("forage", {"explore.linger": 2}, "linger"),
        ("shortcut", {"controls.wall_cells": False}, "controls.wall_cells"),
        ("shortcut", {"controls.context": False}, "controls.context"),
        ("shortcut", {"controls.room_replay": False}, "controls.room_replay"),
        ("shortcut", {"circuit.rooms.drive": 0.5}, "circuit.rooms.drive"),
        ("shortcut", {"probe.circuit.policy.motor_drive": 0.5}, "circuit"),
        ("shortcut", {"probe.silence_share": 0.5}, "silence_share"),
        ("shortcut", {"probe.starts": [[0.1, 0.1]], "probe.from_goal": 0.2}, "from_goal"),
        ("shortcut", {"replay.cue": 0.2}, "cue"),
        ("detour", {"circuit.motor.weight": 0.1}, "circuit.motor.weight"),
        ("shortcut", {"circuit.wayfinding.patience": 1}, "circuit.wayfinding.patience"),
        ("t-maze", {"circuit.heading.blocking": 0.2}, "circuit.heading.blocking"),
        ("latent", {"change.learn": False}, "learn"),
        ("forage", {"interventions": [{"cells": ["grid"], "radius": 0.3}]}, "radius"),
    ],
)
def test_a_setting_that_could_change_nothing_is_refused(preset, settings, key):
    with pytest.raises(nm.NeuromodelError, match=f"{key}' would have no effect"):
        nm.load_experiment(preset, settings)


def test_so_is_one_in_a_file_or_in_an_experiment_made_in_python(tmp_path):
    (tmp_path / "mine.toml").write_text('[world]\npath = "rat"\nspeed = 0.4\n')
    with pytest.raises(nm.NeuromodelError, match="would have no effect"):
        nm.load_experiment(tmp_path / "mine.toml", {"seed": 1})
    with pytest.raises(nm.NeuromodelError, match="would have no effect"):
        nm.Simulation(nm.Experiment(world={"path": "rat", "speed": 0.4}))


def test_a_setting_that_a_change_makes_idle_is_left_out_with_a_note():
    spiking = nm.load_experiment("shortcut", {"circuit.grid.ratio": 1.5})
    with pytest.warns(UserWarning, match="Left out, since .*'circuit.grid.ratio'"):
        assert nm.load_experiment(spiking, {"agent": "abstract"}).circuit == CircuitSettings()


def test_a_speed_gives_a_path_of_that_speed(simulate):
    run = simulate("forage", {"agent": "abstract", "world.speed": 0.5, "duration": 60})
    assert run.behaviour.length / 60 == pytest.approx(0.5, rel=0.2)


# Every setting outside the circuit, with another value, and an experiment in which that must show.
GOAL, REPLAY = {"kind": "follow", "through": ["goal"]}, {"kind": "replay", "count": 3}
OPEN = {
    "agent": "abstract",
    "world": {"path": "generated", "goal": [0.3, 0.3], "landmarks": [[0.6, 0.7]]},
    "senses.motion_noise": 0.1,
    "phases": [
        {"kind": "explore", "time": 3},
        {"kind": "follow", "through": ["landmark1", "goal"]},
        REPLAY,
        REPLAY | {"start": "object"},
        {"kind": "change", "to": [0.7, 0.3]},
        GOAL,
        {"kind": "rest"},
        {"kind": "sleep", "time": 1},
        {"kind": "probe", "count": 2, "time": 1, "from_path": 0.01},
        {"kind": "survey", "spacing": 0.4},
    ],
}
SEARCH = {"agent": "abstract", "world.path": "generated", "phases": [{"kind": "explore", "until": ["goal"]}]}
WALLED = {"agent": "abstract", "world": {"walls": [WALL], "goal": [0.5, 0.8]}}
WALLED["phases"] = [
    {"kind": "follow", "through": ["wall1", "goal"]},
    REPLAY,
    {"kind": "probe", "count": 9, "time": 0.5},
]
PATROL = {"agent": "abstract", "phases": [{"kind": "patrol"}]}
ROOMS = {"agent": "abstract", "world.rooms": 2}
ROOMS["phases"] = [{"kind": "cross"}, GOAL, {"kind": "room_replay"}, {"kind": "cross"}]
ESCAPE = {"agent": "abstract", "phases": [GOAL, {"kind": "follow", "through": [[0.5, 0.5]]}]}
ESCAPE["phases"] += [{"kind": "probe", "count": 1, "escape": True, "hide_objects": True}]
LESION = OPEN | {"interventions": [{"cells": ["goal_vector"], "near": "goal"}]}
MAZE = {"agent": "abstract", "phases": [GOAL]}
ARMS = MAZE | {
    "world.apparatus": {"nodes": {"a": [0, 0], "b": [1, 0], "c": [1, 1]}, "arms": [["a", "b", "c"]]}
}
TRIALS = {"agent": "abstract", "phases": [{"kind": "trials", "count": 2, "targets": ["goal", "well"]}]}
TRIALS |= {"trials.time": 2, "trials.pause": 2, "world.wells": [[0.2, 0.2], [0.8, 0.8], [0.2, 0.8]]}
BARRIERS = {"agent": "abstract", "world.barriers": [WALL, [[0.5, 0.1], [0.5, 0.3]]]}
BARRIERS["phases"] = [{"kind": "change", "object": "barriers"}]
EFFECTS = {
    "world.rewards": (OPEN, [[0.2, 0.8]]),
    "world.wells": (TRIALS, [[0.2, 0.3], [0.8, 0.7]]),
    "world.barriers": (MAZE, [WALL]),
    "world.standing": (BARRIERS, [1]),
    "change.standing": (BARRIERS, 1),
    "world.apparatus.outline": (MAZE, [[0, 0], [1, 0], [0, 1]]),
    "world.apparatus.diameter": (MAZE, 1),
    "world.apparatus.map": (MAZE, "...\n#.#"),
    "world.apparatus.arms": (ARMS, [["a", "b", "c", "a"]]),
    "world.apparatus.nodes": (ARMS, {"a": [0, 0], "b": [1, 0], "c": [1, 2]}),
    "world.apparatus.width": (ARMS, 0.2),
    "world.apparatus.holes": (MAZE | {"world.apparatus.diameter": 1}, [[[0.4, 0.4], [0.6, 0.4], [0.5, 0.6]]]),
    "trials.count": (TRIALS, 3),
    "trials.targets": (TRIALS, ["well"]),
    "trials.starts": (TRIALS, [[0.5, 0.5]]),
    "trials.speed": (TRIALS, 0.2),
    "trials.cue": (TRIALS, {"well": 0}),
    "trials.time": (TRIALS, 1),
    "trials.pause": (TRIALS, 1),
    "trials.planner": (TRIALS, "random"),
    "seed": (OPEN, 1),
    "duration": (SEARCH | {"phases": [{"kind": "explore"}], "duration": 2}, 3),
    "world.size": (OPEN, [1.2, 1]),
    "world.map": (SEARCH, "R....\n.....\n....S"),
    "world.start": (OPEN, [0.1, 0.9]),
    "world.path": (OPEN, "rat"),
    "world.speed": (OPEN, 0.3),
    "world.goal": (OPEN, [0.2, 0.3]),
    "world.landmarks": (OPEN, [[0.6, 0.8]]),
    "world.walls": (WALLED, [0.3]),
    "world.rooms": (ROOMS | {"phases": [{"kind": "cross"}]}, 3),
    "world.doors": (ROOMS, [WALL, WALL]),
    "world.absent": (WALLED | {"phases": [GOAL]}, ["wall1"]),
    "senses.object_range": (OPEN, 0.1),
    "senses.motion_noise": (OPEN, 0.2),
    "handling.lift_time": (OPEN, 0.5),
    "handling.settle_time": (OPEN, 0.5),
    "handling.loop_time": (ROOMS, 0.5),
    **{
        f"controls.{name}": (OPEN, False)
        for name in ("replay", "plasticity", "recurrence", "position_cue", "latent", "forgetting")
    },
    "controls.scramble": (OPEN, True),
    "controls.wall_cells": (WALLED, False),
    "controls.context": (ROOMS, False),
    "controls.room_replay": (ROOMS, False),
    "record.snapshot_interval": (OPEN, 50),
    "abstract.tick": (OPEN, 0.05),
    "abstract.weight": (OPEN, 0.1),
    "abstract.radius": (OPEN, 0.2),
    "abstract.tolerance": (OPEN, 1),
    "abstract.capacity": (OPEN, 5),
    "explore.until_goal": (SEARCH | {"explore.until": [], "explore.time": 300}, True),
    "explore.until": (SEARCH | {"explore.time": 300}, []),
    "explore.until_away": (SEARCH | {"explore.until": [], "explore.time": 30}, 0.3),
    "explore.time": (OPEN, 2),
    "explore.linger": (SEARCH, 2),
    "follow.silence": (OPEN, ["vector"]),
    "follow.hide_objects": (WALLED, True),
    "follow.learn": (WALLED, False),
    "follow.speed": (OPEN, 0.3),
    "follow.linger": (OPEN, 1),
    "follow.through": (OPEN, ["goal", [0.9, 0.9]]),
    "patrol.speed": (PATROL, 0.5),
    "patrol.distance": (PATROL, 0.2),
    "cross.speed": (ROOMS, 0.3),
    "cross.linger": (ROOMS, 1),
    "cross.door": (ROOMS, "back"),
    "change.object": (OPEN, "landmark1"),
    "change.to": (OPEN, [0.8, 0.3]),
    "change.remove": (SEARCH | {"phases": [{"kind": "change"}]}, True),
    "rest.time": (OPEN, 2),
    "sleep.time": (OPEN, 2),
    "replay.count": (OPEN, 2),
    "replay.objects": (OPEN, ["goal"]),
    "replay.start": (OPEN, "here"),
    "replay.planner": (OPEN, "random"),
    "replay.repeat": (OPEN, True),
    "replay.speed": (OPEN, 4),
    "replay.shortest": (OPEN, 0.2),
    "replay.longest": (OPEN, 0.2),
    "replay.cue": (OPEN | {"replay.start": "object"}, 0.2),
    "replay.onset": (OPEN, 0.1),
    "replay.interval": (OPEN, 1),
    "room_replay.count": (ROOMS, 2),
    "room_replay.stay": (ROOMS, 0.1),
    "room_replay.interval": (ROOMS, 1),
    "probe.count": (OPEN, 1),
    "probe.from_goal": (WALLED, 0.7),
    "probe.from_path": (WALLED, 0.3),
    "probe.from_walls": (WALLED, 0.4),
    "probe.blocked": (WALLED, True),
    "probe.starts": (WALLED, [[0.1, 0.1]]),
    "probe.escape": (ESCAPE, False),
    "probe.stall_time": (ESCAPE, 2),
    "probe.headway": (ESCAPE, 0.9),
    "probe.speed": (OPEN, 0.3),
    "probe.time": (OPEN, 0.5),
    "survey.spacing": (OPEN, 0.3),
    "survey.along_replay": (OPEN, True),
    "survey.time": (OPEN, 0.5),
    "interventions.cells": (LESION, ["landmark1_vector"]),
    "interventions.state": (LESION, "replay"),
    "interventions.near": (LESION, [0.6, 0.7]),
    "interventions.radius": (LESION, 0.2),
    "interventions.phases": (LESION, [5]),
    "interventions.delay": (LESION, 0.3),
    "interventions.duration": (LESION, 0.2),
}
# These need cells or files, and have tests of their own.
ELSEWHERE = """name agent backend memory_from inputs_from trust_code interventions senses.features follow.file
    record.populations record.sheet_cells record.other_cells record.traces record.trace_cells
    record.trace_steps record.checkpoint_interval stepped.navigate interventions.action interventions.share
    interventions.strength interventions.firing interventions.least_spikes replay.time controls.sweeps
    controls.guidance world.apparatus.traced world.values trials.values"""
OF_EVERY_PHASE = ("kind", "silence", "silence_share", "hide_objects", "learn", "circuit")


def test_no_setting_is_left_out_of_these_tests():
    names = {name for name in setting_names() if not name.startswith("circuit.")}
    assert {name for name in names if name.split(".")[-1] not in OF_EVERY_PHASE} <= {
        *EFFECTS,
        *ELSEWHERE.split(),
    }


@pytest.mark.parametrize("key", [*EFFECTS, "name"])
def test_each_setting_changes_the_run(key, simulate):
    base, value = EFFECTS.get(key, (OPEN, "the control"))
    before = nm.load_experiment("forage", base)
    after = nm.load_experiment(before, {key.replace("interventions.", "interventions.0."): value})
    if key == "world.map":
        after = nm.load_experiment("forage", base | {key: value})
    runs = [simulate(experiment, seed=None) for experiment in (before, after)]
    with pytest.raises(AssertionError) if key in EFFECTS else nullcontext():
        np.testing.assert_equal(
            *({k: v for k, v in run.arrays("/").items() if k[:5] != "input"} for run in runs)
        )


def test_each_setting_of_the_circuit_is_read(monkeypatch, tmp_path):
    """By the building or the running of a circuit with walls, with rooms, or with barriers."""
    read, plain = set(), Section.__getattribute__

    def noting(self, name):
        read.add((type(self), name))
        return plain(self, name)

    small = {"circuit.conjunctive": {"grid_side": 3, "vector_side": 5}, "world.size": [0.5, 0.5]}
    phases = [GOAL | {"speed": 0.5}, {"kind": "replay", "count": 1, "start": "object", "planner": "random"}]
    phases += [{"kind": "rest", "time": 1.2}, {"kind": "sleep", "time": 0.1}]
    phases += [{"kind": "probe", "count": 1, "time": 0.2, "from_goal": 0.1, "from_path": 0}]
    walls = load_experiment("forage", small | {"world.walls": [0.1], "phases": phases})
    small["phases"] = [{"kind": "rest", "time": 0.1}]
    rooms = load_experiment("forage", small | {"world.rooms": 2})
    maze = load_experiment("forage", small | {"world.barriers": [[[0, 0.25], [0.1, 0.25]]]})
    monkeypatch.setattr("neuromodel.settings.loading.idle_settings", lambda _: {})  # It looks at them all.
    monkeypatch.setattr(Section, "__getattribute__", noting)
    for number, experiment in enumerate((walls, rooms, maze)):
        nm.simulate(experiment, tmp_path / f"{number}.h5", progress=silent)
    tables = [CircuitSettings, *(type(table) for _, table in CircuitSettings() if isinstance(table, Section))]
    assert {(table, name) for table in tables for name in table.model_fields} - read == set()
