import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pynapple
import pynwb
import pytest
from nwbinspector import Importance, inspect_nwbfile, load_config
from typer import Typer
from typer.main import get_command

import neuromodel as nm
from neuromodel.cli.export import export
from neuromodel.io.exports.sample import RESERVED

RUN = nm.Run(Path(__file__).parents[1] / "dataset" / "format-1.h5")
OTHER_OPTIONS = {"file", "output", "force", "install_completion", "show_completion"}
THIN = {"cells": 4, "min_rate": 0.5, "keep_spikes": 0.5, "tracking_rate": 30, "tracking_noise": 0.01}


def complaints(path):
    """By the rules that DANDI applies."""
    return list(
        inspect_nwbfile(
            path, config=load_config("dandi"), importance_threshold=Importance.BEST_PRACTICE_VIOLATION
        )
    )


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
    assert loaded.nwb.subject.species == "Rattus norvegicus"  # DANDI takes only those on its list.
    assert [tags[0] for tags in loaded.nwb.epochs["tags"][:]] == RUN.labels


def test_nwb_holds_the_lfp_on_the_runs_clock(simulate, tmp_path):
    run = simulate("forage", {"world.path": "generated", "duration": 3})
    path, lfp = nm.export_run(run, tmp_path / "run.nwb"), run.lfp()
    assert complaints(path) == []
    with pynwb.NWBHDF5IO(path) as io:
        series = io.read().processing["ecephys"]["LFP"]["hippocampus"]
        np.testing.assert_array_equal(series.get_data_in_units(), lfp.samples)
        np.testing.assert_allclose(series.get_timestamps(), lfp.times, atol=1e-9)
    assert lfp.samples.std() > 0


def test_thinned_and_abstract_runs_pass_inspection_too(simulate, tmp_path):
    assert complaints(nm.export_run(RUN, tmp_path / "thin.nwb", **THIN)) == []
    abstract = simulate("shortcut", {"agent": "abstract", "duration": 20, "replay.count": 1})
    path = nm.export_run(abstract, tmp_path / "abstract.nwb")
    assert complaints(path) == []
    with pynwb.NWBHDF5IO(path) as io:
        assert "One second stands for one step" in io.read().notes
    for option, value in (("min_rate", 1), ("cells", 1), ("keep_spikes", 0.5), ("populations", ["grid"])):
        with pytest.raises(nm.NeuromodelError, match=r"has none|no spiking populations"):
            nm.export_run(abstract, tmp_path / "idle.nwb", **{option: value})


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
    assert found["health"] == "not recorded"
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
        ("tables", {"seed": 3, "min_rate": 1}, "nothing to draw"),
        ("tables", {"min_rate": 900}, "No recorded cell"),
    ],
)
def test_bad_requests_leave_nothing(tmp_path, output, options, message):
    with pytest.raises(nm.NeuromodelError, match=message):
        nm.export_run(RUN, tmp_path / output, **options)
    assert not list(tmp_path.iterdir())


def test_every_option_changes_the_export(tmp_path):
    (app := Typer()).command()(export)
    command = get_command(app)

    def contents(*options):
        command([str(RUN.path), "-o", str(tmp_path / "x.npz"), "--force", *options], standalone_mode=False)
        with np.load(tmp_path / "x.npz") as file:
            return [file[name].tobytes() for name in ("counts", "position")]

    values = {"--bin": "0.1", "--population": "grid", "--min-rate": "5", "--cells": "2", "--seed": "1"}
    values |= {"--keep-spikes": "0.5", "--tracking-rate": "3", "--tracking-noise": "0.1"}
    assert {one.opts[0] for one in command.params} >= values.keys()
    assert {one.name for one in command.params if one.opts[0] not in values} <= OTHER_OPTIONS
    base = contents("--cells", "3")
    assert [option for option in values if contents("--cells", "3", option, values[option]) == base] == []


@pytest.mark.parametrize("name", ["run.nwb", "run.npz", "tables/spikes.csv"])
def test_an_export_never_replaces_its_run(tmp_path, name):
    nm.export_run(RUN, tmp_path / "tables", cells=1)
    run = shutil.copy(RUN.path, tmp_path / name)
    with pytest.raises(nm.NeuromodelError, match="would replace the input"):
        nm.export_run(run, tmp_path / name.split("/")[0], overwrite=True)
    assert run.read_bytes() == RUN.path.read_bytes()


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")  # pynapple, of silent cells.
def test_a_population_of_a_users_own_is_exported_whatever_describes_it(tmp_path):
    own = {"id": [0, 1], "depth": [0.1, 0.2], "fast": [True, False], "site": np.arange(6.0).reshape(2, 3)}
    own |= {"marker": ["PV", "Sømething"]} | dict.fromkeys(RESERVED, (7, 8))
    with h5py.File(run := shutil.copy(RUN.path, tmp_path / "run.h5"), "r+") as file:
        group = file.create_group("populations/basket")
        group.attrs.update(kind="fast-spiking", size=2)
        group.update({"spike_times": [0.1, 0.2, 0.3], "spike_cells": [1, 0, 1]})
        group.update({f"cells/{name}": values for name, values in own.items()})
    expected = {
        "kind": "fast-spiking",
        "cell": 1,
        "depth": 0.2,
        "fast": 0,
        "site_2": 5,
        "marker": "Sømething",
    }
    expected |= {f"cell_{name}": 8 for name in RESERVED}
    with np.load(nm.export_run(run, tmp_path / "run.npz", cells=2)) as file:
        binned = pd.DataFrame({name[5:]: file[name] for name in file if name.startswith("unit_")})
    nwb = nm.export_run(run, tmp_path / "run.nwb", cells=2)
    assert complaints(nwb) == []
    plain = tables(nm.export_run(run, tmp_path / "tables", cells=2))["units"]
    for units in (binned, pynapple.load_file(str(nwb))["units"].metadata, plain.fillna({"marker": ""})):
        assert units.query("population == 'basket'").iloc[1][list(expected)].to_dict() == expected
        assert set(units["marker"]) == {"", "PV", "Sømething"}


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
