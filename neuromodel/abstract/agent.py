"""The continuous agent of Methods 2, run by the same driver as the spiking circuit."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.progress import Progress
from neuromodel._util.seeds import stream
from neuromodel.abstract.integrators import DriftIntegrator, polar
from neuromodel.abstract.loop import LoopCode
from neuromodel.abstract.memory import PlaneMemory
from neuromodel.abstract.steering import Steering
from neuromodel.abstract.tracker import Replay, Tracker
from neuromodel.abstract.wayfinder import Wayfinder
from neuromodel.experiment.agent import REPLAYING, Action, Condition, Cost, Mode, Senses, room_prefix
from neuromodel.io.recording import Population
from neuromodel.settings.experiment import Experiment
from neuromodel.world.layout import BACK, FORWARD

SEARCH_TURNING = 2.0
"""How fast the heading of an agent with no goal vector diffuses, in radians per √metre."""
LEARNING = (Mode.EXPLORE, Mode.REPLAY, Mode.ROOM_REPLAY)
_SAVED = {
    "AbstractAgent": ("place", "heading", "steps", "door"),
    "Wayfinder": ("habit", "whim", "doubt", "searching"),
    "LoopCode": ("room", "ahead", "stored"),
    "Tracker": ("vectors", "anchors", "found"),
    "PlaneMemory": ("counts", "places", "vectors", "held", "settled"),
}


class AbstractAgent:
    """Heads along its goal vector. Without one it searches until it meets a memory, as in Methods 7.

    Its noise comes in through the senses, so that both agents suffer the same. It has one code for position,
    which is lost only when every grid module is silenced.
    """

    step_time = 1.0
    backend = "numpy"
    populations: tuple[Population, ...] = ()

    def __init__(self, experiment: Experiment, arena_size: Floats) -> None:
        settings, self._world = experiment.abstract, experiment.world
        self.tick, self._seed, self._controls = settings.tick, experiment.seed, experiment.controls
        self._vector_names = [f"{name}_vector" for name in self._world.objects]
        self._grid_names = set(experiment.attractor_names) - set(self._vector_names)
        self.kinds = dict.fromkeys(sorted(self._grid_names), "grid") | dict.fromkeys(
            self._vector_names, "vector"
        )
        self.kinds |= {"room_vector": "ring"} if self._world.rooms > 1 else {}
        self.cost = Cost(160e6, 1, 3e-4, 14 * len(self._vector_names) * settings.capacity * self._world.rooms)
        count, self._tolerance = len(self._vector_names), settings.tolerance
        self.memories_by_room = [
            PlaneMemory(count, settings.radius, settings.capacity) for _ in range(self._world.rooms)
        ]
        self.trackers = [
            Tracker(count, DriftIntegrator(), memory, settings.weight, stream(self._seed, "tracker"))
            for memory in self.memories_by_room
        ]
        self.loop = LoopCode(self._world.rooms)
        self._steer = Steering(self._world.wall_ends, arena_size)
        self._wayfinder = Wayfinder(self.tick) if experiment.wayfinding else None
        self.place: Floats = np.zeros((count, 2))
        """Where the agent believes that it is, once for each object."""
        self.heading, self.steps, self.door = 0.0, 0, FORWARD
        self._replay: Replay | None = None

    @property
    def tracker(self) -> Tracker:
        return self.trackers[self.loop.here * self._controls.context]

    @property
    def memory(self) -> PlaneMemory:
        return self.memories_by_room[self.loop.here * self._controls.context]

    def edits(self) -> str:
        return ""

    def prepare(self, progress: Progress) -> None:
        """There is nothing slow to set up."""

    def start(self, senses: Senses) -> None:
        self.place = np.broadcast_to(senses.position_cue, self.place.shape)  # type: ignore[arg-type]
        if any(memory.counts.any() for memory in self.memories_by_room):
            self.step(senses, Condition(Mode.EXPLORE, encoding=False))

    def step(self, senses: Senses, condition: Condition) -> Action:
        mode, silenced = condition.mode, condition.silenced
        encoding = self._controls.plasticity and condition.encoding and mode in LEARNING
        retrieving = self._controls.recurrence and mode in (Mode.EXPLORE, Mode.NAVIGATE)
        self.loop.step(senses, "room_vector" in silenced, retrieving, encoding and mode is not Mode.REPLAY)
        self.steps += 1
        tracker, placed = self.tracker, not self._grid_names <= silenced
        tracker.encoding, tracker.retrieving = placed and encoding, placed and retrieving
        silent = np.array([name in silenced or mode is Mode.LIFTED for name in self._vector_names])
        action = Action(mode)
        if mode in REPLAYING:
            self._imagine(senses, condition, silent)
        elif mode is not Mode.ROOM_REPLAY:
            self._replay = None
            action.surprised = self._walk(senses, silent)
        if condition.steering:
            action.heading = self._choose_heading(senses, condition.target)
        elif self._wayfinder:
            self._wayfinder.stop()
        return action

    def _imagine(self, senses: Senses, condition: Condition, silent: Bools) -> None:
        tracker = self.tracker
        if not self._replay:
            remote = condition.mode is Mode.REPLAY_CUE
            self._replay = tracker.replay(False) if remote else Replay(tracker, self.place, tracker.vectors)
        if condition.mode is Mode.REPLAY:
            carried = (np.arange(len(silent)) == condition.carried) | (condition.carried is None)
            grid, vector = (
                np.broadcast_to(m, self.place.shape) for m in (senses.grid_motion, senses.vector_motion)
            )
            self._replay.step(grid, carried & ~silent, vector)
            self.memory.visit(self.place)

    def _walk(self, senses: Senses, silent: Bools) -> tuple[int, ...]:
        """Returns the objects that it finds to have moved."""
        tracker, surprised = self.tracker, []
        place = self.place + senses.grid_motion if senses.position_cue is None else senses.position_cue
        self.place = np.broadcast_to(place, self.place.shape)
        tracker.update(self.place, np.broadcast_to(senses.vector_motion, self.place.shape))
        for index, offset in senses.objects.items():
            own = np.arange(len(silent)) == index
            if tracker.encoding and not silent[index]:
                moved = np.linalg.norm(self.place[index] + offset - tracker.anchors[index]) > self._tolerance
                if moved and tracker.found[index]:
                    surprised.append(index)
                    if self._controls.forgetting:
                        self.memory.erase(index)
                tracker.discover(self.place, offset, own)
            tracker.vectors[index] = offset
        tracker.vectors[silent] = np.nan
        tracker.encode(self.place)
        return tuple(surprised)

    def _choose_heading(self, senses: Senses, target: int | None) -> Floats:
        moved = np.linalg.norm(senses.grid_motion)
        if not moved:
            self.door = int(stream(self._seed, "door", self.steps).choice([FORWARD, BACK]))
        target = self.loop.target(self.door) if self._world.rooms > 1 else target
        if self._wayfinder:
            vector = np.full(2, np.nan) if target is None else self.tracker.vectors[target]
            return self._wayfinder(vector, senses, stream(self._seed, "search", self.steps))
        if target is not None and np.isfinite(self.tracker.vectors[target]).all():
            return self._steer(self.tracker.vectors, target)
        rng = stream(self._seed, "search", self.steps)
        self.heading = (
            rng.normal(self.heading, SEARCH_TURNING * np.sqrt(moved)) if moved else rng.uniform(0, 2 * np.pi)
        )
        return polar(np.array(self.heading), 1.0)

    def last_spikes(self, population: str) -> tuple[Floats, Ints]:
        raise NeuromodelError("The abstract agent has no spiking populations.")

    def health(self) -> list[str]:
        return []

    def take_spikes(self) -> dict[str, tuple[Floats, Ints]]:
        return {}

    def trace(self, population: str, cells: Ints, steps: int) -> None:
        """There are no populations, and so none to trace."""

    def take_traces(self) -> dict[str, tuple[Floats, Floats]]:
        return {}

    def take_lfp(self) -> None:
        """There are no currents, and so no LFP."""

    def memories(self) -> dict[str, Any]:
        found = {"room_vector/ahead": self.loop.stored.copy()} if self._world.rooms > 1 else {}
        for name, index, memory, tracker in self._shelves():
            count, capacity = memory.counts[index], memory.held.shape[1]
            oldest_first = np.arange(max(count - capacity, 0), count) % capacity
            found[f"{name}/position"] = memory.places[:, index, oldest_first].T
            found[f"{name}/vector"] = memory.vectors[index, oldest_first]
            found[f"{name}/found_at"] = tracker.anchors[index : index + tracker.found[index]]
        return found

    def remember(self, memories: Mapping[str, Any]) -> None:
        self.loop.stored[:] = memories.get("room_vector/ahead", np.nan)
        for name, index, memory, tracker in self._shelves():
            newest = slice(-memory.held.shape[1], None)
            places, vectors = memories[f"{name}/position"][newest], memories[f"{name}/vector"][newest]
            count = memory.counts[index] = len(places)
            memory.places[:, index, :count], memory.vectors[index, :count] = places.T, vectors
            memory.held[index, :count] = memory.settled[index, :count] = True
            for anchor in memories.get(f"{name}/found_at", ()):
                tracker.anchors[index], tracker.found[index] = anchor, True

    def _shelves(self) -> Iterator[tuple[str, int, PlaneMemory, Tracker]]:
        for room, (memory, tracker) in enumerate(zip(self.memories_by_room, self.trackers, strict=True)):
            for index, name in enumerate(self._world.objects):
                yield room_prefix(self._world, room) + name, index, memory, tracker

    def _saved(self) -> Iterator[tuple[str, Any, str]]:
        owners = [self, self.loop, *self.trackers, *self.memories_by_room]
        owners += [self._wayfinder] * bool(self._wayfinder)
        for number, owner in enumerate(owners):
            for name in _SAVED[type(owner).__name__]:
                yield f"{number}.{name}", owner, name

    def state(self) -> dict[str, Any]:
        return {key: np.array(getattr(owner, name)) for key, owner, name in self._saved()}

    def restore(self, state: Mapping[str, Any]) -> None:
        for key, owner, name in self._saved():
            setattr(owner, name, np.array(state[key])[()])
