"""What every kind of phase does.

A phase is a series of bouts: a stretch of walking, one replay, one probe. Each bout has its own random
stream and depends only on the body's state, so a run can be saved and taken up again between any two.
"""

from typing import TypeVar

from neuromodel.experiment.body import Body
from neuromodel.experiment.phases.planning import Planning
from neuromodel.settings.phases import Phase

BOUT = 2.0
"""Seconds of exploration or rest in one bout."""

Settings = TypeVar("Settings", bound=Phase)


class PhasePlan[Settings: Phase]:
    task: str
    """What its bar of progress says."""
    count = 0
    """Its bouts."""
    seconds = 0.0
    """Its length at most,"""
    replaying = 0.0
    """and how much of that is replay."""

    def __init__(self, settings: Settings, planning: Planning) -> None:
        self.settings, self.layout, self.room = settings, planning.layout, planning.room
        self.plan(planning)

    def plan(self, planning: Planning) -> None:
        """Work out where it leads and how long it takes, or raise ``Unfit``."""

    def bouts(self, body: Body) -> int:
        return self.count

    def run(self, body: Body, bout: int) -> None:
        raise NotImplementedError
