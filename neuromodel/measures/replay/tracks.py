"""A maze's graph as bins, and the routes that a replay can take through them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import shapely
from scipy.sparse.csgraph import dijkstra

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel.io.recording import TrackGraph

BINS, WIDEST = 90, 0.1
"""Bins grow until the track has this many, but not beyond this width, m."""
SNAP = 0.05
"""Metres within which points of two named tracks are the same point."""
MOST_BINS, MOST_ROUTES = 1000, 5000


@dataclass(frozen=True, eq=False)
class Route:
    """A way through the maze that never turns back, and uses no edge twice."""

    bins: Ints
    backward: Ints
    """For each, 1 if the route runs against its edge, from the second point to the first."""
    along: Floats
    """The distance of each one's centre from the route's start."""
    points: tuple[str, ...]
    """The graph's points, as it passes them,"""
    passed: Floats
    """the distance of each from its start,"""
    forks: Bools
    """and whether each is a junction."""


@dataclass(frozen=True, eq=False)
class Track:
    """The graph's edges, cut into bins and laid end to end.

    A *state* is a bin with a direction: bin b along its edge is state b, and against it state b + bins.
    """

    graph: TrackGraph
    counts: Ints
    """The number of bins on each edge."""

    @classmethod
    def of(cls, graph: TrackGraph, bin_size: float) -> Self:
        lengths = _lengths(graph)
        if lengths.sum() > MOST_BINS * WIDEST:
            raise NeuromodelError(
                f"The track is {lengths.sum():,.0f} m long, and the limit is {MOST_BINS * WIDEST:.0f} m. "
                "Give its points in metres."
            )
        size = max(bin_size, min(lengths.sum() / BINS, WIDEST))
        return cls(graph, np.maximum(np.rint(lengths / size), 1).astype(int))

    @cached_property
    def lengths(self) -> Floats:
        return _lengths(self.graph)

    @cached_property
    def edge(self) -> Ints:
        """The edge of each bin."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def widths(self) -> Floats:
        return (self.lengths / self.counts)[self.edge]

    @cached_property
    def linear(self) -> Floats:
        """The centre of each bin, along the edges laid end to end."""
        return np.cumsum(self.widths) - self.widths / 2

    @cached_property
    def headings(self) -> Floats:
        """A unit vector along each edge."""
        return np.diff(self.graph.segments, axis=1)[:, 0] / self.lengths[:, None]

    @cached_property
    def centres(self) -> Floats:
        into = self.linear - (np.cumsum(self.lengths) - self.lengths)[self.edge]
        return self.graph.segments[self.edge, 0] + into[:, None] * self.headings[self.edge]

    def locate(self, positions: Floats) -> tuple[Ints, Floats]:
        """The nearest bin to each position, and the distance from the track."""
        bins, nearest = np.zeros(len(positions), int), np.full(len(positions), np.inf)
        for edge, start in enumerate(self.graph.segments[:, 0]):
            length, count, heading = self.lengths[edge], self.counts[edge], self.headings[edge]
            into = np.clip((positions - start) @ heading, 0, length)
            gaps = np.hypot(*(positions - start - into[:, None] * heading).T)
            nearer = gaps < nearest
            own = np.minimum(into[nearer] / length * count, count - 1).astype(int)
            bins[nearer], nearest[nearer] = self._bins(edge)[own], gaps[nearer]
        return bins, nearest

    @cached_property
    def ahead(self) -> Floats:
        """The distance from each state to each other, for an animal that does not turn back."""
        size = len(self.edge)
        states = [self._bins(edge, back) + back * size for edge, back in self._ways]
        pairs = [pair for own in states for pair in pairwise(own)]
        pairs += [(states[way][-1], states[then][0]) for way, then in np.argwhere(self._onward)]
        steps, widths = np.zeros((2 * size, 2 * size)), np.tile(self.widths, 2)
        for first, second in pairs:
            steps[first, second] = (widths[first] + widths[second]) / 2
        return np.asarray(dijkstra(steps))

    @cached_property
    def distances(self) -> Floats:
        """Between bins, along the track. Infinite between parts that are not joined."""
        return self.ahead.reshape(2, len(self.edge), 2, -1).min(axis=(0, 2))

    @cached_property
    def routes(self) -> list[Route]:
        """The shortest way from each edge to each other, either way round, that is no part of a longer one.

        A tree has one from each end to each other end. A ring has one for each edge, all the way round.
        """
        edges = len(self.counts)
        before = dijkstra(self._onward * np.tile(self.lengths, 2), return_predecessors=True)[1]
        walks = set()
        for first, last in np.ndindex(before.shape):
            walk = [last]
            while before[first, walk[-1]] >= 0:
                walk.append(int(before[first, walk[-1]]))
            if walk[-1] == first and len({way % edges for way in walk}) == len(walk):
                walks |= {tuple(walk[::-1]), tuple((way + edges) % (2 * edges) for way in walk)}
        walks -= {part for walk in walks for part in (walk[1:], walk[:-1])}
        kept = {min(walk, tuple((way + edges) % (2 * edges) for way in walk[::-1])) for walk in walks}
        if len(kept) > MOST_ROUTES:
            raise NeuromodelError(
                f"The track has {len(kept):,} routes, and the limit is {MOST_ROUTES:,}. Leave its graph out, "
                "to analyse it as an open field."
            )
        return [self._route(walk) for walk in sorted(kept)]

    @cached_property
    def _ways(self) -> list[tuple[int, int]]:
        """Each edge along itself, and then each against itself."""
        return [(edge, back) for back in (0, 1) for edge in range(len(self.counts))]

    @cached_property
    def _onward(self) -> Floats:
        """Whether each way leads into each other."""
        ends = np.array([self._ends(way) for way in range(len(self._ways))])
        edges = np.array(self._ways)[:, 0]
        return ((ends[:, 1:] == ends[:, 0]) & (edges[:, None] != edges)).astype(float)

    def _ends(self, way: int) -> tuple[str, ...]:
        edge, back = self._ways[way]
        return self.graph.edges[edge][:: 1 - 2 * back]

    def _bins(self, edge: int, back: int = 0) -> Ints:
        return np.flatnonzero(self.edge == edge)[:: 1 - 2 * back]

    def _route(self, walk: tuple[int, ...]) -> Route:
        edges, backs = np.array([self._ways[way] for way in walk]).T
        bins = np.concatenate([self._bins(edge, back) for edge, back in zip(edges, backs, strict=True)])
        points = (self._ends(walk[0])[0], *(self._ends(way)[1] for way in walk))
        along = np.cumsum(self.widths[bins]) - self.widths[bins] / 2
        passed = np.append(0, np.cumsum(self.lengths[edges]))
        forks = np.array([sum(point in ends for ends in self.graph.edges) > 2 for point in points])
        return Route(bins, np.repeat(backs, self.counts[edges]), along, points, passed, forks)


def _lengths(graph: TrackGraph) -> Floats:
    return np.linalg.norm(np.diff(graph.segments, axis=1)[:, 0], axis=1)


def joined(tracks: Mapping[str, Floats]) -> TrackGraph:
    """Named lines as one graph. They join where they meet, and a stretch that they share is one edge.

    A point is called after the first track that it lies on: "left 1" is the first point of "left".
    """
    whole = shapely.MultiLineString()
    for points in tracks.values():
        line = shapely.LineString(points)
        line = line if whole.is_empty else shapely.snap(line, whole, SNAP)
        whole = shapely.union_all([shapely.snap(whole, line, 1e-3), line])
    lines = [[tuple(point) for point in shapely.get_coordinates(part)] for part in shapely.get_parts(whole)]
    corners = {point for line in lines for point in line}
    names: dict[tuple[float, ...], str] = {}
    for name, points in tracks.items():
        line = shapely.LineString(points)
        own = [point for point in corners if line.distance(shapely.Point(point)) <= 1.01 * SNAP]
        for number, point in enumerate(sorted(own, key=lambda at: line.project(shapely.Point(at))), 1):
            names.setdefault(point, f"{name} {number}")
    edges = tuple((names[first], names[second]) for line in lines for first, second in pairwise(line))
    if not edges:
        raise NeuromodelError("The points of 'world.tracks' are all at one place. Give a line for each.")
    return TrackGraph({name: np.array(point) for point, name in names.items()}, edges)
