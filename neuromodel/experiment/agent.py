"""All that passes between the world and an agent. No other truth about the world can reach it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Protocol

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.progress import Progress
from neuromodel.io.recording import Population
from neuromodel.settings.world import World


class Mode(Enum):
    """What the animal is doing."""

    EXPLORE = auto()
    """Led along a path, or in a trial, learning and recalling."""
    NAVIGATE = auto()
    """Heading for the goal, recalling but not learning."""
    REST = auto()
    """Still and awake. After a moment, ripples can arise."""
    SLEEP = auto()
    """Asleep, sensing no object and no scenery."""
    LIFTED = auto()
    """In the experimenter's hand, where it loses its bearings."""
    REPLAY_CUE = auto()
    """A scripted replay is being moved to its object, by that object's anchor cell."""
    REPLAY_ONSET = auto()
    """A scripted replay stands at its start, and does not move or learn yet."""
    REPLAY = auto()
    """Imagining motion, and learning from it."""
    ROOM_REPLAY = auto()
    """Imagining going from room to room, and learning from it."""


MOVING = (Mode.EXPLORE, Mode.NAVIGATE)
REPLAYING = (Mode.REPLAY_CUE, Mode.REPLAY_ONSET, Mode.REPLAY)


@dataclass(frozen=True)
class Condition:
    """What the protocol imposes on the agent."""

    mode: Mode
    silenced: frozenset[str] = frozenset()
    """Populations held silent, and so cleared."""
    lesions: frozenset[tuple[str, float]] = frozenset()
    """Populations of which only a share is silent."""
    encoding: bool = True
    """Whether objects may be encoded."""
    carried: int | None = None
    """The one object whose vector a replay carries. With None, any that is active."""
    stimuli: frozenset[tuple[str, float, float]] = frozenset()
    """Populations that are stimulated, each with the share of its cells and the strength."""
    drug: tuple[tuple[str, float], ...] = ()
    """Settings of the circuit that differ for now."""
    ripples: bool = True
    """Whether the agent may replay by itself."""
    target: int | None = 0
    """The object that the task now rewards, or None for a reward that is no object."""
    free: bool = False
    """Whether it chooses its own way while it explores, as in a trial."""

    @property
    def steering(self) -> bool:
        return self.mode is Mode.NAVIGATE or (self.free and self.mode is Mode.EXPLORE)


@dataclass(frozen=True, eq=False)
class Senses:
    """What an animal has in one step. Metres."""

    grid_motion: Floats
    """The displacement, felt or imagined, that reaches the code for position."""
    vector_motion: Floats
    """The displacement that reaches the codes for objects. It differs only by noise, or in scrambled
    replay."""
    position_cue: Floats | None = None
    """A weak hint of position, absent in replay."""
    objects: Mapping[int, Floats] = field(default_factory=dict)
    """For each object within sensing range, its position minus the animal's. The goal is object 0."""
    scenery: Floats | None = None
    """How plainly each feature of the surroundings is seen, absent in replay."""
    room: int | None = None
    """Which room this looks like, absent in replay."""
    room_motion: float = 0.0
    """Progress through a door, felt or imagined, in rooms forward."""
    boundaries: Floats | None = None
    """The distance to a wall or border in each of the bearings of ``world.sight``, up to its range."""
    view: Floats | float = 1.0
    """How much of each feature of the scenery lies in the field of view, which a passage narrows."""
    reward: float = 0.0
    """The value of what it is at: that of a reward, or 1 for any other object."""
    light: Floats | None = None
    """The position of a lit reward minus the animal's."""


@dataclass(eq=False)
class Action:
    """What the agent did in one step."""

    state: Mode
    """The state that it was in. An agent may leave the imposed one, as when it starts a replay by itself."""
    heading: Floats | None = None
    """A unit vector while it steers, or None to stand still."""
    imagined: Floats | None = None
    """The displacement that it imagined, in a replay of its own. Or two rows, for its grid and vector
    codes."""
    carried: int | None = None
    """The object whose vector such a replay carries."""
    remote: bool = False
    """Whether that replay began at the object, and not where the agent is."""
    surprised: tuple[int, ...] = ()
    """The objects that it has just noticed to have moved."""


@dataclass(frozen=True)
class Cost:
    """What an agent needs, roughly."""

    memory_bytes: float
    building_seconds: float
    step_seconds: float
    """Of one core, for each step."""
    learned_bytes: float
    """The most that its memories take in a file."""
    rates: Mapping[str, float] = field(default_factory=dict)
    """Spikes a second from a cell of each population."""


def room_prefix(world: World, room: int) -> str:
    """What begins the names under which an agent hands over its memories of a room."""
    return f"room{room}_" * (world.rooms > 1)


class Agent(Protocol):
    """Made, quickly, from an ``Experiment`` and the arena's size. It may read the controls, its own settings,
    and which objects there can be, but not where any is."""

    tick: float
    """Seconds of behaviour in one step. An imagined step is always 10 ms of replay."""
    step_time: float
    """Seconds by which one step advances the dataset's clock."""
    kinds: Mapping[str, str]
    """The kind of each population or code that can be silenced, by its name."""
    cost: Cost

    @property
    def backend(self) -> str:
        """What does the computing, for the dataset."""

    @property
    def populations(self) -> tuple[Population, ...]: ...

    def edits(self) -> str:
        """A digest of whatever a user may have changed by hand, or nothing."""

    def prepare(self, progress: Progress) -> None:
        """Do any slow set-up."""

    def start(self, senses: Senses) -> None:
        """Take bearings before the clock starts. An agent with memories recalls them, and learns nothing."""

    def step(self, senses: Senses, condition: Condition) -> Action:
        """Take in one step, and act."""

    def last_spikes(self, population: str) -> tuple[Floats, Ints]:
        """The times and cell ids of a population's spikes in the last step."""

    def take_spikes(self) -> dict[str, tuple[Floats, Ints]]:
        """For each population, the times and cell ids of its spikes since the last call."""

    def trace(self, population: str, cells: Ints, steps: int) -> None:
        """From now on, sample these cells' membrane potentials every so many time steps."""

    def take_traces(self) -> dict[str, tuple[Floats, Floats]]:
        """For each traced population, the times and the potentials (time, cell) since the last call."""

    def take_lfp(self) -> Floats | None:
        """The samples of its LFP since the last call, one for each time step, or None if it has none."""

    def health(self) -> list[str]:
        """What has gone wrong so far, in words."""

    def memories(self) -> dict[str, Any]:
        """What has been learned, as arrays named "OBJECT/COLUMN"."""

    def remember(self, memories: Mapping[str, Any]) -> None:
        """Begin with what another agent of the same build has learned. This comes before ``prepare``."""

    def state(self) -> dict[str, Any]:
        """Plain arrays, from which ``restore`` continues exactly."""

    def restore(self, state: Mapping[str, Any]) -> None: ...
