"""The random worlds in which the policy is taught."""

from dataclasses import replace

import numpy as np
import shapely
from scipy.sparse.csgraph import minimum_spanning_tree
from shapely import affinity

from neuromodel._util.arrays import Floats
from neuromodel.world.apparatus import arms_floor
from neuromodel.world.arena import Arena


def random_maze(rng: np.random.Generator) -> tuple[Arena, Floats]:
    """Arms along some links of an uneven lattice, and the lattice's nodes."""
    shape = int(rng.integers(2, 5)), int(rng.integers(2, 4))
    axes = [np.cumsum(rng.uniform(0.25, 2.2 / count, count)) for count in shape]
    cells = np.indices(shape).reshape(2, -1).T
    nodes = np.column_stack([axes[0][cells[:, 0]], axes[1][cells[:, 1]]])
    linked = np.triu(np.abs(cells[:, None] - cells).sum(axis=-1) == 1)
    # Favouring the links along one axis makes long arms and combs.
    costs = rng.random(linked.shape) + rng.normal(0, 0.5) * (cells[:, None, 0] == cells[:, 0]) + 3
    kept = (minimum_spanning_tree(costs * linked).toarray() > 0) | (
        linked & (rng.random(linked.shape) < 0.05)
    )
    if rng.random() < 0.25:
        nodes += rng.normal(0, 0.07, nodes.shape)
    nodes = nodes @ _turn(rng)
    floor = arms_floor(nodes[np.argwhere(kept)], rng.uniform(0.08, 0.16))
    return Arena.round(floor.simplify(1e-4)), nodes


def random_barriers(rng: np.random.Generator) -> tuple[Arena, Floats]:
    """A box with barriers between some cells of a lattice, and the cells' centres."""
    count, side, rim = (
        int(rng.integers(3, 5)),
        rng.uniform(0.2, 0.35),
        rng.choice([0, rng.uniform(0.08, 0.25)]),
    )
    cells = np.indices((count, count)).reshape(2, -1).T
    first, second = np.nonzero(np.triu(np.abs(cells[:, None] - cells).sum(axis=-1) == 1))
    middles = (cells[first] + cells[second] + 1) / 2
    halves = (cells[second] - cells[first])[:, ::-1] / 2 * rng.choice([1, 1, rng.uniform(0.5, 1)])
    places = side * np.stack([middles - halves, middles + halves], axis=1)
    walls, turn = places[rng.random(len(places)) < (0.5 if rim else 0.3)], _turn(rng)
    floor = shapely.box(-rim - 1e-3, -rim - 1e-3, *[count * side + rim + 1e-3] * 2)
    arena = Arena.round(shapely.transform(floor, lambda corners: corners @ turn))
    return replace(arena, walls=walls @ turn), side * (cells + 0.5) @ turn


def random_field(rng: np.random.Generator) -> tuple[Arena, Floats]:
    """A box or a circle, of which a part may be cut away, with up to four walls at any angle."""
    size = rng.uniform(0.7, 2.2) * np.array([1, rng.uniform(0.6, 1)])
    floor = shapely.box(0, 0, *size) if rng.random() < 0.8 else shapely.Point(size / 2).buffer(size[0] / 2, 6)
    if rng.random() < 0.5:
        corner = rng.uniform(0.25, 0.6, 2) * size
        floor -= shapely.box(*corner, *(corner + rng.uniform(0.15, 0.9, 2) * size))
    arena = Arena.round(affinity.rotate(max(shapely.get_parts(floor), key=shapely.area), rng.uniform(0, 360)))
    starts = arena.uniform(rng, int(rng.integers(5)))
    spans = np.array([rng.uniform(0.2, 0.7) * _turn(rng)[0] for _ in starts]).reshape(-1, 2)
    walls = np.stack([starts, np.clip(starts + spans, arena.low, arena.high)], axis=1)
    return replace(arena, walls=walls), arena.uniform(rng, 8)


def _turn(rng: np.random.Generator) -> Floats:
    """Labs build along the axes more often than not."""
    angle = rng.uniform(0, 2 * np.pi) * (rng.random() < 0.6)
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
