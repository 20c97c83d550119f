"""Planning on a discrete world, and the adapters between that and a continuous arena."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel.planners.base import Planner, ReplayRequest
from neuromodel.world.arena import Arena
from neuromodel.world.graph import Graph, lattice_cells, lattice_moves
from neuromodel.world.obstacles import THIN, Obstacles

LATTICE_SIDE = 24
"""A lattice over an arena is coarsened until it has at most this many intervals a side."""


@dataclass(frozen=True, eq=False)
class GraphRequest:
    """A ``ReplayRequest`` in the states of a graph."""

    graph: Graph
    start: int
    steps: int
    walked: Ints | None = None
    replayed: tuple[Ints, ...] = ()
    carries_wall: bool = False

    def __post_init__(self) -> None:
        if not (0 <= self.start < len(self.graph.moves) and self.graph.connected[self.start]):
            raise NeuromodelError(
                f"The replay's start, state {self.start}, has no route to the goal. Start it on a free cell."
            )


GraphPlanner = Callable[[GraphRequest, np.random.Generator], Ints]
"""Returns at most ``steps + 1`` states, each a legal move from the last, the first of them ``start``."""


def arena_graph(arena: Arena, origin: Floats, spacing: float, goal: Floats) -> Graph:
    """A square lattice with a node at ``origin``, without the links that cross a wall."""
    before, after = (
        np.maximum(gap // spacing, 0).astype(int) for gap in (origin - arena.low, arena.high - origin)
    )
    shape = tuple(before + after + 1)
    points = origin + spacing * (lattice_cells(shape) - before)
    moves = lattice_moves(np.zeros(shape, bool))
    walls = Obstacles(arena.solids, THIN)
    # A node on a wall can be left but not entered, so that a replay may start from a wall's end.
    crossing = walls.blocks(points[:, None], points[moves] - points[:, None]) & ~walls.covers(points)[:, None]
    hidden = walls.blocks(goal, points - goal)
    nearest = np.lexsort([np.linalg.norm(points - goal, axis=1), hidden, walls.covers(points)])[0]
    return Graph(np.where(crossing, np.arange(len(points))[:, None], moves), points, int(nearest))


def in_arena(planner: GraphPlanner) -> Planner:
    """Run a graph planner on a lattice over the arena. Until a goal is known, the start stands in for it."""

    def plan(request: ReplayRequest, rng: np.random.Generator) -> Floats:
        stride = int(np.ceil(request.arena.size.max() / LATTICE_SIDE / request.step_length))
        goal = request.start if request.goal is None else request.goal
        graph = arena_graph(request.arena, request.start, stride * request.step_length, goal)
        start = int(np.square(graph.positions - request.start).sum(1).argmin())
        walked = graph.nearest(request.walked) if len(request.walked) else None
        replayed = tuple(graph.nearest(path) for path in request.replayed)
        links = -(-request.steps // stride)
        on_lattice = GraphRequest(graph, start, links, walked, replayed, request.carries_wall)
        nodes = graph.positions[planner(on_lattice, rng)]
        along = np.arange(min(request.steps, (len(nodes) - 1) * stride) + 1) / stride
        return np.column_stack([np.interp(along, np.arange(len(nodes)), axis) for axis in nodes.T])

    return plan


def on_graph(planner: Planner) -> GraphPlanner:
    """Run an arena planner with cells one metre apart, and take the legal moves that best follow its path."""

    def plan(request: GraphRequest, rng: np.random.Generator) -> Ints:
        graph, points = request.graph, request.graph.positions.astype(float)
        if points.shape[1] != 2:
            raise NeuromodelError("This planner needs a flat world. In a loop of rooms, use a graph planner.")
        arena = Arena(points.min(0) - 0.5, points.max(0) + 0.5)
        walked = points[[request.start] if request.walked is None else request.walked]
        replayed = tuple(points[path] for path in request.replayed)
        path = planner(
            ReplayRequest(
                arena, points[request.start], request.steps, 1.0, points[graph.goal], walked, replayed
            ),
            rng,
        )
        states = [request.start]
        for waypoint in path[1:] if graph.legal[request.start].any() else ():
            options = graph.moves[states[-1], graph.legal[states[-1]]]
            states.append(options[np.square(points[options] - waypoint).sum(1).argmin()])
        return np.array(states)

    return plan
