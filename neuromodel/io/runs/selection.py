"""Which cells a run records."""

from collections.abc import Iterable, Sequence

import numpy as np

from neuromodel._util.arrays import Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.seeds import stream
from neuromodel.experiment.names import named
from neuromodel.io.recording import Population
from neuromodel.settings.experiment import Experiment

SHEETS = ("grid", "attractor", "integrator")


def chosen(populations: Iterable[Population], wanted: Sequence[str] | None, setting: str) -> list[Population]:
    """The populations with these names or kinds, or with None, all."""
    populations = list(populations)
    if wanted is None:
        return populations
    names = named({p.name: p.kind for p in populations}, wanted, setting)
    return [p for p in populations if p.name in names]


def traced_cells(experiment: Experiment, populations: Sequence[Population]) -> dict[str, Ints]:
    traced: dict[str, set[int]] = {}
    for entry in experiment.record.traces:
        name, colon, cell = (part.strip() for part in entry.partition(":"))
        for population in chosen(populations, [name], "record.traces"):
            if colon and not (cell.isdecimal() and len(cell) < 10 and int(cell) < population.size):
                raise NeuromodelError(
                    f"'record.traces' names '{entry}'. Give a cell from 0 to {population.size - 1}."
                )
            cells = [int(cell)] if colon else _sample(experiment, population, experiment.record.trace_cells)
            traced.setdefault(population.name, set()).update(cells)
    return {name: np.array(sorted(cells), np.int32) for name, cells in traced.items()}


def recorded_cells(experiment: Experiment, populations: Sequence[Population]) -> list[Population]:
    """The recorded populations, each cut down to a sample that holds its traced cells."""
    record, traced = experiment.record, traced_cells(experiment, populations)
    wanted = {population.name for population in chosen(populations, record.populations, "record.populations")}
    recorded = []
    for population in populations:
        count = record.sheet_cells if population.kind in SHEETS else record.other_cells
        if population.kind == "interneuron" and "phase" in population.cells:
            count = record.sheet_cells // 8
        cells = _sample(experiment, population, count if population.name in wanted else 0)
        if population.name in wanted or population.name in traced:
            recorded.append(population.select(np.union1d(cells, traced.get(population.name, cells))))
    return recorded


def _sample(experiment: Experiment, population: Population, count: int | None) -> Ints:
    return stream(experiment.seed, f"record {population.name}").permutation(population.size)[:count]
