"""Standing still, awake or asleep."""

from math import ceil

from neuromodel.experiment.agent import Mode
from neuromodel.experiment.body import Body
from neuromodel.experiment.moves import stand
from neuromodel.experiment.phases.base import BOUT, PhasePlan
from neuromodel.experiment.phases.planning import Planning
from neuromodel.settings.phases import Rest, Sleep


class Resting(PhasePlan[Rest | Sleep]):
    task = "Resting"

    def plan(self, planning: Planning) -> None:
        self.seconds, self.count = self.settings.time, ceil(self.settings.time / BOUT)

    def bouts(self, body: Body) -> int:
        return ceil(body.steps_in(self.seconds) / body.steps_in(BOUT))

    def run(self, body: Body, bout: int) -> None:
        size, kind = body.steps_in(BOUT), self.settings.kind
        mode = Mode.SLEEP if kind == "sleep" else Mode.REST
        stand(body, mode, min(size, body.steps_in(self.seconds) - bout * size), kind)
