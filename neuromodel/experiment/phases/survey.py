"""Recall at one place after another."""

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.experiment.agent import Mode
from neuromodel.experiment.body import Body
from neuromodel.experiment.moves import carry, stand
from neuromodel.experiment.phases.base import PhasePlan
from neuromodel.experiment.phases.planning import Planning
from neuromodel.settings.phases import Survey
from neuromodel.world.trajectory import Trajectory


class Surveying(PhasePlan[Survey]):
    task = "Surveying"

    def plan(self, planning: Planning) -> None:
        self._places: Floats = self.layout.arena.lattice(self.settings.spacing)
        self.count = len(self._places)
        self.seconds = self.count * (planning.carrying + self.settings.time)

    def bouts(self, body: Body) -> int:
        if self.settings.along_replay:
            path = body.known.replayed[-1][2] if body.known.replayed else self._places[:1]
            travelled = np.cumsum(np.linalg.norm(np.diff(path, axis=0, prepend=path[:1]), axis=1))
            spacing = self.settings.spacing
            self._places = Trajectory(travelled, path).at(np.arange(spacing, travelled[-1], spacing))
        return len(self._places)

    def run(self, body: Body, bout: int) -> None:
        carry(body, self.room, self._places[bout])
        stand(body, Mode.NAVIGATE, body.steps_in(self.settings.time), "survey")
