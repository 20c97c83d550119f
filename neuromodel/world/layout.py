"""Where everything is at one moment, in one room or in a loop of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Bools, Floats
from neuromodel.world.arena import Arena
from neuromodel.world.course import CLEARANCE, Course
from neuromodel.world.obstacles import THIN, Obstacles

FORWARD, BACK = -2, -1
"""Where there are rooms, the doors are the last two objects."""


@dataclass(frozen=True, eq=False)
class Layout:
    bounds: Arena
    """The outline, which every room has."""
    positions: Floats
    """Shape (rooms, objects, 2), the goal first; NaN for an object that is not in a room."""
    wall_ends: Sequence[tuple[int, int]] = ()
    barriers: Floats = field(default_factory=lambda: np.zeros((0, 2, 2)))
    """The walls whose ends are no objects, in every room; NaN for one that does not stand."""

    @property
    def rooms(self) -> int:
        return len(self.positions)

    @property
    def goal(self) -> Floats:
        """Its position in the last room."""
        return self.positions[-1, 0]

    @property
    def standing(self) -> Bools:
        """Whether each barrier stands."""
        return np.isfinite(self.barriers[:, 0, 0])

    @cached_property
    def arena(self) -> Arena:
        """The outline with the walls and barriers that stand."""
        walls = self.positions[0, np.array(self.wall_ends, int).reshape(-1, 2)]
        walls = np.concatenate([walls, self.barriers])
        return replace(self.bounds, walls=walls[np.isfinite(walls).all(axis=(1, 2))])

    @cached_property
    def obstacles(self) -> Obstacles:
        return Obstacles(self.arena.solids, CLEARANCE)

    def with_objects(self, room: int, ids: Sequence[int], positions: ArrayLike) -> Layout:
        changed = self.positions.copy()
        changed[room, ids] = positions
        return replace(self, positions=changed)

    def changed_from(self, before: Floats | float) -> Bools:
        """For each room and object, whether it has been added, moved or removed since those positions."""
        return np.asarray(~np.isclose(self.positions, before, rtol=0, atol=0, equal_nan=True).all(axis=2))

    def blocked(self, starts: Floats, ends: Floats) -> Bools:
        """Whether a wall, or the edge of the floor, crosses each straight line."""
        return self._sight.blocks(starts, ends - starts)

    def clear_for(self, position: Floats, rays: Floats) -> Floats:
        """The share of each ray from a point that lies short of any wall or border."""
        gaps = np.where(rays > 0, self.bounds.high - position, position - self.bounds.low)
        shares = (np.maximum(gaps, 1e-6) / np.maximum(np.abs(rays), 1e-12)).min(axis=1, initial=1)
        return (
            np.minimum(shares, self._sight.free_share(position, rays)) if len(self.arena.solids) else shares
        )

    @cached_property
    def _sight(self) -> Obstacles:
        return Obstacles(self.arena.solids, THIN)

    def move(self, position: Floats, step: Floats) -> Floats:
        """Where a step ends. A body slides along what it meets."""
        target = self.bounds.move(position, step)
        if not len(self.arena.solids):
            return target
        target = self.obstacles.move(position, target - position)
        return target if ((target >= self.bounds.low) & (target <= self.bounds.high)).all() else position

    def beyond(self, room: int, door: int) -> tuple[int, Floats]:
        """The room to which a door leads, and the position there of the door that leads back."""
        room = (room + (1 if door == FORWARD else -1)) % self.rooms
        return room, self.positions[room, FORWARD + BACK - door]

    def right_doors(self, room: int) -> list[int]:
        """The doors that begin a way to the goal through the fewest rooms. In its own room there are none."""
        ahead, behind = self.rooms - 1 - room, room + 1
        return [door for door, way in ((FORWARD, ahead), (BACK, behind)) if 0 < way == min(ahead, behind)]

    def distance_to_goal(self, room: int, position: Floats) -> float:
        """The length of the shortest way, round walls and through the fewest rooms."""
        if doors := self.right_doors(room):
            return min(
                self.distance(position, self.positions[room, door])
                + self.distance_to_goal(*self.beyond(room, door))
                for door in doors
            )
        return self.distance(position, self.goal)

    def distance(self, start: Floats, end: Floats) -> float:
        """The length of the shortest way within a room."""
        if len(self.arena.solids) and np.isfinite(end).all():
            return float(Course(self.arena, end).route(start)[0])
        return float(np.linalg.norm(end - start))
