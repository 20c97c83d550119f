from itertools import pairwise

import numpy as np
import pytest
import shapely

from neuromodel.policy.rollouts import course_success
from neuromodel.world.arena import Arena
from neuromodel.world.course import Course, random_course

BARRIER = Course(Arena(walls=np.array([[[0.2, 0.5], [0.7, 0.5]]])), np.array([0.5, 0.8]))


def test_the_shortest_path_rounds_the_nearer_end():
    length, towards = BARRIER.route(np.array([0.5, 0.2]))
    assert length == pytest.approx(2 * np.hypot(0.225, 0.275) + 0.05)
    assert towards == pytest.approx([0.725, 0.475])


def test_a_body_stops_at_a_wall_and_then_slides():
    step = np.array([[0.1, 0.1]])
    stopped = BARRIER.move(np.array([[0.3, 0.425]]), step)
    assert stopped[0] == pytest.approx([0.35, 0.475])
    assert BARRIER.move(stopped, step)[0] == pytest.approx([0.45, 0.475])
    assert BARRIER.move(stopped, -step)[0] == pytest.approx([0.25, 0.375])


@pytest.mark.parametrize("seed", range(5))
def test_no_step_comes_within_the_clearance_of_a_slanted_wall(seed):
    rng = np.random.default_rng(seed)
    course = random_course(rng)
    path = [course.scatter(rng, 60)]
    for _ in range(60):
        path.append(course.move(path[-1], rng.normal(0, 0.15, (60, 2))))
    steps = shapely.linestrings(np.concatenate([np.stack(pair, axis=1) for pair in pairwise(path)]))
    solid = shapely.union(shapely.multilinestrings(course.arena.walls), shapely.box(0, 0, 1, 1).boundary)
    assert shapely.distance(steps, solid).min() == pytest.approx(course.clearance, abs=1e-6)


def test_the_exact_policy_arrives_where_the_straight_line_does_not():
    starts = np.array([[0.5, 0.2], [0.4, 0.4], [0.6, 0.1]])
    assert course_success(BARRIER, BARRIER.optimal, starts) == (1, 1)
    assert course_success(BARRIER, lambda points: BARRIER.goal - points, starts) == (0, 0)
