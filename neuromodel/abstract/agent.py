"""The continuous agent of Methods 2, run by the same driver as the spiking circuit."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from neuromodel.abstract.integrators import DriftIntegrator, polar
from neuromodel.abstract.memory import PlaneMemory
from neuromodel.abstract.tracker import Replay, Tracker
from neuromodel.arrays import Floats, Ints
from neuromodel.experiment.agent import Mode, Senses
from neuromodel.progress import Progress
from neuromodel.recording import Population
from neuromodel.seeds import stream
from neuromodel.settings.experiment import Experiment
from neuromodel.world.course import unit

SEARCH_TURNING = 2.0
"""How fast the heading of an agent with no goal vector diffuses, in radians per √metre."""
_SAVED = {
    "agent": ("place", "heading", "steps"),
    "tracker": ("vectors", "anchors", "found"),
    "memory": ("counts", "places", "vectors", "held", "settled"),
}


class AbstractAgent:
    """Heads along its goal vector. Without one it searches until it meets a memory, as in Methods 7.

    Its noise comes in through the senses, so that both agents suffer the same. It has one code for position,
    which is lost only when every grid module is silenced.
    """

    step_time = 1.0
    backend = "numpy"
    populations: tuple[Population, ...] = ()

    def __init__(
        self,
        experiment: Experiment,
        arena_size: Floats | None = None,
    ) -> None:
        settings = experiment.abstract
        self.tick, self._seed, self._controls = settings.tick, experiment.seed, experiment.controls
        self._objects = experiment.world.object_names
        self._vector_names = [f"{name}_vector" for name in self._objects]
        self._grid_names = set(experiment.attractor_names) - set(self._vector_names)
        count = len(self._vector_names)
        self.memory = PlaneMemory(count, settings.radius, settings.capacity)
        self.tracker = Tracker(
            count, DriftIntegrator(), self.memory, settings.weight, stream(self._seed, "tracker")
        )
        self.place: Floats = np.zeros((count, 2))
        """Where the agent believes that it is, once for each object."""
        self.heading, self.steps = 0.0, 0
        self._replay: Replay

    def prepare(self, progress: Progress) -> None:
        """There is nothing slow to set up."""

    def start(self, position_cue: Floats) -> None:
        self.place = np.broadcast_to(position_cue, self.place.shape)

    def step(self, senses: Senses, mode: Mode, silenced: frozenset[str]) -> Floats | None:
        tracker, placed = self.tracker, not self._grid_names <= silenced
        tracker.encoding = placed and self._controls.plasticity and mode in (Mode.EXPLORE, Mode.REPLAY)
        tracker.retrieving = placed and self._controls.recurrence and mode in (Mode.EXPLORE, Mode.NAVIGATE)
        silent = np.array([name in silenced or mode is Mode.LIFTED for name in self._vector_names])
        grid_motion, vector_motion = (
            np.broadcast_to(motion, self.place.shape) for motion in (senses.grid_motion, senses.vector_motion)
        )
        self.steps += 1
        if mode is Mode.REPLAY_ONSET:
            self._replay = Replay(tracker, self.place, tracker.vectors)
        elif mode is Mode.REPLAY:
            self._replay.step(grid_motion, ~silent, vector_motion)
            self.memory.visit(self.place)
        else:
            self.start(self.place + grid_motion if senses.position_cue is None else senses.position_cue)
            tracker.update(self.place, vector_motion)
            for index, offset in senses.objects.items():
                tracker.discover(self.place, offset, np.arange(len(silent)) == index)
            tracker.vectors[silent] = np.nan
            tracker.encode(self.place)
        return self._choose_heading(senses) if mode is Mode.NAVIGATE else None

    def _choose_heading(self, senses: Senses) -> Floats:
        goal = self.tracker.vectors[0]
        if not np.isnan(goal).any():
            return unit(goal)
        rng, moved = stream(self._seed, "search", self.steps), np.linalg.norm(senses.grid_motion)
        self.heading = (
            rng.normal(self.heading, SEARCH_TURNING * np.sqrt(moved)) if moved else rng.uniform(0, 2 * np.pi)
        )
        return polar(np.array(self.heading), 1.0)

    def take_spikes(self) -> dict[str, tuple[Floats, Ints]]:
        return {}

    def trace(self, population: str, cells: Ints, steps: int) -> None:
        """There are no populations, and so none to trace."""

    def take_traces(self) -> dict[str, tuple[Floats, Floats]]:
        return {}

    def memories(self) -> dict[str, Any]:
        memory, found = self.memory, {}
        for index, name in enumerate(self._objects):
            count, capacity = memory.counts[index], memory.held.shape[1]
            oldest_first = np.arange(max(count - capacity, 0), count) % capacity
            found[f"{name}/position"] = memory.places[:, index, oldest_first].T
            found[f"{name}/vector"] = memory.vectors[index, oldest_first]
        return found

    def remember(self, memories: Mapping[str, Any]) -> None:
        memory = self.memory
        for index, name in enumerate(self._objects):
            newest = slice(-memory.held.shape[1], None)
            places, vectors = memories[f"{name}/position"][newest], memories[f"{name}/vector"][newest]
            count = memory.counts[index] = len(places)
            memory.places[:, index, :count], memory.vectors[index, :count] = places.T, vectors
            memory.held[index, :count] = memory.settled[index, :count] = True

    def _parts(self) -> dict[str, Any]:
        return {"agent": self, "tracker": self.tracker, "memory": self.memory}

    def state(self) -> dict[str, Any]:
        return {
            f"{part}.{name}": np.array(getattr(owner, name))
            for part, owner in self._parts().items()
            for name in _SAVED[part]
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        for part, owner in self._parts().items():
            for name in _SAVED[part]:
                setattr(owner, name, np.array(state[f"{part}.{name}"])[()])
