"""How well a policy does when it is followed."""

from collections.abc import Callable

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.world.course import Course, unit
from neuromodel.world.graph import COMPASS, Graph

STEP_LIMIT = 99
STRIDE = 0.1
REACH = 0.05


def wall_blind_scores(graph: Graph, order: int = 1) -> Floats:
    """Rank the compass moves by how near the goal each would end in an empty world.

    Distance is in steps for ``order`` 1, and in a straight line for 2, which breaks ties more wisely.
    """
    left = graph.positions[graph.goal] - graph.positions[:, None] - COMPASS
    return np.asarray(-np.linalg.norm(left, ord=order, axis=-1))


def graph_success(graph: Graph, scores: Floats, masked: bool = False) -> tuple[float, float]:
    """The shares of starts from which the best-scored moves reach the goal: at all, and by a shortest path.

    Unless ``masked``, a move into a wall is attempted like any other, and the agent stays there for good.
    """
    actions = (np.where(graph.legal, scores, -np.inf) if masked else scores).argmax(1)
    steps = graph.steps_to_goal(actions, STEP_LIMIT)[graph.starts]
    return float(np.isfinite(steps).mean()), float((steps == graph.distance[graph.starts]).mean())


def course_paths(course: Course, heading: Callable[[Floats], Floats], starts: Floats) -> Floats:
    """Follow ``heading(points)`` in 10 cm strides until within 5 cm of the goal. Shape (times, starts, 2)."""
    paths = [starts]
    for _ in range(STEP_LIMIT):
        points = paths[-1].copy()
        distances = np.linalg.norm(course.goal - points, axis=1)
        going = distances > REACH
        if not going.any():
            break
        strides = unit(heading(points[going])) * np.minimum(distances[going, None], STRIDE)
        points[going] = course.move(points[going], strides)
        paths.append(points)
    return np.array(paths)


def course_success(
    course: Course, heading: Callable[[Floats], Floats], starts: Floats
) -> tuple[float, float]:
    """The shares of starts that reach the goal: at all, and within 1.25 times the shortest path's length."""
    paths = course_paths(course, heading, starts)
    left = np.linalg.norm(course.goal - paths[-1], axis=1)
    lengths = np.linalg.norm(np.diff(paths, axis=0), axis=-1).sum(0) + left
    return float((left <= REACH).mean()), float(
        ((left <= REACH) & (lengths <= 1.25 * course.route(starts)[0])).mean()
    )
