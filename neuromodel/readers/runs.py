"""A simulated run as a recording, so that its spikes go through the same analysis as real ones."""

from collections.abc import Mapping

import numpy as np

from neuromodel.arrays import Floats, Ints
from neuromodel.dataset.run import Run
from neuromodel.errors import NeuromodelError
from neuromodel.measures.firing import QUICK
from neuromodel.measures.rate_maps import within
from neuromodel.measures.spans import intersection, union
from neuromodel.readers.cleaning import clean_spikes
from neuromodel.readers.raw import RawSpikes
from neuromodel.recording import Recording, Spikes
from neuromodel.seeds import stream
from neuromodel.settings.analysis import Analysis

SAMPLED = {"conjunctive": 3000, "grid": 50, "vector": 300}
"""Cells taken from each population of these kinds."""


def with_field(run: Run, spikes: Spikes) -> Ints:
    """The rows of the cells for which, while the agent moves, one spike in four follows another within 60 ms.

    The others only answer the recall cue, once in a theta cycle, as no real place cell does.
    """
    moving = within(spikes.times, _moving(run))
    order = np.argsort(spikes.rows[moving], kind="stable")
    rows, times = spikes.rows[moving][order], spikes.times[moving][order]
    quick = (np.diff(rows) == 0) & (np.diff(times) < QUICK)
    counts = np.bincount(rows)
    return np.flatnonzero(np.bincount(rows[1:][quick], minlength=len(counts)) > counts / 4)


def _moving(run: Run) -> Floats:
    return union(np.vstack([run.epochs("explore"), run.epochs("probe")]))


def from_run(
    run: Run, analysis: Analysis | None = None, sampled: Mapping[str, int] = SAMPLED, fields_only: bool = True
) -> Recording:
    """Conjunctive cells take the part of place cells. The run's own record of its replays is not used."""
    analysis = analysis or Analysis()
    if not run.names("conjunctive"):
        raise NeuromodelError(f"{run.path} has no conjunctive spikes. Simulate it with the spiking agent.")
    labels: list[str] = []
    kinds: list[str] = []
    times, rows, awake = [], [], run.duration
    for kind, count in sampled.items():
        for name in run.names(kind):
            spikes = run.spikes(name)
            if kind == "conjunctive":
                awake = spikes.times.min(initial=awake)
            fired = (
                with_field(run, spikes) if fields_only and kind == "conjunctive" else np.unique(spikes.rows)
            )
            spikes = spikes.select(stream(analysis.seed, name).permutation(fired)[:count])
            times.append(spikes.times)
            rows.append(spikes.rows + len(labels))
            labels += [f"{name}.{cell}" for cell in spikes.population.cells["id"]]
            kinds += [kind] * spikes.cell_count
    if awake == run.duration:
        raise NeuromodelError(f"The agent of {run.path} never met an object, so no conjunctive cell fired.")
    notes = [
        f"Simulated data. Conjunctive cells{' with a field' * fields_only} take the part of place cells.",
        f"Rate maps begin at {awake:.1f} s: conjunctive cells are silent until an object has been met.",
    ]
    cells = clean_spikes(RawSpikes(labels, np.concatenate(times), np.concatenate(rows), kinds), notes)
    moving = _moving(run)
    return Recording(
        run.settings["name"],
        cells,
        run.behaviour,
        union(np.vstack([moving, run.epochs("rest"), run.epochs("replay")])),
        intersection(moving, [awake, run.duration]),
        run.arena,
        goals=run.goal[None],
        analysis=analysis,
        notes=tuple(notes),
    )
