"""Where the agent walked, what it imagined, what it recalled and where it went."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuromodel.dataset.run import Run
from neuromodel.measures.probes import ProbeScores
from neuromodel.measures.recall import Recalls
from neuromodel.report.drawing import FAILED, GRID, REPLAY, WALKED, draw_arena

ARROW_SCALE = 5
MAX_POINTS = 60_000


def overview(run: Run, recalls: Recalls | None, scores: ProbeScores) -> Figure:
    panels = 1 + (recalls is not None) + bool(scores.paths)
    figure = Figure((4.2 * panels + 0.6 * (recalls is not None), 4.5))
    axes = iter(figure.subplots(1, panels, squeeze=False)[0])

    first = next(axes)
    replays = run.epochs("replay")
    draw_arena(
        first,
        run.arena,
        run.goal,
        f"Walked path and {len(replays)} replays" if len(replays) else "Walked path",
    )
    for epoch in replays:
        first.plot(*run.imagined.between(*epoch).positions.T, color=REPLAY, linewidth=0.7, alpha=0.7)
    _walked(first, run, "#333333")
    if recalls:
        _recalled(figure, next(axes), run, recalls)
    if scores.paths:
        last = next(axes)
        draw_arena(
            last, run.arena, run.goal, f"Probes: {scores.success.sum()} of {len(scores.paths)} succeeded"
        )
        _walked(last, run, WALKED, alpha=0.4)
        for path, success in zip(scores.paths, scores.success, strict=True):
            last.plot(
                *path.T, "-o", color=GRID if success else FAILED, linewidth=1.2, markevery=[0], markersize=4
            )
    return figure


def _walked(axes: Axes, run: Run, colour: str, alpha: float = 1) -> None:
    stride = 1 + len(run.behaviour.times) // MAX_POINTS
    width = 1.0 if run.duration < 400 else 0.5
    for epoch in run.epochs("explore"):
        axes.plot(
            *run.behaviour.between(*epoch).positions[::stride].T, color=colour, linewidth=width, alpha=alpha
        )


def _recalled(figure: Figure, axes: Axes, run: Run, recalls: Recalls) -> None:
    draw_arena(axes, run.arena, run.goal, "Goal vector recalled within 200 ms")
    _walked(axes, run, WALKED, alpha=0.4)
    found = np.isfinite(recalls.errors)
    axes.plot(*recalls.places[~found].T, "x", color=FAILED, markersize=5)
    if found.any():
        arrows = axes.quiver(
            *recalls.places[found].T,
            *recalls.recalled[found].T,
            100 * recalls.errors[found],
            angles="xy",
            scale_units="xy",
            scale=ARROW_SCALE,
            width=0.008,
            pivot="middle",
            cmap="viridis",
            clim=(0, 20),
            zorder=3,
        )
        figure.colorbar(arrows, ax=axes, label="error (cm)", shrink=0.7, extend="max")
