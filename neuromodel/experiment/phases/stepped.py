"""Steps that a user's own loop takes."""

from neuromodel.experiment.phases.base import PhasePlan
from neuromodel.settings.phases import Stepped


class Stepping(PhasePlan[Stepped]):
    """It has no bouts: a ``Session`` moves the body."""

    task = "Stepping"
