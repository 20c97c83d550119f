"""Growing arrays, kept as compressed chunks in a file that is only ever appended to.

An HDF5 file that is being written does not survive a kill. This file does, since a checkpoint says how much
of it counts. Its chunks are already in HDF5's own encoding, and go into the dataset as they are.
"""

import os
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any, BinaryIO

import h5py
import numpy as np

CHUNK = 32_768
"""Values in one chunk."""
LEVEL = 1


@dataclass
class _Column:
    waiting: Any
    """The rows that do not yet fill a chunk."""
    chunks: list[tuple[int, int]] = field(default_factory=list)
    """The offset and size of each chunk in the file."""

    @property
    def rows(self) -> int:
        return max(1, CHUNK // max(prod(self.waiting.shape[1:]), 1))


def _shuffled(name: str) -> bool:
    # Spike times repeat whole, which byte shuffling would hide from the compressor.
    return not name.endswith("spike_times")


class Journal:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._columns: dict[str, _Column] = {}

    def append(self, rows: Mapping[str, Any]) -> None:
        """Add to each named array. Its first rows, of which there may be none, set its type."""
        for name, values in rows.items():
            values = np.asarray(values)
            column = self._columns.setdefault(name, _Column(values[:0]))
            values = np.concatenate([column.waiting, values], dtype=column.waiting.dtype)
            whole = len(values) - len(values) % column.rows
            for start in range(0, whole, column.rows):
                raw = values[start : start + column.rows].reshape(-1, 1).view(np.uint8)
                chunk = zlib.compress((raw.T if _shuffled(name) else raw).tobytes(), LEVEL)
                column.chunks.append((self._file.tell(), self._file.write(chunk)))
            column.waiting = values[whole:].copy() if whole else values

    @property
    def size(self) -> int:
        """The most bytes that the arrays can take in HDF5."""
        columns = self._columns.values()
        return sum(sum(size + 100 for _, size in c.chunks) + c.waiting.nbytes + 5000 for c in columns)

    def state(self) -> dict[str, Any]:
        """All that is needed to go on from here, once the file is safely on disk."""
        self._file.flush()
        os.fsync(self._file.fileno())
        columns = {name: vars(column) for name, column in self._columns.items()}
        return {"size": self._file.tell(), "columns": columns}

    def restore(self, state: Mapping[str, Any]) -> None:
        self._columns = {name: _Column(**column) for name, column in state["columns"].items()}
        self._file.seek(self._file.truncate(state["size"]))

    def copy_to(self, file: h5py.File) -> None:
        for name, column in self._columns.items():
            waiting, whole = column.waiting, len(column.chunks) * column.rows
            shape = (whole + len(waiting), *waiting.shape[1:])
            if not prod(shape):
                file.create_dataset(name, data=waiting)
                continue
            dataset = file.create_dataset(
                name,
                shape,
                waiting.dtype,
                chunks=(min(column.rows, shape[0]), *shape[1:]),
                compression="gzip",
                compression_opts=LEVEL,
                shuffle=_shuffled(name),
            )
            for index, (offset, size) in enumerate(column.chunks):
                self._file.seek(offset)
                chunk = self._file.read(size)
                zlib.decompress(chunk)  # Its checksum shows damage now, and not when the run is analysed.
                dataset.id.write_direct_chunk((index * column.rows, *[0] * len(shape[1:])), chunk)
            dataset[whole:] = waiting
