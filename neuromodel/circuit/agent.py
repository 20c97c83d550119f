"""Gives the circuit its senses and its schedule, and reads its motor spikes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from neuromodel.arrays import Floats, Ints
from neuromodel.circuit import compiler
from neuromodel.circuit.calibration import VelocityInput, speed_curves
from neuromodel.circuit.engine import Engine
from neuromodel.circuit.network import Circuit
from neuromodel.circuit.neurons import array
from neuromodel.circuit.populations import describe
from neuromodel.experiment.agent import Mode, Senses
from neuromodel.progress import Progress
from neuromodel.settings.experiment import Experiment

SETTLING = 1.0
"""Seconds in which the grid bumps form under the position cue, before the clock starts."""


class SpikingAgent:
    tick = step_time = 0.01

    def __init__(self, experiment: Experiment, arena_size: Floats) -> None:
        self.settings, self.controls = experiment.circuit, experiment.controls
        objects = experiment.world.object_names
        with compiler.preferences("numpy"):  # Wiring runs once, and is quicker than compiling it.
            self.circuit = Circuit(self.settings, experiment.seed, len(objects), arena_size)
        self._members = describe(self.circuit, objects)
        self.populations = tuple(members.population for members in self._members)
        self.backend = f"brian2 {compiler.target()}"
        self._modules = self.settings.grid.modules
        self._sheet_names = experiment.attractor_names
        self._steps = round(self.tick / self.settings.time_step)
        self._met_an_object = False
        self._scheduled: tuple[Any, ...] = ()

    def prepare(self, progress: Progress) -> None:
        self.engine = Engine(self.circuit.network, self.circuit.clock, progress)
        for members in self._members:
            self.engine.watch(members.group)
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

    def step(self, senses: Senses, mode: Mode, silenced: frozenset[str]) -> Floats | None:
        self._met_an_object |= bool(senses.objects)
        self._schedule(mode, silenced)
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
        replaying = mode in (Mode.REPLAY_ONSET, Mode.REPLAY)
        sheets.push((self._imagining if replaying else self._walking).push(moves))

        points, pulls, excited = np.zeros_like(moves), np.zeros(len(moves)), np.arange(len(moves)) < modules
        if senses.position_cue is not None:
            points[:modules], pulls[:modules] = senses.position_cue, self.settings.grid.cue_pull
        for index, offset in senses.objects.items():
            sheet = modules + index
            points[sheet], pulls[sheet], excited[sheet] = offset, self.settings.vector.sense_pull, True
        sheets.draw(points, pulls)
        sheets.set("excited", excited)

    def _schedule(self, mode: Mode, silenced: frozenset[str]) -> None:
        """Set the neuromodulatory state. While the animal moves, each theta cycle encodes and then recalls."""
        theta = mode in (Mode.EXPLORE, Mode.NAVIGATE)
        recalling = theta and (self.circuit.clock.t_ * self.settings.theta + 0.25) % 1 >= 0.5
        if self._scheduled == (scheduled := (mode, silenced, recalling, self._met_an_object)):
            return
        self._scheduled = scheduled
        sheets, layer, memory = self.circuit.sheets, self.circuit.conjunctive, self.circuit.memory
        sheets.set(
            "enabled", [mode is not Mode.LIFTED and name not in silenced for name in self._sheet_names]
        )
        sheets.set("replaying", mode in (Mode.REPLAY_ONSET, Mode.REPLAY))
        sheets.set("theta_on", theta)
        pulls = {
            Mode.EXPLORE: self.settings.memory.exploring_pull,
            Mode.NAVIGATE: self.settings.memory.navigating_pull,
        }
        sheets.set("recall_pull", pulls.get(mode, 0))

        drive = self.settings.conjunctive.replay_drive if mode is Mode.REPLAY else 0.0
        if theta and not recalling:
            drive = self.settings.conjunctive.drive
        learning = self.controls.plasticity and drive > 0 and mode is not Mode.NAVIGATE
        array(layer.cells, "coincidence")[:] = drive * self.settings.membrane.leak
        array(layer.cells, "recalling")[:] = recalling
        array(layer.cells, "learning")[:] = learning
        # Until the animal has met an object there is nothing to bind or recall, and these populations sleep.
        for obj in self.circuit.downstream:
            obj.active = self._met_an_object
        memory.synapses.post.active = learning
        memory.synapses.pre.active = recalling and self.controls.recurrence
        memory.feedback.active = recalling
        self.circuit.motor.cells.active = self._met_an_object or mode is Mode.NAVIGATE
        self.engine.replan()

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

    def state(self) -> dict[str, Any]:
        return self.engine.state() | {"owed": self._walking.owed.copy(), "met_an_object": self._met_an_object}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.engine.restore(state)
        self._walking.owed = np.array(state["owed"])
        self._met_an_object = bool(state["met_an_object"])
        self._scheduled = ()
