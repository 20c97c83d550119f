"""What happens in each kind of phase.

A phase is a series of bouts: a stretch of walking, one replay, one probe. Each bout has its own random
stream and depends only on the stage, so a run can be saved and taken up again between any two.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import singledispatch

import numpy as np

from neuromodel.arrays import Floats
from neuromodel.experiment.agent import Mode
from neuromodel.experiment.planning import IMAGINED_STEP, find_planner, plan_replay
from neuromodel.experiment.stage import Stage
from neuromodel.planners.momentum import momentum
from neuromodel.seeds import stream
from neuromodel.settings.phases import Explore, Phase, Probe, Replay, Rest, Survey
from neuromodel.world.trajectory import Trajectory

BOUT = 2.0
"""Seconds of exploration or rest in one bout."""
LIFT, SETTLE = 0.15, 0.85
"""Seconds in the experimenter's hand, and then standing at the new place, before the agent is let go."""


@dataclass(frozen=True)
class Bouts:
    task: str
    count: int
    run: Callable[[int], None]


@singledispatch
def bouts(phase: Phase, stage: Stage) -> Bouts:
    raise NotImplementedError(type(phase))


@bouts.register
def _explore(phase: Explore, stage: Stage) -> Bouts:
    begin = stage.now.route_time
    end, found = stage.scene.exploration_end(phase, begin)
    times = np.minimum(begin + stage.agent.tick * np.arange(stage.steps_in(end - begin) + 1), end)
    route, size = stage.scene.route.at(times), stage.steps_in(BOUT)
    count = max(1, -(-(len(route) - 1) // size))

    def run(bout: int) -> None:
        if bout == 0 and not np.allclose(stage.now.position, route[0]):
            _carry(stage, route[0])
        start = stage.time
        for point in route[1 + bout * size :][:size]:
            stage.walk(Mode.EXPLORE, point)
        stage.epoch("explore", start)
        if bout == count - 1:
            stage.now.route_time = end
            _stand(stage, Mode.EXPLORE, stage.steps_in(phase.linger * found))

    return Bouts("Exploring", count, run)


@bouts.register
def _rest(phase: Rest, stage: Stage) -> Bouts:
    steps, size = stage.steps_in(phase.time), stage.steps_in(BOUT)
    return Bouts(
        "Resting", -(-steps // size), lambda bout: _stand(stage, Mode.REST, min(size, steps - bout * size))
    )


@bouts.register
def _replay(phase: Replay, stage: Stage) -> Bouts:
    planner, controls = find_planner(phase.planner), stage.experiment.controls
    walked = stage.scene.walked(0, stage.now.route_time)

    def run(bout: int) -> None:
        steps = round(stage.rng.uniform(phase.shortest, phase.longest) / IMAGINED_STEP)
        again = phase.repeat and bout > 0
        path = stage.now.replayed[-1] if again else plan_replay(planner, stage, walked, steps, phase.speed)
        vector_path = path
        onset = round(phase.onset / IMAGINED_STEP)
        if controls.scramble:
            vector_path = plan_replay(momentum, stage, walked, len(path) - 1, phase.speed)
        stage.now.replayed.append(path)
        if controls.replay:
            _imagine(stage, onset, path, vector_path)
        else:
            _stand(stage, Mode.REST, onset + len(path) - 1)
        _stand(stage, Mode.REST, stage.steps_in(phase.interval))

    return Bouts("Replaying", phase.count, run)


@bouts.register
def _probe(phase: Probe, stage: Stage) -> Bouts:
    rng = stream(stage.experiment.seed, "probe starts", stage.now.phase)
    starts = stage.scene.probe_starts(phase, stage.now.route_time, rng)
    stride = phase.speed * stage.agent.tick

    def run(bout: int) -> None:
        _carry(stage, starts[bout])
        start, heading = stage.time, None
        for _ in range(stage.steps_in(phase.time)):
            arrived = stage.senses_goal()
            to = (
                None
                if arrived or heading is None
                else stage.scene.arena.move(stage.now.position, stride * heading)
            )
            heading = stage.walk(Mode.NAVIGATE, to)
            if arrived:
                break
        stage.epoch("probe", start, join=False)

    return Bouts("Probing", phase.count, run)


@bouts.register
def _survey(phase: Survey, stage: Stage) -> Bouts:
    places = stage.scene.arena.lattice(phase.spacing)
    if phase.along_replay:
        path = stage.now.replayed[-1]
        travelled = np.cumsum(np.linalg.norm(np.diff(path, axis=0, prepend=path[:1]), axis=1))
        places = Trajectory(travelled, path).at(np.arange(phase.spacing, travelled[-1], phase.spacing))

    def run(bout: int) -> None:
        _carry(stage, places[bout])
        _stand(stage, Mode.NAVIGATE, stage.steps_in(phase.time), "survey")

    return Bouts("Surveying", len(places), run)


def _stand(stage: Stage, mode: Mode, steps: int, label: str = "rest") -> None:
    start = stage.time
    for _ in range(steps):
        stage.walk(mode)
    stage.epoch(label, start)


def _imagine(stage: Stage, onset: int, path: Floats, vector_path: Floats) -> None:
    start = stage.time
    for _ in range(onset):
        stage.imagine(Mode.REPLAY_ONSET)
    stage.epoch("rest", start)
    start = stage.time
    stage.log("truth/replay_time", *(start + stage.agent.step_time * np.arange(len(path))))
    stage.log("truth/replay_position", *path)
    stage.log("truth/replay_vector_position", *vector_path)
    for motions in zip(np.diff(path, axis=0), np.diff(vector_path, axis=0), strict=True):
        stage.imagine(Mode.REPLAY, *motions)
    stage.epoch("replay", start, join=False)


def _carry(stage: Stage, to: Floats) -> None:
    """Move the agent with no self-motion, and clear its vector codes. Only the position cue can re-seat
    it."""
    start = stage.time
    vectors = frozenset(f"{name}_vector" for name in stage.experiment.world.object_names)
    # With no cue to find new bearings by, the grid bumps are left as they are.
    lifted = Mode.LIFTED if stage.experiment.controls.position_cue else Mode.REST
    for _ in range(stage.steps_in(LIFT)):
        stage.walk(lifted, clear=vectors)
    stage.now.position = to
    for _ in range(stage.steps_in(SETTLE)):
        stage.walk(Mode.REST, clear=vectors)
    stage.epoch("carry", start)
