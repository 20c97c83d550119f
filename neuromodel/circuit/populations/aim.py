"""What the policy aims at: a light if there is one, or else the target's vector, or else a whim.

The task opens the synapses from one object's vector cells. Lure cells signal a light's place, or with none a
whim that drifts and shies from walls, by which the agent searches. The omission cell hears the vector cells
that say "here". If they go on with no reward it fires, and the agent searches for a while.
"""

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.torus import square_lattice
from neuromodel.circuit.part import Part
from neuromodel.circuit.populations.choice import TARGETS
from neuromodel.circuit.populations.policy import response
from neuromodel.circuit.states import BrainState
from neuromodel.circuit.wiring import link, rectified
from neuromodel.experiment.agent import Senses
from neuromodel.policy.wayfinding.network import HABIT_TIME, SCALES

# Feedforward inhibition divides by the count of spikes, and by the vector's length.
INPUTS = (
    "".join(
        f"""
d{name}_count/dt = -{name}_count / tau : 1
d{name}_x/dt = -{name}_x / tau : 1
d{name}_y/dt = -{name}_y / tau : 1
"""
        for name in ("target", "lure")
    )
    + """
known = clip(target_count/least_count - 1, 0, 1) : 1
dgiven_up/dt = -given_up / tau_omission : 1
trusted = known * (1 - lit) * clip(1 - given_up, 0, 1) : 1
x = trusted*target_x/(target_count + 0.01) + (1 - trusted)*lure_x/(lure_count + 0.01) : 1
y = trusted*target_y/(target_count + 0.01) + (1 - trusted)*lure_y/(lure_count + 0.01) : 1
aiming = clip(steering + known, 0, 1) : 1 (constant over dt)
near_x = x / sqrt(x*x + y*y + near*near) : 1 (constant over dt)
near_y = y / sqrt(x*x + y*y + near*near) : 1 (constant over dt)
far_x = x / sqrt(x*x + y*y + far*far) : 1 (constant over dt)
far_y = y / sqrt(x*x + y*y + far*far) : 1 (constant over dt)

dmoved_x/dt = -moved_x / tau_habit : 1
dmoved_y/dt = -moved_y / tau_habit : 1
habit_x = steering * moved_x / sqrt(moved_x**2 + moved_y**2 + few*few) : 1 (constant over dt)
habit_y = steering * moved_y / sqrt(moved_x**2 + moved_y**2 + few*few) : 1 (constant over dt)

whim = sqrt(whim_x**2 + whim_y**2) + 0.001 : 1
dwhim_x/dt = (whim_x/whim - whim_x)/tau_whim + wandering*xi_x : 1
dwhim_y/dt = (whim_y/whim - whim_y)/tau_whim + wandering*xi_y : 1
lured_x = lit*light_x + (1 - lit)*farthest*whim_x/whim : 1 (constant over dt)
lured_y = lit*light_y + (1 - lit)*farthest*whim_y/whim : 1 (constant over dt)

dhere/dt = -here / tau : 1
arrived = known * here / (target_count + 0.01) : 1
ddoubt/dt = steering*(arrived/patience - doubt/tau_doubt) - (1 - steering)*doubt/tau : 1
lit : 1
light_x : 1
light_y : 1
steering : 1
"""
)

PREFERRED = "preferred_x : 1 (constant)\npreferred_y : 1 (constant)\n"
FROM_TARGET = """
target_count_post += listening * chosen
target_x_post += listening * chosen * preferred_x
target_y_post += listening * chosen * preferred_y
here_post += listening * chosen * int(preferred_x**2 + preferred_y**2 < close*close)
"""
FROM_LURE = "lure_count_post += 1; lure_x_post += preferred_x; lure_y_post += preferred_y"

LURE = f"""
match = 1 - ((field_x - lured_x)**2 + (field_y - lured_y)**2) / (width*width) : 1
g_exc = drive * steering * {rectified("match")} : siemens
g_inh = 0*nS : siemens
field_x : 1 (constant)
field_y : 1 (constant)
lured_x : 1 (linked)
lured_y : 1 (linked)
steering : 1 (linked)
"""

# It excites itself, so that once it fires it goes on until the doubt has faded.
OMISSION = """
g_exc = rheobase * (doubt + 0.6*clip(given_up, 0, 1)) : siemens
g_inh = 0*nS : siemens
doubt : 1 (linked)
given_up : 1 (linked)
"""

FARTHEST, LURE_WIDTH, LURE_SIDE = 0.8, 0.3, 15
"""The lure cells' longest vector and the radius of their fields, m, and their number a side."""
WHIM_TIME, OMISSION_TIME = 0.5, 0.2
FEW = 20.0
"""Recent spikes of motor cells below which the last heading counts for less."""
CLOSE = 0.15
"""A vector cell says "here" within this share of the arena's side."""


class Aim(Part):
    def declare(self) -> None:
        self._lures = square_lattice(np.linspace(-1, 1, LURE_SIDE)) * (FARTHEST + LURE_WIDTH)
        self.population("lure", "lure", len(self._lures), rate=3, vector=self._lures)
        self.population("omission", "omission", 1, rate=30)

    def build(self) -> None:
        circuit, settings, second = self.circuit, self.settings.wayfinding, b2.second
        self.inputs = inputs = self.pool(
            "aim",
            1,
            INPUTS,
            tau=settings.input_time * second,
            least_count=self.settings.policy.least_rate * settings.input_time,
            near=SCALES[0],
            far=SCALES[1],
            tau_habit=HABIT_TIME * second,
            few=FEW,
            tau_whim=WHIM_TIME * second,
            wandering=settings.wandering * second**-0.5,
            farthest=FARTHEST,
            patience=settings.patience * second,
            tau_doubt=settings.doubt_time * second,
            tau_omission=OMISSION_TIME * second,
        )
        self._live = self.drive(inputs, "lit", "light_x", "light_y", "steering")
        self._from_targets()

        drive = settings.lure_drive * self.g_leak
        lure = self.neurons("lure", LURE, self.settings.boundary, drive=drive, width=LURE_WIDTH)
        lure.field_x, lure.field_y = self._lures.T
        link(lure, inputs, None, "lured_x", "lured_y", "steering")
        self._pooled("luring", lure, self._lures, FROM_LURE)
        code = "moved_x_post += preferred_x; moved_y_post += preferred_y"
        self._pooled("habit", circuit.motor.cells, circuit.motor.directions, code)
        boundary = circuit.populations["boundary"].population.cells
        away = -settings.shying * boundary["direction"] * (boundary["distance"] == 0)[:, None]
        code = "whim_x_post += preferred_x; whim_y_post += preferred_y"
        self._pooled("shying", circuit.boundary.cells, away, code)

        membrane = circuit.calibrated.membrane
        omission = self.neurons("omission", OMISSION, 0.01, rheobase=response(membrane)[0] * self.g_leak)
        link(omission, inputs, None, "doubt", "given_up")
        self.converge("giving_up", omission, inputs, "given_up_post += 0.5*(2 - given_up_post)")

    def _pooled(self, name: str, source: b2.NeuronGroup, vectors: Floats, code: str) -> None:
        synapses = self.converge(name, source, self.inputs, code, PREFERRED)
        synapses.preferred_x, synapses.preferred_y = vectors.T

    def _from_targets(self) -> None:
        """Among rooms, the cells of the choice open the synapses, in place of the task."""
        circuit, vector_cells = self.circuit, self.circuit.vector_cells
        names = list(TARGETS) if circuit.choice else circuit.objects
        task = self.pool("task", len(names), "chosen : 1")
        self._chosen = self.drive(task, "chosen")["chosen"]
        cells = np.concatenate([circuit.populations[f"{name}_vector"].indices for name in names])
        synapses = self.connect(
            "aiming",
            vector_cells.cells,
            self.inputs,
            cells,
            0 * cells,
            model=f"{PREFERRED}listening : 1 (linked)\nchosen : 1 (linked)\noption : integer (constant)",
            on_pre=FROM_TARGET,
            namespace={"close": CLOSE * circuit.reach},
        )
        synapses.preferred_x, synapses.preferred_y = np.tile(vector_cells.vectors.T, len(names))
        synapses.option = np.repeat(np.arange(len(names)), vector_cells.size)
        synapses.variables.add_reference(
            "chosen", circuit.choice.cells if circuit.choice else task, index="option"
        )
        circuit.rhythms.reach(synapses, "listening")

    def enter(self, state: BrainState) -> None:
        self._live["steering"][:] = state.steering
        self._chosen[:] = np.arange(len(self._chosen)) == state.target

    def sense(self, senses: Senses, state: BrainState) -> None:
        self._live["lit"][:] = senses.light is not None
        if senses.light is not None:
            seen = senses.light / max(np.hypot(*senses.light) / FARTHEST, 1)
            self._live["light_x"][:], self._live["light_y"][:] = seen

    def expected(self, senses: Senses, state: BrainState) -> list[str]:
        return ["lure"] * state.steering
