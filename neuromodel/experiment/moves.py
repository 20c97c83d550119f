"""The movements of which phases are made."""

from neuromodel._util.arrays import Floats
from neuromodel.experiment.agent import Mode
from neuromodel.experiment.body import Body
from neuromodel.experiment.imagination import IMAGINED_STEP
from neuromodel.settings.experiment import Experiment
from neuromodel.world.layout import FORWARD


def stand(body: Body, mode: Mode, steps: int, label: str = "rest") -> None:
    body.begin(label)
    for _ in range(steps):
        body.walk(mode)


def carry(body: Body, room: int, to: Floats) -> None:
    """Move the agent with no self-motion, and clear its vector codes. Only its senses can re-seat it."""
    body.begin("carry")
    _put_down(body, room, to, *["room_vector"] * (body.experiment.world.rooms > 1))


def held(body: Body, lifted: bool, *cleared: str) -> None:
    """One step in the experimenter's hand, or standing at the new place."""
    vectors = frozenset((*cleared, *(f"{name}_vector" for name in body.experiment.world.objects)))
    # With no cue to find new bearings by, the grid bumps are left as they are.
    body.walk(Mode.LIFTED if lifted and body.experiment.controls.position_cue else Mode.REST, clear=vectors)


def pass_door(body: Body, door: int) -> None:
    """A door leads anywhere in the next room, so the agent feels only that it has passed one."""
    turn_rooms(body, Mode.REST, 1 if door == FORWARD else -1)
    _put_down(body, *body.layout.beyond(body.now.room, door))


def door_steps(experiment: Experiment) -> int:
    return -(-round(experiment.handling.loop_time / IMAGINED_STEP) // experiment.world.rooms)


def turn_rooms(body: Body, mode: Mode, direction: int) -> None:
    for _ in range(steps := door_steps(body.experiment)):
        body.turn_rooms(mode, direction / steps)


def _put_down(body: Body, room: int, to: Floats, *cleared: str) -> None:
    for _ in range(body.steps_in(body.experiment.handling.lift_time)):
        held(body, True, *cleared)
    body.now.room, body.now.position = int(room), to
    for _ in range(body.steps_in(body.experiment.handling.settle_time)):
        held(body, False, *cleared)
