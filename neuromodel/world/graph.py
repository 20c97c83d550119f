"""A discrete world as a deterministic decision process, with its exact optimal policy."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from neuromodel._util.arrays import Bools, Floats, Ints

COMPASS = np.array([[-1, 0], [0, 1], [1, 0], [0, -1]])
"""North, east, south and west as changes of (row, column). Row 0 is at the top."""


@dataclass(frozen=True, eq=False)
class Graph:
    """``moves[s, a]`` is the state after action ``a`` in state ``s``. A blocked action leads to ``s``."""

    moves: Ints
    positions: Ints | Floats
    """Where each state lies, shape (states, coordinates)."""
    goal: int
    costs: Floats | float = 1.0
    """The cost of each move: one number, or one for each entry of ``moves``."""

    @cached_property
    def legal(self) -> Bools:
        return np.asarray(self.moves != np.arange(len(self.moves))[:, None])

    @cached_property
    def distance(self) -> Floats:
        """The least cost from each state to the goal; infinite where there is no route."""
        count, actions = self.moves.shape
        costs = np.broadcast_to(self.costs, self.moves.shape).ravel()
        edges = csr_array((costs, self.moves.ravel(), np.arange(count + 1) * actions), shape=(count, count))
        return np.asarray(dijkstra(edges.T, indices=self.goal))

    @cached_property
    def connected(self) -> Bools:
        return np.isfinite(self.distance)

    @cached_property
    def starts(self) -> Ints:
        """The states, other than the goal, from which the goal can be reached."""
        return np.flatnonzero(self.connected & (self.distance > 0))

    @cached_property
    def optimal(self) -> Bools:
        """Which actions begin a shortest path, shape (states, actions). None does at the goal."""
        via = self.distance[self.moves] + self.costs
        return np.asarray((via <= self.distance[:, None] + 1e-9) & self.connected[:, None])

    @cached_property
    def direct(self) -> Bools:
        """The legal moves that an agent would choose if it knew of the goal but of no wall."""
        gaps = np.abs(self.positions - self.positions[self.goal]).sum(-1)
        return np.asarray(gaps[self.moves] < gaps[:, None])

    def nearest(self, points: Floats | Ints) -> Ints:
        """The state closest to each point, among those connected to the goal."""
        states = np.flatnonzero(self.connected)
        return np.asarray(states[KDTree(self.positions[states]).query(points)[1]])

    def transitions(self, policy: Floats) -> Floats:
        """The Markov chain that results from choosing actions with the given probabilities."""
        chain = np.zeros((len(self.moves), len(self.moves)))
        np.add.at(chain, (np.arange(len(self.moves))[:, None], self.moves), policy)
        return chain

    def steps_to_goal(self, actions: Ints, limit: int) -> Floats:
        """Follow one fixed action a state, from every state. Infinite if ``limit`` steps do not suffice."""
        following = self.moves[np.arange(len(self.moves)), actions]
        steps = np.full(len(self.moves), np.inf)
        states: Ints = np.arange(len(self.moves))
        for step in range(min(limit, len(self.moves)) + 1):
            steps[(states == self.goal) & np.isinf(steps)] = step
            states = following[states]
        return steps


def lattice_moves(blocked: Bools) -> Ints:
    """The compass moves of a grid whose states are its cells, row by row. Blocked cells are cut off."""
    rows, columns = blocked.shape
    states = np.arange(blocked.size).reshape(rows, columns)
    padded = np.full((rows + 2, columns + 2), -1)
    padded[1:-1, 1:-1] = np.where(blocked, -1, states)
    ahead = np.stack([padded[1 + r : 1 + r + rows, 1 + c : 1 + c + columns] for r, c in COMPASS], axis=-1)
    return np.where((ahead < 0) | blocked[..., None], states[..., None], ahead).reshape(-1, len(COMPASS))


def lattice_cells(shape: tuple[int, ...]) -> Ints:
    """The (row, column) of each state of a grid."""
    return np.indices(shape).reshape(len(shape), -1).T


def choose(weights: Floats | Bools, rng: np.random.Generator) -> Ints:
    """Draw one index along the last axis, in proportion to ``weights``. Rows of zeros give 0."""
    total: Floats = np.cumsum(weights, axis=-1, dtype=float)
    return np.asarray((total > rng.random((*total.shape[:-1], 1)) * total[..., -1:]).argmax(-1))


def spread(allowed: Bools) -> Floats:
    """Equal probability on the allowed actions of each state, or on all of them where none is allowed."""
    options = allowed | ~allowed.any(-1, keepdims=True)
    return np.asarray(options / options.sum(-1, keepdims=True))
