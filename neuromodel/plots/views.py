"""Cuts a run into views: one room, for as long as nothing in it changes. No map mixes two of them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.spans import intersection, total
from neuromodel.io.recording import Recording
from neuromodel.io.runs.run import Run
from neuromodel.plots.style import CONJUNCTIVE, GOAL, GRID, INK, REPLAY, WALKED, extent, literal
from neuromodel.world.arena import Arena
from neuromodel.world.layout import Layout

MAX_POINTS = 60_000
LETTERS = {"landmark": "L", "reward": "R", "wall": ""}
COLOURS = {"forward_door": GRID, "back_door": CONJUNCTIVE}


@dataclass(frozen=True, eq=False)
class View:
    run: Run
    room: int
    start: float
    stop: float
    title: str
    """What tells it from the run's other views; empty if there are none."""
    previous: View | None = None
    """The same room before the change."""

    @cached_property
    def layout(self) -> Layout:
        return self.run.layout(self.start)

    @cached_property
    def objects(self) -> dict[str, Floats]:
        """The position of each object that is here."""
        every = zip(self.run.world.object_names, self.layout.positions[self.room], strict=True)
        return {name: position for name, position in every if np.isfinite(position).all()}

    @cached_property
    def explored(self) -> Floats:
        """One epoch of exploration can run on through a change, so these are cut and not picked."""
        epochs = self.run.epochs("explore")
        return intersection(epochs[self.run.room(epochs.mean(axis=1)) == self.room], [self.start, self.stop])

    def holds(self, times: Floats) -> Bools:
        return (times >= self.start) & (times < self.stop) & (self.run.room(times) == self.room)

    def begun(self, epochs: Floats) -> Floats:
        """The epochs that begin here."""
        return epochs[self.holds(epochs[:, 0])]

    def path(self, epochs: Floats) -> Floats:
        """Where the agent went in the epochs, broken by NaN between them and while it was in another room."""
        stride, pieces = 1 + len(self.run.behaviour.times) // MAX_POINTS, [np.zeros((0, 2))]
        for start, stop in epochs[(epochs[:, 0] < self.stop) & (epochs[:, 1] > self.start)]:
            part = self.run.behaviour.between(max(start, self.start), min(stop, self.stop))
            here = self.run.room(part.times) == self.room
            points = np.where(here[:, None], part.positions, np.nan)
            pieces += [points[:-1:stride], points[-1:], np.full((1, 2), np.nan)]
        return np.vstack(pieces)

    def titled(self, text: str) -> str:
        return f"{self.title}\n{text}" if self.title else text[:1].upper() + text[1:]

    def draw(self, axes: Axes, title: str | None, ticks: bool = True) -> None:
        """The outline, and the walls and objects as they stood."""
        draw_arena(axes, self.layout.arena, self.layout.positions[self.room, :1], title, ticks)
        if ticks and (wells := self.run.world.wells):
            axes.plot(*np.transpose(wells), "o", color=WALKED, fillstyle="none", markersize=5, zorder=1)
        if self.previous and "goal" in self.previous.objects:
            old, size = self.previous.objects["goal"], 13 if ticks else 8
            axes.plot(*old, "*", markerfacecolor="white", markeredgecolor=WALKED, markersize=size, zorder=8)
        for name, (x, y) in self.objects.items():
            kind = self.run.world.objects[name]
            if kind == "goal" or (kind == "wall" and not ticks):
                continue
            label = name[0].upper() if kind == "door" else name.replace(kind, LETTERS[kind])
            box = {"boxstyle": "square" if kind == "door" else "circle", "pad": 0.2, "linewidth": 0}
            axes.text(
                *(x, y, label),
                color="white",
                fontsize=8 if ticks else 6,
                fontweight="bold",
                ha="center",
                va="center_baseline",
                bbox=box | {"facecolor": COLOURS.get(name, INK)},
                clip_on=True,
                zorder=9,
            )

    def draw_rates(self, axes: Axes, rates: Floats, title: str = "") -> None:
        draw_rates(axes, self.run.arena, rates, title)
        self.draw(axes, None, ticks=False)


def draw_arena(axes: Axes, arena: Arena, goals: Floats, title: str | None, ticks: bool = True) -> None:
    left, right, bottom, top = extent(arena)
    axes.set(
        xlim=(left, right),
        ylim=(bottom, top),
        aspect="equal" if top - bottom > (right - left) / 20 else "auto",
    )
    if title is not None:
        axes.set_title(title)
    axes.spines[:].set_visible(arena.floor is None)
    if arena.floor is not None:
        _draw_floor(axes, arena)
    for wall in arena.walls:
        axes.plot(*wall.T, color="black", linewidth=4 if ticks else 2, solid_capstyle="round", zorder=8)
    axes.plot(*goals.T, "*", color=GOAL, markeredgecolor="black", markersize=15 if ticks else 9, zorder=9)
    if ticks:
        axes.set(xlabel="x (m)", ylabel="y (m)")
    else:
        axes.set(xticks=[], yticks=[])


def _draw_floor(axes: Axes, arena: Arena) -> None:
    """The outline. What lies outside it is covered, as far as images go."""
    for part in shapely.get_parts(shapely.box(*arena.low - 1, *arena.high + 1).difference(arena.floor)):
        rings = shapely.get_rings(shapely.orient_polygons(part))
        path = Outline.make_compound_path(*(Outline(shapely.get_coordinates(r), closed=True) for r in rings))
        axes.add_artist(PathPatch(path, facecolor="white", linewidth=0, zorder=0.5))
    axes.add_collection(LineCollection(arena.rings, color=INK, linewidth=1, clip_on=False), autolim=False)


def draw_rates(axes: Axes, arena: Arena, rates: Floats, title: str) -> None:
    peak = float(np.nanmax(rates, initial=0))
    axes.imshow(rates, origin="lower", extent=extent(arena), vmin=0, vmax=max(peak, 1), interpolation="none")
    axes.set_title(f"{literal(title)}{peak:.{int(peak < 9.5)}f} Hz", fontsize="small")


def as_run(source: Run | str | Path) -> Run:
    if isinstance(source, Recording):
        raise NeuromodelError("This plot takes a run. To draw replay in a recording, use 'plots.event'.")
    return source if isinstance(source, Run) else Run(source)


def opened(source: Run | Recording | str | Path) -> Run | Recording:
    return source if isinstance(source, Recording) else as_run(source)


def views(run: Run) -> list[View]:
    """By room, and then in order of time."""
    found = list[View]()
    for room in range(run.world.rooms):
        edges = [*run.changes(room).tolist(), np.inf]
        for index, (start, stop) in enumerate(pairwise(edges)):
            words = [f"room {room}"] * (run.world.rooms > 1)
            if index:
                words.append(f"after {_change(run, room, edges[index - 1], start)}")
            elif stop < np.inf:
                words.append(f"before {_change(run, room, start, stop)}")
            found.append(
                View(run, room, start, stop, ", ".join(words).capitalize(), found[-1] if index else None)
            )
    return found


def view_at(every: list[View], time: float) -> View:
    return next(view for view in every if view.holds(np.array([time]))[0])


def most_explored(every: list[View]) -> list[View]:
    return sorted(every, key=lambda view: -total(view.explored))


def recorded(run: Run, *names: str) -> bool:
    """Whether some cells of each of these populations were kept."""
    return bool(names) and all(n in run.populations and len(run.populations[n].cells["id"]) for n in names)


def colour(name: str) -> str:
    """Of the replays that carry an object."""
    return COLOURS.get(name, REPLAY)


def _change(run: Run, room: int, earlier: float, time: float) -> str:
    before, after = (run.layout(moment) for moment in (earlier, time))
    changed = np.flatnonzero(after.changed_from(before.positions)[room])
    names = {run.world.object_names[index].rstrip("ab") for index in changed}
    if len(names) != 1 or (before.standing != after.standing).any():
        return "the change"
    old, new = (layout.positions[room, changed[0], 0] for layout in (before, after))
    verb = "was added" if np.isnan(old) else "was removed" if np.isnan(new) else "moved"
    return f"{names.pop().replace('goal', 'the goal')} {verb}"
