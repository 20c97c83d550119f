import numpy as np
import pytest

import neuromodel as nm
from neuromodel.circuit.policy_rig import PolicyRig
from neuromodel.circuit.populations.policy import response
from neuromodel.policy.spiking.network import MEMBRANE_TIME, UNIT_RATE, activity, forward, shipped_weights
from neuromodel.policy.spiking.trials import Trial
from neuromodel.world.course import unit

# The goal lies east. The second wall is in the way, and the short way round it is to the north.
BLOCKED = np.array([[0.5, 0], [-0.3, -0.2], [-0.3, 0.2], [0.15, 0.2], [0.15, -0.45]])


def build(reach=(1.0, 1.0)):
    settings = {"seed": 20, "world.walls": [0.6, 0.4]}
    return PolicyRig(nm.load_experiment("forage", settings), np.array(reach))


@pytest.fixture(scope="module")
def rig():
    return build()


def bearing(rig, vectors):
    rig.clear()
    rig.hold(vectors, 0.6)
    x, y = sum(rig.hold(vectors, 0.05) for _ in range(10))
    return np.degrees(np.arctan2(y, x))


def firing(rig, vectors):
    """Which cells fire once the vectors have settled."""
    cells = rig.circuit.route.cells
    rig.hold(vectors, 0.6)
    rig.engine.watch(cells)
    rig.engine.take_spikes(cells)
    rig.hold(vectors, 0.3)
    return np.bincount(rig.engine.take_spikes(cells)[1], minlength=len(cells)) > 0


@pytest.mark.parametrize("changes", [{}, {"membrane.threshold": -0.046}])
def test_the_rate_model_has_the_cells_rate_curve(lone_cells, changes):
    drives = np.array([-0.2, 0.1, 0.3, 0.6, 1, 2])
    part, engine = lone_cells(len(drives), "g_exc : siemens\ng_inh = 0*nS : siemens", MEMBRANE_TIME, changes)
    rheobase, gain = response(part.settings.membrane)
    part.cells.g_exc = (rheobase + gain * drives) * part.g_leak
    engine.step(10_000)
    rates = np.bincount(engine.take_spikes(part.cells)[1]) / 10
    assert rates == pytest.approx(UNIT_RATE * activity(drives), abs=3)


def test_spikes_lead_round_walls_unless_the_walls_cells_are_silent(rig):
    rng = np.random.default_rng(20)
    trials = [Trial.draw(rng, 1) for _ in range(12)]
    assert np.mean([rig.success(trial) for trial in trials]) >= 0.85
    assert np.mean([rig.success(trial, blind=True) for trial in trials]) <= 0.5


def test_the_spikes_give_the_rate_models_heading(rig):
    x, y = forward(shipped_weights(), BLOCKED[None])[0]
    assert bearing(rig, BLOCKED) == pytest.approx(np.degrees(np.arctan2(y, x)), abs=8)
    assert y > x > 0


@pytest.mark.parametrize("end", [3, 4])
def test_a_wall_with_one_silent_end_has_no_effect(rig, end):
    vectors = BLOCKED.copy()
    vectors[end] = np.nan
    assert bearing(rig, vectors) == pytest.approx(0, abs=10)
    fired, layer = firing(rig, vectors), rig.circuit.route.layer
    for wall_layer in (1, 2):
        assert fired[layer == wall_layer].reshape(2, -1).any(axis=1).tolist() == [True, False]


def test_nothing_fires_without_a_goal(rig):
    vectors = BLOCKED.copy()
    assert firing(rig, vectors).any()
    vectors[0] = np.nan
    assert not firing(rig, vectors).any()


def test_the_heading_is_true_in_an_oblong_arena():
    vectors = np.full((5, 2), np.nan)
    vectors[0] = 0.4 * unit(np.ones(2))
    assert bearing(build(reach=(1.0, 0.5)), vectors) == pytest.approx(45, abs=8)
