"""Rooms on a loop, joined by doors that teleport (Methods 8)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuromodel._util.arrays import Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel.settings.text_map import LARGEST_SIDE, Cell
from neuromodel.world.graph import Graph, lattice_cells, lattice_moves

SHAPES = ((4, 4), (3, 5), (5, 3))


@dataclass(frozen=True)
class Room:
    """Stepping onto ``forward`` lands on the next room's ``back``, and the other way round."""

    shape: Cell
    forward: Cell
    back: Cell
    reward: Cell | None = None

    def __post_init__(self) -> None:
        if min(self.shape) < 1 or max(self.shape) > LARGEST_SIDE:
            raise NeuromodelError(f"A room has 1 to {LARGEST_SIDE} cells a side, not {self.shape}.")
        cells = [self.forward, self.back] + ([self.reward] if self.reward else [])
        if len(set(cells)) < len(cells):
            raise NeuromodelError(f"A room's doors and reward need a cell each, but are at {cells}.")
        for cell in cells:
            if not (0 <= cell[0] < self.shape[0] and 0 <= cell[1] < self.shape[1]):
                raise NeuromodelError(f"{cell} is outside its room of shape {self.shape}. Count from 0.")


@dataclass(frozen=True, eq=False)
class RoomLoop:
    rooms: tuple[Room, ...]

    def __post_init__(self) -> None:
        if len(self.rooms) < 2:
            raise NeuromodelError(f"A loop needs at least two rooms, not {len(self.rooms)}.")
        rewards = sum(room.reward is not None for room in self.rooms)
        if rewards != 1:
            raise NeuromodelError(f"Exactly one room must hold the reward, but {rewards} do.")
        stranded = self.graph.positions[~self.graph.connected]
        if len(stranded):
            raise NeuromodelError(
                f"There is no route to the reward from cell {tuple(stranded[0, 1:].tolist())} of room "
                f"{stranded[0, 0] + 1}. Move the doors that block the way."
            )

    @property
    def rewarded(self) -> int:
        """The index of the room that holds the reward."""
        return [room.reward is not None for room in self.rooms].index(True)

    @cached_property
    def objects(self) -> Ints:
        """Each room's forward door, back door and reward, shape (rooms, 3, 2); -1 for no reward."""
        return np.array([[room.forward, room.back, room.reward or (-1, -1)] for room in self.rooms])

    @cached_property
    def graph(self) -> Graph:
        """States are (room, row, column). The best route has the fewest doors, then the fewest steps.

        An agent that knows only its own room and the count of rooms ahead can do no better than that.
        """
        shapes = np.array([room.shape for room in self.rooms])
        first = np.concatenate([[0], np.cumsum(shapes.prod(1))])
        forward, back, reward = first[:-1] + self.objects[..., 0].T * shapes[:, 1] + self.objects[..., 1].T
        walked = np.vstack(
            [first[i] + lattice_moves(np.zeros(room.shape, bool)) for i, room in enumerate(self.rooms)]
        )
        landing = np.arange(first[-1])
        landing[forward], landing[back] = np.roll(back, -1), np.roll(forward, 1)
        moves = np.where(walked == np.arange(first[-1])[:, None], walked, landing[walked])
        cells = np.vstack([lattice_cells(room.shape) for room in self.rooms])
        positions = np.column_stack([np.repeat(np.arange(len(shapes)), shapes.prod(1)), cells])
        return Graph(moves, positions, int(reward[self.rewarded]), np.where(moves != walked, first[-1], 1.0))


def random_rooms(rng: np.random.Generator, count: int = 5) -> RoomLoop:
    """A world of Fig 7: rooms of random shape, with doors and reward on distinct inner cells."""
    rewarded = rng.integers(count)
    rooms = []
    for index in range(count):
        rows, columns = SHAPES[rng.integers(len(SHAPES))]
        inner = rng.permutation(lattice_cells((rows - 2, columns - 2)) + 1).tolist()
        rooms.append(Room((rows, columns), *map(tuple, inner[: 3 if index == rewarded else 2])))
    return RoomLoop(tuple(rooms))
