"""Scripted replay: a planner chooses each path, and the agent is made to imagine it."""

from functools import cached_property

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.experiment.agent import Mode
from neuromodel.experiment.body import Body
from neuromodel.experiment.imagination import IMAGINED_STEP, find_planner, plan_replay
from neuromodel.experiment.moves import carry, stand
from neuromodel.experiment.phases.base import PhasePlan
from neuromodel.experiment.phases.planning import Planning, Unfit
from neuromodel.planners.momentum import momentum
from neuromodel.settings.phases import Replay


def check_touched(phase: Replay, planning: Planning) -> None:
    touched, named = planning.touched[planning.room], planning.experiment.world.ids(phase.objects)
    if phase.start == "object" and phase.count and not (touched[named].all() and touched.any()):
        raise Unfit(
            f"the replay of phase {planning.index} starts at an object that the agent has not touched in "
            "this room. Lead it there first, with a 'follow' phase."
        )


class Replaying(PhasePlan[Replay]):
    task = "Replaying"

    def plan(self, planning: Planning) -> None:
        phase = self.settings
        assert phase.planner and phase.shortest and phase.longest
        self._planner, self._remote = find_planner(phase.planner), phase.start == "object"
        self._named = planning.experiment.world.ids(phase.objects)
        self._planning, self._walks, self._position = planning, len(planning.walks), planning.position
        check_touched(phase, planning)
        self._durations = phase.shortest, phase.longest
        self._lead_in = [Mode.REPLAY_CUE] * round(phase.cue / IMAGINED_STEP) * self._remote
        self._lead_in += [Mode.REPLAY_ONSET] * round(phase.onset / IMAGINED_STEP)
        self.count = phase.count
        self.replaying = phase.count * (len(self._lead_in) * IMAGINED_STEP + sum(self._durations) / 2)
        self.seconds = self.replaying + phase.count * phase.interval

    def run(self, body: Body, bout: int) -> None:
        phase, controls, known, room = self.settings, body.experiment.controls, body.known, self.room
        if body.now.room != room:  # A probe has taken it elsewhere.
            carry(body, room, self._walked[-1])
        turns = self._named or known.found(
            room, body.experiment.circuit.anchors.contact if self._remote else np.inf
        )
        carried, round_ = turns[bout % len(turns)] if turns else None, max(len(turns), 1)
        start = known.seen_from[room, carried] if self._remote and turns else body.now.position
        steps = round(body.rng.uniform(*self._durations) / IMAGINED_STEP)
        if phase.repeat and bout >= round_:
            path = known.replayed[-round_][2]
        elif bout % round_ and not self._remote:
            path = known.replayed[-1][2]  # A wall is known only where both its ends are.
        else:
            path = plan_replay(self._planner, body, carried, start, self._walked, steps, phase.speed)
        vector_path = path
        if controls.scramble:
            vector_path = plan_replay(
                momentum, body, carried, start, self._walked, len(path) - 1, phase.speed
            )
        known.replayed.append((room, -1 if carried is None else carried, path))
        if controls.replay:
            body.begin("rest")
            for mode in self._lead_in:
                body.imagine(mode, carried)
            both = np.stack([path, vector_path], axis=1)
            for step in range(len(path) - 1):
                body.imagine(Mode.REPLAY, carried, both[step : step + 2])
        else:
            stand(body, Mode.REST, len(self._lead_in) + len(path) - 1)
        stand(body, Mode.REST, body.steps_in(phase.interval))
        if bout == self.count - 1:
            vars(self).pop("_walked", None)  # Many phases would each keep a copy of a long path.

    @cached_property
    def _walked(self) -> Floats:
        walked = self._planning.walked(self.room, slice(self._walks))
        return walked if len(walked) else self._position[None]
