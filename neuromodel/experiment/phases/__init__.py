"""The kinds of phase, one to a file. Each plans, runs and times itself."""

from typing import Any

from neuromodel.experiment.phases.base import PhasePlan
from neuromodel.experiment.phases.change import Changing
from neuromodel.experiment.phases.cross import Crossing
from neuromodel.experiment.phases.explore import Exploring
from neuromodel.experiment.phases.follow import Following
from neuromodel.experiment.phases.own_replay import AwaitingReplay
from neuromodel.experiment.phases.patrol import Patrolling
from neuromodel.experiment.phases.planning import Planning, Unfit
from neuromodel.experiment.phases.probe import Probing
from neuromodel.experiment.phases.replay import Replaying
from neuromodel.experiment.phases.rest import Resting
from neuromodel.experiment.phases.room_replay import ReplayingRooms
from neuromodel.experiment.phases.stepped import Stepping
from neuromodel.experiment.phases.survey import Surveying
from neuromodel.experiment.phases.trials import RunningTrials
from neuromodel.settings.phases import Phase, Replay

__all__ = ["PhasePlan", "Planning", "Unfit", "plan"]

KINDS: dict[str, type[PhasePlan[Any]]] = {
    "explore": Exploring,
    "follow": Following,
    "patrol": Patrolling,
    "cross": Crossing,
    "change": Changing,
    "rest": Resting,
    "sleep": Resting,
    "replay": Replaying,
    "room_replay": ReplayingRooms,
    "probe": Probing,
    "trials": RunningTrials,
    "survey": Surveying,
    "stepped": Stepping,
}


def plan(settings: Phase, planning: Planning) -> PhasePlan[Any]:
    """Plan the next phase, and move ``planning`` on to its end."""
    own = isinstance(settings, Replay) and settings.by_circuit(planning.experiment.agent)
    kind: type[PhasePlan[Any]] = AwaitingReplay if own else KINDS[settings.kind]
    phase = kind(settings, planning)
    planning.index += 1
    return phase
