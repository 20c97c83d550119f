"""Worlds that a user describes in TOML."""

import tomllib
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, ValidationError

from neuromodel.errors import NeuromodelError
from neuromodel.settings.base import Section
from neuromodel.world.arena import Arena
from neuromodel.world.course import Course
from neuromodel.world.maze import Cell, Maze
from neuromodel.world.rooms import Room, RoomLoop
from neuromodel.world.text_map import parse_map

LARGEST_FILE = 1_000_000
Point = tuple[float, float]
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
        return Course(
            arena, np.array(self.goal), np.array(self.start) if self.start else None, self.clearance
        )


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


def load_world(path: str | Path) -> Maze | Course | RoomLoop:
    """Read a ``.toml`` description. Any other file is read as the text map of a maze."""
    path = Path(path)
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise NeuromodelError("A world file is at most 1 MB. Is this the right file?")
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix.lower() != ".toml":
            return parse_map(text)
        return Description.model_validate(tomllib.loads(text)).build()
    except ValidationError as error:
        raise NeuromodelError(f"{path}: {error}") from None
    except UnicodeError:
        raise NeuromodelError(f"{path} is not UTF-8 text. Save it with that encoding.") from None
    except (OSError, tomllib.TOMLDecodeError, NeuromodelError) as error:
        raise NeuromodelError(f"{path}: {error}") from None
