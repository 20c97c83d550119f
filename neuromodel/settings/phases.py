"""The phases of which an experiment is a list."""

from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from neuromodel.settings.base import Idle, Section, one_of
from neuromodel.settings.world import WELL, Ends, Point, Standing, Values, World

if TYPE_CHECKING:
    from neuromodel.settings.experiment import Experiment

MAX_DURATION = 86_400.0
"""The longest path or phase, in seconds."""

BARRIERS = "barriers"

Stop = Annotated[str | Point, one_of('a name or a point. List them as ["goal", [x, y], ...]')]
Place = Annotated[Point | Ends, one_of("a point [x, y] or a wall [[x, y], [x, y]]")]


def _dotted(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    flat: dict[str, Any] = {}
    for key, value in table.items():
        inner = (
            {f"{key}.{k}": v for k, v in _dotted(value).items()} if isinstance(value, dict) else {key: value}
        )
        flat |= {name.removeprefix("circuit."): item for name, item in inner.items()}
    return flat


class Phase(Section):
    kind: str
    silence: tuple[str, ...] = ()
    """Populations held silent throughout, by name or kind, such as "grid_0", "wall1a_vector" or "grid"."""
    silence_share: float = Field(1.0, ge=0, le=1)
    """The share of their cells that is silent, drawn from the seed."""
    hide_objects: bool = False
    """Objects cannot be sensed, so vector codes rest on self-motion and memory alone."""
    learn: bool = True
    """false: no object is encoded."""
    circuit: Annotated[dict[str, float], BeforeValidator(_dotted)] = Field({})
    """Settings of the circuit that differ for this phase alone, as under a drug: {memory.strength = 0.1}."""

    def idle(self, experiment: Experiment) -> Idle:
        if not self.silence:
            yield "silence_share", "nothing is silenced"
        if experiment.agent == "abstract":
            yield "silence_share circuit", "the abstract agent has no cells"
        for names, reason in experiment.idle(experiment) if self.circuit else ():
            for key in self.circuit:
                if any(f"circuit.{key}.".startswith(f"{name}.") for name in names.split()):
                    yield "circuit", f"it sets '{key}', and {reason}"

    def check(self, world: World) -> None:
        """Raise a ValueError if the phase makes no sense in this world."""


class Explore(Phase):
    """Follow the path from where the last such phase left it, learning and recalling."""

    kind: Literal["explore"] = "explore"
    until_goal: bool = False
    """Stop as soon as the goal is sensed."""
    until: tuple[str, ...] = ()
    """Stop as soon as each of these objects or walls has been sensed, for 0.1 s or more."""
    until_away: float | None = Field(None, gt=0, le=10)
    """Stop as soon as the agent is this far from the goal, m."""
    time: float | None = Field(None, gt=0, le=MAX_DURATION)
    """Stop after this long, s. By default, at the end of the path."""
    linger: float = Field(0.5, ge=0, le=60)
    """Time spent taking in an object, if it ended the phase, s."""

    @property
    def sought(self) -> tuple[str, ...]:
        return self.until + ("goal",) * self.until_goal

    def idle(self, experiment: Experiment) -> Idle:
        yield from super().idle(experiment)
        if not self.sought:
            yield "linger", "no object ends this phase"

    def check(self, world: World) -> None:
        world.ids(self.until, "explore.until")
        if self.until_away and self.sought:
            raise ValueError("an 'explore' phase ends either at an object or 'until_away' from the goal")


class Led(Phase):
    speed: float = Field(0.2, ge=0.01, le=0.7)
    """Walking speed, m/s."""
    linger: float = Field(0.5, ge=0, le=60)
    """Time spent taking in each object on arrival, s."""


class Follow(Led):
    """Be led to objects and points by the shortest way, or along a trajectory file, learning and
    recalling."""

    kind: Literal["follow"] = "follow"
    through: tuple[Stop, ...] = Field((), max_length=1000)
    """The objects, walls and points [x, y] to visit, in order."""
    file: str | None = None
    """A trajectory file to follow instead, at its own pace. The agent is carried to its start."""

    def idle(self, experiment: Experiment) -> Idle:
        yield from super().idle(experiment)
        if self.file:
            yield "speed linger", "a file is followed at its own pace"
        elif not any(isinstance(stop, str) for stop in self.through):
            yield "linger", "this phase visits no object"

    def check(self, world: World) -> None:
        if bool(self.through) == bool(self.file):
            raise ValueError("a 'follow' phase needs either 'through', such as [\"goal\"], or 'file'")
        world.ids((stop for stop in self.through if isinstance(stop, str)), "follow.through")


class Patrol(Phase):
    """Be led once round the arena, so as to learn where its border is."""

    kind: Literal["patrol"] = "patrol"
    distance: float = Field(0.05, ge=0, le=10)
    """How far inside the border, m."""
    speed: float = Field(0.3, ge=0.01, le=0.7)
    """Walking speed, m/s."""


class Cross(Led):
    """Be led to a door, and through it into the next room."""

    kind: Literal["cross"] = "cross"
    door: Literal["forward", "back"] = "forward"
    """Which door."""

    def check(self, world: World) -> None:
        _needs_rooms(self.kind, world)


class Change(Phase):
    """Add, move or remove an object, a wall or the barriers. The agent learns of it only by going there."""

    kind: Literal["change"] = "change"
    object: str = "goal"
    """The goal, a reward, a landmark, a wall, or "barriers"."""
    to: Place | None = None
    """The new position, or a wall's two ends, m. By default an absent object goes where 'world' has it, and
    any other to a place drawn from the seed."""
    remove: bool = False
    """Take it away."""
    standing: Standing | None = None
    """Which barriers stand from now on: a list of their numbers, or how many to draw. By default as
    'world.standing' says, drawn anew."""

    def idle(self, experiment: Experiment) -> Idle:
        yield "silence silence_share hide_objects learn circuit", "a change takes no time"

    def check(self, world: World) -> None:
        if self.object.lower() == BARRIERS:
            if not world.barriers or self.to or (self.remove and self.standing is not None):
                raise ValueError(
                    "to change \"barriers\", list 'world.barriers', and give 'standing' or 'remove'"
                )
            return world.check_standing(self.standing, "change.standing")
        if self.standing is not None:
            raise ValueError("'change.standing' needs object = \"barriers\"")
        wall = len(world.movable(self.object, "change.object")) == 2
        if self.to and (self.remove or wall != isinstance(self.to[0], tuple)):
            wanted = "[[x, y], [x, y]]" if wall else "[x, y]"
            raise ValueError(f"to change '{self.object}', give either 'to' as {wanted}, or 'remove'")


class Rest(Phase):
    """Stand still. After a moment, the spiking agent has ripples."""

    kind: Literal["rest"] = "rest"
    time: float = Field(1.0, gt=0, le=MAX_DURATION)
    """For how long, s."""


class Sleep(Phase):
    """Sleep, sensing no object and no scenery. The spiking agent has ripples."""

    kind: Literal["sleep"] = "sleep"
    time: float = Field(300.0, gt=0, le=MAX_DURATION)
    """For how long, s."""


SCRIPTING = ("repeat", "speed", "shortest", "longest", "cue", "onset", "interval")
"""The settings of a replay phase that only a scripted planner has."""


class Replay(Phase):
    """Stand still until the circuit has replayed so many times, or be made to imagine a planner's paths."""

    kind: Literal["replay"] = "replay"
    count: int = Field(40, ge=0, le=10_000)
    """Number of events."""
    objects: tuple[str, ...] = ()
    """The objects or walls that take turns to be carried. By default, all that have been found here. The
    circuit makes its own choice, and only the events that start at one of these count."""
    start: Literal["here", "object"] = "here"
    """Start where the agent stands, or at the object, whose place it recalls. The circuit makes its own
    choice, and with "object" only the events that start at one count."""
    planner: str | None = None
    """What is imagined: "circuit" for the spiking agent's own replay, the name of a scripted planner, or your
    own as "module:function". By default "circuit", or "coverage" for the abstract agent or if a setting from
    'repeat' on is given."""
    time: float | None = Field(None, gt=0, le=MAX_DURATION)
    """The longest wait for the circuit's events, s. By default 3 for each, and at least 15."""
    repeat: bool = False
    """Plan one path, and replay it in every event."""
    speed: float = Field(6.0, ge=0.5, le=12)
    """Speed of the imagined motion, m/s (Krause & Drugowitsch 2022)."""
    shortest: float | None = Field(None, ge=0.01, le=2)
    """Least duration of an event, s. By default 0.1 (Giri et al. 2024), or that for each metre of an arena
    over 2.2 m wide."""
    longest: float | None = Field(None, ge=0.01, le=2)
    """Greatest duration of an event, s. By default 0.3, scaled in the same way, up to 2."""
    cue: float = Field(0.02, ge=0.01, le=1)
    """Time in which a replay that starts at the object recalls its place, s. Tuned."""
    onset: float = Field(0.03, ge=0.01, le=1)
    """Time in the replay state before the motion starts, s. Tuned."""
    interval: float = Field(0.25, ge=0.05, le=60)
    """Rest after each event, s."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.shortest and self.longest and self.shortest > self.longest:
            raise ValueError(f"'shortest' ({self.shortest}) must not exceed 'longest' ({self.longest})")
        return self

    def by_circuit(self, agent: str) -> bool:
        if self.planner is None:
            return agent == "spiking" and all(getattr(self, n) == getattr(Replay(), n) for n in SCRIPTING)
        return self.planner.lower() == "circuit"

    def idle(self, experiment: Experiment) -> Idle:
        yield from super().idle(experiment)
        if not self.by_circuit(experiment.agent):
            yield "time", "this replay is scripted"
        elif experiment.agent == "abstract":
            yield "planner time", "the abstract agent has no circuit"
        else:
            yield " ".join(SCRIPTING), "the circuit makes this replay. Name a scripted 'planner'"
        if self.start == "here":
            yield "cue", "this replay starts where the agent stands"

    def check(self, world: World) -> None:
        world.ids(self.objects, "replay.objects")


class RoomReplay(Phase):
    """Stand still and imagine going once round the loop of rooms. Only the room codes move."""

    kind: Literal["room_replay"] = "room_replay"
    count: int = Field(1, ge=0, le=10_000)
    """Number of events."""
    stay: float = Field(0.06, ge=0.01, le=10)
    """Imagined time in each room, s. Tuned."""
    interval: float = Field(0.25, ge=0.05, le=60)
    """Rest after each event, s."""

    def check(self, world: World) -> None:
        _needs_rooms(self.kind, world)


class Probe(Phase):
    """Be put down, with the vector code cleared, somewhere never visited, and head for the goal. With
    several rooms, it starts in one without the goal."""

    kind: Literal["probe"] = "probe"
    count: int = Field(20, ge=0, le=10_000)
    """Number of probes."""
    from_goal: float = Field(0.4, ge=0, le=10)
    """Least distance of a start from the goal or a door, m."""
    from_path: float = Field(0.1, ge=0, le=10)
    """Least distance of a start from the path along which the agent was led since the goal was last placed,
    m. It does not apply in an apparatus whose arms are narrower than three times this."""
    from_walls: float = Field(0.05, ge=0.025, le=10)
    """Least distance of a start from a wall, m."""
    blocked: bool = False
    """Start only where a wall blocks the straight line to the goal."""
    starts: tuple[Point, ...] = Field((), max_length=10_000)
    """Start at these points in turn, and not at drawn ones, m."""
    escape: bool = False
    """Start from where the agent stands, with its vector codes as they are, and end where it stops making
    headway. With 'hide_objects', that is where it believes the goal to be."""
    stall_time: float = Field(0.8, ge=0.1, le=60)
    """An escape ends when this much walking, s,"""
    headway: float = Field(0.25, gt=0, le=1)
    """has taken the agent less than this share as far as a straight walk would."""
    speed: float = Field(0.2, ge=0.01, le=0.7)
    """Walking speed, m/s."""
    time: float | None = Field(None, gt=0, le=600)
    """Time allowed, s. By default 10 for each metre of the arena's longer side, and at least 10."""

    def idle(self, experiment: Experiment) -> Idle:
        yield from super().idle(experiment)
        if not (experiment.world.walls or experiment.world.barriers):
            yield "from_walls", "there are no walls"
        if self.escape or self.starts:
            yield "from_goal from_path from_walls blocked", "this probe's starts are not drawn"
        if not self.escape:
            yield "stall_time headway", "this probe is no escape"

    def check(self, world: World) -> None:
        if self.blocked and not (world.walls or world.barriers or world.apparatus.form):
            raise ValueError("'probe.blocked' needs 'world.walls', 'world.barriers' or an apparatus")
        if self.escape and (self.count > 1 or self.starts):
            raise ValueError("'probe.escape' starts where the agent is, so give count = 1 and no 'starts'")


class Trials(Phase):
    """A session. In each trial the agent makes for a reward by itself, learning as it goes, and pauses
    there."""

    kind: Literal["trials"] = "trials"
    count: int = Field(10, ge=1, le=10_000)
    """Number of trials."""
    targets: tuple[str, ...] = Field(("goal",), min_length=1, max_length=10_000)
    """The rewards that take turns: "goal", "reward1"..., or "well" for one in a well drawn from the seed."""
    starts: tuple[Point, ...] = Field((), max_length=10_000)
    """Points to which the agent is carried in turn, one before each trial, m. By default it goes on from
    where it is."""
    speed: float = Field(0.3, ge=0.01, le=0.7)
    """Running speed, m/s."""
    cue: dict[str, Annotated[float, Field(ge=0, le=3600)]] = Field({})
    """For any target, the time after which a light over it can be seen from everywhere, s: {well = 5}."""
    time: float = Field(60.0, gt=0, le=3600)
    """Time after which an agent that has not arrived is led there, s."""
    pause: float = Field(8.0, ge=0.2, le=3600)
    """Time at each reward, s."""
    values: Values = Field({})
    """Sizes of rewards that differ from 'world.values' in this session."""
    planner: str | None = None
    """What makes the replay in each pause, as in a replay phase. A scripted planner gets one event for each
    1.5 s."""

    def by_circuit(self, agent: str) -> bool:
        return Replay(planner=self.planner).by_circuit(agent)

    def idle(self, experiment: Experiment) -> Idle:
        yield from super().idle(experiment)
        if experiment.agent == "abstract":
            yield "values" + " planner" * self.by_circuit("abstract"), "the abstract agent has no circuit"

    def check(self, world: World) -> None:
        if world.rooms > 1:
            raise ValueError("a 'trials' phase takes place in one room. Among rooms, use 'probe'")
        if self.hide_objects:
            raise ValueError("a trial ends when its reward is sensed, so leave 'trials.hide_objects' out")
        for name in ("targets", "cue", "values"):
            world.check_targets(getattr(self, name), f"trials.{name}")
        names = [name.lower() for name in (self.targets * 2)[: self.count]]
        for first, second in pairwise(() if self.starts else names):
            if first == second != WELL:
                raise ValueError(
                    f"'trials.targets' has '{first}' twice running, so a trial would begin at its end. Give "
                    "another target in between, or 'trials.starts'"
                )


class Survey(Phase):
    """Be put down at one place after another, with the vector code cleared, and recall without moving."""

    kind: Literal["survey"] = "survey"
    spacing: float = Field(0.125, ge=0.05, le=10)
    """Distance between the places, m."""
    along_replay: bool = False
    """Take the places along the last replayed path, and not on a lattice over the arena."""
    time: float = Field(0.2, gt=0, le=600)
    """Time at each place, s."""


class Stepped(Phase):
    """What a 'Session' notes of the steps that your own loop took. It cannot be simulated."""

    kind: Literal["stepped"] = "stepped"
    navigate: bool = False
    """Whether the agent was asked for its heading, as in a probe."""


def _needs_rooms(kind: str, world: World) -> None:
    if world.rooms == 1:
        raise ValueError(f"a '{kind}' phase needs 'world.rooms' of 2 or more")


_KINDS = (
    Explore
    | Follow
    | Patrol
    | Cross
    | Change
    | Rest
    | Sleep
    | Replay
    | RoomReplay
    | Probe
    | Trials
    | Survey
    | Stepped
)
AnyPhase = Annotated[_KINDS, Field(discriminator="kind")]
PHASES: dict[str, type[Phase]] = {phase().kind: phase for phase in get_args(_KINDS)}
