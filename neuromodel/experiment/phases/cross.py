"""To a door, and through it."""

from neuromodel.experiment.agent import Mode
from neuromodel.experiment.body import Body
from neuromodel.experiment.moves import pass_door, stand
from neuromodel.experiment.phases.led import Leading
from neuromodel.experiment.phases.planning import Planning
from neuromodel.settings.phases import Cross
from neuromodel.world.layout import BACK, FORWARD


class Crossing(Leading[Cross]):
    def plan(self, planning: Planning) -> None:
        self._door, other = (FORWARD, BACK) if self.settings.door == "forward" else (BACK, FORWARD)
        self.lead(planning, self.settings, [f"{self.settings.door}_door"])
        planning.room, planning.position = self.layout.beyond(self.room, self._door)
        planning.touched[planning.room, other] = True
        self.seconds += planning.carrying + self.settings.linger

    def arrive(self, body: Body) -> None:
        body.begin("carry")
        pass_door(body, self._door)
        stand(body, Mode.EXPLORE, body.steps_in(self.settings.linger))
