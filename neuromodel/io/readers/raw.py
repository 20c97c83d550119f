"""What a format's reader returns, before any cleaning, and what the readers share."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib import import_module
from itertools import compress
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.extras import needs
from neuromodel._util.files import check_readable
from neuromodel._util.spans import always
from neuromodel.settings.description import PositionSource

MAX_BYTES = 8_000_000_000
MOST = {"spikes": 100_000_000, "frames": 20_000_000}


@dataclass(frozen=True)
class Unit:
    label: str
    """Empty if the file holds this unit alone, and so its name is the label."""
    kind: str = "place"
    group: str = ""
    """Its tetrode, shank or probe."""
    valid: Floats | None = None
    """When it was held, if the file says."""


@dataclass(frozen=True, eq=False)
class RawSpikes:
    units: Sequence[Unit]
    times: Floats
    """Seconds, in any order."""
    rows: Ints
    """For each spike, the index of its unit."""
    notes: tuple[str, ...] = ()
    observed: Floats = field(default_factory=always)
    """When the file says that spikes were recorded."""
    files: tuple[Path, ...] = ()
    """Those that were read besides the one named."""

    @classmethod
    def of_trains(cls, trains: Mapping[Any, ArrayLike], notes: tuple[str, ...] = ()) -> Self:
        arrays = [np.asarray(train, dtype=float).ravel() for train in trains.values()]
        rows = np.repeat(np.arange(len(arrays)), [len(array) for array in arrays])
        return cls([Unit(str(label)) for label in trains], np.concatenate([[], *arrays]), rows, notes)

    @classmethod
    def of_columns(cls, times: Floats, *columns: Any, notes: tuple[str, ...] = ()) -> Self:
        """Each spike's values in the columns, joined by dots, are its unit's label."""
        rows, parts = np.zeros(len(times), np.int64), np.zeros((1, 0), str)
        for column in columns:
            if len(times) != len(column):
                raise NeuromodelError(
                    f"There are {len(times)} spike times but {len(column)} units. Give one each."
                )
            codes, values = pd.factorize(column, sort=True, use_na_sentinel=False)
            rows, both = pd.factorize(rows * len(values) + codes, sort=True)
            parts = np.column_stack([parts[both // len(values)], as_labels(values)[both % len(values)]])
        return cls([Unit(".".join(part)) for part in parts], times, rows, notes)

    @property
    def firsts(self) -> Ints:
        """For each unit, the index of its first spike. None may be silent."""
        return np.asarray(pd.Series(self.rows).drop_duplicates().sort_values().index)

    def described(self, **columns: Iterable[Any]) -> Self:
        """With a value of each of these fields for each unit."""
        rows = zip(self.units, *columns.values(), strict=True)
        return replace(self, units=[replace(u, **dict(zip(columns, own, strict=True))) for u, *own in rows])

    def select(self, kept: Bools, *notes: str) -> Self:
        """Only some of the units."""
        own = kept[self.rows]
        return replace(
            self,
            units=list(compress(self.units, kept)),
            times=self.times[own],
            rows=(np.cumsum(kept) - 1)[self.rows[own]],
            notes=self.notes + notes,
        )

    def shifted(self, offset: float) -> Self:
        moved = self.described(valid=[None if u.valid is None else u.valid + offset for u in self.units])
        return replace(moved, times=self.times + offset, observed=self.observed + offset)


@dataclass(frozen=True, eq=False)
class RawPosition:
    times: Floats
    """Seconds, in any order."""
    positions: Floats
    """Shape (n, 2), or (n, 1) for a distance along a track."""
    metres: bool
    """Whether the file says that they are metres."""
    notes: tuple[str, ...] = ()
    valid: Floats = field(default_factory=always)
    """When the file says that the tracking holds."""
    files: tuple[Path, ...] = ()
    """Those that were read besides the one named."""

    def shifted(self, offset: float) -> Self:
        return replace(self, times=self.times + offset, valid=self.valid + offset)


def as_labels(values: ArrayLike) -> NDArray[np.str_]:
    """Values as text. A column of whole numbers that were saved as 1.0, 2.0... gives 1, 2..."""
    labels = [v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in np.ravel(values)]
    if all(re.fullmatch(r"-?\d+\.0+|-?\d\.\d+e\+\d\d|nan|", label) for label in labels):
        labels = [label and str(float(label)).removesuffix(".0") for label in labels]
    return np.array(labels, str)


def by_name(values: Floats, names: Sequence[Any]) -> Floats:
    """The columns named x, y and z, in that order, if there is an x and a y. Otherwise all, as they are."""
    axes = [re.findall(r"(?<![a-z])[xyz](?![a-z])", str(name).lower()) for name in names]
    found = [axes.index([axis]) for axis in "xyz" if [axis] in axes]
    return values[:, found] if ["x"] in axes and ["y"] in axes else values


def on_floor(
    values: Floats, source: PositionSource, what: str, skipped: int = 0
) -> tuple[Floats, tuple[str, ...]]:
    """Of positions with any number of columns, the two that span the floor, or the one along a track.

    In the file, ``skipped`` other columns come before these.
    """
    count = values.shape[1]
    if source.linear and count > 1:
        raise NeuromodelError(f"{what} has {count} columns, so it is not linear. Remove 'position.linear'.")
    if count == 1:
        return values, ()
    if count > 2 and not source.columns and (np.diff(values[:, 0]) > 0).all():
        raise NeuromodelError(
            f"{what} begins with a column that only grows. If that is time, name the same variable in "
            "'position.time'. Otherwise set 'position.columns' to x and y."
        )
    if chosen := source.columns:
        if len(set(chosen) & set(range(skipped + 1, skipped + count + 1))) < 2:
            raise NeuromodelError(f"{what} has {count} coordinates. Set 'position.columns' to two of them.")
        return values[:, np.subtract(chosen, skipped + 1)], ()
    return level_pair(values, what, "Set 'position.columns' to those two, as in [1, 3].")


def level_pair(values: Floats, what: str, remedy: str) -> tuple[Floats, tuple[str, ...]]:
    """The first two columns, unless there are three and one of those two is plainly the height."""
    if values.shape[1] != 3 or not len(known := values[np.isfinite(values).all(axis=1)]):
        return values[:, :2], ()
    spreads = np.ptp(np.percentile(known, [5, 95], axis=0), axis=0)
    height, (least, middle, most) = int(spreads.argmin()), np.sort(spreads)
    if spreads[2] <= max(least, 0.1 * most):
        return values[:, :2], ()
    if least > 0.25 * middle:
        raise NeuromodelError(f"{what} has three coordinates, and any two may span the floor. {remedy}")
    note = f"Coordinate {height + 1} of the position hardly varies, so it was taken to be the height."
    return np.delete(values, height, axis=1), (note,)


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


def check_rate(given: float | None, own: float, setting: str, path: Path | str, margin: float) -> None:
    """A rate that is given beside a file's own times must agree with them."""
    if given and abs(given / own - 1) > margin:
        raise NeuromodelError(f"'{setting}' is {given:g}, but the times in {path} give {own:.6g}. Remove it.")


@contextmanager
def reading(path: Path, what: str, max_bytes: float = MAX_BYTES) -> Iterator[None]:
    """Turn whatever a parser makes of a damaged file into a message that names the file."""
    check_readable(path, max_bytes)
    try:
        yield
    except NeuromodelError, MemoryError:
        raise
    except Exception as error:
        raise NeuromodelError(
            f"{path} cannot be read as {what}: {error}. Check the file and its 'format'."
        ) from error
