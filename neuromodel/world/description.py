"""The paper's kinds of world, from the ``[world]`` table that experiments have."""

from pathlib import Path

import numpy as np
from pydantic import ValidationError

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import read_text
from neuromodel.settings.loading import MAX_BYTES, explained, read_toml
from neuromodel.settings.reference import setting_names
from neuromodel.settings.world import World
from neuromodel.world.arena import Arena
from neuromodel.world.course import CLEARANCE, Course
from neuromodel.world.maze import Maze
from neuromodel.world.rooms import RoomLoop
from neuromodel.world.text_map import parse_map, parse_rooms


def load_world(path: str | Path, clearance: float = CLEARANCE) -> Maze | Course | RoomLoop:
    """A world with its exact optimal policy: a maze from a map, a loop from several, or else an arena.

    Parameters
    ----------
    path
        A TOML file with a ``[world]`` table, such as an experiment. Any other file is read as a map.
    clearance
        How far a body stays from an arena's walls and borders, m.
    """
    path = Path(path)
    table: object
    if path.suffix.lower() != ".toml":
        table = {"map": read_text(path, MAX_BYTES)}
    elif not isinstance(table := read_toml(path, "It needs a [world] table.").get("world"), dict):
        raise NeuromodelError(f"{path} has no [world] table. Put the map, or the goal and walls, in one.")
    try:
        return _built(World.model_validate(table), clearance)
    except ValidationError as error:
        names = [name.removeprefix("world.") for name in setting_names() if name.startswith("world.")]
        raise NeuromodelError(f"{path}: {explained(error, names)}") from None
    except NeuromodelError as error:
        raise NeuromodelError(f"{path}: {error}") from None


def _built(world: World, clearance: float) -> Maze | Course | RoomLoop:
    if world.apparatus.form or world.barriers:
        raise NeuromodelError(
            "The paper's worlds have no 'apparatus' or 'barriers'. Simulate this one instead."
        )
    if world.map is not None:
        for name in world.model_fields_set & {"goal", "start", "doors"}:
            raise NeuromodelError(f"'{name}' is in metres, but a map is read as cells. Mark it on the map.")
        return parse_map(world.map) if isinstance(world.map, str) else parse_rooms(world.map)
    if not world.goal or world.rooms > 1 or any(isinstance(wall, float) for wall in world.walls):
        raise NeuromodelError(
            "'goal' is missing, or walls or rooms are left to the seed. Give places, or a 'map'."
        )
    arena = Arena(
        np.zeros(2), np.array(world.size or (1.0, 1.0)), np.reshape(np.array(world.walls), (-1, 2, 2))
    )
    course = Course(arena, np.array(world.goal), np.array(world.start) if world.start else None, clearance)
    samples = arena.lattice(arena.size.max() / 15)
    stranded = samples[course.free(samples) & np.isinf(course.route(samples)[0])]
    if not world.start and len(stranded):
        raise NeuromodelError(
            f"There is no route to the goal from {stranded[0].round(2).tolist()}. "
            "Open a gap in the walls, or give a 'start' on the goal's side."
        )
    return course
