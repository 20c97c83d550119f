"""Gives the circuit its senses, and reads its motor spikes."""

import gc
from collections.abc import Mapping
from typing import Any

import numpy as np
from filelock import FileLock

from neuromodel.arrays import Floats, Ints
from neuromodel.cache import cache_folder
from neuromodel.circuit import compiler
from neuromodel.circuit.calibration import VelocityInput, speed_curves
from neuromodel.circuit.engine import Engine
from neuromodel.circuit.network import Circuit
from neuromodel.circuit.populations import Members, describe
from neuromodel.circuit.schedule import REPLAYING, Schedule
from neuromodel.circuit.traces import Trace
from neuromodel.circuit.weights import Weights
from neuromodel.experiment.agent import Mode, Senses
from neuromodel.progress import Progress
from neuromodel.settings.experiment import Experiment

SETTLING = 1.0
"""Seconds in which the grid bumps form under the position cue, before the clock starts."""


class SpikingAgent:
    tick = step_time = 0.01

    def __init__(self, experiment: Experiment, arena_size: Floats) -> None:
        gc.collect()  # Brian2's objects form cycles, so earlier circuits would pile up in a long sweep.
        self.settings = experiment.circuit
        objects = experiment.world.object_names
        with compiler.preferences("numpy"):  # Wiring runs once, and is quicker than compiling it.
            self.circuit = Circuit(self.settings, experiment.seed, len(objects), arena_size)
        self._members = describe(self.circuit, objects)
        self.populations = tuple(members.population for members in self._members)
        self.backend = f"brian2 {compiler.target()}"
        self._modules = self.settings.grid.modules
        self._steps = round(self.tick / self.settings.time_step)
        self._met_an_object = False
        self._schedule = Schedule(self.circuit, experiment)
        self._traces: dict[str, Trace] = {}
        self._weights = Weights(self.circuit, {name: self._named(f"{name}_conjunctive") for name in objects})

    def prepare(self, progress: Progress) -> None:
        self.engine = Engine(self.circuit.network, self.circuit.clock, progress)
        for members in self._members:
            self.engine.watch(members.group)
        # Of runs that start together, one calibrates and the rest read its result.
        with FileLock(cache_folder() / "speeds.lock"):
            curves = speed_curves(self.settings, self.circuit.sheets.tori, progress)
        self._walking = VelocityInput([curve.behaving for curve in curves], self.tick)
        self._imagining = VelocityInput([curve.replaying for curve in curves], self.tick)

    def start(self, position_cue: Floats) -> None:
        still = Senses(np.zeros(2), np.zeros(2), position_cue)
        steps = round(SETTLING / self.tick)
        self.engine.set_step(-steps * self._steps)
        for _ in range(steps):
            self.step(still, Mode.REST, frozenset())
        self.take_spikes()
        self.take_traces()

    def step(self, senses: Senses, mode: Mode, silenced: frozenset[str]) -> Floats | None:
        self._met_an_object |= bool(senses.objects)
        if self._schedule.apply(mode, silenced, self._met_an_object):
            self.engine.replan()
        self._sense(senses, mode)
        self.engine.step(self._steps)
        return self.circuit.motor.heading() if mode is Mode.NAVIGATE else None

    def _sense(self, senses: Senses, mode: Mode) -> None:
        sheets, modules = self.circuit.sheets, self._modules
        # A step forward shortens the vector to an object.
        moves = np.repeat(
            [senses.grid_motion, -senses.vector_motion], [modules, len(sheets.tori) - modules], axis=0
        )
        if mode is Mode.REPLAY_ONSET:
            self._imagining.owed[:] = 0
        sheets.push((self._imagining if mode in REPLAYING else self._walking).push(moves))

        points, pulls, excited = np.zeros_like(moves), np.zeros(len(moves)), np.arange(len(moves)) < modules
        if senses.position_cue is not None:
            points[:modules], pulls[:modules] = senses.position_cue, self.settings.grid.cue_pull
        for index, offset in senses.objects.items():
            sheet = modules + index
            points[sheet], pulls[sheet], excited[sheet] = offset, self.settings.vector.sense_pull, True
        sheets.draw(points, pulls)
        sheets.set("excited", excited)

    def take_spikes(self) -> dict[str, tuple[Floats, Ints]]:
        groups = {members.group.name: members.group for members in self._members}
        taken = {name: self.engine.take_spikes(group) for name, group in groups.items()}
        spikes = {}
        for members in self._members:
            steps, cells = taken[members.group.name]
            ids = members.ids[cells]
            own = np.flatnonzero(ids >= 0)
            spikes[members.population.name] = (steps[own] * self.settings.time_step, ids[own])
        return spikes

    def trace(self, population: str, cells: Ints, steps: int) -> None:
        self._traces[population] = Trace(self._named(population), cells, steps)
        self.engine.probe(self._traces[population].sample)

    def take_traces(self) -> dict[str, tuple[Floats, Floats]]:
        return {name: trace.take(self.settings.time_step) for name, trace in self._traces.items()}

    def memories(self) -> dict[str, Any]:
        return self._weights.read()

    def remember(self, memories: Mapping[str, Any]) -> None:
        self._weights.write(memories)
        self._met_an_object = True

    def _named(self, population: str) -> Members:
        return next(members for members in self._members if members.population.name == population)

    def state(self) -> dict[str, Any]:
        return self.engine.state() | {"owed": self._walking.owed.copy(), "met_an_object": self._met_an_object}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.engine.restore(state)
        self._walking.owed = np.array(state["owed"])
        self._met_an_object = bool(state["met_an_object"])
        self._schedule.forget()
