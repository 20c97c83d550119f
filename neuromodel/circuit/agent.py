"""Gives the circuit its senses and its brain state, and reads what it does."""

import gc
from collections.abc import Iterator, Mapping, Sequence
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
from neuromodel.circuit.states import TICK, BrainState, Theta
from neuromodel.engine import BuildError, Engine, target
from neuromodel.experiment.agent import MOVING, REPLAYING, Action, Condition, Cost, Mode, Senses, room_prefix
from neuromodel.io.recording import Population
from neuromodel.settings.circuit import CircuitSettings
from neuromodel.settings.experiment import Experiment

MAX_SYNAPSES = 100_000_000


class SpikingAgent:
    tick = step_time = TICK

    def __init__(
        self, experiment: Experiment, arena_size: Floats, additions: Sequence[type[Part]] = ()
    ) -> None:
        self._experiment, self._size, self._additions = experiment, arena_size, additions
        self._circuit = circuit = self._declared(experiment.circuit)
        self.kinds, _ = circuit.kinds, circuit.neurons  # Which refuses a name that is unknown.
        if (synapses := sum(part.synapse_count for part in circuit.parts)) > MAX_SYNAPSES:
            raise NeuromodelError(
                f"These settings need {synapses:,} synapses; the limit is {MAX_SYNAPSES:,}. Lower "
                "'grid_side' or 'vector_side' in 'circuit.conjunctive', or 'circuit.sheets.side' if its "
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
            * (5e-6 + 5.5e-10 * cells)
            * (20 if experiment.backend == "brian2" else 1),
            learned_bytes=0.7 * sum(part.plastic_count for part in circuit.parts),
            rates={name: cells.rate for name, cells in circuit.populations.items()},
        )
        self._memories: Mapping[str, Any] = {}
        self._ticks = self._counted = 0
        self._met_an_object = self._remote = False
        self._theta_start: float | None = None
        self._entered: tuple[Any, ...] = ()
        self._theta: Theta | None = None

    @cached_property
    def circuit(self) -> Circuit:
        """Its Brian2 objects are built on first use."""
        gc.collect()  # They form cycles, so earlier circuits would pile up in a long sweep.
        self._circuit.build()
        for prefix, part in self._shelves() if self._memories else ():
            part.remember(
                {n.removeprefix(prefix): v for n, v in self._memories.items() if n.startswith(prefix)}
            )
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
            self.step(still, Condition(Mode.REST))
        for _ in range(ticks * remembers):
            self.step(replace(senses, scenery=None), Condition(Mode.EXPLORE, encoding=False))
        self._recorder.take_spikes()
        self.take_traces()

    def step(self, senses: Senses, condition: Condition) -> Action:
        mode = condition.mode
        self._met_an_object |= bool(senses.objects or condition.stimuli)  # A sleeping cell would not answer.
        self._remote = mode is Mode.REPLAY_CUE or (self._remote and mode in REPLAYING)
        state = self._enter(condition, senses.room_motion != 0)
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

    def _enter(self, condition: Condition, between_rooms: bool) -> BrainState:
        """Put the circuit in the state for this moment, if it is not in it."""
        circuit = self.circuit
        time = self._ticks * self._steps * circuit.settings.time_step
        entering = (condition, self._met_an_object, self._remote, between_rooms)
        if changed := entering != self._entered:
            if condition.drug != self._drugs.given:
                self._drugs.give(condition.drug)
                self.engine.refresh()
            if condition.mode not in MOVING or self._theta_start is None:
                self._theta_start = time if condition.mode in MOVING else None
            # A remote replay whose start is unknown would bind the vectors to the wrong places.
            unplaced = self._remote and not circuit.anchors.stored[condition.carried or 0]
            learning = self._experiment.controls.plasticity and condition.encoding and not unplaced
            self._entered = entering
            self._state = BrainState(
                condition.mode,
                learning,
                condition.silenced,
                condition.carried,
                self._remote,
                self._met_an_object,
                between_rooms,
                self._theta_start or 0.0,
            )
            whole = condition.silenced - self._self_silencing
            self._lesions.silence([*condition.lesions, *((name, 1.0) for name in whole)])
            self._lesions.stimulate(condition.stimuli)
        theta = self._state.theta(time, circuit.settings)
        if changed or theta is not self._theta:
            self._theta = theta
            circuit.enter(self._state, theta, changed)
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

    def health(self) -> list[str]:
        return self._foreseen + self._health.problems()

    def memories(self) -> dict[str, Any]:
        return {
            prefix + name: values
            for prefix, part in self._shelves()
            for name, values in part.memories().items()
        }

    def remember(self, memories: Mapping[str, Any]) -> None:
        self._memories, self._met_an_object = memories, True

    def _shelves(self) -> Iterator[tuple[str, Part]]:
        """Each part, with the prefix of its memories; those that keep rooms apart once in each room."""
        context = self._circuit.context
        for room in context.each():
            yield from ((room_prefix(self._experiment.world, room), part) for part in context.parts)
        yield from (("", part) for part in self._circuit.parts if not part.by_room)

    def state(self) -> dict[str, Any]:
        return {
            "engine": self.engine.state(),
            "parts": [part.state() for part in self.circuit.parts],
            "context": self.circuit.context.state(),
            "health": self._health.state(),
            "own": [self._ticks, self._met_an_object, self._theta_start],
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self.engine.restore(state["engine"])
        for part, own in zip(self.circuit.parts, state["parts"], strict=True):
            part.restore(own)
        self.circuit.context.restore(state["context"])
        self._health.restore(state["health"])
        self._ticks, self._met_an_object, self._theta_start = state["own"]
        self._counted, self._entered = self._ticks, ()
        self._lesions.forget()

    def _declared(self, settings: CircuitSettings) -> Circuit:
        return Circuit(self._experiment.model_copy(update={"circuit": settings}), self._size, self._additions)
