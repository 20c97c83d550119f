"""What the agent has found out, which is all that a replay planner may use, and what an earlier run left."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel.world.arena import Arena
from neuromodel.world.layout import Layout


@dataclass(eq=False)
class Knowledge:
    """Each array has a row for each room, and a column for each object."""

    seen: Floats
    """Where it was when it was last sensed, or NaN."""
    seen_from: Floats
    """The nearest that the agent has come to it there."""
    seen_order: Ints
    """Higher for what was sensed later."""
    doubted: Bools
    """A wall's end that has not been sensed since the other end was found elsewhere."""
    replayed: list[tuple[int, int, Floats]] = field(default_factory=list)
    """The room, the object (or -1) and the path of each replay, until the agent notices that the object
    moved."""

    @classmethod
    def blank(cls, rooms: int, objects: int) -> Self:
        seen, seen_from = np.full((2, rooms, objects, 2), np.nan)
        return cls(seen, seen_from, np.zeros((rooms, objects), int), np.zeros((rooms, objects), bool))

    def sense(self, layout: Layout, room: int, index: int, here: Floats) -> None:
        key, position = (room, index), layout.positions[room, index]
        moved = not np.array_equal(position, self.seen[key])
        if moved and np.isfinite(self.seen[key]).all():
            for other in (sum(ends) - index for ends in layout.wall_ends if index in ends):
                # If it was sensed more lately than this end, that may have been since the change.
                self.doubted[room, other] |= self.seen_order[room, other] < self.seen_order[key]
        if moved or np.hypot(*(position - here)) < np.hypot(*(position - self.seen_from[key])):
            self.seen[key], self.seen_from[key] = position, here
        self.doubted[key], self.seen_order[key] = False, self.seen_order.max() + 1

    def forget_replays(self, room: int, index: int) -> None:
        self.replayed = [replay for replay in self.replayed if replay[:2] != (room, index)]

    def replays(self, room: int, carried: int | None) -> tuple[Floats, ...]:
        return tuple(
            path for *key, path in self.replayed if key == [room, -1 if carried is None else carried]
        )

    def found(self, room: int, within: float = np.inf) -> list[int]:
        """The objects that the agent has come so near to."""
        return np.flatnonzero(
            np.linalg.norm(self.seen[room] - self.seen_from[room], axis=1) < within
        ).tolist()

    def arena(self, layout: Layout) -> Arena:
        """The outline, with the walls of which both ends are known."""
        return replace(layout, positions=np.where(self.doubted[..., None], np.nan, self.seen)).arena

    def arrays(self) -> dict[str, Any]:
        rows = np.array([(room, index, len(path)) for room, index, path in self.replayed], int).reshape(-1, 3)
        points = np.vstack([np.zeros((0, 2)), *(path for _, _, path in self.replayed)])
        return {name: values.copy() for name, values in vars(self).items()} | {
            "replayed": rows,
            "replayed_position": points,
        }

    @classmethod
    def from_arrays(cls, replayed: Ints, replayed_position: Floats, **arrays: Any) -> Self:
        paths = np.split(replayed_position, np.cumsum(replayed[:, 2]))
        history = [
            (room, index, path) for (room, index, _), path in zip(replayed.tolist(), paths, strict=False)
        ]
        return cls(replayed=history, **{name: values.copy() for name, values in arrays.items()})


@dataclass(frozen=True, eq=False)
class Past:
    """How an earlier run ended. With the agent's memories, it lets another run go on from there."""

    known: dict[str, Any]
    """The arrays of its ``Knowledge``."""
    touched: Bools
    """For each room and object, whether the agent has stored its place."""
    left: Floats
    """Where each was at the end, or NaN."""
    given: Floats
    """Where the settings put each, or NaN if they left that to the seed."""
    absent: Bools
    """Whether the settings listed each as absent."""
    scenery: Floats
    walked: Floats
    """The points along which the agent was led, and last of all where it stood at the end."""
    walked_room: Ints
    since_goal: Bools
    """Whether each point was walked since the goal was last placed."""
