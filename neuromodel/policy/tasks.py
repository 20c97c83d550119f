"""What each policy is taught: its worlds, its examples and its training schedule."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel.policy import states
from neuromodel.policy.network import Layers
from neuromodel.world.course import Course, random_course, unit
from neuromodel.world.graph import COMPASS
from neuromodel.world.maze import Maze, random_maze
from neuromodel.world.rooms import RoomLoop, random_rooms

Examples = tuple[Floats, Floats | Bools]
"""Vectors, with either the mask of optimal moves or the optimal unit heading."""


@dataclass(frozen=True)
class Task:
    """Training goes through ``rounds`` sets of ``worlds`` new worlds, for ``steps`` batches on each set."""

    draw: Callable[[np.random.Generator], Any]
    examples: Callable[[Any, np.random.Generator], Examples]
    encode: states.Encoder
    layers: Layers
    paper_layers: Layers
    rounds: int
    worlds: int
    steps: int
    batch: int = 256
    learning_rate: float = 2e-3

    def within(self, world: Any) -> Task:
        """The same training, in one world only."""
        return replace(self, draw=lambda _: world)


def thinned(hard: Bools, rng: np.random.Generator) -> Bools:
    """Heading straight for the goal is soon learned, so most examples of it are dropped."""
    return hard | (rng.random(len(hard)) < 0.3)


def padded(vectors: Floats, walls: int) -> Floats:
    missing = np.full((len(vectors), max(0, 1 + 2 * walls - vectors.shape[1]), 2), np.nan)
    return np.concatenate([vectors, missing], axis=1)


def maze_examples(maze: Maze, rng: np.random.Generator, thin: bool = False) -> Examples:
    cells = maze.graph.starts
    vectors, optimal = states.maze_vectors(maze)[cells], maze.graph.optimal[cells]
    keep = thinned(((vectors[:, 0] @ COMPASS.T > 0) != optimal).any(1), rng) if thin else slice(None)
    return padded(vectors[keep], 3), optimal[keep]


def maze_location_examples(maze: Maze, rng: np.random.Generator) -> Examples:
    cells = maze.graph.starts
    return states.corner_vectors(maze.graph.positions[cells]), maze.graph.optimal[cells]


def course_examples(course: Course, rng: np.random.Generator, count: int, thin: bool = False) -> Examples:
    points = course.arena.uniform(rng, count, course.clearance)
    points = points[course.free(points)]
    lengths, towards = course.route(points)
    keep = np.isfinite(lengths) & (thinned((towards != course.goal).any(1), rng) if thin else True)
    return padded(states.course_vectors(course, points[keep]), 2), unit(towards - points)[keep]


def course_location_examples(course: Course, rng: np.random.Generator, count: int) -> Examples:
    points = course.scatter(rng, count)
    return states.corner_vectors(points), course.optimal(points)


def room_examples(loop: RoomLoop, rng: np.random.Generator) -> Examples:
    return states.room_vectors(loop)[loop.graph.starts], loop.graph.optimal[loop.graph.starts]


def _wall_count(rng: np.random.Generator, most: int) -> int:
    """One world in ten has fewer walls, so that one network serves while walls are still being found."""
    return most if rng.random() < 0.9 else int(rng.integers(most))


def _draw_maze(rng: np.random.Generator) -> Maze:
    return random_maze(rng, _wall_count(rng, 3))


def _draw_course(rng: np.random.Generator) -> Course:
    return random_course(rng, tuple(rng.permutation([0.6, 0.4])[: _wall_count(rng, 2)]))


_DISCRETE = Task(
    _draw_maze,
    partial(maze_examples, thin=True),
    states.encode_maze,
    Layers((256, 256, 128), wall=(256, 128)),
    Layers((1000, 750, 500), wall=(144, 72), wall_slots=3),
    rounds=110,
    worlds=3000,
    steps=400,
    learning_rate=3e-3,
)
_CONTINUOUS = Task(
    _draw_course,
    partial(course_examples, count=128, thin=True),
    states.encode_course,
    Layers((256, 256, 128), wall=(192, 128)),
    Layers((3000, 2000, 1000), wall=(1600, 800), wall_slots=2),
    rounds=50,
    worlds=2500,
    steps=600,
)


def _location_only(task: Task, examples: Callable[[Any, np.random.Generator], Examples]) -> Task:
    layers, paper = Layers((64, 64)), Layers(task.paper_layers.hidden)
    return replace(task, examples=examples, layers=layers, paper_layers=paper, rounds=5)


TASKS = {
    "discrete": _DISCRETE,
    "discrete-location": _location_only(_DISCRETE, maze_location_examples),
    "continuous": _CONTINUOUS,
    "continuous-location": _location_only(_CONTINUOUS, partial(course_location_examples, count=64)),
    "rooms": Task(
        random_rooms,
        room_examples,
        states.encode_rooms,
        Layers((168,)),
        Layers((168,)),
        10,
        500,
        500,
        256,
        1e-2,
    ),
}


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise NeuromodelError(f"There is no policy called '{name}'. {suggest(name, TASKS)}")
    return TASKS[name]
