"""The floor of a track, a maze or any arena that is not a plain rectangle."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from neuromodel._util.errors import suggest
from neuromodel.settings.base import Section

MAX_SIDE = 10.0
"""The longest side of an arena, in metres."""
NARROWEST = 0.08
MOST_CORNERS = 200

Point = tuple[float, float]
Ring = Annotated[tuple[Point, ...], Field(max_length=MOST_CORNERS)]
FORMS = ("outline", "diameter", "arms", "map", "traced")


class Apparatus(Section):
    """The floor, if it is not a plain rectangle. Give one of 'outline', 'diameter', 'arms', 'map' and
    'traced'."""

    outline: Ring = ()
    """The corners of a polygon, in order, m."""
    diameter: float | None = Field(None, ge=0.3, le=MAX_SIDE)
    """That of a circle which touches both axes, m."""
    arms: tuple[tuple[str, ...], ...] = Field((), max_length=100)
    """A track or a maze. Each arm lists the names of the nodes along its midline."""
    nodes: dict[str, Point] = Field({}, max_length=100)
    """Where each of those nodes is, m. The floor goes on for half a width beyond the last."""
    map: str | None = None
    """The floor drawn as text, with '#' where there is none. 'R' marks the goal and 'S' the start."""
    traced: bool = False
    """Take the floor from where the recorded 'world.path' goes."""
    width: float = Field(0.1, ge=NARROWEST, le=2)
    """That of an arm, of a cell of the map, or of the ground round a traced path, m."""
    holes: tuple[Ring, ...] = Field((), max_length=50)
    """Polygons that are cut out of the floor, m."""

    @property
    def form(self) -> str | None:
        return next((name for name in FORMS if getattr(self, name)), None)

    @property
    def midlines(self) -> list[list[Point]]:
        return [[self.nodes[node_name(name)] for name in arm] for arm in self.arms]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(given := [name for name in FORMS if getattr(self, name)]) > 1:
            raise ValueError(f"'{given[0]}' and '{given[1]}' each give the whole floor. Keep one")
        if self.holes and not given:
            raise ValueError("'holes' need a floor to be cut from. Give its 'outline'")
        if self.width != Apparatus.model_fields["width"].default and self.form not in FORMS[2:]:
            raise ValueError("'width' is for 'arms', a 'map' or a 'traced' floor. Leave it out")
        if any(len(ring) < 3 for ring in [*self.holes, *[self.outline] * bool(self.outline)]):
            raise ValueError("an outline or a hole needs three corners or more")
        if any(len(arm) < 2 for arm in self.arms):
            raise ValueError('an arm needs two nodes or more, as in arms = [["start", "end"]]')
        used = {node_name(name) for arm in self.arms for name in arm}
        for name in sorted(used - self.nodes.keys()):
            raise ValueError(
                f"'arms' names '{name}', which is not in 'nodes'. {suggest(name, self.nodes)[:-1]}"
            )
        for name in sorted(self.nodes.keys() - used):
            raise ValueError(f"no arm goes to the node '{name}'. Add it to 'arms', or leave it out")
        return self

    @model_validator(mode="before")
    @classmethod
    def _spelt_alike(cls, table: object) -> object:
        if isinstance(table, dict) and isinstance(nodes := table.get("nodes"), dict):
            return table | {"nodes": {node_name(name): point for name, point in nodes.items()}}
        return table


def node_name(text: str) -> str:
    """As the keys of a table are read: in lower case, with underscores."""
    return text.strip().lower().replace("-", "_")
