"""Rows that a kernel adds and Python takes."""

from collections.abc import Sequence

import numpy as np

FIRST_ROOM = 16


class Table:
    """Columns whose types and row shapes are those of ``models``. A kernel is given ``header``."""

    def __init__(self, models: Sequence[np.ndarray]) -> None:
        self.columns = [np.empty((0, *model.shape[1:]), model.dtype) for model in models]
        self.header = np.zeros(
            2 + len(models), np.int64
        )  # The rows used, the room, and each column's address.
        self._header = self.header.data  # Far cheaper than the array to read and write one entry of.
        self.grow()

    def __len__(self) -> int:
        return self._header[0]

    def grow(self, rows: int = FIRST_ROOM) -> None:
        """Make room for at least twice as many rows."""
        room = max(2 * self._header[1], rows)
        used, self.columns = (
            self.rows(),
            [np.empty((room, *old.shape[1:]), old.dtype) for old in self.columns],
        )
        for column, values in zip(self.columns, used, strict=True):
            column[: len(values)] = values
        self.header[1:] = [room, *(column.ctypes.data for column in self.columns)]

    def rows(self) -> list[np.ndarray]:
        """A view of the used part of each column."""
        return [column[: len(self)] for column in self.columns]

    def clear(self) -> None:
        self._header[0] = 0

    def add(self, *columns: np.ndarray) -> None:
        first, stop = len(self), len(self) + len(columns[0])
        if stop > self._header[1]:
            self.grow(stop)
        for column, values in zip(self.columns, columns, strict=True):
            column[first:stop] = values
        self._header[0] = stop

    def take(self) -> list[np.ndarray]:
        taken = [column.copy() for column in self.rows()]
        self.clear()
        return taken
