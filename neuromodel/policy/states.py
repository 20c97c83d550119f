"""The full state of each kind of world as vectors, shape (places, objects, 2), and as network input."""

from collections.abc import Callable

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel.policy.codes import gaussian_code, one_hot_code, room_code, wall_code
from neuromodel.world.course import Course
from neuromodel.world.maze import Maze
from neuromodel.world.rooms import RoomLoop

Encoder = Callable[[Floats], tuple[Floats, Floats]]
"""From vectors to the activity of the cells that feed the network directly, and of each wall's cells."""


def maze_vectors(maze: Maze) -> Floats:
    """From every cell: to the reward, and then to both ends of each wall."""
    return np.vstack([maze.reward, maze.walls.reshape(-1, 2)]) - maze.graph.positions[:, None].astype(float)


def course_vectors(course: Course, points: Floats) -> Floats:
    """From each point: to the goal, and then to both ends of each wall."""
    return np.vstack([course.goal, course.arena.walls.reshape(-1, 2)]) - points[:, None]


def corner_vectors(points: Floats | Ints) -> Floats:
    """The location-only state: one vector to the corner at the origin, whatever the world holds."""
    return -points[:, None].astype(float)


def loop_vector(rooms_ahead: Floats | Ints, rooms: int) -> Floats:
    """The doors to pass to reach the rewarded room, going forwards and going backwards."""
    return np.stack([rooms_ahead % rooms, -rooms_ahead % rooms], axis=-1).astype(float)


def room_vectors(loop: RoomLoop) -> Floats:
    """From every state: to its room's two doors and reward, and round the loop to the rewarded room."""
    room, cells = loop.graph.positions[:, 0].astype(int), loop.graph.positions[:, None, 1:]
    within = np.where(loop.objects[room] < 0, np.nan, loop.objects[room] - cells)
    return np.concatenate([within, loop_vector(loop.rewarded - room, len(loop.rooms))[:, None]], axis=1)


def _goal_and_walls(rates: Floats) -> tuple[Floats, Floats]:
    count, objects, cells = rates.shape
    return rates[:, 0], wall_code(rates[:, 1:].reshape(count, objects // 2, 2, cells))


def encode_maze(vectors: Floats) -> tuple[Floats, Floats]:
    return _goal_and_walls(one_hot_code(vectors))


def encode_course(vectors: Floats) -> tuple[Floats, Floats]:
    if (np.abs(vectors) > 1).any():
        raise NeuromodelError("The vector code reaches 1 m along each axis. Scale the arena to fit 1 x 1 m.")
    return _goal_and_walls(gaussian_code(vectors))


def encode_rooms(vectors: Floats) -> tuple[Floats, Floats]:
    return room_code(vectors), np.zeros((len(vectors), 0, 0), np.float32)
