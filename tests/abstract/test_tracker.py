import numpy as np
import pytest

from neuromodel.abstract.integrators import DriftIntegrator, SlipIntegrator
from neuromodel.abstract.memory import CellMemory, PlaneMemory
from neuromodel.abstract.q_learning import QTable
from neuromodel.abstract.tracker import Tracker

ONE = np.array([True])


def test_slips_and_drift_have_the_stated_size():
    rng, still = np.random.default_rng(0), np.zeros((20_000, 2))
    slips = np.abs(SlipIntegrator(0.3)(still, still, rng)).sum(1)
    assert set(slips) == {0, 1}
    assert slips.mean() == pytest.approx(0.3, abs=0.01)
    x, y = DriftIntegrator(0.5)(still, still + np.array([0.1, 0]), rng).T
    assert np.abs(np.arctan2(y, x)).max() == pytest.approx(np.pi / 4, abs=1e-3)
    assert np.abs(np.hypot(x, y) - 0.1).max() == pytest.approx(0.0125, abs=1e-4)


def test_replay_stores_the_vector_where_the_agent_has_never_been():
    tracker = Tracker(2, SlipIntegrator(), CellMemory(2, (5, 5)), 0.2, np.random.default_rng(0))
    tracker.discover(np.ones((2, 2)), np.zeros((2, 2)), np.array([True, False]))
    replay = tracker.replay()
    for step in ([1, 0], [0, 1], [0, 1]):
        replay.step(np.array(step))
    tracker.clear()
    tracker.update(np.full((2, 2), [2, 3]), np.zeros((2, 2)))
    assert tracker.vectors[0].tolist() == [-1, -2]
    assert np.isnan(tracker.vectors[1]).all()
    assert np.isnan(tracker.recall(np.full((2, 2), 4))).all()


def test_repeated_replays_average_out_noise():
    def error(replays):
        tracker = Tracker(
            300, DriftIntegrator(0.3), PlaneMemory(300, 0.05, 200), 0.5, np.random.default_rng(0)
        )
        tracker.discover(np.zeros((300, 2)), np.zeros((300, 2)))
        for _ in range(replays):
            replay = tracker.replay()
            for _ in range(4):
                replay.step(np.full((300, 2), [0.1, 0]))
        tracker.recall(np.zeros((300, 2)))
        return np.nanmedian(
            np.linalg.norm(tracker.recall(np.full((300, 2), [0.4, 0])) + np.array([0.4, 0]), axis=1)
        )

    assert error(30) < 0.6 * error(1)


def test_a_memory_is_retrieved_only_after_leaving_it_and_the_oldest_is_forgotten():
    memory, here, rng = PlaneMemory(1, 0.05, 2), np.zeros((1, 2)), np.random.default_rng(0)
    for value in (9, 1, 3):
        memory.store(here, here + value, ONE)
    assert np.isnan(memory.recall(here, rng)).all()
    memory.visit(here + 1)
    assert memory.recall(here + 0.02, rng).tolist() == [[2, 2]]


@pytest.mark.parametrize("loop", [False, True])
def test_only_a_loop_wraps_round(loop):
    memory = CellMemory(1, (5, 1), loop=loop)
    memory.store(np.array([[5, 0]]), np.ones((1, 2)), ONE)
    held = [
        not np.isnan(memory.recall(np.array([[row, 0]]), np.random.default_rng(0))).any() for row in range(5)
    ]
    assert held == [loop, False, False, False, False]


def test_two_backups_along_a_chain():
    learner, action = QTable(1, 3, 1), np.array([0])
    learner.back_up(np.array([1]), action, np.array([2]), ONE, ONE)
    learner.back_up(np.array([0]), action, np.array([1]), ~ONE, ONE)
    assert learner.table.ravel() == pytest.approx([0.8 * 0.7 * 0.8, 0.8, 0])
