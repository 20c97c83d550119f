"""An object that moved: whether the circuit noticed, and where fields went."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from neuromodel._util.arrays import Floats
from neuromodel._util.spans import within
from neuromodel.measures.co_replay import CONJUNCTIVE_LAG, WINDOW, grid_position
from neuromodel.measures.moved_fields import MovedFields
from neuromodel.plots.style import INK, REPLAY, VECTOR, WALKED, WIDTH, shape
from neuromodel.plots.views import View

EXAMPLES = 6
MARGIN = 2.0


@dataclass(frozen=True, eq=False)
class Move:
    name: str
    before: View
    after: View

    @property
    def distance(self) -> float:
        return float(np.linalg.norm(self.after.objects[self.name] - self.before.objects[self.name]))


def moves(every: list[View]) -> Iterator[Move]:
    """The last move of each object that was in two places in one room."""
    for name in every[0].run.world.objects:
        there = [view for view in every if name in view.objects]
        pairs = (Move(name, *pair) for pair in pairwise(there))
        yield from [move for move in pairs if move.before.room == move.after.room and move.distance][-1:]


def novelty(move: Move, spikes: Floats) -> Figure:
    """From the move until just after the agent has met the object, or the novelty cell has fired."""
    run, time = move.after.run, move.after.start
    path = run.behaviour.between(time - MARGIN, move.after.stop)
    distances = np.linalg.norm(run.object_position(move.name, path.times) - path.positions, axis=1)
    met = path.times[(path.times > time) & (distances < run.settings["senses"]["object_range"])]
    stop = MARGIN + max([*met[:1], *spikes[spikes > time][:1]], default=path.times[-1])
    figure = Figure((WIDTH, 2.1))
    axes = figure.subplots()
    shown = path.times <= stop
    axes.plot(path.times[shown], 100 * distances[shown], color=INK, linewidth=1.2)
    axes.axvline(time, color=WALKED, linestyle="--", label="the move")
    axes.vlines(
        spikes, 0, 1, transform=axes.get_xaxis_transform(), color=VECTOR, label="novelty cell's spikes"
    )
    axes.set(
        xlim=(path.times[0], stop), ylim=(0, None), xlabel="time (s)", ylabel="distance from\nthe object (cm)"
    )
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def examples(move: Move, found: MovedFields) -> Figure | None:
    """Cells with an old and a new field, evenly spaced by how far the new one is from its replay spikes."""
    ranked = np.flatnonzero(found.gained)[np.argsort(found.from_replay, kind="stable")]
    ranked = ranked[np.isfinite(found.before.centres[ranked, 0])]
    if not len(ranked):
        return None
    run, count = move.after.run, min(EXAMPLES, len(ranked))
    rows = ranked[((np.arange(count) + 0.5) * len(ranked) / count).astype(int)]
    spikes = found.spikes.between(found.time, np.inf)
    replaying = within(spikes.times, run.replays(move.name)) & np.isin(spikes.rows, rows)
    times, owners = spikes.times[replaying], spikes.rows[replaying]
    places = grid_position(run, times - CONJUNCTIVE_LAG, WINDOW) if len(times) else np.zeros((0, 2))
    figure = Figure((WIDTH * count / EXAMPLES, 3 * (2 * shape(run.arena) + 0.3)))
    grid = figure.subplots(3, count, squeeze=False)
    for row, (old, replayed, new) in zip(rows, grid.T, strict=True):
        move.before.draw_rates(old, found.before.maps.rates[row])
        move.after.draw_rates(new, found.after.maps.rates[row])
        move.after.draw(replayed, "", ticks=False)
        replayed.plot(*places[owners == row].T, ".", color=REPLAY, markersize=5)
        replayed.plot(*found.after.centres[row], "+", color="black", markersize=9)
        replayed.set_title(f"{(owners == row).sum()} spikes", fontsize="small")
    for axes, label in zip(grid[:, 0], ("Old field", "Spikes in replay", "New field"), strict=True):
        axes.set_ylabel(label)
    return figure
