"""Floors of any shape, barriers and trials. The abstract agent makes them quick."""

from itertools import pairwise

import h5py
import numpy as np
import pandas as pd
import pynwb
import pytest
import shapely

import neuromodel as nm
from neuromodel._util.progress import silent
from neuromodel.experiment.protocol import lay_out
from neuromodel.measures.trials import from_memory
from neuromodel.report.summary import summarise
from neuromodel.studies.mazes import JUDGED, successes
from neuromodel.world.course import Course

ABSTRACT = {"agent": "abstract"}
SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]]
PLUS = {"w": [-0.5, 0], "e": [0.5, 0], "n": [0, 0.5], "s": [0, -0.5]}
FLOORS = {
    "holed": ({"outline": SQUARE, "holes": [[[0.4, 0.4], [0.6, 0.4], [0.6, 0.6], [0.4, 0.6]]]}, 0.96),
    "circle": ({"diameter": 1.2}, np.pi * 0.36),
    "plus": ({"nodes": PLUS, "arms": [["W", "E"], ["n", "s"]], "width": 0.08}, 2 * 1.08 * 0.08 - 0.08**2),
    "slanted": ({"nodes": {"a": [0, 0], "b": [0.9, 1.2]}, "arms": [["a", "b"]]}, 0.16),
    "map": ({"map": "..... \n.###.\n\n.#...", "width": 0.2}, 11 * 0.04),
}


def laid_out(world, phases=({"kind": "rest"},), seed=20):
    return lay_out(nm.load_experiment("forage", {"world": world, "phases": list(phases), "seed": seed}))


@pytest.mark.parametrize("name", FLOORS)
def test_the_agent_keeps_to_any_floor_and_finds_the_goal_on_it(name, simulate):
    apparatus, area = FLOORS[name]
    phases = [
        {"kind": "patrol"},
        {"kind": "explore", "time": 20},
        {"kind": "follow", "through": ["goal"]},
        {"kind": "replay"},
        {"kind": "probe", "count": 8, "from_path": 0, "time": 20},
    ]
    run = simulate("forage", ABSTRACT | {"world.apparatus": apparatus, "phases": phases})
    assert run.arena.floor.area == pytest.approx(area, rel=0.005)
    for path in (run.behaviour, run.imagined):
        assert shapely.covers(run.arena.floor, shapely.points(path.positions)).all()
    assert nm.score_probes(run).success.mean() >= 0.6


@pytest.mark.parametrize(
    ("world", "cause"),
    [
        ({"apparatus": {"outline": [[0, 0], [1, 1], [1, 0], [0, 1]]}}, r"crosses itself at \[0.5, 0.5\]"),
        ({"apparatus": {"outline": [[0, 0], [100, 0], [100, 10], [0, 10]]}}, "Give it in metres"),
        ({"apparatus": {"outline": [[0, 0], [1, 0], [1, 0.05], [0, 0.05]]}}, "nowhere 0.08 m wide"),
        ({"apparatus": {"outline": [[0, 0], [1, 0]]}}, "three corners"),
        ({"apparatus": {"nodes": PLUS, "arms": [["w", "n"], ["s", "e"]]}}, "arms do not join, between"),
        ({"apparatus": {"nodes": PLUS, "arms": [["w", "e"], ["n", "south"]]}}, "'south', which is not in"),
        ({"apparatus": {"nodes": PLUS, "arms": [["w", "e"]]}}, "no arm goes to the node 'n'"),
        ({"apparatus": {"diameter": 1, "outline": SQUARE}}, "Keep one"),
        ({"apparatus": {"diameter": 1, "holes": [[[2, 2], [3, 2], [3, 3]]]}}, "hole 1 lies outside"),
        ({"apparatus": {"diameter": 1}, "size": [1, 1]}, "Leave 'size'"),
        ({"apparatus": {"diameter": 1}, "goal": [0.05, 0.05]}, "the goal at .* outside the floor"),
        ({"apparatus": {"diameter": 1}, "start": [0.05, 0.05]}, "outside the arena"),
        ({"apparatus": {"map": "R.#\n##.\n..."}}, "do not join"),
        ({"apparatus": {"traced": True}}, "needs a recorded 'path'"),
        ({"barriers": [[[0, 0.5], [1, 0.5]]], "standing": [2]}, "'world.barriers' lists 1"),
        (
            {"barriers": [[[0, 0.5], [1, 0.5]]], "standing": 1, "wells": [[0.5, 0.2], [0.5, 0.8]]},
            "leave a way",
        ),
        ({"barriers": [[[0, 0.5], [1, 0.5]]] * 101}, "at most 100"),
        ({"wells": [[0.5, 0.5], [5, 5]], "goal": [0.5, 0.5]}, "a well at"),
        ({"values": {"gaol": 2}}, "no reward in this world.*goal"),
    ],
)
def test_an_impossible_world_is_refused_with_the_cause(world, cause):
    with pytest.raises(nm.NeuromodelError, match=cause):
        laid_out(world)


@pytest.mark.parametrize(
    ("world", "phase", "cause"),
    [
        ({}, {}, "'goal' twice running"),
        ({}, {"targets": ["goal", "well"]}, "Give 'world.wells'"),
        ({}, {"starts": [[2, 2]]}, "no way from"),
        ({"rooms": 2}, {"starts": [[0.5, 0.5]]}, "one room"),
        ({"absent": ["goal"]}, {"starts": [[0.5, 0.5]]}, "not there"),
        ({"rewards": [[0, 0]]}, {"targets": ["goal", "reward1"]}, "'reward1' cannot be reached"),
    ],
)
def test_impossible_trials_are_refused_with_the_cause(world, phase, cause):
    with pytest.raises(nm.NeuromodelError, match=cause):
        laid_out(world, [{"kind": "trials", **phase}])


def test_a_floor_is_traced_from_a_recorded_path(tmp_path, simulate):
    corners = np.array([[3, 1], [3, 2], [2.5, 2], [3.5, 2], [3, 2], [3, 1]])
    times = np.arange(0, 25, 0.02)
    x, y = (np.interp(times, 5 * np.arange(6), axis) for axis in corners.T)
    pd.DataFrame({"time": times, "x": x, "y": y}).to_csv(file := tmp_path / "path.csv", index=False)
    run = simulate("forage", ABSTRACT | {"world.path": str(file), "world.apparatus.traced": True})
    assert run.arena.contains(run.behaviour.positions).all() and run.arena.contains(run.goal)
    assert not run.arena.contains(np.array([[2.6, 1.5], [3.2, 1.5]])).any()
    with pytest.raises(nm.NeuromodelError, match=r"leaves the apparatus after 0\.0 s"):
        simulate("forage", ABSTRACT | {"world.path": str(file), "world.apparatus.diameter": 1})


def test_a_map_marks_the_goal_and_the_start_and_many_walls_become_barriers():
    marked = laid_out({"apparatus": {"map": "R....\n##.##\n##S##"}})
    assert [*marked.goal, *marked.start] == pytest.approx([0.05, 0.25, 0.25, 0.05])
    lines = laid_out({"map": "R......\n.#.#.#.\n.......\n.#.#.#.\n......."})
    assert len(lines.arena.walls) == 6 and lines.experiment.world.object_names == ["goal"]


def test_a_hundred_barriers_that_touch_add_no_object_and_stop_the_body(simulate):
    steps = np.linspace(0, 0.8, 51)
    comb = [[[a, y], [b, y]] for y, xs in ((0.35, steps), (0.65, steps + 0.2)) for a, b in pairwise(xs)]
    trials = {"kind": "trials", "count": 2, "starts": [[0.1, 0.15]], "pause": 3, "time": 20}
    world = {"barriers": np.round(comb, 6).tolist(), "goal": [0.9, 0.85]}
    run = simulate("forage", ABSTRACT | {"world": world, "phases": [trials]})
    assert len(run.arena.walls) == 100 and run.world.object_names == ["goal"]
    for span in run.epochs("explore"):
        path = run.behaviour.between(*span).positions
        assert not run.layout().blocked(path[:-1], path[1:]).any()


@pytest.mark.parametrize("seed", range(20, 26))
def test_drawn_barriers_leave_a_way_to_every_well_and_change_between_sessions(seed):
    protocol = lay_out(nm.load_experiment("barriers", {"seed": seed}))
    first, last = protocol.layout, protocol.phases[-1].layout
    for layout in (first, last):
        assert layout.standing.sum() == 6
        assert np.isfinite(
            Course(layout.arena, layout.goal).route(np.array(protocol.experiment.world.wells))[0]
        ).all()
    assert (first.standing != last.standing).any() and (first.goal != last.goal).any()


def test_rooms_take_barriers(simulate):
    world = {"world.rooms": 2, "world.barriers": [[[0.5, 0.3], [0.5, 0.7]]]}
    phases = [
        {"kind": "follow", "through": ["forward_door"]},
        {"kind": "replay"},
        {"kind": "cross"},
        {"kind": "follow", "through": ["goal"]},
        {"kind": "replay", "objects": ["goal"]},
        {"kind": "room_replay"},
        {"kind": "probe", "count": 6, "time": 30},
    ]
    scores = nm.score_probes(simulate("forage", ABSTRACT | world | {"phases": phases}))
    assert scores.reached.mean() >= 0.6


@pytest.mark.parametrize("preset", JUDGED)
def test_the_abstract_agent_does_each_task(preset, simulate):
    assert successes(simulate(preset, ABSTRACT), preset).mean() >= 0.65


def test_an_agent_that_knows_nothing_is_lit_and_then_led_and_neither_counts(simulate):
    start = {"kind": "trials", "count": 1, "starts": [[0.1, 0.1]]}
    phases = [start | {"time": 0.5}, start | {"cue": {"goal": 0}}, start]
    table = nm.score_trials(
        run := simulate("forage", ABSTRACT | {"world.goal": [0.9, 0.9], "phases": phases})
    )
    assert table["reached"].tolist() == [False, True, True]
    assert table["cue_time"].notna().tolist() == [False, True, False]
    assert table["success"].tolist() == [False, False, True]
    assert table["session"].tolist() == [0, 1, 2] and from_memory(table).tolist() == [False, True, True]
    assert summarise(run)["trials"] == {"count": 3, "from_memory": 2, "succeeded": 1}


def test_trials_and_barriers_are_in_the_dataset_and_its_exports(simulate, tmp_path):
    run = simulate("barriers", ABSTRACT | {"trials.count": 3, "trials.values": {}})
    table = nm.score_trials(run)
    assert table["target"].tolist() == ["goal", "well", "goal"] * 2
    with h5py.File(run.path) as file:
        assert file["world/walls"].shape == (6, 2, 2) and file["trials/start"].attrs["unit"] == "s"
    nm.export_run(run, tmp_path / "run.nwb")
    with pynwb.NWBHDF5IO(tmp_path / "run.nwb") as io:
        nwb = io.read()
        exported, walls = nwb.trials.to_dataframe(), nwb.analysis["walls"].to_dataframe()
    assert exported["start_time"].tolist() == table["start"].tolist()
    assert exported["success"].tolist() == table["success"].tolist()
    assert (walls["start"] == 0).sum() == (walls["stop"] == run.duration).sum() == 6


def test_trials_resume_exactly(tmp_path):
    def stop(task, done, of):
        if done == 3:
            raise KeyboardInterrupt

    settings = ABSTRACT | {"trials.count": 3, "record.checkpoint_interval": 0}
    whole = nm.simulate("barriers", tmp_path / "whole.h5", settings=settings, progress=silent)
    with pytest.raises(KeyboardInterrupt):
        nm.simulate("barriers", tmp_path / "parts.h5", settings=settings, progress=stop)
    parts = nm.simulate("barriers", tmp_path / "parts.h5", settings=settings, progress=silent, resume=True)
    assert np.array_equal(whole.behaviour.positions, parts.behaviour.positions)
    assert nm.score_trials(whole).equals(nm.score_trials(parts))


@pytest.mark.parametrize("preset", ["t-maze", "barriers"])
def test_the_report_shows_the_trials(preset, simulate, tmp_path):
    nm.write_report(run := simulate(preset, ABSTRACT | {"trials.count": 3}), page := tmp_path / "run.html")
    assert "<h2>Trials</h2>" in page.read_text(encoding="utf-8")
    assert len(nm.plots.trials(run)) == len(run.changes())
