"""Resuming a run, repeating it from its file, and starting from its memory."""

import shutil
from types import SimpleNamespace

import h5py
import numpy as np
import pytest

import neuromodel as nm
from neuromodel._util.progress import silent

ABSTRACT = {"agent": "abstract", "duration": 20, "senses.motion_noise": 0.05, "record.checkpoint_interval": 0}
PROBES = {"phases": [{"kind": "probe", "count": 6, "from_path": 0}]}


def contents(run):
    found = {}
    with h5py.File(run.path) as file:
        file.visititems(lambda name, node: found.update({name: node[()]} if hasattr(node, "dtype") else {}))
    return found


def interrupt(experiment, path, task, bout, **options):
    def progress(own, done, _):
        if (own, done) == (task, bout):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        nm.simulate(experiment, path, progress=progress, **options)


def test_a_circuit_resumed_in_every_phase_gives_the_same_file(small, small_run, tmp_path):
    often, path = nm.load_experiment(small, {"record.checkpoint_interval": 0}), tmp_path / "run.h5"
    for task in ("Exploring", "Replaying", "Probing"):
        interrupt(often, path, task, 1, resume=True)
    tasks = []
    run = nm.simulate(often, path, resume=True, progress=lambda *call: tasks.append(call))
    assert [call for call in tasks if call[0] != "Compiling"][-2:] == [("Probing", 1, 2), ("Probing", 2, 2)]
    assert ("Probing", 0, 2) not in tasks
    np.testing.assert_equal(contents(run), contents(small_run))
    assert list(tmp_path.iterdir()) == [path]


def test_unfinished_work_is_neither_lost_nor_mixed(tmp_path):
    experiment, path = nm.load_experiment("shortcut", ABSTRACT), tmp_path / "run.h5"
    interrupt(experiment, path, "Replaying", 5)
    with pytest.raises(nm.NeuromodelError, match=r"is incomplete.*--resume"):
        nm.Run(path)
    with pytest.raises(nm.NeuromodelError, match="Continue it with --resume"):
        nm.simulate(experiment, path)
    with pytest.raises(nm.NeuromodelError, match="other settings"):
        nm.simulate(experiment, path, seed=1, resume=True)
    checkpoint = tmp_path / "run.h5.partial" / "checkpoint.npz"
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    with pytest.raises(nm.NeuromodelError, match="damaged"):
        nm.simulate(experiment, path, resume=True)

    nm.simulate(experiment, path, seed=1, overwrite=True, progress=silent)
    written = path.stat().st_mtime_ns
    nm.simulate(experiment, path, seed=1, resume=True, progress=silent)
    with pytest.raises(nm.NeuromodelError, match="already exists"):
        nm.simulate(experiment, path, seed=2, resume=True)
    assert path.stat().st_mtime_ns == written
    assert list(tmp_path.iterdir()) == [path]


def test_a_disk_that_fills_at_the_very_end_keeps_the_checkpoint(tmp_path, monkeypatch):
    def fill_disk(task, done, total):
        if task == "Probing":
            monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))

    with pytest.raises(nm.NeuromodelError, match=r"No space left.*--resume"):
        nm.simulate(
            "shortcut", tmp_path / "run.h5", settings=ABSTRACT | {"probe.count": 1}, progress=fill_disk
        )
    assert (tmp_path / "run.h5.partial" / "checkpoint.npz").exists() and not (tmp_path / "run.h5").exists()


def test_the_file_alone_repeats_the_run(simulate, tmp_path):
    first = simulate("shortcut", ABSTRACT)
    track = tmp_path / "track.npz"
    np.savez(track, t=np.arange(9), pos=np.random.default_rng(0).uniform(0.3, 0.7, (9, 2)))
    files = {"world.path": str(track), "memory_from": str(first.path), "duration": None}
    second = simulate("forage", ABSTRACT | files, seed=3)
    track.unlink()
    first.path.unlink()
    again = nm.simulate(second.path, tmp_path / "again.h5", progress=silent)
    assert len(contents(again)["input/memory/goal/vector"]) > 100
    np.testing.assert_equal(contents(again), contents(second))
    assert again.settings == second.settings


def test_the_abstract_agent_starts_from_a_saved_memory(simulate):
    taught = simulate("shortcut", ABSTRACT | {"senses.motion_noise": 0})
    run = simulate("forage", {"agent": "abstract", "memory_from": str(taught.path)} | PROBES, seed=5)
    naive = simulate("forage", {"agent": "abstract", "world.goal": taught.goal.tolist()} | PROBES, seed=5)
    np.testing.assert_array_equal(run.goal, taught.goal)
    assert nm.score_probes(run).success.all()
    assert nm.score_probes(naive).success.mean() <= 0.5


def test_the_circuit_starts_from_a_saved_memory(shortcut_run, simulate):
    probes = {"phases": [{"kind": "probe", "count": 3, "from_path": 0}]}
    run = simulate("forage", {"memory_from": str(shortcut_run.path)} | probes, seed=5)
    assert nm.score_probes(run).success.all()
    np.testing.assert_equal(run.memory(), shortcut_run.memory())


@pytest.mark.parametrize(
    "change",
    [
        {"agent": "abstract"},
        {"circuit.grid.spacing": 0.5},
        {"world.size": [2, 1]},
        {"world.landmarks": [[0, 0]]},
    ],
)
def test_a_memory_that_would_mean_something_else_is_refused(small, small_run, change):
    settings = {"memory_from": str(small_run.path), "phases": [{"kind": "rest"}]}
    with pytest.raises(nm.NeuromodelError, match=f"does not fit: '{next(iter(change))}'"):
        nm.Simulation(nm.load_experiment(small, settings | change))


def test_a_sleeping_population_is_silent(small, simulate):
    phases = [{"kind": "survey", "spacing": 1, "time": 0.5}, {"kind": "rest", "time": 0.05}] * 4
    run = simulate(small, {"phases": [phase | {"hide_objects": True} for phase in phases]})
    assert len(run.spikes("motor").times)
    for start, stop in run.epochs("rest"):
        assert len(run.spikes("motor", start + 1e-6, stop).times) == 0
