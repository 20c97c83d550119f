"""Ways in which Brian2 gives a wrong result without a word, and that the circuit avoids."""

import os
import signal
import subprocess
import sys
import time

import brian2 as b2
import numpy as np

import neuromodel as nm
from neuromodel._util.progress import silent

# The rat path starts beside this goal, so every population is active at once.
BRIEF = {
    "world.goal": [0.8, 0.23],
    "phases": [
        {"kind": "explore", "time": 1},
        {"kind": "replay", "count": 2, "planner": "coverage"},
        {"kind": "probe", "count": 1, "time": 0.5},
    ],
}


def spikes_of(run):
    return {
        name: np.column_stack([(s := run.spikes(name)).times, s.cells]).tobytes() for name in run.populations
    }


def built(settings=BRIEF):
    return nm.Simulation(nm.load_experiment("forage", settings))


def test_a_seed_repeats_in_one_process_and_another_differs(simulate):
    first, other, again = (spikes_of(simulate("forage", BRIEF, seed)) for seed in (1, 2, 1))
    assert first == again
    assert all(
        first[name] != other[name] for name in first.keys() - {"goal_novelty", "here"}
    )  # They are silent.


def test_two_circuits_stepped_in_turn_share_nothing():
    def rows(simulation):
        simulation.agent.prepare(silent)
        return simulation.driver.run()

    preferences, clock = dict(b2.prefs), b2.defaultclock.t_
    for one, two in zip(rows(built()), rows(built()), strict=True):
        np.testing.assert_equal(one, two)
    assert (dict(b2.prefs), b2.defaultclock.t_) == (preferences, clock)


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


def test_chance_in_the_learning_rule_follows_the_seed(simulate):
    settings = BRIEF | {"circuit.memory.rule": "w += 0.1 * rand()"}
    first, again = (spikes_of(simulate("forage", settings)) for _ in range(2))
    assert first == again != spikes_of(simulate("forage", BRIEF | {"circuit.memory.rule": "w += 0.05"}))


def test_spikes_leave_the_circuit_as_the_run_goes():
    simulation = built({"duration": 6})
    simulation.agent.prepare(silent)
    bouts = [rows["populations/grid_0/spike_times"] for rows in list(simulation.driver.run())[1:]]
    assert [(int(times.min() // 2), int(times.max() // 2)) for times in bouts] == [(0, 0), (1, 1), (2, 2)]
    assert not len(simulation.agent.take_spikes()["grid_0"][0])


def test_a_users_monitor_records_and_changes_no_spike(simulate, tmp_path):
    simulation = built()
    circuit = simulation.agent.circuit
    monitor = b2.StateMonitor(circuit.sweepers.cells, "v", record=[0, 1], dt=5 * b2.ms, name="voltages")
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


def test_the_dataset_names_the_target(shortcut_run):
    assert shortcut_run.attributes["backend"] == "brian2 kernels"
