"""The spiking agent. `network.py` is the circuit diagram, and a `Part` is what a user adds to it."""

import neuromodel.engine  # noqa: F401  # First, since it imports Brian2 without its side effects.
from neuromodel.circuit.part import Part
from neuromodel.circuit.states import BrainState
from neuromodel.experiment.agent import Action, Mode, Senses

__all__ = ["Action", "BrainState", "Mode", "Part", "Senses"]
