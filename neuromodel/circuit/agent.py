"""Gives the circuit its senses, and reads its motor spikes."""

import gc
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.progress import Progress
from neuromodel.circuit.calibration import VelocityInput, speed_curves
from neuromodel.circuit.context import Context
from neuromodel.circuit.lesions import Lesions
from neuromodel.circuit.network import Circuit
from neuromodel.circuit.populations import describe
from neuromodel.circuit.schedule import Schedule
from neuromodel.circuit.weights import Weights
from neuromodel.engine import BuildError, Engine, Samples, array, target, wiring
from neuromodel.experiment.agent import REPLAYING, Condition, Mode, Senses, memory_names
from neuromodel.settings.experiment import Experiment

SETTLING = 1.0
"""Seconds in which the grid bumps form under the position cue, before the clock starts."""
ZERO_PULL = 10.0
"""Rate, in 1/s, at which the cue for a remote replay draws the vector bump to zero."""
UNSURE_OF_ROOM = (Mode.REST, Mode.LIFTED, Mode.ROOM_REPLAY)


class SpikingAgent:
    tick = step_time = 0.01

    def __init__(self, experiment: Experiment, arena_size: Floats) -> None:
        gc.collect()  # Brian2's objects form cycles, so earlier circuits would pile up in a long sweep.
        self.settings, self._controls, self._world = experiment.circuit, experiment.controls, experiment.world
        objects, self._seed = experiment.world.object_names, experiment.seed
        with wiring():
            self.circuit = Circuit(experiment, arena_size)
        self._members = {members.population.name: members for members in describe(self.circuit, objects)}
        self.populations = tuple(members.population for members in self._members.values())
        self.backend = f"brian2 {target()}"
        self._modules = self.settings.grid.modules
        self._steps = round(self.tick / self.settings.time_step)
        self._met_an_object, self._remote = False, False
        self._schedule = Schedule(self.circuit, experiment)
        self._cleared_at_source = {*experiment.attractor_names, "room", "room_vector"}
        self._lesions = Lesions(self._members, experiment.seed, self.settings.membrane.rest)
        self._traces: dict[str, Samples] = {}
        self._weights = Weights(self.circuit, [self._members[f"{name}_conjunctive"] for name in objects])
        self._context = Context(self.circuit, self._world.rooms)
        self._seen = array(self.circuit.place.sensory, "seen")
        self._touching = array(self.circuit.anchors.cells, "touching")
        self._anchored = array(self.circuit.anchors.cells, "encoded")
        self._novel = array(self.circuit.anchors.novelty, "fired")

    def prepare(self, progress: Progress) -> None:
        try:
            self.engine = Engine(self.circuit.network, self.circuit.clock, progress, seed=self._seed)
        except BuildError as error:
            if error.name == self.circuit.memory.synapses.post.name:
                raise NeuromodelError(f"{error} Check 'circuit.memory.rule'.") from error
            raise
        for members in self._members.values():
            self.engine.watch(members.group)
        curves = speed_curves(self.settings, self.circuit.sheets.tori, progress)
        self._walking = VelocityInput([curve.behaving for curve in curves], self.tick)
        self._imagining = VelocityInput([curve.replaying for curve in curves], self.tick)

    def start(self, position_cue: Floats) -> None:
        still = Senses(np.zeros(2), np.zeros(2), position_cue, room=0)
        steps = round(SETTLING / self.tick)
        self.engine.set_step(-steps * self._steps)
        for _ in range(steps):
            self.step(still, Condition(Mode.REST))
        self.take_spikes()
        self.take_traces()

    def step(self, senses: Senses, condition: Condition) -> Floats | None:
        mode, rooms = condition.mode, self.circuit.rooms
        self._met_an_object |= bool(senses.objects)
        self._remote = mode is Mode.REPLAY_CUE or (self._remote and mode in REPLAYING)
        if self._remote and not self._anchored[condition.carried or 0]:
            # The grid bumps were not moved to the object, so they would be bound to the wrong vector.
            condition = replace(condition, encoding=False)
        if self._schedule.apply(condition, self._met_an_object, senses.room_motion != 0):
            self.engine.replan()
            whole = condition.silenced - self._cleared_at_source
            self._lesions.apply([*condition.lesions, *((name, 1.0) for name in whole)])
        self._move(senses, mode)
        self._sense(senses, condition)
        if rooms:
            rooms.sense(senses.room, 0 in senses.objects, senses.room_motion / self.tick)
            if self._controls.context and mode not in UNSURE_OF_ROOM:
                self._context.select(rooms.room())
        self.engine.step(self._steps)
        if senses.objects:
            self._forget()
        return self.circuit.motor.heading() if mode is Mode.NAVIGATE else None

    def _move(self, senses: Senses, mode: Mode) -> None:
        sheets, modules = self.circuit.sheets, self._modules
        # A step forward shortens the vector to an object.
        moves = np.repeat(
            [senses.grid_motion, -senses.vector_motion], [modules, len(sheets.tori) - modules], axis=0
        )
        if mode is Mode.REPLAY_ONSET:
            self._imagining.owed[:] = 0
        sheets.push((self._imagining if mode in REPLAYING else self._walking).push(moves))

    def _sense(self, senses: Senses, condition: Condition) -> None:
        sheets, modules, cueing = self.circuit.sheets, self._modules, condition.mode is Mode.REPLAY_CUE
        count = len(sheets.tori)
        points, pulls, excited = np.zeros((count, 2)), np.zeros(count), np.arange(count) < modules
        if senses.position_cue is not None:
            points[:modules], pulls[:modules] = senses.position_cue, self.settings.grid.cue_pull
        self._touching[:] = 0
        for index, offset in senses.objects.items():
            sheet = modules + index
            points[sheet], pulls[sheet], excited[sheet] = offset, self.settings.vector.sense_pull, True
            self._touching[index] = sheets.get("enabled")[sheet] * (
                np.hypot(*offset) < self.settings.anchors.contact
            )
        if self._remote and condition.carried is not None:
            pulls[modules + condition.carried], excited[modules + condition.carried] = (
                ZERO_PULL * cueing,
                True,
            )
        sheets.draw(points, pulls)
        sheets.set("excited", excited)
        self._seen[:] = 0 if senses.scenery is None else senses.scenery

    def _forget(self) -> None:
        """A novelty cell's spike erases its object's memory, and clears the vector that it led to."""
        for index in np.flatnonzero(self._novel) if self._controls.forgetting else ():
            self._weights.erase(index)
            self.circuit.sheets.clear(self._modules + index)
            array(self.circuit.anchors.cells, "surprise")[index] = 0
        self._novel[:] = 0

    def take_spikes(self) -> dict[str, tuple[Floats, Ints]]:
        groups = {members.group.name: members.group for members in self._members.values()}
        taken = {name: self.engine.take_spikes(group) for name, group in groups.items()}
        spikes = {}
        for name, members in self._members.items():
            steps, cells = taken[members.group.name]
            ids = members.ids[cells]
            own = np.flatnonzero(ids >= 0)
            spikes[name] = (steps[own] * self.settings.time_step, ids[own])
        return spikes

    def trace(self, population: str, cells: Ints, steps: int) -> None:
        members = self._members[population]
        indices = np.flatnonzero(members.ids >= 0)[cells]
        self._traces[population] = self.engine.sample(members.group, "v", indices, steps)

    def take_traces(self) -> dict[str, tuple[Floats, Floats]]:
        taken = {name: samples.take() for name, samples in self._traces.items()}
        return {name: (steps * self.settings.time_step, values) for name, (steps, values) in taken.items()}

    def memories(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for room in self._context.each():
            found |= self._weights.read(memory_names(self._world, room))
        if rooms := self.circuit.rooms:
            found |= {f"room_vector/{name}": array(rooms.memory, name).copy() for name in ("w_x", "w_y")}
        return found

    def remember(self, memories: Mapping[str, Any]) -> None:
        for room in self._context.each():
            self._weights.write(memory_names(self._world, room), memories)
        if rooms := self.circuit.rooms:
            for name in ("w_x", "w_y"):
                array(rooms.memory, name)[:] = memories[f"room_vector/{name}"]
        self._met_an_object = True

    def state(self) -> dict[str, Any]:
        own = {"owed": self._walking.owed.copy(), "met_an_object": self._met_an_object}
        return self.engine.state() | own | {"context": self._context.state()}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.engine.restore(state)
        self._walking.owed = np.array(state["owed"])
        self._met_an_object = bool(state["met_an_object"])
        self._context.restore(state["context"])
        self._schedule.forget()
        self._lesions.forget()
