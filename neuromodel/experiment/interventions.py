"""Watches for each intervention's conditions, and says which are acting."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf
from typing import TYPE_CHECKING

import numpy as np

from neuromodel.settings.interventions import Intervention

if TYPE_CHECKING:
    from neuromodel.experiment.body import Body


@dataclass
class Trigger:
    """The state of one intervention, as plain data."""

    held: bool = False
    pulses: list[list[float]] = field(default_factory=list)
    """The first step of each pulse that is due or under way, and the step after its last."""
    since: float | None = None
    """When it began to act, s."""


def acting(
    interventions: Sequence[Intervention], triggers: Sequence[Trigger], body: Body, doing: str
) -> tuple[int, ...]:
    """The interventions that act in the coming step. Each stretch of action is logged as it ends."""
    step = body.now.steps
    for number, (settings, trigger) in enumerate(zip(interventions, triggers, strict=True)):
        holds, due = _holds(settings, body, doing), step + body.steps_in(settings.delay)
        if holds and not trigger.held:
            trigger.pulses.append([due, due + body.steps_in(settings.duration) if settings.duration else inf])
        elif trigger.held and not holds and not settings.duration:
            trigger.pulses[-1][1] = due
        trigger.held, trigger.pulses = holds, [pulse for pulse in trigger.pulses if pulse[1] > step]
        if not (trigger.pulses and trigger.pulses[0][0] <= step):
            end(trigger, number, body)
        elif trigger.since is None:
            trigger.since = body.time
    return tuple(number for number, trigger in enumerate(triggers) if trigger.since is not None)


def end(trigger: Trigger, number: int, body: Body) -> None:
    if trigger.since is not None:
        body.log("interventions", start=[trigger.since], stop=[body.time], id=[number])
    trigger.since = None


def _holds(settings: Intervention, body: Body, doing: str) -> bool:
    now = body.now
    if settings.state not in (None, doing) or (settings.phases and now.phase not in settings.phases):
        return False
    if settings.near is not None:
        if isinstance(settings.near, str):
            places = body.layout.positions[now.room, body.experiment.world.ids([settings.near])]
        else:
            places = np.array([settings.near])
        if not (np.linalg.norm(places - now.position, axis=1) <= settings.radius).any():
            return False
    return not settings.firing or now.fired.get(settings.firing, 0) >= settings.least_spikes
