"""Square-grid worlds with a reward and straight walls (Methods 1)."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from neuromodel._util.arrays import Bools, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel.settings.text_map import LARGEST_SIDE, Cell
from neuromodel.world.graph import Graph, lattice_cells, lattice_moves


@dataclass(frozen=True, eq=False)
class Maze:
    """Cells are (row, column) from the top left. ``walls`` has shape (n, 2 end cells, 2)."""

    shape: Cell
    reward: Cell
    walls: Ints = field(default_factory=lambda: np.zeros((0, 2, 2), int))
    start: Cell | None = None

    def __post_init__(self) -> None:
        if min(self.shape) < 1 or max(self.shape) > LARGEST_SIDE:
            raise NeuromodelError(f"A maze has 1 to {LARGEST_SIDE} cells a side, not {self.shape}.")
        object.__setattr__(self, "walls", np.sort(np.array(self.walls, int).reshape(-1, 2, 2), axis=1))
        for first, last in self.walls.tolist():
            if first[0] != last[0] and first[1] != last[1]:
                raise NeuromodelError(f"The wall from {first} to {last} is slanted. Keep to a row or column.")
            self._check_inside("end of a wall", first)
            self._check_inside("end of a wall", last)
        for name, cell in (("reward", self.reward), ("start", self.start)):
            if cell is not None:
                self._check_inside(name, cell)
                if self.blocked[cell[0], cell[1]]:
                    raise NeuromodelError(f"The {name} at {cell} is inside a wall. Move one of them.")
        if self.start is not None and not self.graph.connected[self.state(self.start)]:
            raise NeuromodelError(
                f"There is no route from the start at {self.start} to the reward at {self.reward}. "
                "Open a gap in the walls."
            )

    def _check_inside(self, name: str, cell: Cell) -> None:
        if not (0 <= cell[0] < self.shape[0] and 0 <= cell[1] < self.shape[1]):
            raise NeuromodelError(
                f"The {name} at {cell} is outside the maze of shape {self.shape}. "
                "Cells are (row, column), counted from 0."
            )

    def state(self, cell: Cell) -> int:
        return int(cell[0] * self.shape[1] + cell[1])

    @cached_property
    def blocked(self) -> Bools:
        return covered(self.shape, self.walls)

    @cached_property
    def graph(self) -> Graph:
        return Graph(lattice_moves(self.blocked), lattice_cells(self.shape), self.state(self.reward))

    @property
    def cut_off(self) -> Bools:
        """Free cells with no route to the reward."""
        return ~self.blocked & ~self.graph.connected.reshape(self.shape)


def covered(shape: Cell, walls: Ints) -> Bools:
    """The cells under walls, each given by its top left and bottom right cell."""
    blocked = np.zeros(shape, bool)
    for (top, left), (bottom, right) in walls.tolist():
        blocked[top : bottom + 1, left : right + 1] = True
    return blocked


def random_maze(rng: np.random.Generator, walls: int = 3, side: int = 7) -> Maze:
    """A world of Fig 3b: an inner reward and walls of 2 to 4 cells, redrawn if any cell is cut off."""
    while True:
        reward = rng.integers(1, side - 1, 2)
        ends: list[list[Ints]] = []
        while len(ends) < walls:
            span = rng.integers(1, 4) * np.eye(2, dtype=int)[rng.integers(2)]
            first = (rng.random(2) * (side - span)).astype(int)
            if not ((first <= reward) & (reward <= first + span)).all():
                ends.append([first, first + span])
        maze = Maze((side, side), tuple(reward.tolist()), np.array(ends))
        if not maze.cut_off.any():
            return maze


def barrier_maze(rng: np.random.Generator) -> Maze:
    """A world of Figs 4c and 5b: 7 x 7, with one free-standing wall of four cells."""
    line = rng.integers(2, 5)
    wall = np.array([[[line, 1], [line, 4]]])[..., :: rng.choice([1, -1])]
    inner = np.argwhere(~covered((7, 7), wall)[1:-1, 1:-1]) + 1
    row, column = np.ravel(rng.choice(inner)).tolist()
    return Maze((7, 7), (row, column), wall)
