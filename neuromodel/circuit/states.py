"""The brain state, which is imposed on the circuit. Each population says how it answers to it."""

from dataclasses import dataclass

from neuromodel.experiment.agent import Mode

TICK = 0.01
"""Seconds between two moments at which the circuit and the world meet."""


@dataclass(frozen=True)
class BrainState:
    """What holds for the whole circuit, from one change to the next."""

    mode: Mode
    """What the animal is doing. A pause in exploring counts as rest."""
    learning: bool
    """Whether objects may be encoded."""
    quiet: bool = False
    """Whether it has been still for long enough that ripples can arise."""
    silenced: frozenset[str] = frozenset()
    """The populations that are wholly silent."""
    carried: int | None = None
    """The one object whose vector a scripted replay carries. With None, any that is active."""
    remote: bool = False
    """Whether that replay began at the object."""
    met_an_object: bool = True
    """Until the animal has, there is nothing to bind or recall, and the populations for objects sleep."""
    between_rooms: bool = False
    steering: bool = False
    """Whether the motor cells move the body."""
    target: int | None = 0
    """The object that the task now rewards, if it is one."""
