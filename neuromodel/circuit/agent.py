"""Gives the circuit its senses and its brain state, and reads what it does."""

import gc
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.progress import Progress
from neuromodel.circuit import health
from neuromodel.circuit.codes import check_codes
from neuromodel.circuit.drugs import Drugs
from neuromodel.circuit.lesions import Lesions
from neuromodel.circuit.network import Circuit
from neuromodel.circuit.part import Part
from neuromodel.circuit.recorder import Recorder
from neuromodel.circuit.states import TICK, BrainState
from neuromodel.engine import BuildError, Engine, target
from neuromodel.experiment.agent import REPLAYING, Action, Condition, Cost, Mode, Senses
from neuromodel.io.recording import Population
from neuromodel.settings.circuit import CircuitSettings
from neuromodel.settings.experiment import Experiment

MAX_SYNAPSES = 100_000_000
STILL_SPEED, SPEED_TIME = 0.03, 0.2
"""An animal is still below this speed in m/s, averaged over so many seconds so that tracking's jitter
cancels."""


class SpikingAgent:
    tick = step_time = TICK
    _state: BrainState

    def __init__(
        self, experiment: Experiment, arena_size: Floats, additions: Sequence[type[Part]] = ()
    ) -> None:
        self._experiment, self._size, self._additions = experiment, arena_size, additions
        self._circuit = circuit = self._declared(experiment.circuit)
        self.kinds, _ = circuit.kinds, circuit.neurons  # Which refuses a name that is unknown.
        if (synapses := sum(part.synapse_count for part in circuit.parts)) > MAX_SYNAPSES:
            raise NeuromodelError(
                f"These settings need {synapses:,} synapses; the limit is {MAX_SYNAPSES:,}. Lower "
                "'grid_side' or 'vector_side' in 'circuit.conjunctive', or the sheets' 'side' if their "
                "synapses are explicit."
            )
        self._foreseen = check_codes(circuit.experiment, arena_size)
        self._steps = round(self.tick / circuit.settings.time_step)
        cells = sum(cells.population.size for cells in circuit.populations.values())
        # Rough figures for the default circuit.
        self.cost = Cost(
            memory_bytes=250e6 + 70 * synapses * (1 + 2 * any(phase.circuit for phase in experiment.phases)),
            building_seconds=2 + 1.6e-7 * synapses,
            step_seconds=self._steps
            * (3e-5 + 1.5e-9 * cells)
            * (20 if experiment.backend == "brian2" else 1),
            learned_bytes=0.7 * sum(part.plastic_count for part in circuit.parts),
            rates={name: cells.rate for name, cells in circuit.populations.items()},
        )
        self._memories: Mapping[str, Any] = {}
        self._ticks = self._counted = 0
        self._met_an_object = self._remote = False
        self._velocity, self._still = np.zeros(2), 0
        self._entered: tuple[Any, ...] = ()

    @cached_property
    def circuit(self) -> Circuit:
        """Its Brian2 objects are built on first use."""
        gc.collect()  # They form cycles, so earlier circuits would pile up in a long sweep.
        self._circuit.build()
        for part in self._circuit.parts if self._memories else ():
            part.remember(self._memories)
        return self._circuit

    @property
    def populations(self) -> tuple[Population, ...]:
        return tuple(cells.population for cells in self._circuit.populations.values())

    @property
    def backend(self) -> str:
        return f"brian2 {target(self._experiment.backend)}"

    def edits(self) -> str:
        return self.circuit.digest() if "circuit" in vars(self) or self._additions else ""

    def prepare(self, progress: Progress) -> None:
        circuit, experiment = self.circuit, self._experiment
        circuit.adopt_edits()
        try:
            self.engine = Engine(
                circuit.network, circuit.clock, progress, seed=experiment.seed, backend=experiment.backend
            )
        except BuildError as error:
            if error.name == circuit.memory.synapses.post.name:
                raise NeuromodelError(f"{error} Check 'circuit.memory.rule'.") from error
            if circuit.neurons:
                raise NeuromodelError(f"{error} Check 'circuit.neurons'.") from error
            raise
        self._recorder, self._lesions = Recorder(circuit, self.engine), Lesions(circuit)
        self._lfp = self.engine.sample(circuit.ripples.inputs, "lfp", np.zeros(1, int))
        self._drugs, self._health = Drugs(circuit, self._declared), health.Health(circuit)
        self._sensing, self._acting = (
            [
                getattr(part, hook)
                for part in circuit.parts
                if getattr(type(part), hook) is not getattr(Part, hook)
            ]
            for hook in ("sense", "act")
        )
        self._self_silencing = {name for part in circuit.parts for name in part.silences}
        for part in circuit.parts:
            part.prepare(progress)

    def start(self, senses: Senses) -> None:
        still = Senses(np.zeros(2), np.zeros(2), senses.position_cue, room=senses.room)
        ticks, remembers = round(self.circuit.settings.settling / self.tick), self._met_an_object
        self._ticks = -ticks * (1 + remembers)
        self.engine.set_step(self._ticks * self._steps)
        for _ in range(ticks):
            self.step(still, Condition(Mode.REST, ripples=False))
        for _ in range(ticks * remembers):
            self.step(replace(senses, scenery=None), Condition(Mode.NAVIGATE, encoding=False))
        self._recorder.take_spikes()
        self.take_traces()
        self.take_lfp()
        self._still = 0

    def step(self, senses: Senses, condition: Condition) -> Action:
        mode = condition.mode
        self._met_an_object |= bool(senses.objects or condition.stimuli)  # A sleeping cell would not answer.
        self._remote = mode is Mode.REPLAY_CUE or (self._remote and mode in REPLAYING)
        state = self._enter(condition, self._has_paused(senses, condition), senses.room_motion != 0)
        for sense in self._sensing:
            sense(senses, state)
        self.engine.step(self._steps)
        self._ticks += 1
        action = Action(mode)
        for act in self._acting:
            act(senses, state, action)
        if self._ticks % round(health.EVERY / self.tick) == 0 and self._ticks > 0:
            self._health.look(
                self._ticks * self.tick, senses, state, bool(condition.silenced or condition.lesions)
            )
        return action

    def _has_paused(self, senses: Senses, condition: Condition) -> bool:
        busy = condition.steering or senses.room_motion
        idle = condition.mode in (Mode.EXPLORE, Mode.REST, Mode.SLEEP) and not busy
        self._velocity = idle * (
            self._velocity + (senses.grid_motion - self._velocity * self.tick) / SPEED_TIME
        )
        self._still = (self._still + 1) * bool(idle and np.hypot(*self._velocity) < STILL_SPEED)
        return self._still * self.tick > self.circuit.settings.ca3.stillness

    def _enter(self, condition: Condition, paused: bool, between_rooms: bool) -> BrainState:
        """Put the circuit in the state for this moment, if it is not in it."""
        entering = (condition, paused, self._met_an_object, self._remote, between_rooms)
        if entering == self._entered:
            return self._state
        if condition.drug != self._drugs.given:
            self._drugs.give(condition.drug)
            self.engine.refresh()
        controls, self._entered = self._experiment.controls, entering
        self._state = BrainState(
            Mode.REST if paused and condition.mode is Mode.EXPLORE else condition.mode,
            controls.plasticity and condition.encoding,
            paused and condition.ripples and controls.replay,
            condition.silenced,
            condition.carried,
            self._remote,
            self._met_an_object,
            between_rooms,
            condition.steering,
            condition.target,
        )
        whole = condition.silenced - self._self_silencing
        self._lesions.silence([*condition.lesions, *((name, 1.0) for name in whole)])
        self._lesions.stimulate(condition.stimuli)
        self.circuit.enter(self._state)
        self.engine.replan()
        return self._state

    def last_spikes(self, population: str) -> tuple[Floats, Ints]:
        return self._recorder.since(population, (self._ticks - 1) * self._steps)

    def take_spikes(self) -> dict[str, tuple[Floats, Ints]]:
        spikes, start = self._recorder.take_spikes(), self._counted
        self._counted = self._ticks
        self._health.count(
            start * self.tick, (self._ticks - start) * self.tick, {n: len(s[0]) for n, s in spikes.items()}
        )
        return spikes

    def trace(self, population: str, cells: Ints, steps: int) -> None:
        self._recorder.trace(population, cells, steps)

    def take_traces(self) -> dict[str, tuple[Floats, Floats]]:
        return self._recorder.take_traces()

    def take_lfp(self) -> Floats:
        return self._lfp.take()[1][:, 0].astype(np.float32)

    def health(self) -> list[str]:
        return self._foreseen + self._health.problems()

    def memories(self) -> dict[str, Any]:
        return {name: values for part in self.circuit.parts for name, values in part.memories().items()}

    def remember(self, memories: Mapping[str, Any]) -> None:
        self._memories, self._met_an_object = memories, True

    def state(self) -> dict[str, Any]:
        return {
            "engine": self.engine.state(),
            "parts": [part.state() for part in self.circuit.parts],
            "health": self._health.state(),
            "own": [self._ticks, self._met_an_object, self._still, *self._velocity.tolist()],
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self.engine.restore(state["engine"])
        for part, own in zip(self.circuit.parts, state["parts"], strict=True):
            part.restore(own)
        self._health.restore(state["health"])
        self._ticks, self._met_an_object, self._still, *self._velocity[:] = state["own"]
        self._counted, self._entered = self._ticks, ()
        self._lesions.forget()

    def _declared(self, settings: CircuitSettings) -> Circuit:
        return Circuit(self._experiment.model_copy(update={"circuit": settings}), self._size, self._additions)
