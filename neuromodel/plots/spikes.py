"""Spike rasters, of any populations."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.spans import difference, intersection, runs
from neuromodel.io.recording import Recording, Spikes
from neuromodel.io.runs.run import Run
from neuromodel.plots.figures import axes_for
from neuromodel.plots.style import GAP, INK, KINDS, REPLAY, SHADE, spoken
from neuromodel.plots.views import opened, recorded

MOST_TICKS = 20_000
"""In one band. More spikes than this are drawn as shades of rate."""
COLUMNS = 800


def names_in(source: Run | Recording) -> list[str]:
    """A run's recorded populations, or the kinds of cell in a recording."""
    if isinstance(source, Run):
        return [name for name in source.populations if recorded(source, name)]
    return list(dict.fromkeys(map(str, source.spikes.population.cells["kind"])))


def chosen(source: Run | Recording, wanted: str | Sequence[str] | None) -> list[str]:
    """The populations that have these names or kinds."""
    known, found = names_in(source), []
    if not known:
        raise NeuromodelError(
            f"{source} holds no spikes. Simulate it with the spiking agent, and record some."
        )
    for name in known if wanted is None else [wanted] if isinstance(wanted, str) else wanted:
        of_kind = [own for own in source.names(name) if own in known] if isinstance(source, Run) else []
        if name not in known and not of_kind:
            raise NeuromodelError(f"No cells of '{name}' were recorded. {suggest(name, known)}")
        found += [name] if name in known else of_kind
    if not found:
        raise NeuromodelError(f"Name a population to draw. Choose from: {', '.join(known)}.")
    return list(dict.fromkeys(found))


def duration(source: Run | Recording) -> tuple[float, float]:
    if isinstance(source, Run):
        return 0.0, source.duration
    ends = np.append(source.spikes.times[[0, -1]], source.tracking.times[[0, -1]])
    return ends.min(), np.nextafter(ends.max(), np.inf)


def raster(
    source: Run | Recording | str | Path,
    populations: str | Sequence[str] | None = None,
    *,
    start: float | None = None,
    stop: float | None = None,
    most_cells: int = 200,
    ax: Axes | None = None,
) -> Axes:
    """Draw a tick for each spike, with a band for each population.

    A band with too many spikes to tell apart shows its cells' rates in shades. A run's replays are tinted
    pink, and time in which a recording's cells were not observed is tinted orange.

    Parameters
    ----------
    source
        A run or its file, or a recording.
    populations
        Names, such as "goal_vector", or kinds, such as "grid". A recording has only kinds. By default, all.
    start, stop
        The time to show, s. By default, all of it.
    most_cells
        A larger population is shown by a fixed random sample of this many cells, in the order of their ids.
    ax
        The axes to draw on. By default, those of a new figure.
    """
    source = opened(source)
    names, (first, last) = chosen(source, populations), duration(source)
    start, stop = first if start is None else start, last if stop is None else stop
    if not max(start, first) < min(stop, last):
        raise NeuromodelError(
            f"Nothing lies from {start:g} to {stop:g} s. Choose from {first:g} to {last:g} s."
        )
    if most_cells < 1:
        raise NeuromodelError(f"'most_cells' is {most_cells}. It must be at least 1.")
    (axes,), labels = axes_for(ax, (9, max(3.5, 1 + 0.4 * len(names)))), []
    for band, (name, kind, spikes) in enumerate(_spikes(source, names, start, stop)):
        count = spikes.cell_count
        # At random, since evenly spaced cells of a sheet can all lie on one line.
        spikes = spikes.select(np.random.default_rng(0).permutation(count)[:most_cells])
        # Alone, a population has its rows numbered. Among others it has a band of height one.
        low, step = (-0.5, 1.0) if len(names) == 1 else (band + 0.05, 0.9 / spikes.cell_count)
        _band(axes, spikes, (start, stop), low, step, KINDS.get(kind, INK))
        labels.append(spoken(name))
    if len(names) == 1:
        sample = f"{spikes.cell_count:,} of " * (spikes.cell_count < count)
        axes.set(
            ylim=(-0.5, spikes.cell_count - 0.5),
            ylabel=f"{labels[0]} ({sample}{count:,} cell{'s' * (count > 1)})",
        )
        axes.locator_params("y", integer=True, min_n_ticks=1)
    else:
        axes.set_yticks(np.arange(len(names)) + 0.5, labels)
        axes.hlines(range(1, len(names)), start, stop, color=SHADE, linewidth=1, zorder=0)
        axes.set_ylim(len(names), 0)
        axes.tick_params("y", length=0)
    if isinstance(source, Run):
        shade(axes, intersection(source.epochs("replay"), [start, stop]), REPLAY)
    axes.set(xlim=(start, stop), xlabel="time (s)")
    axes.ticklabel_format(axis="x", useOffset=False, style="plain")
    return axes


def _spikes(
    source: Run | Recording, names: list[str], start: float, stop: float
) -> Iterator[tuple[str, str, Spikes]]:
    for name in names:
        if isinstance(source, Run):
            yield name, source.populations[name].kind, source.spikes(name, start, stop)
        else:
            yield name, name, source.cells_of(name).between(start, stop)


def _band(
    axes: Axes, spikes: Spikes, span: tuple[float, float], low: float, step: float, colour: str
) -> None:
    if len(spikes.times) <= MOST_TICKS:
        ticks(axes, spikes.times, low + step * (spikes.rows + 0.5), 0.8 * step, colour)
    else:
        columns = np.minimum(((spikes.times - span[0]) / np.ptp(span) * COLUMNS).astype(int), COLUMNS - 1)
        counts = np.bincount(spikes.rows * COLUMNS + columns, minlength=spikes.cell_count * COLUMNS)
        pixels = np.tile([*to_rgb(colour), 0], (spikes.cell_count, COLUMNS, 1))
        # On a log scale, or one interneuron would leave every other cell blank.
        top = np.log1p(np.quantile(counts[counts > 0], 0.98))
        pixels[..., 3] = np.minimum(np.log1p(counts) / top, 1).reshape(-1, COLUMNS)
        pixels = pixels.repeat(1 + 100 // len(pixels), axis=0)  # Or a few rows would blur into each other.
        axes.imshow(
            pixels,
            aspect="auto",
            origin="lower",
            extent=(*span, low, low + step * spikes.cell_count),
            zorder=2,
        )
    for rows, observed in spikes.observed_together():
        gaps = [(first, last - first) for first, last in difference(span, observed)]
        for first, after in runs(np.isin(np.arange(spikes.cell_count), rows)) if gaps else ():
            axes.broken_barh(gaps, (low + step * first, step * (after - first)), facecolor=GAP, zorder=0)


def ticks(axes: Axes, times: Floats, heights: Floats | Ints, length: float, colour: str) -> None:
    """All in one line with breaks, which draws quickly and is one object in a drawing program."""
    ends = heights[:, None] + [-length / 2, length / 2, np.nan]
    axes.plot(np.repeat(times, 3), ends.ravel(), color=colour, linewidth=0.7, solid_capstyle="projecting")


def shade(axes: Axes, spans: Floats, colour: str, alpha: float = 0.2, label: str = "") -> None:
    """Tint intervals of time, over the whole height."""
    if len(spans):
        bands, whole = [(first, last - first) for first, last in spans], axes.get_xaxis_transform()
        axes.broken_barh(bands, (0, 1), transform=whole, facecolor=colour, alpha=alpha, label=label, zorder=0)
