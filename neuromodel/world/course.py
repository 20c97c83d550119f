"""A continuous arena with walls and a goal, and its exact optimal policy (Methods 1)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel.world.arena import Arena
from neuromodel.world.obstacles import TOUCH, Obstacles

MOST_WALLS = 150
CLEARANCE = 0.025
AT_ONCE = 100_000
"""Pairs of a sight line and a wall that are tested together."""


@dataclass(frozen=True, eq=False)
class Course:
    """A body keeps ``clearance`` from walls and borders. Metres."""

    arena: Arena
    goal: Floats
    start: Floats | None = None
    clearance: float = CLEARANCE

    def __post_init__(self) -> None:
        walls = self.arena.walls
        if len(walls) > MOST_WALLS:
            raise NeuromodelError(f"An arena holds at most {MOST_WALLS} walls, not {len(walls)}.")
        for wall in walls[~Arena(self.arena.low, self.arena.high).contains(walls).all(-1)]:
            raise NeuromodelError(f"The wall {wall.tolist()} leaves the arena. Give its ends in metres.")
        for wall in walls[(walls[:, 0] == walls[:, 1]).all(-1)]:
            raise NeuromodelError(f"The wall {wall.tolist()} has no length. Give it two different ends.")
        for name, point in (("goal", self.goal), ("start", self.start)):
            if point is not None and not self.free(point):
                walled = Obstacles(walls, self.clearance).covers(point)
                where = "inside a wall" if walled else "on or outside the border"
                raise NeuromodelError(
                    f"The {name} at {point.tolist()} is {where}. "
                    f"Keep it in the arena and {self.clearance} m from walls and borders."
                )
        if self.start is not None and np.isinf(self.route(self.start)[0]):
            raise NeuromodelError(
                f"There is no route from the start at {self.start.tolist()} to the goal at "
                f"{self.goal.tolist()}. Leave a gap wider than {2 * self.clearance} m."
            )

    @cached_property
    def _obstacles(self) -> Obstacles:
        return Obstacles(self.arena.solids, self.clearance)

    @cached_property
    def _enclosure(self) -> Obstacles:
        return Obstacles(np.concatenate([self.arena.walls, self.arena.borders]), self.clearance)

    def free(self, points: Floats) -> Bools:
        """Whether a body fits at each point."""
        margin = np.minimum(points - self.arena.low, self.arena.high - points).min(-1)
        clear = (margin >= self.clearance - TOUCH) & ~self._obstacles.covers(points)
        return np.asarray(clear & self.arena.contains(points))

    def move(self, points: Floats, steps: Floats) -> Floats:
        return self._enclosure.move(points, steps)

    @property
    def _sides(self) -> int:
        return len(self.arena.solids) + 1

    def _sight_lines(self, points: Floats, nodes: Floats) -> Floats:
        """The distance from each point to each node; infinite if a wall is in the way."""
        if points.ndim > 1 and len(points) > (rows := max(AT_ONCE // (len(nodes) * self._sides), 1)):
            parts = np.split(points, range(rows, len(points), rows))
            return np.concatenate([self._sight_lines(part, nodes) for part in parts])
        offsets = nodes - points[..., None, :]
        visible = self._obstacles.free_share(points[..., None, :], offsets) == 1
        return np.where(visible, np.hypot(offsets[..., 0], offsets[..., 1]), np.inf)

    @cached_property
    def _waypoints(self) -> tuple[Floats, Floats]:
        """The visibility graph's nodes, and the length of the shortest path from each to the goal."""
        from scipy.sparse.csgraph import csgraph_from_dense, dijkstra  # Slow to import, and seldom needed.

        corners = self._obstacles.corners
        nodes = np.vstack([self.goal, corners[self.free(corners)]])
        edges = csgraph_from_dense(self._sight_lines(nodes, nodes), null_value=np.inf)
        return nodes, dijkstra(edges, indices=0)

    def route(self, points: Floats) -> tuple[Floats, Floats]:
        """The length of the shortest path from each point (infinite if none), and the point it heads for."""
        nodes, onward = self._waypoints
        legs = self._sight_lines(points, nodes)
        # A body that stands on a corner has already reached it.
        lengths = np.where((legs < TOUCH) & (onward > 0), np.inf, legs + onward)
        return lengths.min(-1), nodes[lengths.argmin(-1)]

    def shortest_path(self, start: Floats) -> Floats:
        """Its corners, from a start that has a route to the goal."""
        path = [start]
        while np.linalg.norm(path[-1] - self.goal) >= TOUCH:
            path.append(self.route(path[-1])[1])
        return np.array(path)

    def optimal(self, points: Floats) -> Floats:
        """The unit heading that begins the shortest path."""
        return unit(self.route(points)[1] - points)

    def scatter(self, rng: np.random.Generator, count: int) -> Floats:
        """Points drawn uniformly among those with a route to the goal."""
        found = np.zeros((0, 2))
        while len(found) < count:
            points = self.arena.uniform(rng, count + count // 2, self.clearance)
            points = points[self.free(points)]
            found = np.vstack([found, points[np.isfinite(self.route(points)[0])]])
        return found[:count]


def unit(vectors: Floats) -> Floats:
    """Vectors scaled to length one. Zero stays zero."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))


def random_course(rng: np.random.Generator, lengths: tuple[float, ...] = (0.6, 0.4)) -> Course:
    """A world of Fig 3c: 1 m², with walls of the given lengths whose lines keep 10 cm from the goal."""
    goal = rng.uniform(0.1, 0.9, 2)
    walls = [random_wall(rng, Arena(), length, goal) for length in lengths]
    return Course(Arena(walls=np.reshape(walls, (-1, 2, 2))), goal)


def random_wall(rng: np.random.Generator, arena: Arena, length: float, goal: Floats) -> Floats:
    """A wall at any angle that keeps 10 cm from the borders, and whose line keeps 10 cm from the goal."""
    room = arena.size / 2 - 0.1
    for _ in range(1000):
        angle = rng.uniform(0, 2 * np.pi)
        cos, sin = np.cos(angle), np.sin(angle)
        half = length / 2 * np.array([cos, sin])
        centre = (arena.low + arena.high) / 2 + (room - np.abs(half)) * rng.uniform(-1, 1, 2)
        if (np.abs(half) <= room).all() and abs((goal - centre) @ [-sin, cos]) >= 0.1:
            return np.array([centre - half, centre + half])
    raise NeuromodelError(
        f"A wall of {length} m does not fit in the arena, 10 cm from its borders. Shorten it."
    )
