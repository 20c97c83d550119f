"""The arena and what is in it."""

from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import Field, model_validator

from neuromodel._util.errors import suggest
from neuromodel.settings.apparatus import MAX_SIDE, Apparatus, Point
from neuromodel.settings.base import Section, one_of
from neuromodel.settings.text_map import Cell, read_floor, read_maps

MOST_WALLS, MOST_BARRIERS = 4, 100
"""The paper's policy was trained on up to four walls."""
WELL = "well"
"""The name of a reward that lies in another well each time, and is not remembered."""

Side = Annotated[float, Field(ge=0.3, le=MAX_SIDE)]
Length = Annotated[float, Field(ge=0.05, le=MAX_SIDE)]
Ends = tuple[Point, Point]
Wall = Annotated[
    Ends | Length, one_of("a wall. List each as [[x, y], [x, y]], or as a length of 0.05 to 10 m")
]
Standing = Annotated[int | tuple[int, ...], one_of("a number of barriers, or a list of their numbers")]
Values = dict[str, Annotated[float, Field(ge=0, le=20)]]
CELL = 0.1
"""The side of a map's cell, in metres, unless the size is set."""
DOORS = ("forward_door", "back_door")


class World(Section):
    """The arena and what is in it."""

    size: tuple[Side, Side] | None = None
    """Width and depth from (0, 0), m. By default 1 x 1, or the bounds of a trajectory that does not fit
    that."""
    map: (
        Annotated[
            str | Annotated[tuple[str, ...], Field(max_length=20)], one_of("a map, or a list of up to 20")
        ]
        | None
    ) = None
    """The world drawn as text, or a list with a map for each room. It gives the walls, and the size, goal,
    start and doors unless they are set."""
    start: Point | None = None
    """Where the agent starts, m. By default where a recorded path does, or else at a place drawn from the
    seed that has a way to the goal."""
    path: str | None = None
    """What the agent follows: "rat" (Sargolini et al. 2006), "generated", or a trajectory file. By default
    the rat's, if it is installed and long enough, the arena is an
    open 1 m square, and no speed or start is set."""
    speed: float | None = Field(None, ge=0.01, le=0.7)
    """Mean speed of a generated path, m/s. By default 0.2."""
    goal: Point | None = None
    """Position of the goal, m. By default it is drawn from the seed, among the wells if there are any."""
    rewards: tuple[Point, ...] = Field((), max_length=7)
    """Positions of "reward1", "reward2"..., which are remembered and can be a trial's target like the goal,
    m."""
    wells: tuple[Point, ...] = Field((), max_length=400)
    """Places at which a reward may be put, m. They are no objects, and are not sensed."""
    values: Values = Field({})
    """The size of each reward, by the name of its target: {goal = 4, well = 1}. It multiplies the rise in
    the drive to replay there. By default 1."""
    landmarks: tuple[Point, ...] = Field((), max_length=7)
    """Positions of the objects "landmark1", "landmark2"..., m."""
    walls: tuple[Wall, ...] = Field((), max_length=50)
    """For each wall its two ends, [[x, y], [x, y]], or only its length, to draw it from the seed, m. The ends
    of "wall1" are the objects "wall1a" and "wall1b"."""
    barriers: tuple[Ends, ...] = Field((), max_length=MOST_BARRIERS)
    """Walls whose ends are no objects, each as [[x, y], [x, y]], m. They may touch each other and the border,
    and every room has them."""
    standing: Standing | None = None
    """Which barriers stand at first: a list of their numbers, from 1, or how many to draw from the seed. By
    default, all."""
    rooms: int = Field(1, ge=1, le=8)
    """Rooms on a loop, numbered from 0. The agent and the landmarks start in the first, and the goal is in
    the last. Each has a "forward_door" and a "back_door"."""
    doors: tuple[Ends, ...] = Field((), max_length=8)
    """For each room, the positions of its forward and back doors, m. By default they are drawn from the
    seed."""
    absent: tuple[str, ...] = ()
    """Objects and walls that are not there until a 'change' phase adds them."""
    apparatus: Apparatus = Apparatus()

    @property
    def objects(self) -> dict[str, str]:
        """The kind of each object, by name. An object's id is its place in this order."""
        landmarks = {f"landmark{number}": "landmark" for number in range(1, len(self.landmarks) + 1)}
        rewards = {f"reward{number}": "reward" for number in range(1, len(self.rewards) + 1)}
        walls = {f"wall{number}{end}": "wall" for number in range(1, len(self.walls) + 1) for end in "ab"}
        doors = dict.fromkeys(DOORS * (self.rooms > 1), "door")
        return {"goal": "goal"} | landmarks | rewards | walls | doors

    @property
    def targets(self) -> list[str]:
        """What a trial can end at."""
        rewards = [name for name, kind in self.objects.items() if kind in ("goal", "reward")]
        return rewards + [WELL] * bool(self.wells)

    @property
    def object_names(self) -> list[str]:
        return list(self.objects)

    @property
    def wall_ends(self) -> list[tuple[int, int]]:
        """The ids of each wall's two ends."""
        first = 1 + len(self.landmarks) + len(self.rewards)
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

    def check_targets(self, names: Iterable[str], setting: str) -> None:
        for name in (name for name in names if name.lower() not in self.targets):
            hint = "Give 'world.wells'" if name.lower() == WELL else suggest(name, self.targets)[:-1]
            raise ValueError(f"'{setting}' names '{name}', which is no reward in this world. {hint}")

    def check_standing(self, standing: int | tuple[int, ...] | None, setting: str) -> None:
        least, numbers = (0, [standing]) if isinstance(standing, int) else (1, standing or ())
        for number in (number for number in numbers if not least <= number <= len(self.barriers)):
            raise ValueError(f"'{setting}' has {number}, but 'world.barriers' lists {len(self.barriers)}")

    def in_metres(self) -> World:
        """The same world with its map, if it has one, turned into coordinates. The top row is the
        farthest."""
        if self.apparatus.map:
            return self._marked(self.apparatus.map, self.apparatus.width)
        if self.map is None:
            return self
        rooms = read_maps(self.map)
        if len({room.shape for room in rooms}) > 1 or "R" not in rooms[-1].marks:
            raise ValueError("to be simulated, the rooms of 'map' need one shape, and the last the reward")
        rows, columns = rooms[0].shape
        width, depth = self.size or (max(columns * CELL, 0.3), max(rows * CELL, 0.3))

        def point(cell: Cell, down: float = 0, across: float = 0) -> Point:
            x, y = (cell[1] + 0.5 + across) / columns, 1 - (cell[0] + 0.5 + down) / rows
            return round(x * width, 9), round(y * depth, 9)

        def wall(first: Cell, last: Cell) -> Ends:
            down, across = (0, 0.5) if first[0] == last[0] else (0.5, 0)
            return point(first, -down, -across), point(last, down, across)

        drawn = {
            "size": (round(width, 9), round(depth, 9)),
            "goal": point(rooms[-1].marks["R"]),
            "start": point(rooms[0].marks["S"]) if "S" in rooms[0].marks else None,
            "walls" if len(rooms[0].walls) <= MOST_WALLS else "barriers": [wall(*w) for w in rooms[0].walls],
            "rooms": len(rooms),
            "doors": [
                (point(room.marks["F"]), point(room.marks["B"])) for room in rooms if "F" in room.marks
            ],
        }
        return World.model_validate(drawn | self.model_dump(exclude_defaults=True, exclude={"map"}))

    def _marked(self, text: str, side: float) -> World:
        """With the goal and the start where the apparatus's map has them, unless they are set."""
        drawing, names = read_floor(text), {"R": "goal", "S": "start"}
        points = {
            names[mark]: (round(side * (across + 0.5), 9), round(side * (drawing.shape[0] - down - 0.5), 9))
            for mark, (down, across) in drawing.marks.items()
        }
        return self.model_copy(update={k: point for k, point in points.items() if not getattr(self, k)})

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.apparatus.form and (self.size or self.map):
            raise ValueError("'apparatus' gives the floor. Leave 'size' and 'map' out")
        if self.apparatus.traced and self.path in (None, "generated"):
            raise ValueError("'apparatus.traced' needs a recorded 'path' to trace")
        if self.map is not None:
            if self.walls or self.barriers or self.rooms > 1:
                raise ValueError("'map' gives the walls and rooms. Leave 'walls', 'barriers' and 'rooms' out")
            return self
        if self.walls and self.rooms > 1:
            raise ValueError("a world with several 'rooms' takes no 'walls'. List them as 'barriers'")
        self.check_targets(self.values, "values")
        self.check_standing(self.standing, "standing")
        if self.doors and (self.rooms == 1 or len(self.doors) != self.rooms):
            raise ValueError(f"'doors' has {len(self.doors)} pairs. Give one for each of two or more 'rooms'")
        for name in self.absent:
            self.movable(name, "absent")
        return self
