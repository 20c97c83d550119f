"""The arena and what is in it."""

from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import Field, model_validator

from neuromodel._util.errors import suggest
from neuromodel.settings.base import Section, one_of

MAX_SIDE = 10.0
"""The longest side of an arena, in metres."""

Side = Annotated[float, Field(ge=0.3, le=MAX_SIDE)]
Length = Annotated[float, Field(ge=0.05, le=MAX_SIDE)]
Point = tuple[float, float]
Ends = tuple[Point, Point]
Wall = Annotated[
    Ends | Length, one_of("a wall. List each as [[x, y], [x, y]], or as a length of 0.05 to 10 m")
]
DOORS = ("forward_door", "back_door")


class World(Section):
    """The arena and what is in it."""

    size: tuple[Side, Side] | None = None
    """Width and depth from (0, 0), m. By default 1 x 1, or the bounds of a trajectory that does not fit
    that."""
    path: str | None = None
    """What the agent follows: "rat" (Sargolini et al. 2006), "generated", or a trajectory file. By default
    the rat's, if it is installed and fits the arena and the duration, and there are no walls or rooms."""
    speed: float = Field(0.2, ge=0.01, le=0.7)
    """Mean speed of a generated path, m/s."""
    goal: Point | None = None
    """Position of the goal, m. By default it is drawn from the seed."""
    landmarks: tuple[Point, ...] = Field((), max_length=7)
    """Positions of the objects "landmark1", "landmark2"..., m."""
    walls: tuple[Wall, ...] = Field((), max_length=4)
    """For each wall its two ends, [[x, y], [x, y]], or only its length, to draw it from the seed, m. The ends
    of "wall1" are the objects "wall1a" and "wall1b"."""
    rooms: int = Field(1, ge=1, le=8)
    """Rooms on a loop, numbered from 0. The agent and the landmarks start in the first, and the goal is in
    the last. Each has a "forward_door" and a "back_door"."""
    doors: tuple[Ends, ...] = Field((), max_length=8)
    """For each room, the positions of its forward and back doors, m. By default they are drawn from the
    seed."""
    absent: tuple[str, ...] = ()
    """Objects and walls that are not there until a 'change' phase adds them."""

    @property
    def objects(self) -> dict[str, str]:
        """The kind of each object, by name. An object's id is its place in this order."""
        landmarks = {f"landmark{number}": "landmark" for number in range(1, len(self.landmarks) + 1)}
        walls = {f"wall{number}{end}": "wall" for number in range(1, len(self.walls) + 1) for end in "ab"}
        return {"goal": "goal"} | landmarks | walls | dict.fromkeys(DOORS * (self.rooms > 1), "door")

    @property
    def object_names(self) -> list[str]:
        return list(self.objects)

    @property
    def wall_ends(self) -> list[tuple[int, int]]:
        """The ids of each wall's two ends."""
        first = 1 + len(self.landmarks)
        return [(first + 2 * wall, first + 2 * wall + 1) for wall in range(len(self.walls))]

    def ids(self, names: Iterable[str], setting: str = "") -> list[int]:
        """The objects with these names. A wall's name stands for both its ends."""
        known = {name: [index] for index, name in enumerate(self.objects)}
        known |= {f"wall{number}": list(ends) for number, ends in enumerate(self.wall_ends, 1)}
        found = []
        for name in names:
            if name.lower() not in known:
                raise ValueError(
                    f"'{setting}' names '{name}', which is not in this world. {suggest(name, known)[:-1]}"
                )
            found += known[name.lower()]
        return found

    def movable(self, name: str, setting: str = "") -> list[int]:
        """The ids of one object that can be added or moved, or of a whole wall."""
        ids = self.ids([name], setting)
        kind = list(self.objects.values())[ids[0]]
        if kind == "door" or (kind == "wall" and len(ids) == 1):
            raise ValueError(f"'{setting}' names '{name}'. Give the goal, a landmark or a whole wall")
        return ids

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.walls and self.rooms > 1:
            raise ValueError("a world has either 'walls' or several 'rooms', since no policy takes both")
        if self.doors and (self.rooms == 1 or len(self.doors) != self.rooms):
            raise ValueError(f"'doors' has {len(self.doors)} pairs. Give one for each of two or more 'rooms'")
        for name in self.absent:
            self.movable(name, "absent")
        return self
