"""Random and reverse-optimal replay (Methods 6)."""

import numpy as np

from neuromodel._util.arrays import Bools, Ints
from neuromodel.planners.lattice import GraphRequest
from neuromodel.world.graph import Graph, choose


def walk(moves: Ints, allowed: Bools, starts: Ints, steps: int, rng: np.random.Generator) -> Ints:
    """Walks of shape (steps + 1, starts) by evenly drawn allowed moves. They stay put where there is none."""
    following = np.where(allowed, moves, np.arange(len(moves))[:, None])
    path = [starts]
    for _ in range(steps):
        path.append(following[path[-1], choose(allowed[path[-1]], rng)])
    return np.array(path)


def outward(graph: Graph) -> Bools:
    """The moves that lead farther from the goal."""
    return np.asarray(graph.distance[graph.moves] > graph.distance[:, None])


def _one_walk(request: GraphRequest, allowed: Bools, rng: np.random.Generator) -> Ints:
    path = walk(request.graph.moves, allowed, np.array([request.start]), request.steps, rng)[:, 0]
    return path[np.diff(path, prepend=-1) != 0]


def random_walk(request: GraphRequest, rng: np.random.Generator) -> Ints:
    """Each move is drawn evenly among the legal ones."""
    return _one_walk(request, request.graph.legal, rng)


def reverse_optimal(request: GraphRequest, rng: np.random.Generator) -> Ints:
    """A shortest path to the goal, run backwards. It ends where no move leads farther away."""
    return _one_walk(request, outward(request.graph), rng)
