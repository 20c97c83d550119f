"""What a modeller can do without editing the package."""

import brian2 as b2
import numpy as np
import pandas as pd
import pytest

import neuromodel as nm
from neuromodel._util.progress import silent
from neuromodel.circuit import Part
from neuromodel.engine import wiring

SMALL = {
    "circuit.conjunctive": {"grid_side": 4, "vector_side": 7},
    "world": {"goal": [0.5, 0.5], "start": [0.4, 0.5]},
}
GOAL, REST = {"kind": "follow", "through": ["goal"]}, {"kind": "rest", "time": 0.5}


def small(*phases, **more):
    return nm.load_experiment("forage", SMALL | {"phases": list(phases), "seed": 20} | more)


def counts(run, name, edges):
    return np.histogram(run.spikes(name).times, edges)[0]


class Readers(Part):
    """Noisy cells that listen to the first grid module, through delayed synapses that learn."""

    def declare(self):
        self.population("readers", "interneuron", 20, rate=20, depth=np.arange(20))

    def build(self):
        equations = "dg_exc/dt = -g_exc / (5*ms) : siemens\ng_inh = 0*nS : siemens"
        self.cells, grid = (
            self.neurons("readers", equations, 0.01),
            self.circuit.populations["grid_0"].indices,
        )
        synapses = self.connect(
            "reading",
            self.circuit.sweepers.cells,
            self.cells,
            grid,
            grid % 20,
            model="w : 1",
            on_pre="g_exc_post += 4*nS * rand(); w += 1",
            delay=7 * b2.ms,
        )
        self.plastic["readers/weight"] = synapses, "w"


def test_an_added_population_is_recorded_exported_reported_and_open_to_lesions(tmp_path):
    experiment = small(REST, REST | {"silence": ["interneuron"]}, REST, **{"record.traces": ["readers:0"]})
    run = nm.simulate(experiment, tmp_path / "run.h5", add=[Readers], progress=silent)
    before, during, after = counts(run, "readers", [0, 0.5, 1, 1.5])
    assert during == 0 < min(before, after)
    assert run.populations["readers"].cells["depth"].tolist() == list(range(20))
    assert run.memory("readers")["weight"].sum() > 1000
    assert run.traces("readers").potentials.shape == (1500, 1)
    nm.export_run(run, tmp_path / "tables")
    assert (pd.read_csv(tmp_path / "tables" / "units.csv")["population"] == "readers").sum() == 20
    assert "readers" in nm.write_report(run, tmp_path / "run.html").read_text(encoding="utf-8")


def test_it_resumes_exactly_with_its_delays_noise_drug_and_pulses(tmp_path):
    pulses = [{"cells": ["grid_1"], "firing": "grid_0", "least_spikes": 100, "delay": 0.2, "duration": 0.05}]
    drugged = {"kind": "rest", "time": 4, "circuit": {"sweepers.drive": 0.08}}
    settings = {
        "circuit.additions": [f"{__name__}:Readers"],
        "record.checkpoint_interval": 0,
        "interventions": pulses,
    }
    experiment = small(GOAL, drugged, REST, **settings)

    def stop(task, done, _):
        if (task, done) == ("Resting", 1):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        nm.simulate(experiment, tmp_path / "resumed.h5", progress=stop)
    runs = [
        nm.simulate(experiment, tmp_path / f"{n}.h5", resume=True, progress=silent)
        for n in ("resumed", "whole")
    ]
    assert len(runs[0].arrays("interventions")["id"]) > 5
    np.testing.assert_equal(*(run.arrays("/") for run in runs))


def test_cells_put_straight_into_the_network_are_recorded(tmp_path):
    simulation = nm.Simulation(small(REST))
    circuit = simulation.agent.circuit
    circuit.network.add(b2.PoissonGroup(30, 50 * b2.Hz, clock=circuit.clock, name="background"))
    run = simulation.run(tmp_path / "run.h5", progress=silent)
    assert run.spike_counts["background"] == pytest.approx(30 * 50 * 0.5, rel=0.2)
    with pytest.raises(nm.NeuromodelError, match="already exists"):  # It is not the plain circuit's run.
        nm.simulate(small(REST), run.path, resume=True)


def test_what_is_set_by_hand_is_kept_or_refused(tmp_path):
    kept, refused = nm.Simulation(small(GOAL)), nm.Simulation(small(GOAL))
    kept.agent.circuit.anchors.cells.active = False
    assert kept.run(tmp_path / "kept.h5", progress=silent).spike_counts["goal_anchor"] == 0
    refused.agent.circuit.rhythms.signals.theta_on = 1
    with pytest.raises(nm.NeuromodelError, match="'theta_on' of 'rhythms' was set by hand"):
        refused.run(tmp_path / "refused.h5", progress=silent)


def test_an_adaptive_cell_slows_down_and_a_leaky_one_does_not(lone_cells):
    ratios = []
    for model in ("leaky", "adaptive-exponential"):
        settings = {"neurons.lone": model, "membrane.reset_noise": 0, "time_step": 0.0001}
        part, engine = lone_cells(1, "g_exc = 0.6*g_leak : siemens\ng_inh = 0*nS : siemens", 0.02, settings)
        engine.step(10_000)
        intervals = np.diff(engine.take_spikes(part.cells)[0])
        ratios.append(intervals[-1] / intervals[0])
    assert ratios[0] == pytest.approx(1, abs=0.01)
    assert ratios[1] > 1.5


def test_one_population_takes_another_model_and_its_neighbours_keep_theirs(simulate):
    adaptive = {"kind": "adaptive-exponential", "refractory": 0.02}
    phases = [GOAL | {"through": ["goal", "landmark1"]}, REST | {"silence": ["goal_recall"]}, GOAL]
    settings = {"world.landmarks": [[0.6, 0.5]], "circuit.neurons.goal_anchor": adaptive}
    run = simulate(small(*phases, **settings), {"circuit.neurons.recall": "adaptive-exponential"})
    shortest = [np.diff(run.spikes(f"{name}_anchor").times).min() for name in ("goal", "landmark1")]
    assert shortest[0] >= 0.02 > shortest[1]


def test_a_custom_model_that_cannot_be_built_names_its_setting(simulate):
    with pytest.raises(nm.NeuromodelError, match=r"circuit\.neurons"):
        simulate(small(REST), {"circuit.neurons.sensory": {"kind": "custom", "current": "I_leak + typo"}})
    with pytest.raises(nm.NeuromodelError, match="Did you mean 'place'"):
        nm.Simulation(small(REST, **{"circuit.neurons.plce": "leaky"}))


def test_a_drug_acts_for_one_phase_and_is_not_calibrated_away(simulate):
    walks = [{"kind": "follow", "through": [[x, 0.5]]} for x in (0.6, 0.8, 0.6)]
    settings = {"controls.position_cue": False, "phases.1.circuit.sweepers.drive": 0.4}
    plain, drugged = (
        simulate(small(*walks), {"controls.position_cue": False}),
        simulate(small(*walks), settings),
    )
    gain = counts(drugged, "grid_0", [0, 1, 2, 2.2, 3]) / counts(plain, "grid_0", [0, 1, 2, 2.2, 3])
    assert (gain[0], gain[3]) == (1, pytest.approx(1, abs=0.1))
    assert gain[1] > 1.4


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sweepers.side": 20}, "how the circuit is wired"),
        ({"sweepers.driv": 1}, "Did you mean 'sweepers.drive'"),
        ({"sweepers.drive": 9}, "less than or equal to 6"),
    ],
)
def test_a_drug_that_makes_no_sense_is_refused(changes, message):
    with pytest.raises(nm.NeuromodelError, match=message):
        small(REST | {"circuit": changes})


def test_cells_are_silenced_and_stimulated_on_their_triggers(simulate):
    interventions = [
        {"cells": ["conjunctive"], "state": "replay"},
        {
            "action": "stimulate",
            "cells": ["place"],
            "share": 0.01,
            "strength": 2,
            "state": "replay",
            "delay": 0.35,
            "duration": 0.05,
        },
        {"cells": ["sensory"], "near": [0.45, 0.5], "radius": 0.02},
        {"cells": ["grid_3"], "firing": "goal_anchor", "duration": 0.01, "phases": [0]},
    ]
    run = simulate(small(GOAL, {"kind": "replay", "count": 3, "interval": 0.5}, interventions=interventions))
    log, replays = run.arrays("interventions"), run.epochs("replay")
    silenced, stimulated, near, fired = (
        np.column_stack([log["start"], log["stop"]])[log["id"] == n] for n in range(4)
    )
    np.testing.assert_allclose(silenced, replays)
    np.testing.assert_allclose(stimulated, replays[:, :1] + [0.35, 0.4])
    np.testing.assert_allclose(near, [[0.15, 0.35]], atol=0.021)
    assert 0 < fired[0, 0] - run.spikes("goal_anchor").times[0] <= 0.0101
    for name, spans in (("goal_conjunctive", silenced), ("sensory", near), ("grid_3", fired)):
        assert run.spike_counts[name]
        assert not any(len(run.spikes(name, *(span - 1e-6)).times) for span in spans)
    fast = [np.flatnonzero(np.bincount(run.spikes("place", *span).cells) > 5).tolist() for span in stimulated]
    assert fast == fast[:1] * 3
    assert len(fast[0]) == 64


def test_stock_brian2_runs_the_closed_loop_with_the_same_result(simulate):
    phases = [GOAL | {"linger": 0.3}, {"kind": "replay", "count": 1, "interval": 0.05}]
    experiment = small(*phases, **{"circuit.settling": 0.3})
    ours = simulate(experiment)
    with wiring():  # Brian2's NumPy target, since its Cython target takes minutes to compile.
        stock = simulate(experiment, {"backend": "brian2"})
    assert ours.attributes["backend"] != stock.attributes["backend"]
    for name in ("grid_0", "goal_vector", "goal_conjunctive", "place"):
        assert stock.spike_counts[name] == pytest.approx(ours.spike_counts[name], rel=0.15)
    assert stock.memory()["weight"].sum() == pytest.approx(ours.memory()["weight"].sum(), rel=0.2)
