"""Worlds that a user describes in TOML."""

import reprlib
import tomllib
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, ValidationError
from pydantic_core import ErrorDetails

from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.files import read_text
from neuromodel.settings.base import Section
from neuromodel.settings.world import Point
from neuromodel.world.arena import Arena
from neuromodel.world.course import Course
from neuromodel.world.graph import lattice_cells
from neuromodel.world.maze import Cell, Maze
from neuromodel.world.rooms import Room, RoomLoop
from neuromodel.world.text_map import parse_map

LARGEST_FILE = 1_000_000
Length = Annotated[float, Field(gt=0, le=1000)]


class MazeTable(Section):
    map: str


class ArenaTable(Section):
    size: tuple[Length, Length] = (1.0, 1.0)
    goal: Point
    start: Point | None = None
    walls: list[tuple[Point, Point]] = Field(default_factory=list)
    clearance: Length = Course.clearance

    def build(self) -> Course:
        arena = Arena(np.zeros(2), np.array(self.size), np.reshape(self.walls, (-1, 2, 2)))
        course = Course(
            arena, np.array(self.goal), np.array(self.start) if self.start else None, self.clearance
        )
        samples = (lattice_cells((15, 15)) + 0.5) / 15 * arena.size
        stranded = samples[course.free(samples) & np.isinf(course.route(samples)[0])]
        if not self.start and len(stranded):
            raise NeuromodelError(
                f"There is no route to the goal from {stranded[0].round(2).tolist()}. "
                "Open a gap in the walls, or give a 'start' on the goal's side."
            )
        return course


class RoomTable(Section):
    shape: Cell
    forward: Cell
    back: Cell
    reward: Cell | None = None


class Description(Section):
    maze: MazeTable | None = None
    arena: ArenaTable | None = None
    room: list[RoomTable] | None = Field(None, max_length=20)

    def build(self) -> Maze | Course | RoomLoop:
        if len(self.model_fields_set) != 1:
            raise NeuromodelError("Describe one world: a [maze], an [arena], or a [[room]] for each room.")
        if self.maze:
            return parse_map(self.maze.map)
        if self.arena:
            return self.arena.build()
        return RoomLoop(tuple(Room(**dict(room)) for room in self.room or ()))


TABLES: dict[str, type[Section]] = {"maze": MazeTable, "arena": ArenaTable, "room": RoomTable}


def _explain(fault: ErrorDetails) -> str:
    name = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
    if fault["type"] == "extra_forbidden":
        table = TABLES.get(str(fault["loc"][0]), Description)
        return f"'{name}' is unknown. {suggest(str(fault['loc'][-1]), table.model_fields)}"
    if fault["type"] == "missing":
        return f"'{name}' is missing."
    return f"'{name}' is {reprlib.repr(fault['input'])}. {fault['msg']}."


def load_world(path: str | Path) -> Maze | Course | RoomLoop:
    """Read a ``.toml`` description. Any other file is read as the text map of a maze."""
    text = read_text(Path(path), LARGEST_FILE)
    try:
        if Path(path).suffix.lower() != ".toml":
            return parse_map(text)
        return Description.model_validate(tomllib.loads(text)).build()
    except ValidationError as error:
        raise NeuromodelError(f"{path}: {' '.join(map(_explain, error.errors()[:5]))}") from None
    except tomllib.TOMLDecodeError as error:
        raise NeuromodelError(f"{path} is not valid TOML: {error}.") from None
    except NeuromodelError as error:
        raise NeuromodelError(f"{path}: {error}") from None
