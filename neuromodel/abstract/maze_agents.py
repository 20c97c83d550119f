"""A batch of abstract agents, each in its own maze with a reward and walls."""

from collections.abc import Sequence

import numpy as np

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel.abstract.integrators import SlipIntegrator
from neuromodel.abstract.memory import CellMemory
from neuromodel.abstract.tracker import Tracker
from neuromodel.planners.walks import walk
from neuromodel.world.graph import Graph, lattice_moves
from neuromodel.world.maze import Maze, covered

DISCRETE_WEIGHT = 0.2


class MazeAgents:
    """The mazes share a shape and a number of walls. Objects are the reward, then both ends of each wall."""

    def __init__(self, mazes: Sequence[Maze], rng: np.random.Generator, noise: float = 0.0) -> None:
        if len({(maze.shape, len(maze.walls)) for maze in mazes}) != 1:
            raise NeuromodelError("Give one or more mazes, all of the same shape and number of walls.")
        self.mazes, self.rng = mazes, rng
        shape, self.cells = mazes[0].shape, mazes[0].graph.positions
        self.objects = np.array([np.vstack([maze.reward, maze.walls.reshape(-1, 2)]) for maze in mazes])
        self.moves = np.array([maze.graph.moves for maze in mazes])
        self.goals = np.array([maze.graph.goal for maze in mazes])
        members = self.objects[..., 0].size
        self.is_reward = np.arange(members) % self.objects.shape[1] == 0
        memory = CellMemory(members, shape)
        self.tracker = Tracker(members, SlipIntegrator(noise, shape), memory, DISCRETE_WEIGHT, rng)
        self._preferences = rng.random(self.moves.shape)

    def places(self, states: Ints) -> Floats:
        """The cell of each agent, once for each of its objects."""
        return np.repeat(self.cells[states].astype(float), self.objects.shape[1], axis=-2)

    def walks(self, allowed: Sequence[Bools], steps: int, count: int = 1) -> Ints:
        """``count`` walks from each maze's reward by its allowed moves, shape (count, steps + 1, mazes)."""
        first = np.arange(len(self.mazes)) * len(self.cells)
        moves = np.concatenate(self.moves + first[:, None, None])
        paths = walk(moves, np.concatenate(allowed), np.tile(self.goals + first, count), steps, self.rng)
        return paths.reshape(steps + 1, count, -1).swapaxes(0, 1) - first

    def explore(self, states: Ints, reward: bool) -> Floats:
        """Be put down and walk through ``states`` (times, mazes). Returns the vectors held at each time.

        A wall's end is sensed from the next cell. The reward, if there is one yet, is sensed on its own cell.
        """
        places = self.places(states)
        offsets = self.objects.reshape(-1, 2) - places
        sensed = np.abs(offsets).sum(-1) <= np.where(self.is_reward, 0 if reward else -1, 1)
        held = np.empty_like(places)
        self.tracker.clear()
        for time, steps in enumerate(np.diff(places, axis=0, prepend=places[:1])):
            self.tracker.update(places[time], steps)
            self.tracker.discover(places[time], offsets[time], sensed[time])
            self.tracker.encode(places[time])
            held[time] = self.tracker.vectors
        return held.reshape(len(states), *self.objects.shape)

    def succeeds(self, index: int, states: Ints, vectors: Floats) -> Bools:
        """Whether acting on ``vectors`` (n, objects, 2) from ``states`` of one maze gives a shortest path.

        The agent carries the vectors along, and takes the best move in the world that they describe. Those
        moves are made in the true maze. Each maze breaks ties in its own fixed random order.
        """
        maze = self.mazes[index]
        believed = np.nan_to_num(self.cells[states, None] + vectors, nan=-1).astype(int)
        layouts, which = np.unique(believed, axis=0, return_inverse=True)
        steps = [
            maze.graph.steps_to_goal(self._actions(index, layout), len(self.cells)) for layout in layouts
        ]
        return np.asarray(
            np.reshape(steps, (-1, len(self.cells)))[which, states] == maze.graph.distance[states]
        )

    def _actions(self, index: int, layout: Ints) -> Ints:
        maze = self.mazes[index]
        inside = np.asarray(((layout >= 0) & (layout < maze.shape)).all(1))
        optimal: Bools | bool = True
        if inside[0]:
            walls = np.sort(layout[1:].reshape(-1, 2, 2)[inside[1:].reshape(-1, 2).all(1)], axis=1)
            moves = lattice_moves(covered(maze.shape, walls))
            optimal = Graph(moves, self.cells, maze.state(layout[0])).optimal
        return np.asarray((self._preferences[index] + optimal).argmax(1))
