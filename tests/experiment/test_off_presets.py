"""Shapes, lengths and paths that no preset has."""

import numpy as np
import pytest

import neuromodel as nm
from neuromodel.experiment.protocol import lay_out

ABSTRACT = {"agent": "abstract"}
GOAL = {"kind": "follow", "through": ["goal"]}
L_SHAPE = [[[0.5, 0.5], [1.0, 0.5]], [[0.5, 0.5], [0.5, 1.0]]]


@pytest.mark.parametrize("size", [[2, 0.3], [0.3, 3]])
def test_the_memory_works_on_a_track(simulate, size):
    phases = [GOAL | {"speed": 0.4}, {"kind": "replay"}, {"kind": "probe", "count": 5, "speed": 0.3}]
    run = simulate("forage", {"world.size": size, "phases": phases})
    assert nm.score_probes(run).success.mean() >= 0.8
    assert run.health == []


def test_the_memory_does_not_run_away_in_the_smallest_arena(simulate):
    phases = [
        GOAL,
        {"kind": "replay", "count": 20},
        {"kind": "probe", "count": 3, "from_goal": 0.12, "from_path": 0.03},
    ]
    run = simulate("forage", {"world.size": [0.3, 0.3], "phases": phases})
    assert nm.score_probes(run).success.all()
    assert run.health == []


@pytest.mark.parametrize(
    ("preset", "settings", "lengths"),
    [
        ("forage", {"explore.time": 1800}, [1800]),
        ("homing", {"explore.time": 300}, [300, 300, 300]),
        (
            "forage",
            {"phases": [{"kind": "explore"}, {"kind": "explore", "time": 50}], "world.path": "generated"},
            [600, 50],
        ),
    ],
)
def test_a_generated_path_is_as_long_as_the_phases_need(preset, settings, lengths):
    phases = [p for p in lay_out(nm.load_experiment(preset, settings)).phases if p.settings.kind == "explore"]
    assert [phase.seconds for phase in phases[: len(lengths)]] == pytest.approx(lengths)
    for phase in phases:
        assert phase.seconds > 0
        assert phase.path.times[-1] >= phase.end


@pytest.mark.parametrize(
    ("preset", "settings", "message"),
    [
        ("moved-landmark", {"duration": 60}, "'duration' ends the path after 60 s"),
        ("forage", {"world.path": "rat", "explore.time": 1800}, "'rat' ends after 599.64 s"),
        ("forage", {"world.path": "rat", "phases": [{"kind": "explore"}] * 2}, "leaves 0 s for phase 1"),
    ],
)
def test_a_path_that_is_too_short_is_refused(preset, settings, message):
    with pytest.raises(nm.NeuromodelError, match=message):
        nm.Simulation(nm.load_experiment(preset, settings))


@pytest.mark.parametrize("goal", [None, [0.2, 0.8]])
def test_nothing_is_drawn_in_a_sealed_corner(goal):
    for seed in range(25):
        settings = {"seed": seed, "world": {"walls": L_SHAPE, "goal": goal}, "phases": [GOAL]}
        protocol = lay_out(nm.load_experiment("forage", settings))
        assert min(protocol.start) < 0.5 and min(protocol.goal) < 0.5


def test_a_start_can_be_set():
    world = {"walls": L_SHAPE, "start": [0.9, 0.1]}
    assert lay_out(nm.load_experiment("forage", {"world": world, "phases": [GOAL]})).start.tolist() == [
        0.9,
        0.1,
    ]
    with pytest.raises(nm.NeuromodelError, match=r"'world.start' at \[0.5, 0.7\] is inside a wall"):
        lay_out(nm.load_experiment("forage", {"world": world | {"start": [0.5, 0.7]}}))


@pytest.mark.parametrize("order", [["wall1a", "wall1b"], ["wall1b", "wall1a"]])
def test_both_ends_are_known_when_only_one_moved(simulate, order):
    world = {"goal": [0.8, 0.8], "start": [0.6, 0.15], "walls": [[[0.3, 0.3], [0.8, 0.3]]]}
    change = {"kind": "change", "object": "wall1", "to": [[0.3, 0.3], [0.3, 0.8]]}
    phases = [{"kind": "follow", "through": ["wall1"]}, change, {"kind": "follow", "through": order}]
    run = simulate(
        "forage", ABSTRACT | {"world": world, "phases": [*phases, {"kind": "replay", "count": 30}]}
    )
    assert [len(run.replays(end)) for end in order] == [15, 15]
    for event in run.epochs("replay"):
        path = run.imagined.between(*event).positions
        assert not run.layout(np.inf).blocked(path[:-1], path[1:]).any()


HISTORY = []


def counting(request, rng):
    HISTORY.append(len(request.replayed))
    return np.add(request.start, [[0, 0], [0.01, 0]])


@pytest.mark.parametrize("agent", ["abstract", "spiking"])
def test_a_planners_history_ends_only_when_the_agent_notices_a_move(simulate, agent):
    visit = [GOAL | {"speed": 0.4}, {"kind": "replay", "count": 2, "planner": f"{__name__}:counting"}]
    phases = [
        *visit,
        {"kind": "change", "to": [0.36, 0.3]},
        *visit,
        {"kind": "change", "to": [0.7, 0.7]},
        *visit,
    ]
    HISTORY.clear()
    simulate("forage", {"agent": agent, "world": {"goal": [0.3, 0.3], "start": [0.2, 0.2]}, "phases": phases})
    assert HISTORY == [0, 1, 2, 3, 0, 1]


def circle(folder, speed=0.2, spoil=lambda times, points: (times, points)):
    times = np.arange(0, 30, 0.02)
    points = 0.5 + 0.4 * np.column_stack([np.cos(times * speed / 0.4), np.sin(times * speed / 0.4)])
    times, points = spoil(times, points)
    np.savez(folder / "path.npz", t=times, pos=points)
    return {"world.path": str(folder / "path.npz")}


def test_a_stray_frame_does_not_enlarge_the_arena(simulate, tmp_path):
    def stray(times, points):
        points[700] = 4, 3
        return times, points

    with pytest.warns(UserWarning, match="path.npz"):
        run = simulate("forage", ABSTRACT | circle(tmp_path, spoil=stray))
    assert run.arena.size.tolist() == [1, 1]
    assert run.notes


def test_the_agent_is_carried_across_a_gap_and_keeps_the_clock(simulate, tmp_path):
    def gap(times, points):
        return (values[(times <= 2) | (times >= 6)][:250] for values in (times, points))

    with pytest.warns(UserWarning, match="carried across 1 gap"):
        run = simulate("forage", circle(tmp_path, spoil=gap))
    assert run.labels == ["explore", "carry", "explore"]
    np.testing.assert_allclose(run.epochs("carry"), [[2, 6]], atol=0.021)
    np.testing.assert_allclose(np.linalg.norm(run.behaviour.positions - 0.5, axis=1), 0.4, atol=0.001)
    assert run.health == []


def test_a_path_that_is_too_fast_is_noted_and_its_lost_bumps_reported(simulate, tmp_path, command):
    with pytest.warns(UserWarning) as caught:
        run = simulate("forage", circle(tmp_path, speed=1.3) | {"duration": 6})
    assert "keeps up 1.29 m/s" in run.notes[0]
    assert any("lost the animal's place" in problem or "behind" in problem for problem in run.health)
    assert {*run.notes, *run.health} <= {str(warning.message) for warning in caught}
    assert run.health[0] in command("info", run.path).stdout
    assert run.health[0].split(",")[0][-20:] in nm.write_report(run, tmp_path / "run.html").read_text(
        encoding="utf-8"
    )
