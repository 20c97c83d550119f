import numpy as np
import pytest

from neuromodel._util.errors import NeuromodelError
from neuromodel.policy.spiking.network import forward, shipped_weights
from neuromodel.policy.spiking.teacher import berth_heading, examples, wide_route
from neuromodel.policy.spiking.trials import Trial, rate_success
from neuromodel.policy.states import course_vectors
from neuromodel.world.arena import Arena
from neuromodel.world.course import Course, unit


def test_the_rate_model_solves_unseen_worlds_on_erring_vectors():
    weights, rng = shipped_weights(), np.random.default_rng(20)
    trials = [Trial.draw(rng, 4) for _ in range(40)]
    assert np.mean([rate_success(weights, trial) for trial in trials]) >= 0.9
    assert np.mean([rate_success(weights, trial, blind=True) for trial in trials]) <= 0.5


def test_the_trials_error_is_as_stated():
    rng = np.random.default_rng(0)
    points, trials = rng.random((50, 2)), [Trial.draw(rng, 1) for _ in range(30)]
    errors = [trial.recalled(points) - course_vectors(trial.course, points) for trial in trials]
    assert np.percentile(np.linalg.norm(errors, axis=-1), [50, 90]) == pytest.approx([0.03, 0.055], rel=0.1)


def test_the_order_of_walls_and_a_half_known_wall_change_nothing():
    weights, vectors = shipped_weights(), np.random.default_rng(0).uniform(-0.5, 0.5, (50, 5, 2))
    assert forward(weights, vectors[:, [0, 3, 4, 1, 2]]) == pytest.approx(forward(weights, vectors))
    half = vectors.copy()
    half[:, 4] = np.nan
    assert forward(weights, half) == pytest.approx(forward(weights, vectors[:, :3]))
    assert np.abs(forward(weights, half) - forward(weights, vectors)).max() > 0.5


def test_the_teacher_shuns_a_narrow_gap_and_leans_away_from_a_wall():
    walls = np.array([[[0.5, 0.3], [0.5, 0.46]], [[0.5, 0.54], [0.5, 0.8]]])
    course, point = Course(Arena(walls=walls), np.array([0.8, 0.5])), np.array([[0.46, 0.4]])
    assert course.optimal(point)[0, 1] > 0.5
    towards = wide_route(course, point)[1]
    x, y = berth_heading(course, point, towards)[0][0]
    assert y < 0
    assert x < -0.4 < unit(towards - point)[0, 0]


def test_training_learns_the_teachers_detours():
    training = pytest.importorskip("neuromodel.policy.spiking.training", exc_type=NeuromodelError)
    rng = np.random.default_rng(0)
    weights = training.train(rng, lessons=(training.Lesson((1,), 400, 128),), steps=700)
    vectors, headings = map(np.concatenate, zip(*(examples(rng, 1, 1) for _ in range(30)), strict=True))
    learned, straight = (np.mean(unit(h) * headings) * 2 for h in (forward(weights, vectors), vectors[:, 0]))
    assert learned > straight + 0.1
