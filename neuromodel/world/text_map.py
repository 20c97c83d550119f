"""Mazes drawn as text."""

import numpy as np
from scipy import ndimage

from neuromodel._util.arrays import Bools, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel.world.maze import LARGEST_SIDE, Cell, Maze, covered

LEGEND = "Use '.' for floor, '#' for wall, 'R' for the reward and 'S' for the start."


def parse_map(text: str) -> Maze:
    """One row of the maze a line. Letter case, spaces and blank lines are ignored; G means the same as R."""
    rows = [row for line in text.upper().splitlines() if (row := "".join(line.split()))]
    if not rows:
        raise NeuromodelError(f"The map is empty. {LEGEND}")
    if max(len(rows), *map(len, rows)) > LARGEST_SIDE:
        raise NeuromodelError(f"The map has more than {LARGEST_SIDE} cells a side. Make it smaller.")
    for number, row in enumerate(rows, 1):
        for symbol in sorted(set(row) - set(".#RGS")):
            raise NeuromodelError(f"Row {number} of the map has the unknown symbol {symbol!r}. {LEGEND}")
        if len(row) != len(rows[0]):
            raise NeuromodelError(
                f"The map is ragged: row {number} has {len(row)} cells, but row 1 has {len(rows[0])}. "
                "Make them equal. Spaces are ignored, so write floor as '.'."
            )
    cells = np.array([list(row.replace("G", "R")) for row in rows])
    rewards, starts = _marked(cells == "R"), _marked(cells == "S")
    if len(rewards) != 1 or len(starts) > 1:
        raise NeuromodelError(
            f"The map has {len(rewards)} rewards and {len(starts)} starts. Mark one 'R', and at most one 'S'."
        )
    maze = Maze((len(rows), len(rows[0])), rewards[0], _walls(cells == "#"), starts[0] if starts else None)
    if not starts and maze.cut_off.any():
        down, across = _marked(maze.cut_off)[0]
        raise NeuromodelError(
            f"There is no route to the reward from row {down + 1}, column {across + 1} of the map. "
            "Open a gap in the walls, or mark a start 'S' on the reward's side."
        )
    return maze


def _marked(mask: Bools) -> list[Cell]:
    return [(row, column) for row, column in np.argwhere(mask).tolist()]


def _walls(blocked: Bools) -> Ints:
    """Each horizontal or vertical run of blocked cells is a wall, and so is each lone cell."""
    across = np.array([[0, 0, 0], [1, 1, 1], [0, 0, 0]])
    runs = np.array(
        [
            [[rows.start, columns.start], [rows.stop - 1, columns.stop - 1]]
            for links in (across, across.T)
            for rows, columns in ndimage.find_objects(ndimage.label(blocked, links)[0])
        ],
        int,
    ).reshape(-1, 2, 2)
    runs = runs[(runs[:, 0] != runs[:, 1]).any(1)]
    lone = np.argwhere(blocked & ~covered((len(blocked), len(blocked.T)), runs))
    return np.concatenate([runs, np.stack([lone, lone], axis=1)])
