"""The events file: what it holds, and reading it back. Versions 1 and 2 open alike."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError

FORMAT, VERSION = "neuromodel-events", 2
SUFFIXES = {"_m_per_s": "m/s", "_bits_per_spike": "bit", "_s": "s", "_m": "m", "_rad": "rad", "_hz": "Hz"}
TESTED = "tested"
"""The attribute of a null that names the column of ``events`` that was set against it."""


@dataclass(frozen=True, eq=False)
class EventsFile:
    """One session's results. What an older file, or a session, does not have is None."""

    summary: dict[str, Any]
    """What ``neuromodel replay --json`` printed."""
    events: pd.DataFrame
    cells: pd.DataFrame
    paths: pd.DataFrame
    rejected: pd.DataFrame | None
    epochs: pd.DataFrame | None
    ripples: pd.DataFrame | None
    clock: pd.DataFrame | None
    maps: Mapping[str, Any]
    space: Mapping[str, Any] | None
    """The bins of the posteriors."""
    _groups: Mapping[str, Mapping[str, Any]]
    _tested: Mapping[str, str]

    def spikes(self, event: int) -> pd.DataFrame | None:
        """The included cells' spikes, with a margin: ``time_s``, and ``cell``, a row of ``cells``.

        Parameters
        ----------
        event
            A row of ``events``.
        """
        own = self._of("spikes", event)
        return None if own is None else pd.DataFrame(own)

    def lfp(self, event: int) -> tuple[Floats, Floats, Floats] | None:
        """Times, the first channel, and its ripple band, which is NaN if the LFP is too slow for ripples.

        Parameters
        ----------
        event
            A row of ``events``.
        """
        own = self._of("lfp", event)
        return (own["time_s"], own["raw"], own["filtered"]) if own and len(own["raw"]) else None

    def posterior(self, event: int) -> tuple[Floats, Floats] | None:
        """The edges of the windows, and the posterior that was scored, shape (windows, bins of ``space``).

        Parameters
        ----------
        event
            A row of ``events``.
        """
        own = self._of("windows", event)
        return None if own is None else (np.append(own["start_s"], own["stop_s"][-1]), own["posterior"])

    def fit(self, event: int) -> pd.DataFrame | None:
        """The fitted path, with a row for each window: ``time_s``, ``x_m``, ``y_m``, on a track ``linear_m``.

        Parameters
        ----------
        event
            A row of ``events``.
        """
        if (own := self._of("windows", event)) is None:
            return None
        return pd.DataFrame({name: own[name] for name in ("time_s", "x_m", "y_m", "linear_m") if name in own})

    def nulls(self, event: int) -> dict[str, tuple[str, Floats]]:
        """By p-value, for each test that was run: the column that was tested, and its shuffles' percentiles.

        Parameters
        ----------
        event
            A row of ``events``.
        """
        rows = {name: values[event] for name, values in self._groups.get("nulls", {}).items()}
        return {name: (self._tested[name], own) for name, own in rows.items() if np.isfinite(own).any()}

    def cell_order(self, event: int) -> Ints | None:
        """The rows of ``cells`` that fire in an event, in the order of their fields along its direction.

        The order comes from the maps and the fitted path alone, so that a raster in it shows something.

        Parameters
        ----------
        event
            A row of ``events``.
        """
        spikes, fit = self._of("spikes", event), self._of("windows", event)
        if spikes is None or fit is None or self.space is None:
            return None
        rows = np.unique(
            spikes["cell"][slice(*np.searchsorted(spikes["time_s"], [fit["start_s"][0], fit["stop_s"][-1]]))]
        )
        windows = np.arange(len(fit["x_m"]))
        steps = np.linspace(0, windows[-1], 100)
        path = np.column_stack([np.interp(steps, windows, fit[axis]) for axis in ("x_m", "y_m")])
        source = self.space if "rate_hz" in self.space else self.maps
        centres = source["centre_m"].reshape(-1, 2)
        # Of a cell's several fields, the one within about 20 cm of the path counts.
        near = 1 / (1 + cdist(centres, path[::5], "sqeuclidean").min(axis=1) / 0.2**2)
        rates = source["rate_hz"][rows].reshape(len(rows), -1)
        gaps = cdist(centres[np.fmax(rates * near.astype(np.float32), 0).argmax(axis=1)], path)
        nearest = gaps.argmin(axis=1)
        return np.asarray(rows[np.lexsort((np.where(nearest == 0, -gaps[:, 0], gaps[:, -1]), nearest))])

    def __repr__(self) -> str:
        return f"<EventsFile of '{self.summary['name']}': {len(self.events):,} candidates>"

    def _of(self, name: str, event: int) -> dict[str, Any] | None:
        if not 0 <= event < len(self.events):
            raise NeuromodelError(f"There is no event {event}. The file has {len(self.events)}, from 0.")
        if (group := self._groups.get(name)) is None:
            return None
        rows = slice(*np.searchsorted(group["event"], np.array([event, event + 1], group["event"].dtype)))
        return {column: values[rows] for column, values in group.items() if column != "event"}


def read_events(path: str | Path) -> EventsFile:
    """Read what ``neuromodel replay`` or `save_events` wrote, in this release or an earlier one.

    Parameters
    ----------
    path
        The HDF5 file.
    """
    try:
        with h5py.File(path, locking=False) as file:
            if file.attrs.get("format") != FORMAT:
                raise NeuromodelError(f"{path} is not an events file. 'neuromodel replay' writes one.")
            if (version := file.attrs["format_version"]) > VERSION:
                raise NeuromodelError(
                    f"{path} has the newer format {version}. Upgrade neuromodel to read it."
                )
            summary = json.loads(file.attrs["summary"])
            groups = {name: {key: _values(own) for key, own in group.items()} for name, group in file.items()}
            tested = {name: own.attrs[TESTED] for name, own in file.get("nulls", {}).items()}
        events, cells, paths = (pd.DataFrame(groups.pop(name)) for name in ("events", "cells", "paths"))
    except (OSError, KeyError) as fault:
        raise NeuromodelError(f"{path} cannot be read as an events file: {fault}") from None
    rejected, epochs, ripples, clock = (
        pd.DataFrame(groups.pop(name)) if name in groups else None
        for name in ("rejected", "epochs", "ripples", "clock")
    )
    maps, space = groups.pop("maps"), groups.pop("space", None)
    return EventsFile(
        summary, events, cells, paths, rejected, epochs, ripples, clock, maps, space, groups, tested
    )


def write_events(
    path: Path, summary: dict[str, Any], groups: Mapping[str, Any], tested: Mapping[str, str]
) -> None:
    """Each group is a table, or a mapping of arrays. A name's ending gives its unit."""
    with h5py.File(path, "w") as file:
        file.attrs.update(format=FORMAT, format_version=VERSION, summary=json.dumps(summary))
        for name, columns in groups.items():
            group = file.create_group(name, track_order=True)
            for column, values in columns.items():
                values = np.asarray(values)
                if values.dtype.kind in "OUT":
                    values = values.astype(h5py.string_dtype())
                packing = {"compression": 1, "shuffle": True} if values.nbytes > 100_000 else {}
                own = group.create_dataset(column, data=values, **packing)
                if unit := next((unit for suffix, unit in SUFFIXES.items() if column.endswith(suffix)), None):
                    own.attrs["unit"] = unit
        for name, column in tested.items():
            file["nulls"][name].attrs[TESTED] = column


def _values(dataset: h5py.Dataset) -> Any:
    return (dataset.asstr() if h5py.check_string_dtype(dataset.dtype) else dataset)[()]
