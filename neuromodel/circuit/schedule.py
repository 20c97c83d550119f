"""The neuromodulatory state, which is imposed on the circuit: what encodes, recalls and learns at each
moment.

Theta runs while the animal explores or navigates, and starts when it does. Each cycle recalls, then
encodes, and ends with a pulse of inhibition. Without that pulse the last winner wins again, and recall
trails the animal.
"""

from enum import Enum, auto
from typing import Any

import numpy as np

from neuromodel.circuit.network import Circuit
from neuromodel.circuit.rooms import Rooms
from neuromodel.engine import array
from neuromodel.experiment.agent import REPLAYING, Condition, Mode
from neuromodel.settings.experiment import Experiment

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
        self._settings, self._controls = experiment.circuit, experiment.controls
        self._sheet_names = experiment.attractor_names
        self._applied: tuple[Any, ...] = ()

    def forget(self) -> None:
        """Make the next call set everything again."""
        self._applied = ()

    def apply(self, condition: Condition, met_an_object: bool, between_rooms: bool) -> bool:
        """Put the circuit in the state for this moment. Returns whether anything changed."""
        circuit, mode = self._circuit, condition.mode
        theta = self._theta(mode)
        if self._applied == (state := (condition, met_an_object, between_rooms, theta)):
            return False
        if self._applied[:3] != state[:3]:
            # Until the animal has met an object there is nothing to bind or recall, and these sleep.
            for obj in circuit.downstream:
                obj.active = met_an_object
            circuit.motor.cells.active = met_an_object or mode is Mode.NAVIGATE
            for obj in circuit.route.objects if circuit.route else ():
                obj.active = met_an_object and mode is Mode.NAVIGATE
            self._sheets(condition)
            self._anchors(condition)
            self._place_cells(mode)
            if circuit.rooms:
                self._rooms(circuit.rooms, condition, between_rooms)
        self._applied = state
        self._memory(condition, theta)
        return True

    def _sheets(self, condition: Condition) -> None:
        sheets, memory, mode = self._circuit.sheets, self._settings.memory, condition.mode
        pulls = {
            Mode.EXPLORE: memory.exploring_pull,
            Mode.NAVIGATE: memory.navigating_pull,
            Mode.REPLAY_CUE: self._settings.anchors.pull,
        }
        lit = [mode is not Mode.LIFTED and name not in condition.silenced for name in self._sheet_names]
        objects = np.arange(len(lit)) - self._settings.grid.modules
        sheets.set("enabled", lit)
        sheets.set("carried", (objects < 0) | (objects == condition.carried) | (condition.carried is None))
        sheets.set("replaying", mode in REPLAYING)
        sheets.set("theta_on", mode in (Mode.EXPLORE, Mode.NAVIGATE))
        sheets.set("recall_pull", pulls.get(mode, 0))

    def _memory(self, condition: Condition, theta: Theta) -> None:
        layer, memory, mode = self._circuit.conjunctive, self._circuit.memory, condition.mode
        wiping, recalling = WIPING_RATE * (theta is Theta.WIPE), theta is Theta.RECALL
        drive = self._settings.conjunctive.replay_drive * (mode is Mode.REPLAY)
        drive += self._settings.conjunctive.drive * (theta is Theta.ENCODE)
        learning = self._learning(condition) and drive > 0 and mode is not Mode.NAVIGATE
        self._circuit.sheets.set("wiping", wiping)
        array(layer.cells, "coincidence")[:] = drive * self._settings.membrane.leak
        array(layer.cells, "recalling")[:] = recalling
        array(layer.cells, "learning")[:] = learning
        array(layer.cells, "wiping")[:] = wiping
        memory.synapses.post.active = learning
        memory.synapses.pre.active = recalling and self._controls.recurrence
        memory.feedback.active = recalling

    def _anchors(self, condition: Condition) -> None:
        anchors, cueing = self._circuit.anchors, condition.mode is Mode.REPLAY_CUE
        array(anchors.cells, "learning")[:] = self._learning(condition) and condition.mode is Mode.EXPLORE
        array(anchors.cells, "cued")[:] = cueing & (np.arange(len(anchors.cells)) == condition.carried)
        anchors.zero.active = cueing

    def _place_cells(self, mode: Mode) -> None:
        place, settings = self._circuit.place, self._settings.place
        completing, learning = mode is Mode.REPLAY, self._controls.plasticity and mode is Mode.EXPLORE
        drive = {
            Mode.REPLAY: settings.replay_drive,
            Mode.EXPLORE: settings.drive,
            Mode.NAVIGATE: settings.drive,
        }
        array(place.cells, "coincidence")[:] = drive.get(mode, 0) * self._settings.membrane.leak
        array(place.sensory, "completing")[:] = completing
        array(place.sensory, "learning")[:] = learning
        place.completion.post.active = learning
        for summed in place.completion.summed_updaters.values():
            summed.active = completing

    def _rooms(self, rooms: Rooms, condition: Condition, between_rooms: bool) -> None:
        mode = condition.mode
        learning = self._learning(condition) and mode in (Mode.EXPLORE, Mode.ROOM_REPLAY)
        array(rooms.rings, "enabled")[:] = (
            mode is not Mode.LIFTED and "room" not in condition.silenced,
            "room_vector" not in condition.silenced,
        )
        array(rooms.rings, "learning")[:] = learning and not between_rooms
        array(rooms.rings, "recalling")[:] = self._controls.recurrence and mode in (
            Mode.EXPLORE,
            Mode.NAVIGATE,
        )

    def _learning(self, condition: Condition) -> bool:
        return self._controls.plasticity and condition.encoding

    def _theta(self, mode: Mode) -> Theta:
        if mode not in (Mode.EXPLORE, Mode.NAVIGATE):
            return Theta.OFF
        sheets, now = self._circuit.sheets, self._circuit.network.t_
        if not sheets.get("theta_on")[0]:
            sheets.set("theta_start", now)
        phase = ((now - sheets.get("theta_start")[0]) * self._settings.theta + 0.01) % 1
        return Theta.RECALL if phase < RECALL_ENDS else Theta.ENCODE if phase < ENCODING_ENDS else Theta.WIPE
