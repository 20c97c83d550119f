import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pynapple
import pynwb
import pytest
from nwbinspector import Importance, inspect_nwbfile

import neuromodel as nm

RUN = nm.Run(Path(__file__).parents[1] / "dataset" / "format-1.h5")
THIN = {"cells": 4, "min_rate": 0.5, "keep_spikes": 0.5, "tracking_rate": 30, "tracking_noise": 0.01}


def complaints(path):
    return list(inspect_nwbfile(path, importance_threshold=Importance.BEST_PRACTICE_VIOLATION))


def times_of(population, cell):
    spikes = RUN.spikes(population)
    return spikes.times[spikes.cells == cell]


def tables(folder):
    return {file.stem: pd.read_csv(file) for file in folder.glob("*.csv")}


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")  # pynapple, of silent cells.
def test_nwb_passes_inspection_and_pynapple_finds_the_same_data(command, tmp_path):
    assert command("export", RUN.path, "-o", "run.nwb").returncode == 0
    path = tmp_path / "run.nwb"
    assert complaints(path) == []
    loaded = pynapple.load_file(str(path))
    units = loaded["units"]
    for name, population in RUN.populations.items():
        own, spikes = units.metadata[units.metadata["population"] == name], RUN.spikes(name)
        assert own["cell"].tolist() == population.cells["id"].tolist()
        assert set(own["kind"]) == {population.kind}
        for unit, cell in own["cell"].items():
            np.testing.assert_allclose(units[unit].t, spikes.times[spikes.cells == cell], atol=1e-9)
    vectors = units.metadata.query("kind == 'vector'")[["vector_x", "vector_y"]]
    np.testing.assert_array_equal(vectors, RUN.populations["goal_vector"].cells["vector"])
    np.testing.assert_array_equal(loaded["position"].values, RUN.behaviour.positions)
    np.testing.assert_allclose(loaded["position"].t, RUN.behaviour.times, atol=1e-9)
    assert "Simulated" in loaded.nwb.session_description and "simulated" in loaded.nwb.subject.description
    assert [tags[0] for tags in loaded.nwb.epochs["tags"][:]] == RUN.labels


def test_thinned_and_abstract_runs_pass_inspection_too(simulate, tmp_path):
    assert complaints(nm.export_run(RUN, tmp_path / "thin.nwb", **THIN)) == []
    abstract = simulate("shortcut", {"agent": "abstract", "duration": 20, "replay.count": 1})
    path = nm.export_run(abstract, tmp_path / "abstract.nwb")
    assert complaints(path) == []
    with pynwb.NWBHDF5IO(path) as io:
        assert "One second stands for one step" in io.read().notes


def test_tables_hold_every_spike(tmp_path):
    found = tables(nm.export_run(RUN, tmp_path / "tables"))
    spikes = found["spikes"].join(found["units"].set_index("unit"), on="unit")
    assert spikes["time"].is_monotonic_increasing
    for name in RUN.populations:
        own, expected = spikes[spikes["population"] == name], RUN.spikes(name)
        np.testing.assert_allclose([own["time"], own["cell"]], [expected.times, expected.cells], atol=1e-9)
    np.testing.assert_allclose(found["position"][["x", "y"]], RUN.behaviour.positions, atol=1e-12)


@pytest.mark.parametrize("milliseconds", [10, 70])
def test_counts_line_up_with_behaviour(tmp_path, milliseconds):
    with np.load(nm.export_run(RUN, tmp_path / "bins.npz", bin_width=milliseconds / 1000)) as file:
        found = dict(file)
    count = round(1000 * RUN.duration) // milliseconds
    for name, population in RUN.populations.items():
        spikes, expected = RUN.spikes(name), np.zeros((count + 1, len(population.cells["id"])))
        np.add.at(expected, (np.round(1000 * spikes.times).astype(int) // milliseconds, spikes.rows), 1)
        np.testing.assert_array_equal(found["counts"][:, found["unit_population"] == name], expected[:count])
    carried, centres = found["epoch"] == "carry", (np.arange(count) + 0.5) * milliseconds / 1000
    np.testing.assert_allclose(found["position"][~carried], RUN.behaviour.at(centres[~carried]))
    last = np.searchsorted(RUN.behaviour.times, centres[carried]) - 1
    np.testing.assert_allclose(found["position"][carried], RUN.behaviour.positions[last])
    np.testing.assert_allclose(found["position"] + found["goal_vector"] - RUN.goal, 0, atol=1e-12)
    replaying = [any(start <= time < stop for start, stop in RUN.epochs("replay")) for time in found["time"]]
    assert (found["epoch"] == "replay").tolist() == replaying
    assert np.isfinite(found["truth_replay_position"][:, 0]).tolist() == replaying


def test_thinning_keeps_a_share_of_the_true_spikes_whatever_the_format(tmp_path):
    found = tables(nm.export_run(RUN, tmp_path / "thin", populations=["grid", "motor"], **THIN))
    assert found["units"].groupby("population").size().tolist() == [4] * 5
    total = 0
    for unit in found["units"].itertuples():
        true = times_of(unit.population, unit.cell).round(9)
        assert len(true) >= 0.5 * RUN.duration
        assert np.isin(found["spikes"].query(f"unit == {unit.unit}")["time"].round(9), true).all()
        total += len(true)
    assert len(found["spikes"]) / total == pytest.approx(0.5, abs=0.05)
    position = found["position"]
    np.testing.assert_allclose(np.diff(position["time"]), 1 / 30)
    assert np.std(position[["x", "y"]].to_numpy() - RUN.behaviour.at(position["time"])) == pytest.approx(
        0.01, rel=0.2
    )

    for seed in (0, 1):
        path = nm.export_run(RUN, tmp_path / f"{seed}.npz", populations=["grid", "motor"], seed=seed, **THIN)
        with np.load(path) as binned:
            assert (binned["unit_cell"].tolist() == found["units"]["cell"].tolist()) == (seed == 0)


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("run.mat", {}, "names no format"),
        ("run.nwb", {"bin_width": 0.1}, "only to binned"),
        ("run.npz", {"bin_width": 50}, "in seconds"),
        ("run.npz", {"populations": ["grids"]}, "Did you mean 'grid'"),
        ("tables", {"keep_spikes": 80}, "'keep_spikes' is 80"),
        ("tables", {"cell": 3}, "Did you mean 'cells'"),
        ("tables", {"min_rate": 900}, "No recorded cell"),
    ],
)
def test_bad_requests_leave_nothing(tmp_path, output, options, message):
    with pytest.raises(nm.NeuromodelError, match=message):
        nm.export_run(RUN, tmp_path / output, **options)
    assert not list(tmp_path.iterdir())


def test_only_an_earlier_export_is_replaced_and_only_on_request(tmp_path):
    folder = nm.export_run(RUN, tmp_path / "tables", cells=1)
    with pytest.raises(nm.NeuromodelError, match="--force"):
        nm.export_run(RUN, folder)
    assert len(tables(nm.export_run(RUN, folder, cells=2, overwrite=True))["units"]) == 2 * len(
        RUN.populations
    )
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(nm.NeuromodelError, match="more than an earlier export"):
        nm.export_run(RUN, folder, overwrite=True)
    assert list(tmp_path.iterdir()) == [folder] and (folder / "notes.txt").exists()


def test_a_missing_extra_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "neuromodel.io.exports.nwb", raising=False)
    monkeypatch.setitem(sys.modules, "pynwb", None)
    with pytest.raises(nm.NeuromodelError, match=r"pip install 'neuromodel\[nwb\]'"):
        nm.export_run(RUN, tmp_path / "run.nwb")
