"""What the agent recalled when it was put down, and where it then went."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel.io.runs.run import Run
from neuromodel.measures.probes import ProbeScores, is_escape, score_probes
from neuromodel.measures.recall import Recalls, recalls
from neuromodel.plots.figures import Drawn, Panel, Target, side_by_side
from neuromodel.plots.style import FAILED, GRID, VECTOR, WALKED
from neuromodel.plots.views import View, as_run, recorded, views
from neuromodel.world.ways import shortest_way

ARROW_SCALE = 5


def probes(run: Run | str | Path, *, ax: Target = None) -> Drawn:
    """Draw the path of each probe from its start, a dot: blue if it succeeded, and orange if it failed.

    There is a panel for each room, and for each state of a world that changed between probes. Among walls,
    dashes show the shortest ways.

    Parameters
    ----------
    run
        A run with a probe phase, or its file.
    ax
        One Axes, whose space the panels share, or one for each panel. By default, a new figure.
    """
    scores = score_probes(run := as_run(run))
    shown = np.ones(len(scores.paths), bool)
    if not (panels := [panel for view in views(run) for panel in routes(view, scores, shown)]):
        raise NeuromodelError(f"{run.path} has no probes. Add a 'probe' phase to its experiment.")
    return side_by_side(panels, run.arena, ax)


def recall(run: Run | str | Path, *, ax: Target = None) -> Drawn:
    """Draw what the agent recalled within 200 ms of being put down, in a survey or at the start of a probe.

    The goal's vectors are arrows, at a fifth of their length. With several objects, dots show where the
    recalled vectors put each.

    Parameters
    ----------
    run
        A run of the spiking agent, with a probe or a survey, or its file.
    ax
        One Axes, whose space the panels share, or one for each panel. By default, a new figure.
    """
    run = as_run(run)
    starts, every = run.epochs("probe")[~is_escape(run)], views(run)
    if not (panels := [panel for kind in (arrows, placed) for view in every for panel in kind(view, starts)]):
        raise NeuromodelError(
            f"{run.path} shows no recall. That needs vector cells, and a survey or, in a single room, a "
            "probe that is no escape."
        )
    return side_by_side(panels, run.arena, ax)


def arrows(view: View, starts: Floats) -> Iterator[Panel]:
    """The recalled goal vectors of a survey, or else of probes with nothing but the goal to recall."""
    epochs = view.begun(view.run.epochs("survey"))
    if not len(epochs) and len(view.objects) == 1:
        epochs = view.begun(starts)
    if len(epochs) and "goal" in view.objects and recorded(view.run, "goal_vector"):
        yield partial(_arrows, view, recalls(view.run, epochs), epochs[0, 0])


def placed(view: View, starts: Floats) -> Iterator[Panel]:
    """Where the recalled vectors put each of several objects. Rooms get this only for a survey."""
    run = view.run
    epochs = view.begun(starts if run.world.rooms == 1 else starts[:0])
    epochs = epochs if len(epochs) else view.begun(run.epochs("survey"))
    names = [name for name in view.objects if recorded(run, f"{name}_vector")]
    if len(epochs) and names and set(view.objects) != {"goal"}:
        yield partial(_placed, view, {name: recalls(run, epochs, name) for name in names})


def routes(view: View, scores: ProbeScores, shown: Bools) -> Iterator[Panel]:
    epochs = view.run.epochs("probe")
    during = shown & (epochs[:, 0] >= view.start) & (epochs[:, 0] < view.stop)
    if during.any():
        yield partial(_routes, view, scores, during)


def _arrows(view: View, found: Recalls, time: float, axes: Axes) -> None:
    view.draw(axes, view.titled("goal vector recalled within 200 ms"))
    _walked_before(axes, view, time)
    some = np.isfinite(found.errors)
    axes.plot(*found.places[~some].T, "x", color=FAILED, markersize=5)
    if some.any():
        drawn = axes.quiver(
            *found.places[some].T,
            *found.recalled[some].T,
            100 * found.errors[some],
            angles="xy",
            scale_units="xy",
            scale=ARROW_SCALE,
            width=0.008,
            pivot="middle",
            cmap="viridis",
            clim=(0, 20),
            zorder=3,
        )
        axes.figure.colorbar(
            drawn, axes.inset_axes((1.03, 0.15, 0.035, 0.7)), label="error (cm)", extend="max"
        )


def _placed(view: View, found: dict[str, Recalls], axes: Axes) -> None:
    view.draw(axes, view.titled("objects as recalled within 200 ms"))
    decoded = {name: own.places + own.recalled for name, own in found.items()}
    for ends in view.run.world.wall_ends:
        first, second = (view.run.world.object_names[end] for end in ends)
        if first in decoded and second in decoded:
            lines = np.array([decoded[first], decoded[second]]).transpose(2, 0, 1)
            axes.plot(*lines, color=VECTOR, linewidth=0.7, alpha=0.6, zorder=8.5)
    axes.plot(*np.vstack(list(decoded.values())).T, ".", color=VECTOR, markersize=4, zorder=10)
    starts = next(iter(found.values())).places
    whole = np.isfinite(list(decoded.values())).all(axis=(0, 2))
    axes.plot(*starts[whole].T, "o", color=WALKED, markersize=4)
    axes.plot(*starts[~whole].T, "x", color=WALKED, markersize=5)


def _routes(view: View, scores: ProbeScores, during: Bools, axes: Axes) -> None:
    epochs, arena = view.run.epochs("probe"), view.layout.arena
    begun = during & view.holds(epochs[:, 0])
    title = f"probes: {scores.success[begun].sum()} of {begun.sum()} succeeded"
    if view.run.world.rooms > 1:
        title = f"right door: {scores.right_door[begun].sum()} of {begun.sum()}"
    view.draw(axes, view.titled(title if begun.any() else "no probe starts here"))
    for index in np.flatnonzero(during):
        colour, start = GRID if scores.success[index] else FAILED, scores.paths[index][0]
        axes.plot(*view.path(epochs[[index]]).T, color=colour, linewidth=1.2, zorder=3)
        if begun[index]:
            axes.plot(*start, "o", color=colour, markersize=4, zorder=3)
        if len(arena.solids) and (way := shortest_way(arena, start, view.layout.goal)) is not None:
            axes.plot(*way.T, "--", color=WALKED, linewidth=0.9)
    if view.run.world.rooms == 1 and not len(arena.solids):
        _walked_before(axes, view, epochs[during][0, 0])


def _walked_before(axes: Axes, view: View, time: float) -> None:
    axes.plot(*view.path(view.explored[view.explored[:, 0] < time]).T, color=WALKED, linewidth=0.8, alpha=0.4)
