"""What an experimenter would have of a run: some cells, some of their spikes, and a camera's tracking."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import prod

import numpy as np
import pandas as pd
from pydantic import Field

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.limits import check_memory
from neuromodel._util.seeds import stream
from neuromodel.io.exports.tracking import Tracking, track
from neuromodel.io.recording import Population, Spikes
from neuromodel.io.runs.run import Run
from neuromodel.io.runs.selection import chosen
from neuromodel.settings.base import Section

PIECE = 2_000_000
"""About how many spikes are read at a time."""
SPIKE_MEMORY = 48
RESERVED = ("unit", "population", "kind", "cell", "name", "description", "resolution", "spike_times", "rate")
"""A column of a population that has one of these names begins with "cell_" in an export."""
THIN_MORE = "Export less, with --population, --cells or --keep-spikes."


class Thinning(Section):
    """By default nothing is left out."""

    populations: tuple[str, ...] | None = None
    """Names or kinds."""
    min_rate: float = Field(0.0, ge=0)
    """Leave out cells whose mean rate in the run is lower, Hz."""
    cells: int | None = Field(None, ge=1)
    """Draw this many of the remaining cells from each population."""
    keep_spikes: float = Field(1.0, gt=0, le=1)
    """The chance that a spike is detected."""
    tracking_rate: float | None = Field(None, ge=0.1, le=1000)
    """Frames a second."""
    tracking_noise: float = Field(0.0, ge=0, le=1)
    """SD of the error along each axis, m."""
    seed: int = Field(0, ge=0)


@dataclass(frozen=True, eq=False)
class Sample:
    run: Run
    thinning: Thinning
    units: pd.DataFrame
    """One row for each cell. The index, from 0, is its unit number."""
    times: Floats
    spike_units: Ints
    """The unit of each spike. A unit's spikes are in order of time."""
    tracking: Tracking

    @property
    def health(self) -> str:
        return "not recorded" if self.run.health is None else " ".join(self.run.health) or "sound"

    @property
    def provenance(self) -> str:
        attributes = self.run.attributes
        steps = " One second stands for one step." * (self.run.settings["agent"] == "abstract")
        return (
            f"Simulated data: no animal was recorded.{steps}\nHealth: {self.health}\n"
            f"Made by {attributes['versions']}; {attributes['backend']}.\n"
            f"Thinning: {self.thinning.model_dump_json()}\n\n{attributes['settings']}"
        )


def draw_sample(run: Run, thinning: Thinning) -> Sample:
    populations = chosen(run.populations.values(), thinning.populations, "--population")
    picked = [_pick_cells(run, population, thinning) for population in populations]
    if populations and not any(len(population.cells["id"]) for population, _ in picked):
        raise NeuromodelError(
            f"No recorded cell fires at {thinning.min_rate:g} Hz or more. Lower --min-rate."
        )
    expected = thinning.keep_spikes * sum(count for _, count in picked)
    check_memory(SPIKE_MEMORY * expected, "This export", THIN_MORE)

    times: list[Floats] = [np.zeros(0)]
    units, first = [np.zeros(0, np.int32)], 0
    for population, _ in picked:
        rng, ids = _stream(run, thinning, f"spikes {population.name}"), population.cells["id"]
        unit_of = np.full(population.size, -1, np.int32)
        unit_of[ids] = first + np.arange(len(ids))
        first += len(ids)
        for spikes in _pieces(run, population.name):
            own = unit_of[spikes.cells]
            keep = (own >= 0) & (rng.random(len(own)) < thinning.keep_spikes)
            times.append(spikes.times[keep])
            units.append(own[keep])
    tables = [_table(p) for p, _ in picked] or [pd.DataFrame(columns=["population", "kind", "cell"])]
    table = pd.concat(tables, ignore_index=True).rename_axis("unit")
    table = table.fillna(dict.fromkeys(table.select_dtypes(exclude="number"), ""))
    tracking = track(run, thinning.tracking_rate, thinning.tracking_noise, _stream(run, thinning, "tracking"))
    return Sample(run, thinning, table, np.concatenate(times), np.concatenate(units), tracking)


def _stream(run: Run, thinning: Thinning, purpose: str) -> np.random.Generator:
    return stream(int(run.attributes["seed"]), f"export {purpose}", thinning.seed)


def _pieces(run: Run, name: str) -> Iterator[Spikes]:
    inner = np.linspace(0, run.duration, run.spike_counts[name] // PIECE + 2)[1:-1]
    return (run.spikes(name, start, stop) for start, stop in pairwise([-np.inf, *inner, np.inf]))


def _pick_cells(run: Run, population: Population, thinning: Thinning) -> tuple[Population, int]:
    """The cells to export, and how many spikes they have."""
    counts = np.zeros(len(population.cells["id"]), int)
    for spikes in _pieces(run, population.name):
        counts += np.bincount(spikes.rows, minlength=len(counts))
    active = np.flatnonzero(counts >= thinning.min_rate * run.duration)
    rows = np.sort(_stream(run, thinning, f"cells {population.name}").permutation(active)[: thinning.cells])
    return population.select(rows), int(counts[rows].sum())


def _table(population: Population) -> pd.DataFrame:
    """A pair of numbers becomes the columns NAME_x and NAME_y, and any other array NAME_0, NAME_1..."""
    columns = {"population": population.name, "kind": population.kind, "cell": population.cells["id"]}
    for own, values in population.cells.items():
        name = f"cell_{own}" if own in RESERVED else own
        text = values.dtype.kind in "OSU"
        values = np.vectorize(_text, [object])(values) if text else values + 0  # True and false: 1 and 0.
        if values.ndim > 1:
            flat = values.reshape(len(values), prod(values.shape[1:])).T
            axes = "xy" if len(flat) == 2 else range(len(flat))
            columns |= {f"{name}_{axis}": one for axis, one in zip(axes, flat, strict=True)}
        elif own != "id":
            columns[name] = values
    return pd.DataFrame(columns)


def _text(value: str | bytes) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else value
