"""The abstract agent under the driver that runs the spiking circuit."""

from itertools import islice

import numpy as np
import pytest

from neuromodel._util.progress import silent
from neuromodel.measures.probes import score_probes
from neuromodel.planners import PLANNERS
from neuromodel.settings.loading import load_experiment
from neuromodel.simulation import Simulation

BASE = {"agent": "abstract", "world.path": "generated", "duration": 200}


def build(settings=(), preset="shortcut", seed=1):
    return Simulation(load_experiment(preset, BASE | {"seed": seed} | dict(settings)))


def success(folder, settings=()):
    return score_probes(
        build(settings).run(folder / "run.h5", overwrite=True, progress=silent)
    ).success.mean()


def test_replay_takes_the_agent_to_the_goal(tmp_path):
    assert success(tmp_path) >= 0.9


@pytest.mark.parametrize(
    "control",
    [
        {"controls.replay": False},
        {"controls.plasticity": False},
        {"controls.recurrence": False},
        {"controls.scramble": True},
        {"probe.silence": ["goal_vector"]},
        {"probe.silence": load_experiment("shortcut").attractor_names[:-1]},
    ],
)
def test_each_control_fails(tmp_path, control):
    assert success(tmp_path, control) <= 0.3


@pytest.mark.parametrize("planner", PLANNERS)
def test_every_planner_stores_true_vectors(planner):
    simulation = build({"replay.planner": planner, "replay.count": 2, "probe.count": 0})
    list(simulation.driver.run())
    memory = simulation.agent.memory
    places, vectors = memory.places[:, 0, memory.held[0]].T, memory.vectors[memory.held]
    assert np.linalg.norm(vectors, axis=1).max() > 0.15
    assert np.abs(places + vectors - simulation.protocol.goal).max() < 1e-5


def test_forage_counts_one_second_a_step(tmp_path):
    run = build({"duration": 20}, "forage").run(tmp_path / "run.h5", progress=silent)
    assert run.behaviour.times.tolist() == list(range(201))


def test_a_restored_run_goes_on_exactly():
    noisy = {"senses.motion_noise": 0.05, "replay.count": 6, "probe.count": 4}
    whole = list(build(noisy).driver.run())
    first, second = build(noisy).driver, build(noisy).driver
    list(islice(first.run(), len(whole) - 6))
    second.restore(first.state())
    for resumed, expected in zip(second.run(), whole[-6:], strict=True):
        assert np.array_equal(resumed["behaviour/position"], expected["behaviour/position"])
