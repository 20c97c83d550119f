"""Where the agent walked, and what it imagined."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from neuromodel._util.arrays import Floats
from neuromodel._util.spans import within
from neuromodel.io.recording import Recording
from neuromodel.io.runs.run import Run
from neuromodel.plots.figures import Drawn, Panel, Target, side_by_side
from neuromodel.plots.style import GRID, INK, WALKED, literal, spoken
from neuromodel.plots.views import MAX_POINTS, View, colour, draw_arena, opened, views


def paths(source: Run | Recording | str | Path, *, ax: Target = None) -> Drawn:
    """Draw where the animal went, in black.

    A run's imagined paths are in colour, with a panel for each room or for each object that was replayed.
    A recording's path is grey outside its task or its arena, and its track is blue.

    Parameters
    ----------
    source
        A run or its file, or a recording.
    ax
        One Axes, whose space the panels share, or one for each panel. By default, a new figure.
    """
    source = opened(source)
    panels = list(walks(views(source))) if isinstance(source, Run) else [partial(_tracked, source)]
    return side_by_side(panels, source.arena, ax)


def tracked_samples(recording: Recording) -> tuple[Floats, Floats]:
    """Few enough times and positions to draw, with NaN at each gap so that no line bridges it."""
    stride = 1 + len(recording.tracking.times) // MAX_POINTS
    times, points = recording.tracking.times[::stride], recording.tracking.positions[::stride]
    part = np.searchsorted(recording.tracked.ravel(), times, side="right")
    points, gaps = np.where(part[:, None] % 2, points, np.nan), 1 + np.flatnonzero(np.diff(part))
    return np.insert(times, gaps, times[gaps]), np.insert(points, gaps, np.nan, axis=0)


def _tracked(recording: Recording, axes: Axes) -> None:
    draw_arena(axes, recording.arena, recording.goals, "Tracked path")
    times, points = tracked_samples(recording)
    axes.plot(*points.T, color=WALKED, linewidth=0.4, alpha=0.6)
    mapped = within(times, recording.task) & recording.arena.contains(points)
    axes.plot(*np.where(mapped[:, None], points, np.nan).T, color=INK, linewidth=0.4)
    for line in [*recording.tracks.values(), *(recording.graph.segments if recording.graph else ())]:
        axes.plot(*line.T, color=GRID, linewidth=2, alpha=0.8)
    for name, (x, y) in recording.graph.nodes.items() if recording.graph else ():
        box = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
        axes.annotate(
            literal(name),
            (x, y),
            (0, 5),
            textcoords="offset points",
            color=GRID,
            fontsize="x-small",
            ha="center",
            bbox=box,
        )
    axes.autoscale()  # What lies outside the arena is the likeliest to be wrong.


def walks(every: list[View]) -> Iterator[Panel]:
    """A panel for each room, or in a single room one for each object that was replayed."""
    world = every[0].run.world
    carrying = {name: every[0].run.replays(name) for name in world.objects}
    for view in every:
        replays = {name: events for name in carrying if len(events := view.begun(carrying[name]))}
        if world.rooms == 1 and len(world.objects) > 1 and replays:
            for name, events in sorted(replays.items(), key=lambda item: item[1][0, 0]):
                yield partial(_walk, view, {name: events}, f"{_count(len(events))} of {spoken(name)}")
        elif replays:
            count = _count(len(view.begun(view.run.epochs("replay"))))
            yield partial(_walk, view, replays, f"walked path and {count}")
        elif len(view.explored) or view.start == 0:
            yield partial(_walk, view, {}, "walked path")


def _count(replays: int) -> str:
    return f"{replays} replay{'s' * (replays != 1)}"


def _walk(view: View, replays: Mapping[str, Floats], title: str, axes: Axes) -> None:
    view.draw(axes, view.titled(title))
    for name, events in replays.items():
        lines = [view.run.imagined.between(*event).positions for event in events]
        axes.add_collection(LineCollection(lines, color=colour(name), linewidth=0.7, alpha=0.6))
    path = view.path(view.explored)
    long = np.nansum(np.linalg.norm(np.diff(path, axis=0), axis=1)) > 15 * view.run.arena.size.max()
    axes.plot(*path.T, color=INK, linewidth=0.5 if long else 1.0)
