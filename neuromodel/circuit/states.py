"""The brain state, which is imposed on the circuit. Each population says how it answers to it.

Theta runs while the animal explores or navigates, and starts when it does. Each cycle recalls, then
encodes, and ends with a pulse of inhibition.
"""

from dataclasses import dataclass
from enum import Enum, auto

from neuromodel.experiment.agent import MOVING, Mode
from neuromodel.settings.circuit import CircuitSettings

TICK = 0.01
"""Seconds between two moments at which the circuit and the world meet."""


class Theta(Enum):
    OFF = auto()
    RECALL = auto()
    ENCODE = auto()
    WIPE = auto()


@dataclass(frozen=True)
class BrainState:
    """What holds for the whole circuit, from one change to the next."""

    mode: Mode
    """What the animal is doing."""
    learning: bool
    """Whether objects may be encoded."""
    silenced: frozenset[str] = frozenset()
    """The populations that are wholly silent."""
    carried: int | None = None
    """The one object whose vector a replay carries. With None, any that is active."""
    remote: bool = False
    """Whether that replay began at the object."""
    met_an_object: bool = True
    """Until the animal has, there is nothing to bind or recall, and the populations for objects sleep."""
    between_rooms: bool = False
    theta_start: float = 0.0
    """When theta last began, s."""

    def theta(self, time: float, settings: CircuitSettings) -> Theta:
        """The part of the theta cycle.

        Parameters
        ----------
        time
            On the circuit's clock, s.
        settings
            They give the cycle's length and its parts.
        """
        if self.mode not in MOVING:
            return Theta.OFF
        phase = ((time - self.theta_start) * settings.theta + 0.01) % 1
        if phase < settings.memory.recall_ends:
            return Theta.RECALL
        return Theta.ENCODE if phase < settings.memory.encoding_ends else Theta.WIPE
