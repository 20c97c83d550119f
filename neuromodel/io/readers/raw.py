"""What a format's reader returns, before any cleaning, and what the readers share."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.extras import needs
from neuromodel._util.files import check_readable

MAX_BYTES = 8_000_000_000
MOST = {"spikes": 100_000_000, "frames": 20_000_000}


@dataclass(frozen=True, eq=False)
class RawSpikes:
    labels: Sequence[str]
    times: Floats
    """Seconds, in any order."""
    rows: Ints
    """For each spike, the index of its label."""
    kinds: Sequence[str] | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of_trains(cls, trains: Mapping[Any, ArrayLike], notes: tuple[str, ...] = ()) -> Self:
        arrays = [np.asarray(train, dtype=float).ravel() for train in trains.values()]
        rows = np.repeat(np.arange(len(arrays)), [len(array) for array in arrays])
        return cls([str(label) for label in trains], np.concatenate([[], *arrays]), rows, notes=notes)

    @classmethod
    def of_columns(cls, times: Floats, units: NDArray[Any], notes: tuple[str, ...] = ()) -> Self:
        if len(times) != len(units):
            raise NeuromodelError(
                f"There are {len(times)} spike times but {len(units)} units. Give one each."
            )
        labels, rows = np.unique(units, return_inverse=True)
        return cls([str(label).removesuffix(".0") for label in labels], times, rows, notes=notes)


@dataclass(frozen=True, eq=False)
class RawPosition:
    times: Floats
    """Seconds, in any order."""
    positions: Floats
    metres: bool
    """Whether the file says that they are metres."""
    notes: tuple[str, ...] = ()


def check_count(count: int, what: Literal["spikes", "frames"]) -> None:
    """Readers call this before they load an array whose length the file states."""
    if count > MOST[what]:
        raise NeuromodelError(
            f"There are {count:,} {what}; the limit is {MOST[what]:,}. Analyse one part of the session."
        )


def extra(module: str) -> ModuleType:
    with needs("recordings"):
        return import_module(module)


def needed(value: float | None, setting: str, path: Path) -> float:
    if value is None:
        raise NeuromodelError(f"{path} does not state its clock rate. Set '{setting}', in ticks a second.")
    return value


@contextmanager
def reading(path: Path, what: str, max_bytes: float = MAX_BYTES) -> Iterator[None]:
    """Turn whatever a parser makes of a damaged file into a message that names the file."""
    check_readable(path, max_bytes)
    try:
        yield
    except (NeuromodelError, MemoryError):
        raise
    except Exception as error:
        raise NeuromodelError(
            f"{path} cannot be read as {what}: {error}. Check the file and its 'format'."
        ) from error
