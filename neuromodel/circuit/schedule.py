"""The neuromodulatory state, which is imposed on the circuit: what encodes, recalls and learns at each
moment.

Theta runs while the animal explores or navigates, and starts when it does. Each cycle recalls, then
encodes, and ends with a pulse of inhibition. Without that pulse the last winner wins again, and recall
trails the animal.
"""

from enum import Enum, auto
from typing import Any

from neuromodel.circuit.network import Circuit
from neuromodel.circuit.neurons import array
from neuromodel.experiment.agent import Mode
from neuromodel.settings.experiment import Experiment

REPLAYING = (Mode.REPLAY_ONSET, Mode.REPLAY)
RECALL_ENDS, ENCODING_ENDS = 0.48, 0.88
WIPING_RATE = 300.0
"""Rate, in 1/s, at which the pulse clears membranes and recall."""


class Theta(Enum):
    OFF = auto()
    RECALL = auto()
    ENCODE = auto()
    WIPE = auto()


class Schedule:
    def __init__(self, circuit: Circuit, experiment: Experiment) -> None:
        self._circuit, self._experiment = circuit, experiment
        self._applied: tuple[Any, ...] = ()

    def forget(self) -> None:
        """Make the next call set everything again."""
        self._applied = ()

    def apply(self, mode: Mode, silenced: frozenset[str], met_an_object: bool) -> bool:
        """Put the circuit in the state for this moment. Returns whether anything changed."""
        theta = self._theta(mode)
        if self._applied == (state := (mode, silenced, met_an_object, theta)):
            return False
        self._applied = state
        circuit, settings, controls = self._circuit, self._experiment.circuit, self._experiment.controls
        sheets, layer, memory = circuit.sheets, circuit.conjunctive, circuit.memory
        wiping, recalling = WIPING_RATE * (theta is Theta.WIPE), theta is Theta.RECALL
        pulls = {Mode.EXPLORE: settings.memory.exploring_pull, Mode.NAVIGATE: settings.memory.navigating_pull}
        sheets.set(
            "enabled",
            [mode is not Mode.LIFTED and n not in silenced for n in self._experiment.attractor_names],
        )
        sheets.set("replaying", mode in REPLAYING)
        sheets.set("theta_on", theta is not Theta.OFF)
        sheets.set("recall_pull", pulls.get(mode, 0))
        sheets.set("wiping", wiping)

        drive = settings.conjunctive.replay_drive * (mode is Mode.REPLAY)
        drive += settings.conjunctive.drive * (theta is Theta.ENCODE)
        learning = controls.plasticity and drive > 0 and mode is not Mode.NAVIGATE
        array(layer.cells, "coincidence")[:] = drive * settings.membrane.leak
        array(layer.cells, "recalling")[:] = recalling
        array(layer.cells, "learning")[:] = learning
        array(layer.cells, "wiping")[:] = wiping

        # Until the animal has met an object there is nothing to bind or recall, and these populations sleep.
        for obj in circuit.downstream:
            obj.active = met_an_object
        circuit.motor.cells.active = met_an_object or mode is Mode.NAVIGATE
        memory.synapses.post.active = learning
        memory.synapses.pre.active = recalling and controls.recurrence
        memory.feedback.active = recalling
        return True

    def _theta(self, mode: Mode) -> Theta:
        if mode not in (Mode.EXPLORE, Mode.NAVIGATE):
            return Theta.OFF
        sheets, now = self._circuit.sheets, self._circuit.network.t_
        if not sheets.get("theta_on")[0]:
            sheets.set("theta_start", now)
        phase = ((now - sheets.get("theta_start")[0]) * self._experiment.circuit.theta + 0.01) % 1
        return Theta.RECALL if phase < RECALL_ENDS else Theta.ENCODE if phase < ENCODING_ENDS else Theta.WIPE
