import re

import h5py
import numpy as np
import pandas as pd
import pytest

import neuromodel as nm
from neuromodel._util.progress import silent
from neuromodel.sweep.description import load_sweep
from neuromodel.sweep.plan import plan
from neuromodel.sweep.report import write_page
from neuromodel.sweep.results import MEASURES, OWN_SCORES, measure, summarise

ABSTRACT = {"agent": "abstract", "replay.planner": "momentum"}


def test_homing_is_scored_by_where_the_escape_ends(simulate):
    run = simulate("homing", ABSTRACT | {"controls.plasticity": False})
    row = measure(run)
    assert row["homing_error_m"] == pytest.approx(np.linalg.norm(run.behaviour.positions[-1] - run.goal))
    assert "success" not in row


def test_rooms_are_scored_by_the_first_door_and_that_leads_the_page(simulate, tmp_path):
    run = simulate("rooms", ABSTRACT | {"controls.room_replay": False, "replay.count": 8, "probe.time": 10})
    nearer = {0: 4, 1: 0, 2: 3, 3: 4}  # The goal is in room 4 of the loop.
    visited = [pd.unique(run.room(np.arange(*epoch))).tolist() for epoch in run.epochs("probe")]
    row = measure(run)
    assert 0 < row["right_door"] == np.mean([rooms[1:2] == [nearer[rooms[0]]] for rooms in visited]) < 1
    table = pd.DataFrame([row], columns=[*MEASURES, "error", "health"]).assign(status="complete")
    write_page(load_sweep("rooms", 1), table, summarise(table, []), tmp_path / "page.html")
    assert (
        re.search("<h2>(.*)</h2>", (tmp_path / "page.html").read_text("utf-8"))[1] == MEASURES["right_door"]
    )


def test_latent_learning_is_scored_by_the_first_probe_alone(simulate):
    world = {"world.walls": [[[0.2, 0.5], [0.8, 0.5]]], "world.goal": [0.5, 0.8], "probe.blocked": False}
    probes = {"probe.count": 2, "probe.time": 1, "replay.count": 0}
    for starts, first in (([[0.5, 0.77], [0.5, 0.1]], 1), ([[0.5, 0.1], [0.5, 0.77]], 0)):
        row = measure(simulate("latent", ABSTRACT | world | probes | {"probe.starts": starts}))
        assert (row["first_success"], row["success"]) == (first, 0.5)


def test_a_moved_goal_is_scored_where_it_is(simulate):
    run = simulate("moved-landmark", ABSTRACT | {"explore.time": 1})
    assert np.linalg.norm(run.layout(np.inf).goal - run.goal) > 0.2
    row = measure(run)
    assert row["success"] >= 0.8 and not row.keys() & OWN_SCORES


def test_an_unhealthy_run_is_shown_in_the_tables_the_page_and_every_export(tmp_path):
    sweep = {"experiment": "forage", "seeds": 2, "settings": {"agent": "abstract", "duration": 1}}
    for job in plan(load_sweep(sweep)):
        job.perform(tmp_path)
    with h5py.File(run := tmp_path / "runs" / f"{job.name}.h5", "r+") as file:
        del file["health"]
        file["health"] = ["<b>grid_0</b> lost its bump."]
    result = nm.run_sweep(sweep, tmp_path, progress=silent)
    assert pd.read_csv(tmp_path / "results.csv")["health"].notna().tolist() == [False, True]
    assert result.summary["unhealthy"].tolist() == [1]
    page = result.report.read_text("utf-8")
    assert "1 of 2 runs were unhealthy" in page and "&lt;b&gt;grid_0" in page
    for name, holder in (("run.nwb", "run.nwb"), ("tables", "tables/SIMULATED.txt")):
        with pytest.warns(UserWarning, match="unhealthy"):
            nm.export_run(run, tmp_path / name)
        assert b"Health: <b>grid_0</b> lost its bump." in (tmp_path / holder).read_bytes()
