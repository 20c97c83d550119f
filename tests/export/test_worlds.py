"""Worlds that change, and worlds of several rooms."""

import numpy as np
import pandas as pd
import pynwb
import pytest
from nwbinspector import Importance, inspect_nwbfile

import neuromodel as nm
from neuromodel.io.exports.binned import behaviour
from neuromodel.io.exports.sample import Thinning, draw_sample

OLD, NEW, LANDMARK = [0.2, 0.2], [0.8, 0.2], [0.5, 0.1]
WALL, MOVED = [[0.3, 0.8], [0.7, 0.8]], [[0.3, 0.6], [0.7, 0.7]]
REST = {"kind": "rest", "time": 0.5}  # Five of the abstract agent's steps, and so 5 s.
DOORS = [[[0.2, 0.2], [0.8, 0.8]], [[0.3, 0.7], [0.7, 0.3]]]


@pytest.fixture
def changing(simulate):
    phases = [
        REST,
        {"kind": "change", "to": NEW},
        {"kind": "change", "object": "wall1", "to": MOVED},
        REST,
        {"kind": "change", "object": "landmark1", "remove": True},
        {"kind": "change", "object": "wall1", "remove": True},
        {"kind": "follow", "through": ["goal"]},
        {"kind": "replay", "count": 2, "objects": ["goal"]},
    ]
    world = {"goal": OLD, "landmarks": [LANDMARK], "walls": [WALL]}
    return simulate("forage", {"agent": "abstract", "world": world, "phases": phases})


@pytest.fixture
def rooms(simulate):
    world = {"rooms": 2, "doors": DOORS, "goal": NEW}
    phases = [{"kind": "cross"}, REST]
    return simulate("forage", {"agent": "abstract", "world": world, "phases": phases})


def inspected(run, path):
    nm.export_run(run, path)
    assert not list(inspect_nwbfile(path, importance_threshold=Importance.BEST_PRACTICE_VIOLATION))
    return pynwb.NWBHDF5IO(path)


def test_tables_and_nwb_list_every_move(changing, tmp_path):
    folder = nm.export_run(changing, tmp_path / "tables")
    objects, walls, replays = (
        pd.read_csv(folder / f"{n}.csv") for n in ("objects", "walls", "truth_replays")
    )
    moves = {name: rows[["time", "x", "y"]].to_numpy() for name, rows in objects.groupby("object")}
    np.testing.assert_array_equal(moves["goal"], [[0, *OLD], [5, *NEW]])
    np.testing.assert_array_equal(moves["landmark1"], [[0, *LANDMARK], [10, np.nan, np.nan]])
    assert set(objects.query("object == 'wall1b'")["kind"]) == {"wall"}
    assert walls.to_numpy().tolist() == [["wall1", 0, 5, *np.ravel(WALL)], ["wall1", 5, 10, *np.ravel(MOVED)]]
    assert replays["object"].tolist() == ["goal"] * 2
    np.testing.assert_array_equal(replays[["start", "stop"]], changing.epochs("replay"))
    with inspected(changing, tmp_path / "run.nwb") as io:
        for name, table in {"objects": objects, "walls": walls}.items():
            found = io.read().analysis[name].to_dataframe().reset_index(drop=True)
            pd.testing.assert_frame_equal(found, table, check_dtype=False)
    nm.export_run(changing, folder, overwrite=True)  # It knows every table for its own.


def test_binned_vectors_follow_what_moves(changing):
    found = behaviour(
        draw_sample(changing, Thinning()), np.array([2, 7, changing.epochs("replay")[1].mean()])
    )
    nowhere = [np.nan, np.nan]
    expected = [[OLD, LANDMARK, *WALL], [NEW, LANDMARK, *MOVED], [NEW, nowhere, nowhere, nowhere]]
    np.testing.assert_allclose(found["object_vectors"] + found["position"][:, None], expected)
    np.testing.assert_allclose(found["goal_vector"] + found["position"], [OLD, NEW, NEW])
    assert found["object_names"].tolist() == ["goal", "landmark1", "wall1a", "wall1b"]
    assert found["truth_replay_object"].tolist() == ["", "", "goal"]


@pytest.mark.filterwarnings("ignore:All rooms")
def test_each_format_says_which_room(rooms, tmp_path):
    true = rooms.arrays("behaviour")["room"]
    assert set(true) == {0, 1}
    with pytest.warns(UserWarning, match="Select by 'room'"):
        folder = nm.export_run(rooms, tmp_path / "tables")
    assert pd.read_csv(folder / "position.csv")["room"].tolist() == [*true]
    with inspected(rooms, tmp_path / "run.nwb") as io:
        np.testing.assert_array_equal(io.read().processing["behavior"]["room"].data, true)
    found = behaviour(draw_sample(rooms, Thinning()), np.array([0.5, rooms.duration - 0.5]))
    assert found["room"].tolist() == [0, 1]
    expected = [[[np.nan, np.nan], *DOORS[0]], [NEW, *DOORS[1]]]
    np.testing.assert_allclose(found["object_vectors"] + found["position"][:, None], expected)


@pytest.mark.parametrize("rate", [None, 0.7, 30])
def test_no_position_lies_between_two_rooms(rooms, rate):
    start, stop = rooms.epochs("carry")[-1]
    found = behaviour(draw_sample(rooms, Thinning(tracking_rate=rate)), np.arange(start + 2, stop, 0.1))
    door = np.array([DOORS[0][0], DOORS[1][1]])[found["room"]]
    assert set(found["room"]) == {0, 1}
    assert np.linalg.norm(found["position"] - door, axis=1).max() <= 0.05


def test_an_export_says_when_each_intervention_acted(simulate, tmp_path):
    silencing = {"cells": ["grid"], "phases": [1]}
    run = simulate("forage", {"phases": [REST, REST], "interventions": [silencing], "record.populations": []})
    for _ in range(2):  # The second replaces the first, and so must know each of its files.
        nm.export_run(run, tmp_path / "tables", overwrite=True)
    with inspected(run, tmp_path / "run.nwb") as io:
        in_nwb = io.read().analysis["interventions"].to_dataframe()
    for table in (in_nwb, pd.read_csv(tmp_path / "tables" / "interventions.csv")):
        np.testing.assert_allclose(table[["start", "stop", "intervention"]], [[0.5, 1, 0]], atol=0.02)
