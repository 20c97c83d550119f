"""Novelty cells: one fires when its object is touched far from where its anchor cell stored it."""

import brian2 as b2
import numpy as np

from neuromodel.circuit.part import ObjectPart
from neuromodel.circuit.states import BrainState
from neuromodel.engine import array
from neuromodel.experiment.agent import Action, Senses

EQUATIONS = """
g_exc = drive * surprise : siemens
g_inh = 0*nS : siemens
surprise : 1 (linked)
fired : 1
"""


class Novelty(ObjectPart):
    def declare(self) -> None:
        for index, name in enumerate(self.circuit.objects):
            self.population(f"{name}_novelty", "novelty", np.array([index]), group="novelty", rate=0.1)

    def build(self) -> None:
        settings, anchors = self.settings.anchors, self.circuit.anchors
        self.cells = anchors.novelty = self.neurons(
            "novelty",
            EQUATIONS,
            settings.membrane_time,
            reset="fired = 1",
            drive=settings.drive * self.g_leak,
        )
        self.cells.surprise = b2.linked_var(anchors.cells, "surprise")
        self._fired = array(self.cells, "fired")

    def act(self, senses: Senses, state: BrainState, action: Action) -> None:
        """A spike erases its object's memory, and clears the vector that it led to."""
        if not senses.objects:
            return
        circuit, action.surprised = self.circuit, tuple(np.flatnonzero(self._fired).tolist())
        for index in action.surprised if circuit.experiment.controls.forgetting else ():
            circuit.memory.erase(index)
            circuit.anchors.erase(index)
            circuit.sheets.clear(circuit.sheets.modules + index)
        self._fired[:] = 0
