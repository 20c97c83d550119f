"""Standing still until the circuit has replayed by itself so many times."""

from math import ceil

from neuromodel.experiment.agent import Mode
from neuromodel.experiment.body import Body
from neuromodel.experiment.moves import carry, stand
from neuromodel.experiment.phases.base import BOUT, PhasePlan
from neuromodel.experiment.phases.planning import Planning
from neuromodel.experiment.phases.replay import check_touched
from neuromodel.settings.phases import Replay

USUAL_INTERVAL = 1.5
"""Seconds from one ripple to the next. With no ripples, the agent rests this long for each."""
RETURN = 0.1
"""Seconds after the last event, in which the codes come back."""


class AwaitingReplay(PhasePlan[Replay]):
    task = "Resting"

    def plan(self, planning: Planning) -> None:
        phase, self._position = self.settings, planning.position
        check_touched(phase, planning)
        self._named = planning.experiment.world.ids(phase.objects)
        self.seconds = (phase.time or 0) * bool(phase.count)
        if not planning.experiment.controls.replay:
            self.seconds = min(self.seconds, USUAL_INTERVAL * phase.count)
        self.count = ceil(self.seconds / BOUT)

    def run(self, body: Body, bout: int) -> None:
        now, size = body.now, body.steps_in(BOUT)
        if bout == 0:
            now.awaited = self.settings.count
            if now.room != self.room:  # A probe has taken it elsewhere.
                carry(body, self.room, self._position)
        body.begin("rest")
        for _ in range(min(size, body.steps_in(self.seconds) - bout * size) * bool(now.awaited)):
            counts = bool(now.imagined) and self._counts(now.carried)
            if body.walk(Mode.REST).state is not Mode.REPLAY and counts:
                now.awaited -= 1
                if not now.awaited:
                    return stand(body, Mode.REST, body.steps_in(RETURN))

    def _counts(self, carried: int) -> bool:
        """A replay that starts at the animal carries no one object."""
        return carried in self._named if self._named else carried >= 0 or self.settings.start == "here"
