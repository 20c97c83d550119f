"""The replay that the circuit makes by itself."""

import numpy as np
import pytest

import neuromodel as nm
from neuromodel._util.progress import silent
from neuromodel.circuit import Mode
from neuromodel.measures.co_replay import decode_replays, grid_position
from neuromodel.measures.lfp.ripples import find_ripples
from neuromodel.measures.lfp.theta import theta_rhythm
from neuromodel.measures.replay.candidates import overlapping

AT_GOAL = {"world.goal": [0.3, 0.3], "world.start": [0.35, 0.3]}
TOUCH = {"kind": "follow", "through": ["goal"]}


def rest_of(run):
    return np.array([[run.epochs("explore").max() + 1, run.epochs("carry").min()]])


@pytest.mark.quick
def test_each_replay_has_a_ripple_in_the_lfp(shortcut_run):
    ripples, events = find_ripples(shortcut_run.lfp(), rest_of(shortcut_run)), shortcut_run.epochs("replay")
    assert shortcut_run.settings["phases"][1]["planner"] == "circuit"
    assert overlapping(events[-40:], ripples.spans).mean() >= 0.9
    assert 140 <= np.median(ripples.frequency) <= 200
    assert np.diff(events[-40:, 0]).std() > 0.5


def test_the_lfp_has_theta_only_while_the_agent_moves(shortcut_run):
    recording = nm.read_recording(shortcut_run.path)
    assert theta_rhythm(recording, shortcut_run.epochs("probe")).frequency == pytest.approx(8, abs=0.3)
    assert theta_rhythm(recording, rest_of(shortcut_run)) is None
    assert not overlapping(shortcut_run.epochs("replay"), shortcut_run.epochs("probe")).any()


def test_both_codes_follow_the_path_that_the_heading_cells_chose(shortcut_run):
    paths = decode_replays(shortcut_run, shortcut_run.epochs("replay")[-40:])
    for decoded in (paths.grid, paths.vector):
        assert np.nanmedian(np.linalg.norm(decoded - paths.commanded, axis=1)) < 0.06
    assert np.ptp(paths.commanded, axis=0).min() > 0.5


@pytest.mark.parametrize(
    ("settings", "travels"),
    [
        ({"replay.silence": ["ca3"]}, None),
        ({"controls.replay": False}, None),
        ({"replay.silence": ["heading"]}, False),
        ({}, True),
    ],
)
def test_ripples_start_a_replay_and_heading_cells_move_it(simulate, settings, travels):
    run = simulate(
        "forage", AT_GOAL | {"phases": [TOUCH, {"kind": "replay", "count": 3, "time": 12}]} | settings
    )
    lengths = run.arrays("truth/replays")["length"]
    assert len(lengths) == 3 * (travels is not None)
    assert (lengths.sum() > 0.3) == bool(travels)


def test_the_wait_for_events_ends_at_its_time(simulate):
    run = simulate("forage", {"phases": [{"kind": "replay", "count": 40, "time": 3}]})
    assert run.duration == pytest.approx(3)


def test_away_from_an_object_some_replays_start_there_and_some_at_the_animal(simulate):
    away = {"kind": "follow", "through": [[0.8, 0.8]], "speed": 0.5}
    phases = [TOUCH, away, {"kind": "sleep", "time": 30}]
    run = simulate("forage", AT_GOAL | {"phases": phases, "record.populations": ["grid"]})
    events, carried = run.epochs("replay"), run.arrays("truth/replays")["object"]
    assert set(carried) == {-1, 0}
    assert "sleep" in run.labels
    starts = np.where(carried[:, None] == 0, [0.3, 0.3], [0.8, 0.8])
    np.testing.assert_allclose(run.imagined.at(events[:, 0]), starts, atol=0.02)
    assert np.mean(np.linalg.norm(grid_position(run, events[:, 0], 0.01) - starts, axis=1) < 0.1) >= 0.8


def test_ripples_arise_in_a_pause_of_a_recorded_path(simulate, tmp_path):
    np.savez(tmp_path / "path.npz", t=[0, 3, 15, 18], pos=[[0.1, 0.1], [0.5, 0.5], [0.5, 0.5], [0.9, 0.1]])
    events = simulate("forage", {"world.path": str(tmp_path / "path.npz")}).epochs("replay")
    assert 4 < events.min() < events.max() < 15.2


@pytest.mark.parametrize("control", ["guidance", "sweeps"])
def test_a_control_changes_only_its_own_part(simulate, control):
    phases = [TOUCH | {"speed": 0.05}, {"kind": "replay", "count": 3}]
    plain, cut = (
        simulate("forage", AT_GOAL | {"phases": phases, f"controls.{control}": on}) for on in (True, False)
    )
    walks = [run.spikes("grid_0", 0, 1).times for run in (plain, cut)]
    assert np.array_equal(*walks) == (control == "guidance")
    assert not np.array_equal(plain.imagined.positions, cut.imagined.positions)


def test_a_run_resumes_exactly_from_within_a_replay():
    settings = AT_GOAL | {"phases": [TOUCH, {"kind": "replay", "count": 4}]}
    whole, resumed = (nm.Simulation(nm.load_experiment("forage", settings)) for _ in range(2))
    for simulation in (whole, resumed):
        simulation.agent.prepare(silent)
    rows, body = whole.driver.run(), whole.driver.body
    for _ in range(3):
        next(rows)
    while len(body.now.imagined) < 3:
        body.walk(Mode.REST)
    whole.driver.take()
    resumed.driver.restore(whole.driver.state())
    rest = list(rows)
    assert sum(len(bout.get("truth/replays/start", ())) for bout in rest) >= 1
    np.testing.assert_equal(list(resumed.driver.run()), rest)
