"""Mazes and loops of rooms from their maps."""

import numpy as np

from neuromodel._util.errors import NeuromodelError
from neuromodel.settings.text_map import Drawing, read_maps
from neuromodel.world.maze import Maze
from neuromodel.world.rooms import Room, RoomLoop


def parse_map(text: str) -> Maze:
    """A maze of cells.

    Parameters
    ----------
    text
        One row a line: '.' for floor, '#' for wall, 'R' for the reward and 'S' for the start.
    """
    (room,) = _drawings(text)
    maze = Maze(room.shape, room.marks["R"], np.array(room.walls), room.marks.get("S"))
    if maze.start is None and maze.cut_off.any():
        down, across = np.argwhere(maze.cut_off)[0]
        raise NeuromodelError(
            f"There is no route to the reward from row {down + 1}, column {across + 1} of the map. "
            "Open a gap in the walls, or mark a start 'S' on the reward's side."
        )
    return maze


def parse_rooms(maps: tuple[str, ...]) -> Maze | RoomLoop:
    if len(maps) == 1:
        return parse_map(maps[0])
    return RoomLoop(
        tuple(Room(r.shape, r.marks["F"], r.marks["B"], r.marks.get("R")) for r in _drawings(maps))
    )


def _drawings(maps: str | tuple[str, ...]) -> list[Drawing]:
    try:
        return read_maps(maps)
    except ValueError as error:
        raise NeuromodelError(f"{str(error)[0].upper()}{str(error)[1:]}.") from None
