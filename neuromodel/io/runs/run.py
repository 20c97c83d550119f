"""Reads a run's file."""

import tomllib
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import shapely
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel.io.recording import Lfp, Population, Spikes
from neuromodel.io.run_file import open_run
from neuromodel.settings.world import World
from neuromodel.world.arena import Arena
from neuromodel.world.layout import Layout
from neuromodel.world.trajectory import Trajectory


@dataclass(frozen=True, eq=False)
class Traces:
    times: Floats
    cells: Ints
    potentials: Floats
    """Volts, shape (times, cells)."""


class Run:
    """A finished run. Its large arrays stay on disk until they are asked for, and spikes and traces come one
    population and time window at a time.

    Parameters
    ----------
    path
        The run's HDF5 file.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._file = self.path.absolute()
        with open_run(self.path) as file:
            self.attributes: dict[str, Any] = dict(file.attrs)
            self.settings: dict[str, Any] = tomllib.loads(file.attrs["settings"])
            low, high = file["world/bounds"][:]
            self.arena = Arena(low, high, file["world/walls"][:], _floor(file.get("world/outline")))
            self.goal: Floats = file["world/goal"][:]
            self.duration = float(file["behaviour/time"][-1])
            self._spans = np.column_stack([file["epochs/start"][:], file["epochs/stop"][:]])
            self.labels: list[str] = list(file["epochs/label"].asstr()[:])
            self.health: list[str] | None = list(file["health"].asstr()[:]) if "health" in file else None
            """What went wrong in the circuit: nothing in a sound run, and None in a file that does not
            say."""
            self.notes: list[str] = list(file["notes"].asstr()[:]) if "notes" in file else []
            """What was dropped or assumed in reading its paths."""
            self.traced: list[str] = list(file.get("traces", []))
            self.snapshot_times: Floats = file["snapshots/time"][:] if "snapshots" in file else np.zeros(0)
            self.populations: dict[str, Population] = {}
            self.spike_counts: dict[str, int] = {}
            for name, group in file.get("populations", {}).items():
                cells = {column: values[:] for column, values in group["cells"].items()}
                self.populations[name] = Population(
                    name, group.attrs["kind"], int(group.attrs["size"]), cells
                )
                self.spike_counts[name] = len(group["spike_times"])

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @cached_property
    def behaviour(self) -> Trajectory:
        return Trajectory(**self.arrays("behaviour", times="time", positions="position"))

    @cached_property
    def imagined(self) -> Trajectory:
        return Trajectory(**self.arrays("truth", times="replay_time", positions="replay_position"))

    @cached_property
    def world(self) -> World:
        return World.model_validate(self.settings["world"])

    @cached_property
    def _placements(self) -> dict[str, Any]:
        return self.arrays("world/objects", time="time", room="room", id="id", position="position")

    def layout(self, time: float = 0.0) -> Layout:
        """Where the objects and walls are at a time.

        Parameters
        ----------
        time
            On the dataset's clock, s.
        """
        positions = np.full((self.world.rooms, len(self.world.objects), 2), np.nan)
        for when, room, index, position in zip(*self._placements.values(), strict=True):
            if when <= time:
                positions[room, index] = position
        barriers = np.full((len(self.world.barriers), 2, 2), np.nan)
        for when, index, ends in zip(*self._barriers.values(), strict=True):
            if when <= time:
                barriers[index] = ends
        bounds = Arena(self.arena.low, self.arena.high, floor=self.arena.floor)
        return Layout(bounds, positions, self.world.wall_ends, barriers)

    def changes(self, room: int = 0) -> Floats:
        """The times at which a room was set up: 0, and then each change of an object or of the barriers.

        Parameters
        ----------
        room
            Its number.
        """
        placed = self._placements["time"][self._placements["room"] == room]
        return np.unique([0.0, *placed, *self._barriers.get("time", ())])

    @cached_property
    def _barriers(self) -> dict[str, Any]:
        columns = {name: name for name in ("time", "id", "position")}
        return self.arrays("world/barriers", **columns) if self.world.barriers else {}

    @cached_property
    def _rooms(self) -> Ints:
        return self.arrays("behaviour", room="room")["room"]

    def room(self, times: ArrayLike) -> Ints:
        """The room that the agent is in at each time.

        Parameters
        ----------
        times
            On the dataset's clock, s.
        """
        if self.world.rooms == 1:
            return np.zeros(np.shape(times), int)
        return self._rooms[np.maximum(np.searchsorted(self.behaviour.times, np.add(times, 1e-9)) - 1, 0)]

    def object_position(self, name: str, times: Floats) -> Floats:
        """Where an object is at each time, in the agent's room; NaN while it is not there.

        Parameters
        ----------
        name
            An object, such as "goal" or "wall1a".
        times
            On the dataset's clock, s.
        """
        rows, rooms = self._placements, self.room(times)
        positions = np.full((len(times), 2), np.nan)
        for row in np.flatnonzero(rows["id"] == self.world.object_names.index(name)):
            positions[(times >= rows["time"][row]) & (rooms == rows["room"][row])] = rows["position"][row]
        return positions

    def replays(self, name: str = "goal") -> Floats:
        """The start and stop of the replays that carried an object's vector, or were free to.

        Parameters
        ----------
        name
            An object, such as "goal" or "wall1a".
        """
        events = self.epochs("replay")
        carried = self.arrays("truth/replays").get("object", np.full(len(events), -1))
        return events[np.isin(carried, [-1, self.world.object_names.index(name)])]

    def epochs(self, label: str | None = None) -> Floats:
        """The start and stop of each epoch with this label, or of all in the order of ``labels``: (n, 2).

        Parameters
        ----------
        label
            Such as "explore", "replay" or "probe".
        """
        return self._spans[[index for index, own in enumerate(self.labels) if label in (own, None)]]

    def names(self, kind: str) -> list[str]:
        """The populations of one kind, such as "grid".

        Parameters
        ----------
        kind
            The kind.
        """
        return [name for name, population in self.populations.items() if population.kind == kind]

    def spikes(self, name: str, start: float = -np.inf, stop: float = np.inf) -> Spikes:
        """The spikes of a population's recorded cells.

        Parameters
        ----------
        name
            The population, such as "grid_0".
        start, stop
            Only this window is read, s.
        """
        if name not in self.populations:
            hint = suggest(name, self.populations) if self.populations else "It holds no spikes."
            if (kept := self.settings["record"].get("populations")) is not None:
                hint = f"It was run with 'record.populations' = {kept}."
            raise NeuromodelError(f"{self.path} has no population '{name}'. {hint}")
        with self._group(f"populations/{name}") as group:
            span = _span(times := group["spike_times"], start, stop)
            return Spikes(self.populations[name], times[span], group["spike_cells"][span])

    def lfp(self, start: float = -np.inf, stop: float = np.inf) -> Lfp | None:
        """The hippocampal LFP, or None if the run has none.

        Parameters
        ----------
        start, stop
            Only this window is read, s.
        """
        with self._group("/") as root:
            if (signal := root.get("lfp/hippocampus")) is None:
                return None
            rate, begins = float(signal.attrs["rate"]), float(signal.attrs["start"])
            first, last = (
                np.ceil((np.array([start, stop]) - begins) * rate - 1e-6).clip(0, len(signal)).astype(int)
            )
            samples = signal.astype(np.float32)[first:last]
            return Lfp(samples[:, None] if samples.ndim == 1 else samples, rate, begins + first / rate)

    def traces(self, name: str, start: float = -np.inf, stop: float = np.inf) -> Traces:
        """The membrane potentials of a population's traced cells.

        Parameters
        ----------
        name
            The population.
        start, stop
            Only this window is read, s.
        """
        if name not in self.traced:
            raise NeuromodelError(f"{self.path} has no traces of '{name}'. Ask for them in 'record.traces'.")
        with self._group(f"traces/{name}") as group:
            span = _span(times := group["time"], start, stop)
            return Traces(times[span], group["cells"][:], group["potential"][span])

    def memory(self, name: str = "goal", snapshot: int | None = None) -> dict[str, Any]:
        """What was learned about an object by the end of the run, or by one of ``snapshot_times``.

        Parameters
        ----------
        name
            An object, such as "goal" or "wall1a".
        snapshot
            The number of a snapshot. By default, the end of the run.
        """
        with self._group("memory") as objects:
            if name not in objects:
                raise NeuromodelError(f"{self.path} has no object '{name}'. {suggest(name, objects)}")
            columns = list(objects[name])
        if snapshot is None:
            return self.arrays(f"memory/{name}")
        if not -(count := len(self.snapshot_times)) <= snapshot < count:
            raise NeuromodelError(
                f"{self.path} has {count} snapshots, and so no number {snapshot}. "
                "'record.snapshot_interval' sets how many are taken."
            )
        with self._group(f"snapshots/{name}") as group:
            edges = {c: np.cumsum([0, *group[f"{c}_count"][:]])[snapshot % count :] for c in columns}
            return {column: group[column][slice(*edges[column][:2])] for column in columns}

    def arrays(self, group: str, /, **names: str) -> dict[str, Any]:
        """Every array under a group by its path there, or only the named ones by their keywords.

        Parameters
        ----------
        group
            Its path in the file, such as "truth/replays".
        **names
            For each key of the result, the path of an array under the group.
        """
        with self._group(group) as node:
            paths: list[str] = []
            node.visit(paths.append)
            names = names or {path: path for path in paths if isinstance(node[path], h5py.Dataset)}
            return {key: node[path][:] for key, path in names.items()}

    def has(self, group: str) -> bool:
        """Whether the file holds a group or an array.

        Parameters
        ----------
        group
            Its path in the file.
        """
        with self._group("/") as root:
            return group in root

    @contextmanager
    def _group(self, name: str) -> Iterator[h5py.Group]:
        with open_run(self._file) as file:
            if file.attrs.get("fingerprint") != self.attributes.get("fingerprint"):
                raise NeuromodelError(f"{self.path} has been replaced by another run. Open it again.")
            if name not in file:
                raise NeuromodelError(f"{self.path} has no /{name}.")
            yield file[name]


def _floor(outline: h5py.Group | None) -> shapely.Polygon | None:
    if outline is None:
        return None
    outer, *holes = shapely.linearrings(outline["position"][:], indices=outline["ring"][:])
    return shapely.Polygon(outer, holes)


def _span(times: h5py.Dataset, start: float, stop: float) -> slice:
    return slice(bisect_left(times, start), bisect_left(times, stop))
