"""Where the agent walked, and what it imagined."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from neuromodel._util.arrays import Floats
from neuromodel.report.drawing import INK, Panel
from neuromodel.report.views import View, colour, spoken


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
        paths = [view.run.imagined.between(*event).positions for event in events]
        axes.add_collection(LineCollection(paths, color=colour(name), linewidth=0.7, alpha=0.6))
    path = view.path(view.explored)
    long = np.nansum(np.linalg.norm(np.diff(path, axis=0), axis=1)) > 15 * view.run.arena.size.max()
    axes.plot(*path.T, color=INK, linewidth=0.5 if long else 1.0)
