"""Reads a world that is drawn as text."""

import re
from dataclasses import dataclass

Cell = tuple[int, int]
LARGEST_SIDE = 200
MARKS = {"R": "rewards", "S": "starts", "F": "forward doors", "B": "back doors"}
LEGEND = "Use '.' for floor, '#' for wall, 'R' for the reward, 'S' for the start, and 'F' and 'B' for doors"


@dataclass(frozen=True)
class Drawing:
    """One room. Cells are (row, column) from the top left."""

    shape: Cell
    marks: dict[str, Cell]
    """Where each letter stands."""
    walls: list[tuple[Cell, Cell]]
    """Each horizontal or vertical run of '#', and each lone one, by its ends."""


def read_maps(maps: str | tuple[str, ...]) -> list[Drawing]:
    """A maze, or each room of a loop. Letter case, spaces and blank lines are ignored; G means the same as
    R."""
    rooms = [_read(text) for text in ([maps] if isinstance(maps, str) else maps)]
    if (rewards := sum("R" in room.marks for room in rooms)) != 1:
        raise ValueError(f"the map has {rewards} rewards. Mark one 'R'")
    for number, room in enumerate(rooms, 1):
        doors = len(room.marks.keys() & {"F", "B"})
        if len(rooms) == 1 and doors:
            raise ValueError("doors need two rooms or more. Give a list with a map for each")
        if len(rooms) > 1 and (doors < 2 or room.walls or "S" in room.marks):
            raise ValueError(f"room {number} needs the doors 'F' and 'B', and can have no '#' or 'S'")
    return rooms


def read_floor(text: str) -> Drawing:
    """The map of an apparatus, which need have no reward."""
    if (drawing := _read(text)).marks.keys() & {"F", "B"}:
        raise ValueError("the map of an apparatus has no doors. Give their places in 'world.doors'")
    return drawing


def _read(text: str) -> Drawing:
    rows = [row for line in text.upper().replace("G", "R").splitlines() if (row := "".join(line.split()))]
    if not rows:
        raise ValueError(f"the map is empty. {LEGEND}")
    if max(len(rows), *map(len, rows)) > LARGEST_SIDE:
        raise ValueError(f"the map has more than {LARGEST_SIDE} cells a side. Make it smaller")
    for number, row in enumerate(rows, 1):
        for symbol in sorted(set(row) - {".", "#", *MARKS}):
            raise ValueError(f"row {number} of the map has the unknown symbol {symbol!r}. {LEGEND}")
        if len(row) != len(rows[0]):
            raise ValueError(
                f"the map is ragged: row {number} has {len(row)} cells, but row 1 has {len(rows[0])}. "
                "Make them equal. Spaces are ignored, so write floor as '.'"
            )
    cells = "".join(rows)
    for mark in (mark for mark in MARKS if cells.count(mark) > 1):
        raise ValueError(f"the map has {cells.count(mark)} {MARKS[mark]}. Mark one '{mark}'")
    marks = {mark: divmod(cells.index(mark), len(rows[0])) for mark in MARKS if mark in cells}
    across = _runs(rows)
    down = sorted(
        ((a[1], a[0]), (b[1], b[0])) for a, b in _runs(["".join(c) for c in zip(*rows, strict=True)])
    )
    lone = sorted(set(across) & set(down))
    return Drawing((len(rows), len(rows[0])), marks, [(a, b) for a, b in across + down if a != b] + lone)


def _runs(lines: list[str]) -> list[tuple[Cell, Cell]]:
    return [
        ((n, run.start()), (n, run.end() - 1))
        for n, line in enumerate(lines)
        for run in re.finditer("#+", line)
    ]
