"""Novelty cells: one fires when its object is touched far from where its anchor cell stored it."""

import numpy as np

from neuromodel.circuit.part import ObjectPart
from neuromodel.circuit.states import BrainState
from neuromodel.engine import array
from neuromodel.experiment.agent import Action, Senses

EQUATIONS = """
g_exc = drive * surprising : siemens
g_inh = 0*nS : siemens
surprising : 1
fired : 1
"""


class Novelty(ObjectPart):
    def declare(self) -> None:
        for index, name in enumerate(self.circuit.objects):
            self.population(f"{name}_novelty", "novelty", np.array([index]), group="novelty", rate=0.1)

    def build(self) -> None:
        settings, anchors = self.settings.anchors, self.circuit.anchors
        drive = settings.drive * self.g_leak
        self.cells = self.neurons(
            "novelty", EQUATIONS, settings.membrane_time, reset="fired = 1", drive=drive
        )
        self.connect(
            "surprising",
            anchors.cells,
            self.cells,
            np.arange(len(anchors.cells) - 1),
            anchors.object[:-1],
            model="surprising_post = surprise_pre : 1 (summed)",
        )
        self._fired = array(self.cells, "fired")

    def act(self, senses: Senses, state: BrainState, action: Action) -> None:
        if senses.objects:
            action.surprised = tuple(np.flatnonzero(self._fired).tolist())
            self._fired[:] = 0
