"""The world in motion: moves the body, works out what it senses, steps the agent, and logs what happened."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.experiment.agent import Agent, Condition, Mode, Senses
from neuromodel.experiment.scene import Scene
from neuromodel.experiment.script import Act
from neuromodel.settings.phases import Phase
from neuromodel.world.layout import Layout
from neuromodel.world.scenery import grid_shift

STILL = np.zeros(2)


@dataclass
class Situation:
    """Everything about the world and the protocol that changes. It is plain data, so that it can be saved."""

    position: Floats
    seen: Floats
    """Where each object of each room was when it was last sensed, or NaN."""
    seen_from: Floats
    """The nearest that the agent has come to it there."""
    room: int = 0
    steps: int = 0
    phase: int = 0
    bout: int = 0
    epochs: list[tuple[float, float, str]] = field(default_factory=list)
    replayed: list[tuple[int, int, Floats]] = field(default_factory=list)
    """The room, the object (or -1) and the path of each replay, until that object is found to have moved."""


class Stage:
    def __init__(self, scene: Scene, agent: Agent) -> None:
        self.experiment, self.scene, self.agent = scene.experiment, scene, agent
        self.now = Situation(scene.start, *np.full((2, *scene.layout.positions.shape), np.nan))
        self.rng: np.random.Generator
        self._log: dict[str, list[Any]] = defaultdict(list)
        world = self.experiment.world
        walls = (f"{name}_vector" for name, kind in world.objects.items() if kind == "wall")
        self._always_silent = frozenset(() if self.experiment.controls.wall_cells else walls)
        self._shifts = [grid_shift(room, scene.arena) for room in range(world.rooms)]

    @property
    def phase(self) -> Phase:
        return self.experiment.phases[self.now.phase]

    @property
    def act(self) -> Act:
        return self.scene.acts[self.now.phase]

    @property
    def time(self) -> float:
        return round(self.now.steps * self.agent.step_time, 9)

    def steps_in(self, seconds: float) -> int:
        return int(np.ceil(seconds / self.agent.tick - 1e-9))

    def objects_in_range(self) -> dict[int, Floats]:
        offsets = self.act.layout.positions[self.now.room] - self.now.position
        limit = self.experiment.senses.object_range**2
        return {
            index: offsets[index] for index, (x, y) in enumerate(offsets.tolist()) if x * x + y * y < limit
        }

    def walk(
        self, mode: Mode, to: Floats | None = None, clear: frozenset[str] = frozenset()
    ) -> Floats | None:
        """One step of the body, which stays put by default. Returns the agent's heading."""
        now = self.now
        motion = STILL if to is None else to - now.position
        if to is not None:
            now.position = to
        objects = {} if self.phase.hide_objects else self.objects_in_range()
        for index in objects:
            self._note(index)
        senses = Senses(
            self._felt(motion),
            self._felt(motion),
            now.position + self._shifts[now.room] if self.experiment.controls.position_cue else None,
            objects,
            self.scene.scenery.seen(now.room, now.position),
            now.room,
        )
        return self._step(senses, mode, clear)

    def imagine(
        self, mode: Mode, carried: int | None, grid_motion: Floats = STILL, vector_motion: Floats = STILL
    ) -> None:
        """One step with the body still and the senses shut off."""
        self._step(Senses(self._felt(grid_motion), self._felt(vector_motion)), mode, carried=carried)

    def turn_rooms(self, mode: Mode, rooms: float) -> None:
        """One step of the way through a door, in which nothing else is sensed."""
        self._step(Senses(STILL, STILL, room_motion=rooms), mode)

    def epoch(self, label: str, start: float, join: bool = True) -> None:
        """Label the time from ``start`` until now, joined to the last epoch if that has the same label."""
        epochs = self.now.epochs
        if join and epochs and epochs[-1][2] == label:
            start = epochs.pop()[0]
        if self.time > start:
            epochs.append((start, self.time, label))

    def log(self, name: str, *rows: Any) -> None:
        self._log[name].extend(rows)

    def log_position(self) -> None:
        self.log("behaviour/time", self.time)
        self.log("behaviour/position", self.now.position)
        if self.experiment.world.rooms > 1:
            self.log("behaviour/room", self.now.room)

    def log_objects(self, layout: Layout, before: Floats | float = np.nan) -> None:
        """A row for each object that is not where it was."""
        for room, index in np.argwhere(layout.changed_from(before)):
            row = {"time": self.time, "id": index, "room": room, "position": layout.positions[room, index]}
            for name, value in row.items():
                self.log(f"world/objects/{name}", value)

    def take_log(self) -> dict[str, Floats]:
        log, self._log = self._log, defaultdict(list)
        return {name: np.array(rows) for name, rows in log.items()}

    def _step(
        self, senses: Senses, mode: Mode, clear: frozenset[str] = frozenset(), carried: int | None = None
    ) -> Floats | None:
        phase, whole = self.phase, self.phase.silence_share == 1
        condition = Condition(
            mode,
            clear.union(self._always_silent, phase.silence if whole else ()),
            frozenset(() if whole else ((name, phase.silence_share) for name in phase.silence)),
            phase.learn and (self.experiment.controls.latent or bool(np.isfinite(self.now.seen[-1, 0, 0]))),
            carried,
        )
        heading = self.agent.step(senses, condition)
        self.now.steps += 1
        self.log_position()
        return heading

    def _note(self, index: int) -> None:
        """Keep what a replay planner may know of a sensed object."""
        now, key = self.now, (self.now.room, index)
        position = self.act.layout.positions[key]
        if moved := not np.array_equal(position, now.seen[key]):
            now.replayed = [replay for replay in now.replayed if tuple(replay[:2]) != key]
            for ends in self.act.layout.wall_ends:
                if index in ends and np.isfinite(now.seen[key]).all():
                    now.seen[now.room, ends] = np.nan  # The other end has to be found again.
        if moved or np.hypot(*(position - now.position)) < np.hypot(*(position - now.seen_from[key])):
            now.seen[key], now.seen_from[key] = position, now.position

    def _felt(self, motion: Floats) -> Floats:
        if noise := self.experiment.senses.motion_noise:
            return motion + self.rng.normal(0, noise * np.sqrt(np.hypot(*motion)), 2)
        return motion
