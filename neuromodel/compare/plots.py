"""The figures of a comparison."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuromodel.compare.changes import MapChange
from neuromodel.compare.content import Content
from neuromodel.compare.rings import RING, RINGS
from neuromodel.compare.statistics import IMPOSED, measures
from neuromodel.measures.intervals import Estimate
from neuromodel.measures.replay.detection import Replays
from neuromodel.measures.replay.paths import decode
from neuromodel.plots.style import GOAL, GRID, VECTOR, WALKED, extent, literal

SHOWN = 6


def _row(found: Replays) -> tuple[Figure, list[Axes]]:
    width, depth = found.recording.arena.size
    figure = Figure((13, 0.6 + 2.15 * np.clip(depth / width, 0.25, 1.2)))
    panels = list(figure.subplots(1, SHOWN))
    for axes in panels:
        axes.axis("off")
    return figure, panels


def example_maps(found: Replays) -> Figure:
    """Cells evenly spaced in the ranking by spatial information, highest first."""
    figure, panels = _row(found)
    maps, labels = found.cells.maps, found.cells.spikes.population.cells["label"]
    ranks = np.unique(np.linspace(0, len(labels) - 1, SHOWN).astype(int))
    for axes, cell in zip(panels, np.argsort(-maps.information)[ranks], strict=False):
        axes.imshow(maps.rates[cell], origin="lower", extent=extent(found.recording.arena), vmin=0)
        title = f"{labels[cell][-24:]}\n{maps.peaks[cell]:.0f} Hz, {maps.information[cell]:.1f} bits a spike"
        axes.set_title(title, fontsize=9, parse_math=False)
    return figure


def example_replays(found: Replays) -> Figure:
    """The replays with the longest continuous stretch, end to end."""
    figure, panels = _row(found)
    best = found.events[found.is_replay].nlargest(SHOWN, "distance_m")
    ran = found.motion.ran().positions
    for axes, (index, event) in zip(panels, best.iterrows(), strict=False):
        path = decode(found.bursts[index], found.cells.decoder)
        axes.plot(*ran[:: len(ran) // 4000 + 1].T, ".", color=WALKED, alpha=0.15, markersize=2)
        axes.plot(*found.paths[index].positions.T, color="black", linewidth=0.8)
        axes.scatter(path.positions[:, 0], path.positions[:, 1], c=path.times, cmap="cool", s=14, zorder=3)
        axes.plot(*found.recording.goals.T, "*", color=GOAL, markeredgecolor="black", markersize=10)
        axes.plot(
            event["animal_x_m"], event["animal_y_m"], "o", color="black", fillstyle="none", markersize=9
        )
        axes.set_aspect("equal")
        axes.set_title(f"{event['start_s']:.2f} s, {1000 * event['duration_s']:.0f} ms", fontsize=9)
    return figure


def distributions(real: Replays, model: Replays) -> Figure:
    figure = Figure((13, 4.4))
    sides = measures(real), measures(model)
    for axes, name in zip(figure.subplots(2, 4, sharey=True).ravel(), sides[0], strict=True):
        for side, label, colour in zip(sides, ("recording", "model"), ("black", GRID), strict=True):
            if len(side[name]):
                axes.ecdf(side[name], label=label, color=colour)
        axes.set(xlabel=f"{name}, {'imposed' if name in IMPOSED else 'predicted'}")
    figure.axes[0].legend()
    figure.supylabel("Share of replays", fontsize=10)
    return figure


def _intervals(axes: Axes, estimates: dict[str, Estimate], scale: float, label: str) -> None:
    values, low, high = scale * np.array([(e.value, e.low, e.high) for e in estimates.values()]).T
    axes.hlines(list(estimates), low, high, color="black")
    axes.plot(values, list(estimates), "o", color="black")
    axes.axvline(0, color=WALKED, linewidth=0.8)
    axes.set(xlabel=label, ylim=(len(values) - 0.5, -0.5))


def ranking(content: Content) -> Figure:
    figure = Figure((6.5, 2.3))
    behind = {rank.planner: rank.behind_best_m for rank in content.ranking}
    _intervals(figure.subplots(), behind, 100, "Energy score behind the best planner (cm)")
    return figure


def map_changes(change: MapChange) -> Figure:
    figure = Figure((10, 2.6))
    near, profile = figure.subplots(1, 2)
    groups = {"at the goal": change.goal, "elsewhere": change.elsewhere}
    estimates = {name: group.change_hz for name, group in groups.items()} | {
        "difference": change.difference_hz
    }
    _intervals(near, estimates, 1, "Change within 8 cm of the spike (Hz)")
    for (name, group), colour in zip(groups.items(), (VECTOR, "black"), strict=True):
        profile.plot(100 * RING * (np.arange(RINGS) + 0.5), group.profile_hz, "o-", color=colour, label=name)
    profile.axhline(0, color=WALKED, linewidth=0.8)
    profile.set(xlabel="Distance from the spike (cm)", ylabel="Change (Hz)")
    profile.legend()
    return figure


def effects(animals: pd.DataFrame, means: Mapping[str, Estimate]) -> Figure:
    """For each effect, a dot for each animal, and their mean with its interval."""
    columns = min(len(means), 3)
    rows = -(-len(means) // columns)
    figure = Figure((13 / 3 * columns, rows * (1.1 + 0.2 * len(animals))))
    names = [literal(str(name)) for name in animals.index]
    for number, (label, effect) in enumerate(means.items(), 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.axvline(0, color=WALKED, linewidth=0.8)
        axes.plot(animals[label], range(len(names)), "o", color=GRID)
        axes.plot([effect.low, effect.high], [len(names)] * 2, color="black")
        axes.plot(effect.value, len(names), "o", color="black")
        axes.set_yticks(range(len(names) + 1), [*names, "mean"])
        axes.set(xlabel=label, ylim=(len(names) + 0.5, -0.5))
    return figure
