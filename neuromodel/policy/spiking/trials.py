"""Probes of a policy from behind a wall, on vectors that err as recalled ones do."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely

from neuromodel._util.arrays import Bools, Floats
from neuromodel.policy.network import Weights
from neuromodel.policy.rollouts import REACH
from neuromodel.policy.spiking.network import forward
from neuromodel.policy.states import course_vectors
from neuromodel.world.course import Course, random_course, unit

SPEED = 0.2
LONGEST = 2.0
"""A path may be this many times the shortest."""
RECALL_ERROR = 0.03
"""The median error of a vector, m. The 90th percentile is 1.8 times as large."""
ERROR_WAVES, ERROR_WAVELENGTH = 8, 0.7
LAG, RATE_TICK = 0.2, 0.05
"""The rate model's stand-in for the circuit's delays, and its step, s."""


@dataclass(frozen=True, eq=False)
class Trial:
    """A world, starts whose straight line to the goal crosses a wall, and a smooth field of error."""

    course: Course
    starts: Floats
    error: float
    wave_vectors: Floats
    phases: Floats

    @classmethod
    def draw(
        cls,
        rng: np.random.Generator,
        starts: int,
        lengths: tuple[float, ...] = (0.6, 0.4),
        error: float = RECALL_ERROR,
    ) -> Trial:
        course = random_course(rng, lengths)
        walls, found = shapely.multilinestrings(course.arena.walls), np.zeros((0, 2))
        while len(found) < starts:
            points = course.scatter(rng, 4 * starts)
            lines = shapely.linestrings(np.stack(np.broadcast_arrays(points, course.goal), axis=1))
            found = np.vstack([found, points[shapely.intersects(lines, walls)]])
        shape = (1 + 2 * len(lengths), 2, ERROR_WAVES)
        waves = unit(rng.normal(size=(*shape, 2))) * 2 * np.pi / ERROR_WAVELENGTH
        return cls(course, found[:starts], error, waves, rng.uniform(0, 2 * np.pi, shape))

    def recalled(self, points: Floats) -> Floats:
        """The vectors from each point, each with an error of its own that varies slowly with place."""
        waves = np.cos(np.einsum("ocwd,nd->nocw", self.wave_vectors, points) + self.phases)
        return course_vectors(self.course, points) + self.error * waves.sum(-1) / np.sqrt(
            np.log(2) * ERROR_WAVES
        )

    def walk(self, starts: Floats, heading: Callable[[Floats], Floats], tick: float) -> Bools:
        """Whether ``heading(points)`` leads from each start to the goal on a short enough path.

        Ground lost by pressing against a wall counts as path, so a probe that sticks soon ends.
        """
        points, left = starts, LONGEST * self.course.route(starts)[0]
        arrived = np.zeros(len(starts), bool)
        while (going := ~arrived & (left > 0)).any():
            points = self.course.move(points, SPEED * tick * unit(heading(points)))
            left = left - SPEED * tick
            arrived |= going & (np.linalg.norm(points - self.course.goal, axis=1) <= REACH)
        return arrived


def rate_success(weights: Weights, trial: Trial, blind: bool = False) -> Bools:
    """The outcome of each probe for the rate model. If ``blind``, it gets the goal's vector alone."""
    muscle = np.zeros_like(trial.starts)

    def heading(points: Floats) -> Floats:
        vectors = trial.recalled(points)[:, : 1 if blind else None].astype(np.float32)
        muscle[:] += (forward(weights, vectors) - muscle) * RATE_TICK / LAG
        return muscle

    return trial.walk(trial.starts, heading, RATE_TICK)
