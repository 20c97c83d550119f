"""The world in motion: moves the body, works out what it senses, steps the agent, and logs what happened."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from neuromodel.arrays import Floats
from neuromodel.experiment.agent import Agent, Mode, Senses
from neuromodel.experiment.scene import Scene
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.phases import Phase

STILL = np.zeros(2)


@dataclass
class Situation:
    """Everything about the world and the protocol that changes. It is plain data, so that it can be saved."""

    position: Floats
    steps: int = 0
    phase: int = 0
    bout: int = 0
    route_time: float = 0.0
    """How far along its route the agent had been led when this phase began."""
    goal_found: bool = False
    epochs: list[tuple[float, float, str]] = field(default_factory=list)
    replayed: list[Floats] = field(default_factory=list)


class Stage:
    def __init__(self, experiment: Experiment, scene: Scene, agent: Agent) -> None:
        self.experiment, self.scene, self.agent = experiment, scene, agent
        self.now = Situation(scene.route.positions[0])
        self.rng: np.random.Generator
        self._log: dict[str, list[Any]] = defaultdict(list)

    @property
    def phase(self) -> Phase:
        return self.experiment.phases[self.now.phase]

    @property
    def time(self) -> float:
        return round(self.now.steps * self.agent.step_time, 9)

    def steps_in(self, seconds: float) -> int:
        return int(np.ceil(seconds / self.agent.tick - 1e-9))

    def senses_goal(self) -> bool:
        return 0 in self._objects_in_range()

    def walk(
        self, mode: Mode, to: Floats | None = None, clear: frozenset[str] = frozenset()
    ) -> Floats | None:
        """One step of the body, which stays put by default. Returns the agent's heading."""
        motion = STILL if to is None else to - self.now.position
        if to is not None:
            self.now.position = to
        cue = self.now.position if self.experiment.controls.position_cue else None
        objects = self._objects_in_range()
        self.now.goal_found |= 0 in objects
        return self._step(Senses(self._felt(motion), self._felt(motion), cue, objects), mode, clear)

    def imagine(self, mode: Mode, grid_motion: Floats = STILL, vector_motion: Floats = STILL) -> None:
        """One step with the body still and the senses shut off."""
        self._step(Senses(self._felt(grid_motion), self._felt(vector_motion)), mode, frozenset())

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

    def take_log(self) -> dict[str, Floats]:
        log, self._log = self._log, defaultdict(list)
        return {name: np.array(rows) for name, rows in log.items()}

    def _step(self, senses: Senses, mode: Mode, clear: frozenset[str]) -> Floats | None:
        heading = self.agent.step(senses, mode, clear.union(self.phase.silence))
        self.now.steps += 1
        self.log_position()
        return heading

    def _objects_in_range(self) -> dict[int, Floats]:
        if self.phase.hide_objects:
            return {}
        offsets = self.scene.objects - self.now.position
        return {
            index: offset
            for index, offset in enumerate(offsets)
            if offset @ offset < self.scene.sense_range**2
        }

    def _felt(self, motion: Floats) -> Floats:
        if noise := self.experiment.senses.motion_noise:
            return motion + self.rng.normal(0, noise * np.sqrt(np.hypot(*motion)), 2)
        return motion
