"""A ring of motor cells, and the policy for open ground: each is excited by the vector cells that point its
way.

Boundary cells weakly inhibit those that point at a wall nearby, so with no vector the agent makes for open
ground.
"""

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.torus import ring
from neuromodel.circuit.part import ObjectPart
from neuromodel.circuit.populations.choice import TARGETS
from neuromodel.circuit.states import BrainState
from neuromodel.circuit.wiring import aligned, all_pairs
from neuromodel.engine import array
from neuromodel.experiment.agent import Action, Senses

EQUATIONS = """
g_exc = drive + g_towards : siemens
dg_towards/dt = -g_towards / tau_synapse : siemens
dg_inh/dt = -g_inh / tau_synapse : siemens
dmuscle/dt = -muscle / tau_muscle : 1
"""

STEER = """
g_towards_post += listening*chosen*weight*clip(w, 0, 1)
g_inh_post += listening*chosen*weight*clip(-w, 0, 1)
"""


class Motor(ObjectPart):
    def declare(self) -> None:
        self.directions = ring(self.settings.motor.size)
        self.population("motor", "motor", len(self.directions), rate=30, direction=self.directions)

    def build(self) -> None:
        settings = self.settings.motor
        self.cells = self.neurons(
            "motor",
            EQUATIONS,
            settings.membrane_time,
            reset="muscle += 1",
            drive=settings.drive * self.g_leak,
            tau_synapse=settings.synapse_time * b2.second,
            tau_muscle=settings.muscle_time * b2.second,
        )
        self._muscle, boundary = array(self.cells, "muscle"), self.circuit.boundary
        nearness = np.exp(-boundary.distances / self.settings.heading.blocking_range)
        synapses = self.connect(
            "avoiding",
            boundary.cells,
            self.cells,
            *all_pairs(len(nearness), settings.size),
            model="w : siemens (constant)",
            on_pre="g_inh_post += w",
        )
        weights = aligned(boundary.directions, self.directions, settings.avoidance * nearness)
        synapses.w = weights / settings.synapse_time * self.g_leak

    def enter(self, state: BrainState) -> None:
        self.wake(state.met_an_object or state.steering)

    def act(self, senses: Senses, state: BrainState, action: Action) -> None:
        if state.steering:
            action.heading = self.heading()

    def expected(self, senses: Senses, state: BrainState) -> list[str]:
        return ["motor"] * state.steering

    def heading(self) -> Floats | None:
        """The direction of the population vector of recent spikes."""
        pull = self._muscle @ self.directions
        length = np.hypot(*pull)
        return pull / length if length > 1e-3 else None


class StraightRoute(ObjectPart):
    """From the goal's vector cells. With rooms also from the doors', and the cells of the choice gate one
    each."""

    def build(self) -> None:
        circuit, settings, choice = self.circuit, self.settings.motor, self.circuit.choice
        vectors, targets = circuit.vector_cells.vectors, TARGETS if choice else ("goal",)
        sources, cells = all_pairs(len(vectors), settings.size)
        synapses = self.connect(
            "policy",
            circuit.vector_cells.cells,
            circuit.motor.cells,
            np.concatenate([circuit.populations[f"{name}_vector"].indices[sources] for name in targets]),
            np.tile(cells, len(targets)),
            model="w : 1 (constant)\nlistening : 1 (linked)"
            + "\nchosen : 1 (linked)\noption : integer (constant)" * bool(choice),
            on_pre=STEER,
            namespace={"weight": settings.weight * self.g_leak} | ({} if choice else {"chosen": 1}),
        )
        circuit.rhythms.reach(synapses, "listening")
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        weights = vectors / np.hypot(lengths, settings.full_length) @ circuit.motor.directions.T
        synapses.w = np.tile(weights.ravel(), len(targets))
        if choice:
            synapses.option = np.repeat(np.arange(len(targets)), len(sources))
            synapses.variables.add_reference("chosen", choice.cells, index="option")
