"""A session of trials: the agent runs to a reward by itself, pauses there, and goes on."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel.experiment.agent import Mode
from neuromodel.experiment.body import Body, Errand
from neuromodel.experiment.moves import carry, stand
from neuromodel.experiment.phases.base import PhasePlan
from neuromodel.experiment.phases.own_replay import USUAL_INTERVAL
from neuromodel.experiment.phases.planning import Planning, Unfit
from neuromodel.experiment.phases.replay import Replaying
from neuromodel.settings.phases import Replay, Trials
from neuromodel.settings.scaling import fitted_phase
from neuromodel.settings.world import WELL
from neuromodel.world.course import Course
from neuromodel.world.trajectory import Trajectory

TAKING_IN = 0.5
"""Seconds at a reward before a scripted replay."""
SAMPLED = 0.01
"""Metres between the points of a planned way."""


@dataclass(frozen=True, eq=False)
class Trial:
    name: str
    target: int | None
    """The object, unless the reward is in a drawn well."""
    course: Course
    """The world, with the reward as its goal."""
    start: Floats
    replay: Replaying | None
    """That of the pause, if it is scripted."""


class RunningTrials(PhasePlan[Trials]):
    """A trial has two bouts: the run, and the pause. Each ends on the reward itself, so that where the agent
    stands is known beforehand."""

    task = "Running trials"

    def plan(self, planning: Planning) -> None:
        phase, self._session = self.settings, planning.sessions
        planning.sessions += 1
        self._courses: dict[tuple[float, ...], Course] = {}
        if not phase.starts:
            planning.check_free()
        self.trials = [self._plan_trial(number, planning) for number in range(phase.count)]
        self.count, self.seconds = 2 * phase.count, phase.count * (phase.pause + planning.carrying)
        self.seconds += sum(min(phase.time, phase.cue.get(t.name, phase.time) + 10) for t in self.trials)

    def _plan_trial(self, number: int, planning: Planning) -> Trial:
        phase, world = self.settings, planning.experiment.world
        name = phase.targets[number % len(phase.targets)].lower()
        start = np.array(phase.starts[number % len(phase.starts)]) if phase.starts else planning.position
        target = None if name == WELL else world.ids([name])[0]
        end = self._well(start, number, planning) if target is None else self.layout.positions[0, target]
        if np.isnan(end).any():
            raise NeuromodelError(
                f"Phase {planning.index} has trials to '{name}', which is not there. Add it."
            )
        try:
            course = self._courses.setdefault(tuple(end), Course(self.layout.arena, end))
        except NeuromodelError as error:
            raise Unfit(
                f"'{name}' cannot be reached. {str(error).replace('The goal at', 'Its place')}"
            ) from None
        if not self.layout.arena.contains(start) or np.isinf(course.route(start)[0]):
            raise Unfit(
                f"there is no way from {start.round(2).tolist()} to '{name}' at {end.tolist()} in phase "
                f"{planning.index}. Start clear of the walls, and leave gaps wider than 5 cm."
            )
        planning.walks.append((0, _strides(course, start, SAMPLED)))  # It stands in for the agent's own path.
        planning.walk(end[None], phase, phase.pause)
        return Trial(name, target, course, start, self._replay(() if target is None else (name,), planning))

    def _well(self, start: Floats, number: int, planning: Planning) -> Floats:
        wells = np.array(planning.experiment.world.wells)
        taken = np.vstack([start, self.layout.positions[0]])
        near = np.linalg.norm(wells[:, None] - taken, axis=-1) < 2 * planning.experiment.senses.object_range
        if not len(free := wells[~near.any(axis=1)]):
            raise Unfit("no well is left that holds no object and is not the last one. Add to 'world.wells'.")
        return np.asarray(planning.rng("wells", number).choice(free))

    def _replay(self, carried: tuple[str, ...], planning: Planning) -> Replaying | None:
        phase, agent = self.settings, planning.experiment.agent
        if phase.by_circuit(agent):
            return None
        count = int(phase.pause / USUAL_INTERVAL)
        replay = Replay(count=count, objects=carried, planner=phase.planner or "coverage")
        return Replaying(fitted_phase(replay, self.layout.arena.size.max(), agent), planning)

    def run(self, body: Body, bout: int) -> None:
        number, pausing = divmod(bout, 2)
        (self._pause if pausing else self._run)(body, number)

    def _run(self, body: Body, number: int) -> None:
        phase, trial, now = self.settings, self.trials[number], body.now
        if phase.starts or np.hypot(*(now.position - trial.start)) > 0.01:
            carry(body, 0, trial.start)
        body.errand, end, began = Errand(trial.target, free=True), trial.course.goal, body.time
        body.begin("explore", apart=True)
        stride, reach = phase.speed * body.agent.tick, body.experiment.senses.object_range
        cue, lit, heading = body.steps_in(phase.cue.get(trial.name, phase.time)), np.nan, None
        for step in range(body.steps_in(phase.time)):
            if np.hypot(*(end - now.position)) < reach:
                break
            if step == cue:
                body.errand, lit = replace(body.errand, light=end), body.time
            to = None if heading is None else self.layout.move(now.position, stride * heading)
            heading = body.walk(Mode.EXPLORE, to).heading
        body.log(
            "trials",
            start=[began],
            stop=[body.time],
            session=[self._session],
            object=[-1 if trial.target is None else trial.target],
            position=[end],
            value=[body.values.get(trial.name, 1.0)],
            cue_time=[lit],
            reached=[int(np.hypot(*(end - now.position)) < reach)],
        )
        body.errand = Errand(trial.target)
        body.begin("explore", apart=True)
        for point in _strides(trial.course, now.position, stride):
            body.walk(Mode.EXPLORE, point)

    def _pause(self, body: Body, number: int) -> None:
        phase, trial = self.settings, self.trials[number]
        following = self.trials[(number + 1) % min(len(phase.targets), phase.count)].target
        body.errand = Errand(following, food=body.values.get(WELL, 1.0) * (trial.target is None))
        until = body.now.steps + body.steps_in(phase.pause)
        if trial.replay:
            stand(body, Mode.EXPLORE, body.steps_in(min(TAKING_IN, phase.pause)))
            for event in range(trial.replay.count):
                trial.replay.run(body, event)
        stand(body, Mode.EXPLORE, until - body.now.steps)


def _strides(course: Course, start: Floats, stride: float) -> Floats:
    """Where each step along the shortest way ends."""
    way = course.shortest_path(start)
    along = np.cumsum([0, *np.linalg.norm(np.diff(way, axis=0), axis=1)])
    return Trajectory(along, way).at(stride * np.arange(1, ceil(along[-1] / stride) + 1))
