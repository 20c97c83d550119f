"""The floor of an apparatus as a polygon, or the reason why there can be none."""

import numpy as np
import shapely

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel.settings.apparatus import MAX_SIDE, MOST_CORNERS, NARROWEST, Apparatus
from neuromodel.settings.text_map import read_floor
from neuromodel.world.arena import Arena

CIRCLE_SIDES = 48
BRIDGED = 0.06
"""A traced floor also takes in unvisited ground that is narrower than twice this, m,"""
LEAST_HOLE = 0.05
"""and any hole smaller than this, m²."""


def apparatus_arena(apparatus: Apparatus, tracked: Floats | None = None) -> Arena:
    """``tracked`` holds the positions from which a floor is traced."""
    if apparatus.outline:
        floor = _polygon(apparatus.outline, "the outline")
    elif apparatus.diameter:
        radius = apparatus.diameter / 2
        floor = shapely.Point(radius, radius).buffer(radius, quad_segs=CIRCLE_SIDES // 4)
    elif apparatus.arms:
        floor = arms_floor(apparatus.midlines, apparatus.width)
    elif apparatus.map:
        floor = _drawn(apparatus.map, apparatus.width)
    else:
        assert tracked is not None
        floor = traced_floor(tracked, apparatus.width)
    for number, corners in enumerate(apparatus.holes, 1):
        if not (hole := _polygon(corners, f"hole {number}")).intersects(floor):
            raise _refusal(f"hole {number} lies outside the floor. Move it, or leave it out")
        floor = floor.difference(hole)
    return Arena.round(_checked(floor.simplify(1e-6), "arms" if apparatus.arms else "parts of the floor"))


def arms_floor(lines: list[list[tuple[float, float]]] | Floats, width: float) -> shapely.Polygon:
    arms = shapely.buffer(
        [shapely.LineString(line) for line in lines],
        width / 2,
        cap_style="square",
        join_style="mitre",
        mitre_limit=1.5,
    )
    return shapely.union_all(arms, grid_size=1e-6)


def traced_floor(positions: Floats, width: float) -> shapely.Polygon:
    """The largest connected ground within half a width of where an animal went."""
    visited = shapely.points(np.unique((positions / (width / 4)).round(), axis=0) * width / 4)
    # A quarter more makes up for the rounding above, and for the corners that are cut below.
    ground = shapely.union_all(shapely.buffer(visited, 0.75 * width + BRIDGED, quad_segs=3)).buffer(-BRIDGED)
    whole = max(shapely.get_parts(ground), key=shapely.area)
    holes = [ring for ring in whole.interiors if shapely.Polygon(ring).area >= LEAST_HOLE]
    floor, tolerance = shapely.Polygon(whole.exterior, holes), width / 8
    while shapely.get_num_coordinates(simple := floor.simplify(tolerance)) > MOST_CORNERS:
        tolerance *= 1.3
    return simple


def _drawn(text: str, side: float) -> shapely.Polygon:
    drawing = read_floor(text)
    solid = np.zeros(drawing.shape, bool)
    for (top, left), (bottom, right) in drawing.walls:
        solid[top : bottom + 1, left : right + 1] = True
    up, across = np.nonzero(~solid[::-1])
    cells = shapely.union_all(shapely.box(across, up, across + 1, up + 1))
    return shapely.transform(cells, lambda corners: np.round(corners * side, 9))


def _polygon(corners: tuple[tuple[float, float], ...], name: str) -> shapely.Polygon:
    if not (polygon := shapely.Polygon(corners)).is_valid:
        where = shapely.is_valid_reason(polygon).partition("[")[2].rstrip("]").split()
        place = f" at {[round(float(value), 3) for value in where]}" * bool(where)
        raise _refusal(f"{name} crosses itself{place}. List its corners in the order in which they are met")
    return polygon


def _checked(floor: shapely.Geometry, parts: str) -> shapely.Polygon:
    if floor.is_empty or (passable := floor.buffer(-0.49 * NARROWEST, join_style="mitre")).is_empty:
        raise _refusal(f"the floor is nowhere {NARROWEST} m wide. Give it in metres")
    if (side := np.ptp(np.reshape(floor.bounds, (2, 2)), axis=0).max()) > MAX_SIDE + 0.2:
        raise _refusal(f"the floor is {side:g} m long, and the limit is {MAX_SIDE:g}. Give it in metres")
    for ground, fault in ((floor, "do not join"), (passable, f"are joined by less than {NARROWEST} m")):
        if len(pieces := sorted(shapely.get_parts(ground), key=shapely.area)) > 1:
            gap = shapely.shortest_line(pieces[0], shapely.union_all(pieces[1:]))
            ends = shapely.get_coordinates(gap).round(2).tolist()
            raise _refusal(f"the {parts} {fault}, between {ends[0]} and {ends[1]}. Join them")
    (floor,) = shapely.get_parts(floor)
    if (corners := shapely.get_num_coordinates(floor) - 1 - len(floor.interiors)) > MOST_CORNERS:
        raise _refusal(f"the floor has {corners} corners, and the limit is {MOST_CORNERS}. Simplify it")
    return floor


def _refusal(fault: str) -> NeuromodelError:
    return NeuromodelError(f"world.apparatus: {fault}.")
