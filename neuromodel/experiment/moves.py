"""The movements of which phases are made."""

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.experiment.agent import Mode
from neuromodel.experiment.stage import Stage
from neuromodel.world.layout import FORWARD

LIFT, SETTLE = 0.15, 0.85
"""Seconds in the experimenter's hand, and then standing at the new place, before the agent is let go."""
CUE_STEPS = 12
"""Imagined steps in which a remote replay recalls its start."""
LOOP_STEPS, ROOM_STEPS = 30, 6
"""Imagined steps in passing all the doors of a loop, and in staying in each room."""


def stand(stage: Stage, mode: Mode, steps: int, label: str = "rest") -> None:
    start = stage.time
    for _ in range(steps):
        stage.walk(mode)
    stage.epoch(label, start)


def carry(stage: Stage, room: int, to: Floats) -> None:
    """Move the agent with no self-motion, and clear its vector codes. Only its senses can re-seat it."""
    start = stage.time
    _put_down(stage, room, to, *["room_vector"] * (stage.experiment.world.rooms > 1))
    stage.epoch("carry", start)


def pass_door(stage: Stage, door: int) -> None:
    """A door leads anywhere in the next room, so the agent feels only that it has passed one."""
    _turn_rooms(stage, Mode.REST, 1 if door == FORWARD else -1)
    _put_down(stage, *stage.act.layout.beyond(stage.now.room, door))


def imagine(
    stage: Stage, carried: int | None, cue: int, onset: int, path: Floats, vector_path: Floats
) -> None:
    start = stage.time
    for mode in [Mode.REPLAY_CUE] * cue + [Mode.REPLAY_ONSET] * onset:
        stage.imagine(mode, carried)
    stage.epoch("rest", start)
    start = stage.time
    stage.log("truth/replay_time", *(start + stage.agent.step_time * np.arange(len(path))))
    stage.log("truth/replay_position", *path)
    stage.log("truth/replay_vector_position", *vector_path)
    if len(path) > 1:
        stage.log("truth/replays/object", -1 if carried is None else carried)
    for motions in zip(np.diff(path, axis=0), np.diff(vector_path, axis=0), strict=True):
        stage.imagine(Mode.REPLAY, carried, *motions)
    stage.epoch("replay", start, join=False)


def imagine_loop(stage: Stage) -> None:
    start = stage.time
    for _ in range(stage.experiment.world.rooms):
        _turn_rooms(stage, Mode.ROOM_REPLAY, 1)
        for _ in range(ROOM_STEPS):
            stage.turn_rooms(Mode.ROOM_REPLAY, 0)
    stage.epoch("room_replay", start, join=False)


def door_steps(rooms: int) -> int:
    return -(-LOOP_STEPS // rooms)


def _turn_rooms(stage: Stage, mode: Mode, direction: int) -> None:
    for _ in range(steps := door_steps(stage.experiment.world.rooms)):
        stage.turn_rooms(mode, direction / steps)


def _put_down(stage: Stage, room: int, to: Floats, *cleared: str) -> None:
    vectors = frozenset((*cleared, *(f"{name}_vector" for name in stage.experiment.world.objects)))
    # With no cue to find new bearings by, the grid bumps are left as they are.
    lifted = Mode.LIFTED if stage.experiment.controls.position_cue else Mode.REST
    for _ in range(stage.steps_in(LIFT)):
        stage.walk(lifted, clear=vectors)
    stage.now.room, stage.now.position = int(room), to
    for _ in range(stage.steps_in(SETTLE)):
        stage.walk(Mode.REST, clear=vectors)
