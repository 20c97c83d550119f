"""What happens in each kind of phase.

A phase is a series of bouts: a stretch of walking, one replay, one probe. Each bout has its own random
stream and depends only on the stage, so a run can be saved and taken up again between any two.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import singledispatch

import numpy as np

from neuromodel.experiment import moves
from neuromodel.experiment.agent import Mode
from neuromodel.experiment.moves import carry, pass_door, stand
from neuromodel.experiment.planning import IMAGINED_STEP, find_planner, plan_replay
from neuromodel.experiment.stage import Stage
from neuromodel.planners.momentum import momentum
from neuromodel.settings.phases import (
    Change,
    Cross,
    Explore,
    Follow,
    Phase,
    Probe,
    Replay,
    Rest,
    RoomReplay,
    Survey,
)
from neuromodel.world.layout import BACK, FORWARD
from neuromodel.world.trajectory import Trajectory

BOUT = 2.0
"""Seconds of exploration or rest in one bout."""
STALL, HEADWAY = 0.8, 0.25
"""An escape ends when so many seconds of walking have taken the agent less than this share as far."""


@dataclass(frozen=True)
class Bouts:
    task: str
    count: int
    run: Callable[[int], None]


@singledispatch
def bouts(phase: Phase, stage: Stage) -> Bouts:
    raise NotImplementedError(type(phase))


@bouts.register
def _led(phase: Explore | Follow | Cross, stage: Stage) -> Bouts:
    act, size = stage.act, stage.steps_in(BOUT)
    assert act.path
    times = act.begin + stage.agent.tick * np.arange(stage.steps_in(act.end - act.begin) + 1)
    route = act.path.at(np.minimum(times, act.end))
    count = max(1, -(-(len(route) - 1) // size))

    def run(bout: int) -> None:
        if bout == 0 and (stage.now.room != act.room or np.hypot(*(stage.now.position - route[0])) > 0.01):
            carry(stage, act.room, route[0])
        start = stage.time
        for point in route[1 + bout * size :][:size]:
            stage.walk(Mode.EXPLORE, point)
        stage.epoch("explore", start)
        if bout == count - 1:
            stand(stage, Mode.EXPLORE, stage.steps_in(act.linger))
        if bout == count - 1 and isinstance(phase, Cross):
            start = stage.time
            pass_door(stage, FORWARD if phase.door == "forward" else BACK)
            stage.epoch("carry", start)
            stand(stage, Mode.EXPLORE, stage.steps_in(phase.linger))

    return Bouts("Exploring", count, run)


@bouts.register
def _change(phase: Change, stage: Stage) -> Bouts:
    before = stage.scene.acts[stage.now.phase - 1].layout if stage.now.phase else stage.scene.layout
    return Bouts("Changing", 1, lambda _: stage.log_objects(stage.act.layout, before.positions))


@bouts.register
def _rest(phase: Rest, stage: Stage) -> Bouts:
    steps, size = stage.steps_in(phase.time), stage.steps_in(BOUT)
    return Bouts(
        "Resting", -(-steps // size), lambda bout: stand(stage, Mode.REST, min(size, steps - bout * size))
    )


@bouts.register
def _replay(phase: Replay, stage: Stage) -> Bouts:
    planner, controls, world = find_planner(phase.planner), stage.experiment.controls, stage.experiment.world
    walked, remote = stage.scene.walked(stage.now.phase), phase.start == "object"
    cue, onset = moves.CUE_STEPS * remote, round(phase.onset / IMAGINED_STEP)
    contact = stage.experiment.circuit.anchors.contact
    assert phase.shortest and phase.longest
    durations = phase.shortest, phase.longest

    def run(bout: int) -> None:
        now = stage.now
        nearest = np.linalg.norm(now.seen[now.room] - now.seen_from[now.room], axis=1)
        found = np.flatnonzero(nearest < (contact if remote else np.inf)).tolist()
        turns = world.ids(phase.objects) or found
        carried = turns[bout % len(turns)] if turns else None
        start = now.seen_from[now.room, carried] if remote else now.position
        steps = round(stage.rng.uniform(*durations) / IMAGINED_STEP)
        round_ = max(len(turns), 1)
        if phase.repeat and bout >= round_:
            path = now.replayed[-round_][2]
        elif bout % round_ and not remote:
            path = now.replayed[-1][2]  # A wall is known only where both its ends are.
        else:
            path = plan_replay(planner, stage, carried, start, walked, steps, phase.speed)
        vector_path = path
        if controls.scramble:
            vector_path = plan_replay(momentum, stage, carried, start, walked, len(path) - 1, phase.speed)
        now.replayed.append((now.room, -1 if carried is None else carried, path))
        if controls.replay:
            moves.imagine(stage, carried, cue, onset, path, vector_path)
        else:
            stand(stage, Mode.REST, cue + onset + len(path) - 1)
        stand(stage, Mode.REST, stage.steps_in(phase.interval))

    def run_in_room(bout: int) -> None:
        if stage.now.room != stage.act.room:  # A probe has taken it elsewhere.
            carry(stage, stage.act.room, walked[-1])
        run(bout)

    return Bouts("Replaying", phase.count, run_in_room)


@bouts.register
def _room_replay(phase: RoomReplay, stage: Stage) -> Bouts:
    controls, rooms = stage.experiment.controls, stage.experiment.world.rooms

    def run(bout: int) -> None:
        if controls.replay and controls.room_replay:
            moves.imagine_loop(stage)
        else:
            stand(stage, Mode.REST, rooms * (moves.door_steps(rooms) + moves.ROOM_STEPS))
        stand(stage, Mode.REST, stage.steps_in(phase.interval))

    return Bouts("Replaying", phase.count, run)


@bouts.register
def _probe(phase: Probe, stage: Stage) -> Bouts:
    act, stride = stage.act, phase.speed * stage.agent.tick
    objects = act.layout.positions.shape[1]
    doors = {objects + door: door for door in (FORWARD, BACK) if act.layout.rooms > 1}

    def run(bout: int) -> None:
        if not phase.escape:
            carry(stage, act.start_rooms[bout], act.starts[bout])
        start, heading = stage.time, None
        recent = deque([stage.now.position], stage.steps_in(STALL) + 1)
        near = stage.objects_in_range()
        for _ in range(stage.steps_in(phase.time or 0)):
            was_near, near = near, stage.objects_in_range()
            for door in doors.keys() & near.keys() - was_near.keys():
                pass_door(stage, doors[door])
                near, heading = stage.objects_in_range(), None
                break
            arrived = 0 in near and not phase.hide_objects
            to = None if arrived or heading is None else act.layout.move(stage.now.position, stride * heading)
            heading = stage.walk(Mode.NAVIGATE, to)
            recent.append(stage.now.position)
            stalled = phase.escape and len(recent) == recent.maxlen
            if arrived or (stalled and np.hypot(*(recent[-1] - recent[0])) < HEADWAY * phase.speed * STALL):
                break
        stage.epoch("probe", start, join=False)

    return Bouts("Probing", phase.count, run)


@bouts.register
def _survey(phase: Survey, stage: Stage) -> Bouts:
    places = stage.scene.arena.lattice(phase.spacing)
    if phase.along_replay:
        path = stage.now.replayed[-1][2] if stage.now.replayed else places[:1]
        travelled = np.cumsum(np.linalg.norm(np.diff(path, axis=0, prepend=path[:1]), axis=1))
        places = Trajectory(travelled, path).at(np.arange(phase.spacing, travelled[-1], phase.spacing))

    def run(bout: int) -> None:
        carry(stage, stage.act.room, places[bout])
        stand(stage, Mode.NAVIGATE, stage.steps_in(phase.time), "survey")

    return Bouts("Surveying", len(places), run)
