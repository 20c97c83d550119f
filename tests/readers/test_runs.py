import shutil

import h5py
import numpy as np
import pytest

from neuromodel import NeuromodelError, find_replay, read_recording
from neuromodel._util.spans import within
from neuromodel.compare.co_replay import co_replay
from neuromodel.measures.replay.planted import found_among


def sources(recording):
    return {label.partition(".")[0] for label in recording.cells_of("place").population.cells["label"]}


def test_a_runs_replays_are_found_from_its_spikes_alone(simulate):
    phases = [{"kind": "explore", "time": 240}, {"kind": "follow", "through": ["goal"]}, {"kind": "replay"}]
    run = simulate("forage", {"phases": phases})
    recording = read_recording(run.path, {"shuffles": 100, "surrogates": 20, "most_cells": 200})
    assert sources(recording) == {"place", "goal_conjunctive"}
    found, true = find_replay(recording), run.epochs("replay")
    replays = found.spans[found.is_replay]
    far = true[[np.hypot(*np.diff(run.imagined.at(event), axis=0)[0]) >= 0.4 for event in true]]
    assert found_among(far, replays) >= 0.6 * len(far) > 5
    assert found_among(replays, true) >= 0.9 * len(replays)
    together = co_replay(found)
    assert together.p < 0.05 and abs(together.grid_lead_s.value) < 0.01


def test_a_run_from_before_place_cells_still_opens(shortcut_run, tmp_path):
    with h5py.File(shutil.copy(shortcut_run.path, tmp_path / "old.h5"), "r+") as file:
        del file["populations/place"]
    recording = read_recording(tmp_path / "old.h5")
    assert sources(recording) == {"goal_conjunctive"}
    assert recording.task[0, 0] >= shortcut_run.spikes("goal_conjunctive").times[0]


def test_rooms_are_never_mixed_into_one_map(simulate):
    phases = [{"kind": "explore", "time": 1}, {"kind": "cross", "speed": 0.7}, {"kind": "explore", "time": 1}]
    run = simulate("forage", {"world.rooms": 2, "world.path": "generated", "phases": phases})
    for changes in ({}, {"room": 2}):
        with pytest.raises(NeuromodelError, match="has 2 rooms"):
            read_recording(run.path, changes)
    for room in (0, 1):
        recording, times = read_recording(run.path, {"room": room}), run.behaviour.times
        assert (
            set(run.room(recording.spikes.times))
            == set(run.room(times[within(times, recording.task)]))
            == {room}
        )
        assert len(recording.goals) == room


def test_a_moved_goal_becomes_the_recordings_move(simulate):
    walk, move = {"kind": "explore", "time": 0.5}, {"kind": "change", "to": [0.7, 0.6]}
    recording = read_recording(
        simulate("forage", {"world.goal": [0.3, 0.3], "phases": [walk, move, walk]}).path
    )
    np.testing.assert_allclose([recording.move.old, recording.move.new], [[0.3, 0.3], [0.7, 0.6]])
    assert recording.move.time == pytest.approx(0.5, abs=0.02)


def test_a_run_has_epochs_and_any_lfp_and_may_be_a_session(shortcut_run, tmp_path):
    with h5py.File(shutil.copy(shortcut_run.path, tmp_path / "run.h5"), "r+") as file:
        file.pop("lfp", None)
        file.create_dataset("lfp/hippocampus", data=np.arange(2000.0)).attrs.update(rate=1000.0, start=1.0)
    (tmp_path / "study.toml").write_text('[[sessions]]\nsource = "run.h5"\nanimal = "model"\n')
    recording = read_recording(tmp_path / "study.toml")
    assert (recording.animal, recording.files[1].name) == ("model", "run.h5")
    assert recording.lfp.between(2, 2.5).samples[[0, -1], 0].tolist() == [1000, 1499]
    assert {"explore", "rest", "probe"} <= set(recording.epochs)
    assert within(shortcut_run.epochs("replay").mean(axis=1), recording.epochs["rest"]).all()
