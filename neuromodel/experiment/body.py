"""The agent's body in the world: it moves, senses, steps the agent, and logs what the agent did."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from neuromodel._util.arrays import Bools, Floats
from neuromodel.experiment import interventions
from neuromodel.experiment.agent import Action, Agent, Condition, Mode, Senses
from neuromodel.experiment.knowledge import Knowledge
from neuromodel.experiment.names import named
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.phases import Phase, Replay, RoomReplay, Trials
from neuromodel.world.layout import Layout
from neuromodel.world.scenery import Scenery, grid_shift
from neuromodel.world.sight import BEARINGS, LONG_SIGHT, SHORT_SIGHT
from neuromodel.world.trajectory import Trajectory

STILL = np.zeros(2)
LABELS = {Mode.REPLAY: "replay", Mode.ROOM_REPLAY: "room_replay"}
"""States of the agent that label an epoch, whatever the body is doing."""


@dataclass
class Situation:
    """Everything about the body and the protocol that changes. It is plain data, so that it can be saved."""

    position: Floats
    room: int
    steps: int = 0
    phase: int = 0
    bout: int = 0
    epochs: list[tuple[float, str]] = field(default_factory=list)
    """When each began, and its label."""
    own_label: str | None = None
    """That of a state which the agent took up by itself in the last step."""
    imagined: list[Floats] = field(default_factory=list)
    """For each step of the replay under way, where its grid code and its vector code have been taken."""
    carried: int = -1
    awaited: int = 0
    """The circuit's replays that this phase still waits for."""
    facing: Floats = field(default_factory=lambda: np.array([1.0, 0.0]))
    """The way that it last moved."""
    fired: dict[str, int] = field(default_factory=dict)
    """Spikes in the last step, of the populations that interventions watch."""


@dataclass(frozen=True, eq=False)
class Errand:
    """What a task asks of the agent, and what it offers. A bout that needs one sets it."""

    target: int | None = 0
    free: bool = False
    light: Floats | None = None
    """Where one is lit."""
    food: float = 0.0
    """The value of a reward that is being eaten and is no object."""


class Body:
    phase: Phase
    layout: Layout
    rng: np.random.Generator

    def __init__(
        self, experiment: Experiment, scenery: Scenery, agent: Agent, now: Situation, known: Knowledge
    ) -> None:
        self.experiment, self.agent, self.now, self.known = experiment, agent, now, known
        self._scenery, self._log = scenery, defaultdict[str, list[Any]](list)
        self._triggers = [interventions.Trigger() for _ in experiment.interventions]
        self._watched = {settings.firing for settings in experiment.interventions if settings.firing}
        self._activity, self._fresh = "rest", False
        self._sight = LONG_SIGHT if experiment.wayfinding else SHORT_SIGHT * (experiment.agent == "spiking")

    def enter(self, phase: Phase, layout: Layout) -> None:
        """Take up the world of a phase, and what that phase imposes."""
        self.phase, self.layout, self.errand = phase, layout, Errand()
        self.values = self.experiment.world.values | (phase.values if isinstance(phase, Trials) else {})
        self._values = [self.values.get(name, 1.0) for name in self.experiment.world.objects]
        self._shifts = [grid_shift(room, layout.bounds) for room in range(layout.rooms)]
        self._scripted = isinstance(phase, RoomReplay) or (
            isinstance(phase, Replay | Trials) and not phase.by_circuit(self.experiment.agent)
        )
        self._conditions: dict[tuple[Any, ...], Condition] = {}

    @property
    def time(self) -> float:
        return round(self.now.steps * self.agent.step_time, 9)

    def steps_in(self, seconds: float) -> int:
        return int(np.ceil(seconds / self.agent.tick - 1e-9))

    def begin(self, activity: str, apart: bool = False) -> None:
        """Label the steps that follow. With ``apart``, they start a new epoch even after one of that
        label."""
        self._activity, self._fresh = activity, apart

    def objects_in_range(self) -> dict[int, Floats]:
        offsets = self.layout.positions[self.now.room] - self.now.position
        limit = self.experiment.senses.object_range**2
        return {
            index: offsets[index] for index, (x, y) in enumerate(offsets.tolist()) if x * x + y * y < limit
        }

    def senses(self, motion: Floats = STILL, cue: bool = True) -> Senses:
        now, errand, sight = self.now, self.errand, self._sight
        objects = {} if self.phase.hide_objects else self.objects_in_range()
        return Senses(
            self._felt(motion),
            self._felt(motion),
            now.position + self._shifts[now.room] if cue else None,
            objects,
            self._scenery.seen(now.room, now.position, now.facing),
            now.room,
            boundaries=self.layout.clear_for(now.position, sight * BEARINGS) * sight if sight else None,
            view=self._scenery.in_view(now.facing),
            reward=max([errand.food, *(self._values[index] for index in objects)]),
            light=None if errand.light is None else errand.light - now.position,
        )

    def walk(self, mode: Mode, to: Floats | None = None, clear: frozenset[str] = frozenset()) -> Action:
        """One step of the body, which stays put by default. The populations in ``clear`` are silent."""
        now = self.now
        motion = STILL if to is None else to - now.position
        if to is not None:
            now.position = to
            if length := np.hypot(*motion):
                now.facing = motion / length
        senses = self.senses(motion, self.experiment.controls.position_cue)
        if mode is Mode.SLEEP:
            senses = Senses(STILL, STILL, senses.position_cue, room=senses.room)
        for index in senses.objects:
            self.known.sense(self.layout, now.room, index, now.position)
        return self._step(senses, mode, clear)

    def imagine(self, mode: Mode, carried: int | None, leg: Floats | None = None) -> None:
        """One step with the body still and the senses shut off. ``leg`` has shape (from and to, 2 codes,
        2)."""
        motions = (STILL, STILL) if leg is None else leg[1] - leg[0]
        self._step(Senses(self._felt(motions[0]), self._felt(motions[1])), mode, carried=carried, leg=leg)

    def turn_rooms(self, mode: Mode, rooms: float) -> None:
        """One step of the way through a door, in which nothing else is sensed."""
        self._step(Senses(STILL, STILL, room_motion=rooms), mode)

    def log(self, group: str, /, **columns: Iterable[Any]) -> None:
        for name, rows in columns.items():
            self._log[f"{group}/{name}"].extend(rows)

    def log_position(self) -> None:
        self._log["behaviour/time"].append(self.time)
        self._log["behaviour/position"].append(self.now.position)
        if self.experiment.world.rooms > 1:
            self._log["behaviour/room"].append(self.now.room)

    def log_objects(self, before: Floats | float = np.nan) -> None:
        """A row for each object that is not where it was."""
        for room, index in np.argwhere(self.layout.changed_from(before)):
            position = self.layout.positions[room, index]
            self.log("world/objects", time=[self.time], id=[index], room=[room], position=[position])

    def log_barriers(self, stood: Bools | bool = False) -> None:
        """A row for each barrier that has been put up or taken down."""
        for index in np.flatnonzero(self.layout.standing != stood):
            self.log("world/barriers", time=[self.time], id=[index], position=[self.layout.barriers[index]])

    def take_log(self) -> dict[str, Floats]:
        log, self._log = self._log, defaultdict(list)
        return {name: np.array(rows) for name, rows in log.items()}

    def finish(self) -> None:
        """Log what is still under way."""
        self._end_replay()
        for number, trigger in enumerate(self._triggers):
            interventions.end(trigger, number, self)

    def state(self) -> dict[str, Any]:
        triggers = [asdict(trigger) for trigger in self._triggers]
        return {"now": asdict(self.now), "known": self.known.arrays(), "triggers": triggers}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.now, self.known = Situation(**deepcopy(state["now"])), Knowledge.from_arrays(**state["known"])
        self._triggers = [interventions.Trigger(**deepcopy(trigger)) for trigger in state["triggers"]]

    def _step(
        self,
        senses: Senses,
        mode: Mode,
        clear: frozenset[str] = frozenset(),
        carried: int | None = None,
        leg: Floats | None = None,
    ) -> Action:
        now = self.now
        acting: tuple[int, ...] = ()
        if self._triggers:
            doing = now.own_label or LABELS.get(mode, self._activity)
            acting = interventions.acting(self.experiment.interventions, self._triggers, self, doing)
        may_learn = self.experiment.controls.latent or bool(np.isfinite(self.known.seen[-1, 0, 0]))
        key = mode, clear, carried, acting, may_learn, self.errand.target, self.errand.free
        if key not in self._conditions:
            self._conditions[key] = self._condition(mode, clear, carried, acting, may_learn)
        action = self.agent.step(senses, self._conditions[key])
        if action.state is Mode.REPLAY:
            self._follow_replay(action, carried, leg)
        else:
            self._end_replay()
        label = LABELS.get(action.state, self._activity)
        if self._fresh or not now.epochs or now.epochs[-1][1] != label:
            now.epochs.append((self.time, label))
        self._fresh, now.own_label = False, None if action.state is mode else label
        for index in action.surprised:
            self.known.forget_replays(now.room, index)
        for name in self._watched:
            now.fired[name] = len(self.agent.last_spikes(name)[0])
        now.steps += 1
        self.log_position()
        return action

    def _condition(
        self, mode: Mode, clear: frozenset[str], carried: int | None, acting: tuple[int, ...], may_learn: bool
    ) -> Condition:
        phase, world, kinds = self.phase, self.experiment.world, self.agent.kinds
        silent, stimuli = dict.fromkeys(named(kinds, phase.silence, "silence"), phase.silence_share), set()
        for settings in (self.experiment.interventions[number] for number in acting):
            for name in named(kinds, settings.cells, "interventions.cells"):
                if settings.action == "silence":
                    silent[name] = max(settings.share, silent.get(name, 0))
                else:
                    stimuli.add((name, settings.share, settings.strength))
        if not self.experiment.controls.wall_cells:
            clear |= {f"{name}_vector" for name, kind in world.objects.items() if kind == "wall"}
        whole = clear | {name for name, share in silent.items() if share == 1}
        lesions = frozenset((name, share) for name, share in silent.items() if share < 1)
        return Condition(
            mode,
            whole,
            lesions,
            phase.learn and may_learn,
            carried,
            frozenset(stimuli),
            tuple(phase.circuit.items()),
            ripples=not self._scripted,
            target=self.errand.target,
            free=self.errand.free,
        )

    def _follow_replay(self, action: Action, carried: int | None, leg: Floats | None) -> None:
        """A scripted replay goes where it is led. The agent's own goes by what it imagines, from where it is
        or from where it touched the object."""
        now = self.now
        if not now.imagined:
            start = self.known.seen_from[now.room, action.carried] if action.remote else now.position
            now.imagined.append(np.array([start] * 2) if leg is None else leg[0])
            carried = action.carried if leg is None else carried
            now.carried = -1 if carried is None else carried
        own = STILL if action.imagined is None else action.imagined
        now.imagined.append(now.imagined[-1] + own if leg is None else leg[1])

    def _end_replay(self) -> None:
        if self.now.imagined:
            points, self.now.imagined = np.array(self.now.imagined), []
            times = self.now.epochs[-1][0] + self.agent.step_time * np.arange(len(points))
            self.log(
                "truth", replay_time=times, replay_position=points[:, 0], replay_vector_position=points[:, 1]
            )
            if self.now.own_label:
                self.known.replayed.append((self.now.room, self.now.carried, points[:, 0]))
            length = Trajectory(times, points[:, 0]).length
            self.log(
                "truth/replays", start=times[:1], stop=times[-1:], length=[length], object=[self.now.carried]
            )

    def _felt(self, motion: Floats) -> Floats:
        if noise := self.experiment.senses.motion_noise:
            return motion + self.rng.normal(0, noise * np.sqrt(np.hypot(*motion)), 2)
        return motion
