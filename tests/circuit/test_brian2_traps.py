"""Ways in which Brian2 gives a wrong result without a word, and that the circuit avoids."""

import os
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import brian2 as b2
import numpy as np
import pytest
from packaging.requirements import Requirement

import neuromodel as nm
from neuromodel._util.progress import silent
from neuromodel.circuit.neurons import Parts
from neuromodel.engine import Engine
from neuromodel.engine.compiler import preferences
from neuromodel.engine.extensions import modules_for

# The rat path starts beside this goal, so every population is active at once.
BRIEF = {
    "world.goal": [0.8, 0.23],
    "phases": [
        {"kind": "explore", "time": 1},
        {"kind": "replay", "count": 2},
        {"kind": "probe", "count": 1, "time": 0.5},
    ],
}


def spikes_of(run):
    return {
        name: np.column_stack([(s := run.spikes(name)).times, s.cells]).tobytes() for name in run.populations
    }


def built(settings=BRIEF):
    return nm.Simulation(nm.load_experiment("forage", settings))


def test_python_3_11_is_kept_from_the_numpy_that_brian2_cannot_import():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    needs = [need for need in map(Requirement, project["dependencies"]) if need.name == "numpy"]
    for version, allowed in (("3.11", False), ("3.13", True)):
        applying = [
            need for need in needs if not need.marker or need.marker.evaluate({"python_version": version})
        ]
        assert all("2.4.0" in need.specifier for need in applying) is allowed


def test_a_seed_repeats_in_one_process_and_another_differs(simulate):
    first, other, again = (spikes_of(simulate("forage", BRIEF, seed)) for seed in (1, 2, 1))
    assert first == again
    assert all(first[name] != other[name] for name in first.keys() - {"goal_novelty"})  # That one is silent.


def test_two_circuits_stepped_in_turn_share_nothing():
    def rows(simulation):
        simulation.agent.prepare(silent)
        return simulation.driver.run()

    flags, clock = b2.prefs.codegen.cpp.extra_compile_args_gcc, b2.defaultclock.t_
    for one, two in zip(rows(built()), rows(built()), strict=True):
        np.testing.assert_equal(one, two)
    assert (b2.prefs.codegen.cpp.extra_compile_args_gcc, b2.defaultclock.t_) == (flags, clock)


def test_a_saved_state_continues_with_the_same_spikes():
    whole, resumed = built(), built()
    whole.agent.prepare(silent)
    resumed.agent.prepare(silent)
    rows = whole.driver.run()
    for _ in range(3):
        next(rows)
    resumed.driver.restore(whole.driver.state())
    rest = list(rows)
    assert len(rest) == 2
    np.testing.assert_equal(list(resumed.driver.run()), rest)


def test_spikes_leave_the_circuit_as_the_run_goes():
    simulation = built({"duration": 6})
    simulation.agent.prepare(silent)
    bouts = [rows["populations/grid_0/spike_times"] for rows in list(simulation.driver.run())[1:]]
    assert [(int(times.min() // 2), int(times.max() // 2)) for times in bouts] == [(0, 0), (1, 1), (2, 2)]
    assert not len(simulation.agent.take_spikes()["grid_0"][0])


def test_our_loop_and_kernels_give_the_spikes_and_weights_of_network_run():
    rng = np.random.default_rng(0)
    i, j = rng.integers(100, size=(2, 900))

    def network(connect):
        parts = Parts.create(nm.Experiment().circuit, seed=3)
        equations = """
        dg_exc/dt = (drive + g_summed - g_exc) / (5*ms) : siemens
        dg_inh/dt = -g_inh / (9*ms) : siemens
        g_summed : siemens
        """
        cells = parts.cells("stock", 150, equations, 0.02, drive=6 * b2.nS)
        cells.v_[7] = np.nan
        cells.run_regularly("g_inh += nS", dt=7 * b2.ms, name="seldom")
        options = {
            "model": "w : 1\ng_summed_post = 0.05*nS * w : siemens (summed)",
            "on_pre": "g_inh_post += w*nS",
            "on_post": "w += 0.1",
        }
        links = connect(parts, cells[20:120], cells[50:], options)
        late = b2.Synapses(
            cells, cells, on_pre="g_inh += 4*nS", delay=3 * b2.ms, clock=parts.clock, name="late"
        )
        late.connect(i=i, j=j)
        return b2.Network(cells, links, late), parts.clock

    def as_brian2(parts, source, target, options):
        links = b2.Synapses(source, target, clock=parts.clock, **options, name="links")
        links.connect(i=i, j=j)
        return links

    with preferences("numpy"):
        stock, _ = network(as_brian2)
        stock.add(expected := b2.SpikeMonitor(stock["stock"]))
        stock.run(300 * b2.ms, namespace={})
        ours, clock = network(lambda parts, *ends: parts.synapses("links", *ends[:2], i, j, **ends[2]))
    engine = Engine(ours, clock)
    engine.watch(ours["stock"])
    engine.step(300)
    steps, cells = engine.take_spikes(ours["stock"])
    assert len(cells) > 300
    assert 7 not in cells
    np.testing.assert_array_equal([steps, cells], [np.round(expected.t_ / clock.dt_), expected.i])
    np.testing.assert_allclose(ours["links"].w[:], stock["links"].w[:])


def test_synapses_to_cells_that_do_not_exist_are_refused():
    parts = Parts.create(nm.Experiment().circuit, seed=3)
    cells = parts.cells("few", 3, "g_exc : siemens\ng_inh : siemens", 0.02)
    with pytest.raises(IndexError, match="'few' does not have"):
        parts.synapses("stray", cells, cells, np.array([0]), np.array([3]), on_pre="g_exc += nS")


def test_only_what_is_new_is_compiled_and_a_lost_module_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("NEUROMODEL_CACHE", str(tmp_path))
    batches = []

    def compiled(*entries):
        def source(new):
            batches.append(new)
            return f"entries = {new}"

        with preferences("cython"):
            return modules_for(entries, source)

    first = compiled("a", "b")
    second = compiled("b", "c")
    assert (second["b"], second["c"].entries) == (first["a"], ["c"])
    Path(second["c"].__file__).unlink()
    compiled("a", "b", "c")
    assert batches == [["a", "b"], ["c"], ["c"]]


def test_a_users_monitor_records_and_changes_no_spike(simulate, tmp_path):
    simulation = built()
    circuit = simulation.agent.circuit
    monitor = b2.StateMonitor(circuit.sheets.cells, "v", record=[0, 1], dt=5 * b2.ms, name="voltages")
    circuit.network.add(monitor)
    run = simulation.run(tmp_path / "monitored.h5", progress=silent)
    np.testing.assert_allclose(np.diff(monitor.t_), 0.005)
    assert run.duration - monitor.t_[-1] < 0.006
    assert spikes_of(run) == spikes_of(simulate("forage", BRIEF, seed=0))


def start(folder, *arguments, **environment):
    line = [sys.executable, "-m", "neuromodel", "simulate", "forage", *arguments]
    return subprocess.Popen(line, cwd=folder, env=os.environ | environment, stderr=subprocess.PIPE, text=True)


def test_ctrl_c_exits_with_an_error_and_leaves_no_result(tmp_path, shortcut_run):
    process = start(tmp_path, "-o", "run.h5", "--set", "duration=5000")
    while process.poll() is None and not any(
        f.stat().st_size > 1e6 for f in tmp_path.rglob("*") if f.is_file()
    ):
        time.sleep(0.05)
    assert process.poll() is None
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    assert process.returncode != 0
    assert not (tmp_path / "run.h5").exists()


def test_jobs_at_once_do_not_mix_whatever_their_threads(tmp_path, simulate):
    jobs = [
        start(
            tmp_path,
            "-o",
            f"job{seed}.h5",
            "--seed",
            str(seed),
            "--set",
            "duration=2",
            OMP_NUM_THREADS=str(seed),
        )
        for seed in (1, 2)
    ]
    for seed, job in enumerate(jobs, 1):
        job.communicate()
        assert spikes_of(nm.Run(tmp_path / f"job{seed}.h5")) == spikes_of(
            simulate("forage", {"duration": 2}, seed)
        )


def test_without_a_compiler_it_says_so_and_uses_the_cache_it_is_given(tmp_path):
    script = """
from neuromodel.engine.compiler import target
from neuromodel.engine.stepping import Engine, b2
cell = b2.NeuronGroup(1, "dv/dt = 1/ms : 1", threshold="v > 0.95", reset="v = 0", method="euler")
engine = Engine(b2.Network(cell), cell.clock)
engine.watch(cell)
engine.step(30)
print(target(), *engine.take_spikes(cell)[0])
"""
    environment = os.environ | {"CC": "false", "CXX": "false", "NEUROMODEL_CACHE": str(tmp_path)}
    result = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert result.stdout.strip() == "numpy 9 19 29"
    assert "No working C++ compiler" in result.stderr
    assert list((tmp_path / "cython").iterdir())


def test_the_dataset_names_the_target(shortcut_run):
    assert shortcut_run.attributes["backend"] == "brian2 cython"
