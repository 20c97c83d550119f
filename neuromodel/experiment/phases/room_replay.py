"""Imagining going once round the loop of rooms."""

from neuromodel.experiment.agent import Mode
from neuromodel.experiment.body import Body
from neuromodel.experiment.imagination import IMAGINED_STEP
from neuromodel.experiment.moves import door_steps, stand, turn_rooms
from neuromodel.experiment.phases.base import PhasePlan
from neuromodel.experiment.phases.planning import Planning
from neuromodel.settings.phases import RoomReplay


class ReplayingRooms(PhasePlan[RoomReplay]):
    task = "Replaying"

    def plan(self, planning: Planning) -> None:
        self._stay = round(self.settings.stay / IMAGINED_STEP)
        self._steps = self.layout.rooms * (door_steps(planning.experiment) + self._stay)
        self.count = self.settings.count
        self.seconds = self.count * (self._steps * IMAGINED_STEP + self.settings.interval)

    def run(self, body: Body, bout: int) -> None:
        if body.experiment.controls.replay and body.experiment.controls.room_replay:
            for _ in range(self.layout.rooms):
                turn_rooms(body, Mode.ROOM_REPLAY, 1)
                for _ in range(self._stay):
                    body.turn_rooms(Mode.ROOM_REPLAY, 0)
        else:
            stand(body, Mode.REST, self._steps)
        stand(body, Mode.REST, body.steps_in(self.settings.interval))
