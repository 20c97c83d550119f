import numpy as np
import pytest

import neuromodel as nm
from neuromodel._util.progress import silent
from neuromodel._util.torus import Torus
from neuromodel.circuit.assembly import Assembly
from neuromodel.circuit.calibration import LEVELS, Response, VelocityInput
from neuromodel.circuit.populations.integrators import Integrators
from neuromodel.engine import Engine, array
from neuromodel.measures.anchored import ANCHORED, anchored_times
from neuromodel.measures.co_replay import decode_replays
from neuromodel.measures.decoding import decode_vector
from neuromodel.measures.probes import score_probes


def test_a_cell_fires_at_the_analytic_rate(lone_cells):
    settings = {"time_step": 0.0001, "membrane.reset_noise": 0}
    part, engine = lone_cells(5, "g_exc = g_leak : siemens\ng_inh = 0.5*g_leak : siemens", 0.02, settings)
    engine.step(20_000)
    towards = (-65 - 0.5 * 80) / 2.5
    interval = 0.02 / 2.5 * np.log((towards + 62) / (towards + 50))
    assert len(engine.take_spikes(part.cells)[0]) / 5 / 2 == pytest.approx(1 / interval, rel=0.015)


def test_a_noisy_cell_keeps_its_refractory_period_and_has_the_stated_noise(lone_cells):
    cell = nm.load_experiment("forage").circuit.vector.model_copy(update={"refractory": 0.005})
    driven, engine = lone_cells(50, "g_exc = 3*g_leak : siemens\ng_inh = 0*nS : siemens", cell, {})
    engine.step(1000)
    steps, cells = engine.take_spikes(driven.cells)
    assert np.diff(steps[cells == 0]).min() == 6  # Held for five steps, and at threshold after one more.
    resting, engine = lone_cells(4000, "g_exc = 0*nS : siemens\ng_inh = 0*nS : siemens", cell, {})
    engine.step(200)
    assert array(resting.cells, "v").std() == pytest.approx(cell.noise, rel=0.07)


def sheets_with(synapses):
    settings = {"seed": 1, "circuit.sheets.synapses": synapses, "circuit.integrators.side": 12}
    rig = Assembly(nm.load_experiment("forage", settings))
    sheets = rig.add(Integrators, {"fine": Torus(0.4), "coarse": Torus(1.0, 0.3)}, {})
    rig.build()
    return rig, sheets


def test_factorised_and_explicit_synapses_give_the_same_spikes():
    trains = []
    for rig, sheets in map(sheets_with, ("factorised", "explicit")):
        engine = Engine(rig.network, rig.clock)
        engine.watch(sheets.cells)
        sheets.set("enabled", 1)
        sheets.set("seen", 1)
        sheets.push(np.full((2, 2), 0.05))
        sheets.draw(np.zeros((2, 2)), np.ones(2))
        engine.step(250)
        trains.append(np.array(engine.take_spikes(sheets.cells)))
    assert trains[0].shape[1] > 1000
    np.testing.assert_array_equal(*trains)


def test_each_cell_of_a_sheet_has_outputs_of_one_sign_with_a_delay():
    rig, _ = sheets_with("explicit")
    for name in ("excitation", "inhibition"):
        synapses = rig.network[f"integrators_explicit_{name}"]
        assert synapses.w_[:].min() > -1e-9
        assert synapses.delay_ == 0.001


def test_a_dash_is_paid_back_in_full():
    velocity = VelocityInput([Response(LEVELS / 4, LEVELS)], tick=0.01)
    moves = [np.array([[0.03, -0.04]])] * 10 + [np.zeros((1, 2))] * 60
    pushes = np.array([velocity.push(move)[0] for move in moves])
    assert np.hypot(*pushes.T).max() == pytest.approx(0.25)
    assert pushes.sum(axis=0) * 4 * 0.01 == pytest.approx([0.3, -0.4])


def test_nothing_downstream_fires_until_the_goal_is_sensed(shortcut_run):
    found = shortcut_run.epochs("explore")[0, 1]
    for name in ("goal_vector", "goal_conjunctive"):
        assert found - 0.011 <= shortcut_run.spikes(name).times[0] < found + 0.2


def test_the_vector_code_is_cleared_before_each_probe(shortcut_run):
    for start, _ in shortcut_run.epochs("probe"):
        assert not len(shortcut_run.spikes("goal_integrator", start - 0.8, start).times)
        assert not len(shortcut_run.spikes("goal_vector", start - 0.8, start).times)


def test_the_heading_is_that_of_the_motor_spikes(shortcut_run):
    times = shortcut_run.epochs("probe")[:, 0] + 1
    motor = decode_vector(shortcut_run.spikes("motor"), times - 0.03, 0.1, "direction")
    moved = shortcut_run.behaviour.at(times + 0.01) - shortcut_run.behaviour.at(times)
    cosines = (motor * moved).sum(axis=1) / np.hypot(*motor.T) / np.hypot(*moved.T)
    assert np.median(cosines) > 0.99


def test_weights_change_in_replay_and_not_in_probes():
    simulation = nm.Simulation(
        nm.load_experiment(
            "shortcut", {"seed": 20, "replay.count": 2, "replay.planner": "random", "probe.count": 1}
        )
    )
    simulation.agent.prepare(silent)
    weights = simulation.agent.circuit.memory.synapses.w
    *_, explored, first, second, probed = [weights[:].copy() for _ in simulation.driver.run()]
    assert (explored != first).any()
    assert (first != second).any()
    np.testing.assert_array_equal(second, probed)


def test_each_object_has_its_own_vector(simulate, tmp_path):
    np.savez(tmp_path / "path.npz", t=[0, 1, 4, 5, 8], pos=[[0.2, 0.2]] * 2 + [[0.8, 0.3]] * 2 + [[0.5, 0.8]])
    objects = {"world.goal": [0.2, 0.2], "world.landmarks": [[0.8, 0.3], [0.1, 0.9]]}
    run = simulate("forage", {"world.path": str(tmp_path / "path.npz"), **objects})
    end = anchored_times(run, run.epochs("explore"))[-4:]
    for name, position in (("goal", [0.2, 0.2]), ("landmark1", [0.8, 0.3])):
        decoded = decode_vector(run.spikes(f"{name}_vector"), end, ANCHORED)
        assert (decoded + run.behaviour.at(end)).mean(axis=0) == pytest.approx(position, abs=0.06)
    assert run.spikes("landmark1_vector").times[0] > 3.5
    assert run.spike_counts["landmark2_vector"] == 0


def test_the_vector_code_spans_a_larger_arena(simulate):
    run = simulate("shortcut", {"world.size": [1.6, 1.2], "probe.count": 8, "probe.time": 15})
    assert (run.populations["goal_vector"].cells["vector"].max(axis=0) >= [1.6, 1.2]).all()
    assert score_probes(run).success.mean() >= 0.75


def test_the_codes_replay_together_in_a_wide_arena(simulate):
    phases = [
        {"kind": "explore", "until_goal": True, "time": 30},
        {"kind": "replay", "count": 4, "planner": "coverage"},
    ]
    with pytest.warns(UserWarning, match="circuit.grid.spacing=0.7"):
        run = simulate("forage", {"world.size": [2.4, 2.4], "phases": phases, "circuit.grid.spacing": 0.4})
    assert np.median(decode_replays(run, run.epochs("replay")).disagreement) <= 0.08


def test_too_many_synapses_are_refused():
    with pytest.raises(nm.NeuromodelError, match="the limit is"):
        nm.Simulation(
            nm.load_experiment("forage", {"circuit.sweepers.side": 64, "circuit.sheets.synapses": "explicit"})
        )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"circuit.memory.rule": "w += typo"}, "circuit.memory.rule"),
        ({"circuit.integrators.excitation": 1e-4}, "holds no bump"),
        ({"phases": [{"kind": "replay", "speed": 8}]}, "the finest grid module follows at most 6"),
    ],
)
def test_an_impossible_circuit_is_refused(simulate, tmp_path, settings, message):
    with pytest.raises(nm.NeuromodelError, match=message):
        simulate("forage", {"phases": [{"kind": "rest"}], **settings})
    assert not list(tmp_path.iterdir())
