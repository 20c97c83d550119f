"""How much replay there is in each epoch, and in each animal."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuromodel.measures.replay.animals import Animals
from neuromodel.plots.style import GRID, INK, VECTOR, WALKED, WIDTH, literal


def by_epoch(events: pd.DataFrame, epochs: pd.DataFrame) -> Figure:
    """When the events came, and each epoch's share of replays beside its false-positive rate."""
    figure = Figure((WIDTH, 3))
    time, share = figure.subplots(1, 2, width_ratios=[2, 1])
    edges = np.linspace(events["start_s"].min(), events["stop_s"].max(), 81)
    for own, colour, label in (
        (events, "#c9ccd1", "candidates"),
        (events[events["replay"]], VECTOR, "replays"),
    ):
        time.hist(own["start_s"], list(edges), color=colour, label=label)
    for name, own in events.groupby("epoch", sort=False)["start_s"]:
        place = (own.median() - edges[0]) / np.ptp(edges)
        time.text(place, 1.02, literal(str(name)), color=GRID, ha="center", transform=time.transAxes)
    time.set(xlabel="time (s)", ylabel=f"events in {edges[1] - edges[0]:.3g} s", xlim=edges[[0, -1]])
    time.legend(loc="upper left", bbox_to_anchor=(1, 1))
    _intervals(share, epochs, "share", "candidates that are replay (%)")
    share.plot(
        100 * epochs["false_positive_rate"].to_numpy(),
        "_",
        color=WALKED,
        markersize=22,
        markeredgewidth=2,
        label="by chance",
    )
    share.set_ylim(0, None)
    share.legend(loc="lower right", bbox_to_anchor=(1, 1), borderpad=0)
    return figure


def by_animal(found: Animals) -> Figure:
    """A dot for each animal, beside the mean over animals."""
    places = {name: place for place, name in enumerate(found.epochs["epoch"])}
    labels = {
        "excess": "replay over chance\n(% of candidates)",
        "over_baseline": "the same, less that in the\nrest before the task",
    }
    labels = {
        column: label
        for column, label in labels.items()
        if column == "excess" or found.epochs[column].notna().any()
    }
    figure = Figure((len(labels) * min(WIDTH / 2, 2 + 1.1 * len(places)), 3.2))
    for axes, (column, label) in zip(
        figure.subplots(1, len(labels), squeeze=False)[0], labels.items(), strict=True
    ):
        axes.axhline(0, color=WALKED, linewidth=0.8)
        axes.plot(
            found.animals["epoch"].map(places) - 0.12, 100 * found.animals[column], "o", color=GRID, alpha=0.6
        )
        _intervals(axes, found.epochs, column, label)
    return figure


def _intervals(axes: Axes, epochs: pd.DataFrame, column: str, label: str) -> None:
    value, low, high = 100 * epochs[[column, f"{column}_low", f"{column}_high"]].to_numpy(float).T
    axes.vlines(range(len(epochs)), low, high, color=INK)
    axes.plot(value, "o", color=INK, zorder=3)
    axes.set_xticks(range(len(epochs)), map(literal, epochs["epoch"]), rotation=45 * (len(epochs) > 5))
    axes.set(ylabel=label, xlim=(-0.5, len(epochs) - 0.5))
