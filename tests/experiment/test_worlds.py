"""Walls, rooms and changes, with the abstract agent unless cells are needed."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neuromodel as nm
from neuromodel._util.progress import silent
from neuromodel.experiment.protocol import lay_out
from neuromodel.settings.loading import PRESETS
from neuromodel.settings.reference import commented
from neuromodel.world.course import random_course
from neuromodel.world.foraging import forage
from neuromodel.world.obstacles import Obstacles

ABSTRACT = {"agent": "abstract"}
WALL = [[0.2, 0.5], [0.8, 0.5]]
TO_GOAL = {"kind": "follow", "through": ["goal"]}


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 10_000))
def test_a_generated_path_keeps_clear_of_walls(seed):
    rng = np.random.default_rng(seed)
    course = random_course(rng)
    points = forage(course.arena, 60, rng, start=course.goal).positions
    assert course.arena.contains(points).all()
    assert not Obstacles(course.arena.walls, 0.024).blocks(points[:-1], np.diff(points, axis=0)).any()
    assert np.ptp(points, axis=0).max() > 0.5


@pytest.mark.parametrize("preset", ["detour", "latent", "moved-landmark", "rooms"])
def test_the_abstract_agent_solves_each_preset_and_needs_replay(simulate, preset):
    def success(replay):
        runs = (simulate(preset, {**ABSTRACT, "controls.replay": replay}, seed) for seed in (20, 21))
        return np.mean([nm.score_probes(run).success for run in runs])

    with_replay, without = success(True), success(False)
    assert with_replay >= 0.8
    assert without <= with_replay - 0.3


@pytest.mark.parametrize("preset", PRESETS)
def test_a_printed_preset_is_the_preset(tmp_path, preset):
    (tmp_path / "mine.toml").write_text(commented(nm.load_experiment(preset)), encoding="utf-8")
    assert nm.load_experiment(tmp_path / "mine.toml") == nm.load_experiment(preset)


def test_neither_the_body_nor_a_replay_passes_a_known_wall(simulate):
    run = simulate("detour", ABSTRACT)
    layout, probes = run.layout(), run.epochs("probe")
    assert layout.blocked(run.behaviour.at(probes[:, 0]), run.goal).all()
    walks = [run.behaviour.between(*epoch).positions for epoch in (*run.epochs("explore"), *probes)]
    for path in walks + [run.imagined.between(*event).positions for event in run.replays()]:
        assert not layout.blocked(path[:-1], path[1:]).any()


ASKED = []


def noting_walls(request, rng):
    ASKED.append(request.arena.walls.tolist())
    return request.start[None]


def test_a_planner_knows_of_a_moved_wall_only_what_the_agent_has_sensed(simulate):
    ask, moved = (
        {"kind": "replay", "count": 1, "planner": f"{__name__}:noting_walls"},
        [[0.2, 0.3], [0.7, 0.2]],
    )
    to_a, to_b = ({"kind": "follow", "through": [end]} for end in ("wall1a", "wall1b"))
    change = {"kind": "change", "object": "wall1", "to": moved}
    phases = [to_a, ask, to_b, ask, change, ask, to_b, ask, to_a, ask]
    ASKED.clear()
    simulate("forage", {**ABSTRACT, "world": {"goal": [0.5, 0.8], "walls": [WALL]}, "phases": phases})
    assert [[], [WALL], [WALL], [], [moved]] == ASKED


def test_every_placement_is_recorded_and_probes_are_scored_by_their_time(simulate):
    visit = [TO_GOAL, {"kind": "replay"}, {"kind": "probe", "count": 3}]
    phases = [*visit, {"kind": "change", "to": [0.8, 0.8]}, *visit]
    phases += [{"kind": "change", "object": "wall1"}, {"kind": "change", "remove": True}]
    world = {"goal": [0.2, 0.2], "walls": [WALL], "absent": ["wall1"]}
    run = simulate("forage", {**ABSTRACT, "world": world, "phases": phases})
    rows = run.arrays("world/objects")
    assert rows["name"].tolist() == [b"goal", b"goal", b"wall1a", b"wall1b", b"goal"]
    np.testing.assert_array_equal(rows["position"], [[0.2, 0.2], [0.8, 0.8], *WALL, [np.nan] * 2])
    assert not len(run.arena.walls)
    np.testing.assert_array_equal(run.layout(np.inf).arena.walls, [WALL])
    assert nm.score_probes(run).success.all()


def test_a_followed_file_is_found_beside_the_experiment_and_kept_in_the_run(tmp_path):
    (tmp_path / "walk.csv").write_text("time,x,y\n0,0.1,0.1\n2,0.5,0.1\n4,0.5,0.5\n")
    (tmp_path / "mine.toml").write_text(
        'agent = "abstract"\n[[phases]]\nkind = "follow"\nfile = "walk.csv"\n'
    )
    run = nm.simulate(tmp_path / "mine.toml", tmp_path / "first.h5", progress=silent)
    np.testing.assert_allclose(run.behaviour.at(run.epochs("explore")[0]), [[0.1, 0.1], [0.5, 0.5]])
    (tmp_path / "walk.csv").unlink()
    again = nm.simulate(run.path, tmp_path / "again.h5", progress=silent)
    np.testing.assert_array_equal(again.behaviour.positions, run.behaviour.positions)


@pytest.mark.parametrize("preset", ["detour", "rooms"])
def test_a_memory_brings_its_walls_and_doors_along(simulate, preset):
    taught = simulate(preset, ABSTRACT)
    probe = taught.settings["phases"][-1]
    run = simulate(preset, {**ABSTRACT, "memory_from": str(taught.path), "phases": [probe]}, seed=21)
    np.testing.assert_array_equal(run.layout().positions, taught.layout().positions)
    assert nm.score_probes(run).success.mean() >= 0.75


def test_rooms_go_on_from_a_checkpoint_with_the_same_spikes():
    phases = [{"kind": "cross"}, {"kind": "replay", "count": 2}, {"kind": "cross", "door": "back"}]
    lesion = {"kind": "survey", "spacing": 0.7, "silence": ["place"], "silence_share": 0.5}
    small = {
        "world.rooms": 2,
        "world.size": [0.5, 0.5],
        "phases": [*phases, lesion, {"kind": "explore", "time": 1}],
    }
    first, second = (nm.Simulation(nm.load_experiment("forage", small)) for _ in range(2))
    for simulation in (first, second):
        simulation.agent.prepare(silent)
    unbroken, bouts = first.driver.run(), None
    while first.driver.body.now.phase < 2:
        next(unbroken)
    second.driver.restore(first.driver.state())
    for bouts in zip(unbroken, second.driver.run(), strict=True):
        np.testing.assert_equal(*bouts)
    assert len(bouts[0]["populations/back_door_conjunctive/spike_times"]) + len(
        bouts[0]["populations/place/spike_times"]
    )
    np.testing.assert_equal(first.agent.memories(), second.agent.memories())
    assert len(first.agent.memories()["back_door/weight"])


def test_any_population_can_be_silenced_and_comes_back(simulate):
    walk = {"kind": "explore", "time": 2}
    run = simulate("forage", {"phases": [walk, walk | {"silence": ["place"]}, walk]})
    counts = [len(run.spikes("place", start + 0.5, start + 2).times) for start in (0, 2, 4)]
    assert counts[1] == 0 < min(counts[0], counts[2])


def test_an_object_that_is_only_grazed_is_not_yet_found(tmp_path):
    (tmp_path / "walk.csv").write_text("time,x,y\n0,0.1,0.451\n2,0.9,0.451\n3,0.9,0.9\n5,0.5,0.5\n")
    world = {"path": str(tmp_path / "walk.csv"), "goal": [0.5, 0.5], "landmarks": [[0.9, 0.8]]}
    ends = [
        lay_out(nm.load_experiment("forage", {"world": world, "explore.until": until})).phases[0].end
        for until in (["goal"], ["goal", "landmark1"])
    ]
    assert ends[0] < 1
    assert ends[1] > 4.5


def test_defaults_follow_the_arena_unless_they_are_set():
    def fitted(**more):
        return lay_out(
            nm.load_experiment("shortcut", {"world.size": [4, 3], "replay.planner": "coverage", **more})
        ).experiment

    assert (fitted().circuit.grid.spacing, fitted().phases[1].longest, fitted().phases[2].time) == (
        1.2,
        1.2,
        40,
    )
    assert fitted(**{"circuit.grid.spacing": 0.5}).circuit.grid.spacing == 0.5


@pytest.mark.parametrize(
    ("world", "phases", "message"),
    [
        ({}, [{"kind": "follow", "through": ["gaol"]}], "Did you mean 'goal'"),
        ({}, [{"kind": "follow"}], "either 'through'"),
        ({}, [{"kind": "follow", "through": [[50, 50]]}], "outside the arena"),
        ({}, [{"kind": "follow", "through": [0.2, 0.5]}], "0.2 is not a name or a point"),
        ({}, [{"kind": "cross"}], "needs 'world.rooms'"),
        ({}, [{"kind": "change", "to": [3, 3]}], "outside the arena"),
        ({}, [{"kind": "replay", "start": "object"}], "has not touched"),
        ({}, [{"kind": "probe", "blocked": True}], "needs 'world.walls'"),
        ({}, [{"kind": "probe", "starts": [[2, 2]]}], "outside the arena"),
        ({"absent": ["goal"]}, [TO_GOAL], "not in room 0"),
        ({"absent": ["goal"]}, [{"kind": "probe"}], "there is no goal"),
        ({"walls": [WALL], "rooms": 2}, [TO_GOAL], "takes no 'walls'"),
        ({"walls": WALL}, [TO_GOAL], r"\[\[x, y\], \[x, y\]\]"),
        ({"walls": [2.0]}, [TO_GOAL], "does not fit"),
        ({"walls": [0.3] * 5}, [TO_GOAL], "at most 4"),
        ({"walls": [WALL]}, [{"kind": "change", "object": "wall1a"}], "a whole wall"),
        ({"walls": [WALL]}, [{"kind": "change", "object": "wall1", "to": [0.1, 0.1]}], r"\[\[x, y\], "),
        ({"walls": [WALL], "goal": [0.5, 0.5]}, [TO_GOAL], "inside a wall"),
        ({"walls": [WALL], "goal": [0.5, 0.8], "path": "rat"}, [{"kind": "explore"}], "through a wall"),
        ({"rooms": 3, "doors": [WALL]}, [TO_GOAL], "one for each"),
    ],
)
def test_an_impossible_experiment_is_refused_with_its_cause(world, phases, message):
    with pytest.raises(nm.NeuromodelError, match=message):
        nm.Simulation(nm.load_experiment("forage", {"world": world, "phases": phases}))


@pytest.mark.parametrize("size", [[1.0, 1.0], [1.6, 0.7], [2.0, 0.3]])
def test_a_patrol_passes_every_stretch_of_the_border(simulate, size):
    run = simulate("forage", {"agent": "abstract", "world.size": size, "phases": [{"kind": "patrol"}]})
    border = np.vstack([np.linspace(*np.reshape(line, (2, 2)), 50) for line in run.arena.borders])
    gaps = np.linalg.norm(border[:, None] - run.behaviour.positions, axis=2).min(axis=1)
    assert gaps.max() <= 0.05 * np.sqrt(2) + 0.015  # In a corner, between two samples.
    assert run.arena.contains(run.behaviour.positions).all()
