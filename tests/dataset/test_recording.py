import shutil
from collections import Counter
from types import SimpleNamespace

import brian2 as b2
import numpy as np
import psutil
import pytest

import neuromodel as nm
from neuromodel._util.progress import silent


def test_the_choice_of_what_to_record_changes_no_spike(small, small_run, simulate):
    less = {"populations": ["Grid", "motor"], "sheet_cells": 7, "other_cells": 5, "snapshot_interval": None}
    run = simulate(small, {f"record.{k}": v for k, v in less.items()} | {"record.traces": []}, small.seed)
    assert set(run.populations) == {"grid_0", "grid_1", "grid_2", "grid_3", "motor"}
    for name, population in run.populations.items():
        assert len(population.cells["id"]) == (5 if name == "motor" else 7)
        expected, spikes = small_run.spikes(name).select(population.cells["id"]), run.spikes(name)
        assert len(spikes.times)
        np.testing.assert_array_equal([spikes.times, spikes.cells], [expected.times, expected.cells])
    np.testing.assert_array_equal(run.memory()["weight"], small_run.memory()["weight"])
    with pytest.raises(nm.NeuromodelError, match=r"record\.populations"):
        run.spikes("goal_vector")


def test_traces_are_what_a_brian2_monitor_sees(small, tmp_path):
    changes = {"phases": [{"kind": "rest", "time": 0.2}], "record.traces": ["grid_1:7"]}
    simulation = nm.Simulation(nm.load_experiment(small, changes))
    circuit = simulation.agent.circuit
    monitor = b2.StateMonitor(circuit.sweepers.cells, "v", [3456 + 7], clock=circuit.clock, name="monitor")
    circuit.network.add(monitor)
    traces = simulation.run(tmp_path / "run.h5", progress=silent).traces("grid_1")
    np.testing.assert_allclose(traces.times, np.arange(40) * 0.005)
    np.testing.assert_array_equal(traces.potentials[:, 0], monitor.v_[0][monitor.t_ > -1e-9][::5])

    sizes = Counter()
    for cells in circuit.populations.values():
        sizes[cells.group] += cells.population.size
    assert sizes == {name: len(circuit.network[name]) for name in sizes}


def test_snapshots_follow_learning(small_run):
    assert small_run.snapshot_times[0] == 0
    assert len(small_run.snapshot_times) == small_run.duration // 3 + 1
    assert len(small_run.memory(snapshot=0)["weight"]) == 0
    final = small_run.memory()
    assert len(final["weight"]) > 100
    np.testing.assert_equal(small_run.memory(snapshot=-1), final)  # Probes learn nothing.
    # Synapses join cells of one vector channel and two modules.
    modules = np.repeat(range(4), np.arange(4, 8) ** 2)
    assert (final["pre"] % 49 == final["post"] % 49).all()
    assert (modules[final["pre"] // 49] != modules[final["post"] // 49]).all()


def test_the_estimate_is_near_the_truth(small, small_run):
    forecast = nm.Simulation(small).forecast
    assert forecast.duration == pytest.approx(small_run.duration, rel=0.1)
    assert 0.8 < forecast.file_bytes / small_run.path.stat().st_size < 2


def test_a_run_that_cannot_fit_is_refused(small, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=2e8))
        with pytest.raises(nm.NeuromodelError, match="of memory, and the machine has 200 MB"):
            nm.simulate(small, tmp_path / "run.h5")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1e6))
    with pytest.raises(nm.NeuromodelError, match=r"of disk, and .* has 1\.0 MB free"):
        nm.simulate(small, tmp_path / "run.h5")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"record.populations": ["gird"]}, "Did you mean 'grid'"),
        ({"record.traces": ["motor:72"]}, "from 0 to 71"),
        ({"record.traces": ["motor:first"]}, "from 0 to 71"),
        ({"record.traces": ["motor"], "agent": "abstract"}, "no spiking populations"),
    ],
)
def test_unknown_cells_are_refused(settings, message):
    with pytest.raises(nm.NeuromodelError, match=message):
        nm.Simulation(nm.load_experiment("forage", {"duration": 1, **settings}))
