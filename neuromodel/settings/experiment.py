"""Everything that defines a run."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from neuromodel.settings.abstract import AbstractSettings
from neuromodel.settings.base import Idle, Section
from neuromodel.settings.circuit import CircuitSettings
from neuromodel.settings.interventions import Intervention
from neuromodel.settings.phases import (
    MAX_DURATION,
    AnyPhase,
    Explore,
    Replay,
    RoomReplay,
    Stepped,
    Survey,
    Trials,
)
from neuromodel.settings.world import MOST_WALLS, World


class SenseSettings(Section):
    """What the agent perceives."""

    object_range: float = Field(0.05, ge=0.01, le=0.5)
    """Distance within which an object is sensed, and the goal counts as reached, m (Bakermans et al.
    2023)."""
    motion_noise: float = Field(0.0, ge=0, le=1)
    """SD along each axis of the error in a metre of felt or imagined motion, m; grid and vector codes err
    apart."""
    features: int | None = Field(None, ge=4, le=1000)
    """Features of the scenery, each seen from one part of a room. By default ten to a square of the finest
    grid spacing, which is 64 in 1 m², and at most 400."""


class Handling(Section):
    """How the agent is carried by hand, and how it passes a door."""

    lift_time: float = Field(0.15, ge=0.01, le=60)
    """Time in the experimenter's hand, s."""
    settle_time: float = Field(0.85, ge=0.01, le=60)
    """Time at the new place before it is let go, s."""
    loop_time: float = Field(0.3, ge=0.1, le=10)
    """Time in passing all the doors of a loop, really or in imagination, s. Tuned."""


class Controls(Section):
    """Switches that each remove one mechanism."""

    replay: bool = True
    """false: no ripples arise and no replay is scripted, and the agent rests instead."""
    plasticity: bool = True
    """false: no weight changes."""
    recurrence: bool = True
    """false: the memory's recurrent synapses do not transmit."""
    scramble: bool = False
    """true: in replay, grid and vector populations get unrelated imagined moves."""
    position_cue: bool = True
    """false: after the start, self-motion is the grid cells' only input."""
    sweeps: bool = True
    """false: no theta sweeps."""
    guidance: bool = True
    """false: what is already stored does not steer the circuit's own replay."""
    wall_cells: bool = True
    """false: the vector populations of the walls are silent."""
    latent: bool = True
    """false: no object is encoded until the goal has been found."""
    forgetting: bool = True
    """false: no synapse of the memory ever weakens, so a moved object keeps its old memories."""
    context: bool = True
    """false: the grid modules shift together from room to room, so the memory confuses the rooms."""
    room_replay: bool = True
    """false: the agent rests as long, without replay between rooms."""


class Record(Section):
    """What the dataset keeps. It changes no spike."""

    populations: tuple[str, ...] | None = None
    """The populations whose spikes are kept, by name or kind, such as ["grid", "goal_vector"]. By default,
    all."""
    sheet_cells: int = Field(400, ge=0, le=16_384)
    """Cells sampled from each attractor sheet. Of its interneurons, an eighth as many are."""
    other_cells: int | None = Field(None, ge=0)
    """Cells sampled from each other population. By default, all."""
    traces: tuple[str, ...] = Field((), max_length=1000)
    """Whose membrane potential is kept: a population, such as "grid_0", or a cell, such as "grid_0:17"."""
    trace_cells: int = Field(5, ge=1, le=1000)
    """Cells sampled from each population in 'traces'."""
    trace_steps: int = Field(1, ge=1, le=10_000)
    """Time steps between two samples of a trace."""
    snapshot_interval: float | None = Field(None, gt=0, le=MAX_DURATION)
    """Simulated time between snapshots of the memory, s. Each waits for the end of the present replay, probe
    or 2 s of walking. By default only the final memory is kept."""
    checkpoint_interval: float = Field(10.0, ge=0, le=MAX_DURATION)
    """Wall-clock time between the checkpoints from which --resume continues, s."""


class Experiment(Section):
    """A world, an agent and a list of phases. The settings reference gives every field."""

    name: str = Field("experiment", max_length=200)
    """The title of the report."""
    agent: Literal["spiking", "abstract"] = "spiking"
    """The circuit, or the paper's abstract agent."""
    backend: Literal["engine", "brian2"] = "engine"
    """What runs the circuit: the fast engine, or stock Brian2, which is slow and serves as the reference."""
    seed: int = Field(0, ge=0, lt=2**63)
    """Fixes the goal, the replays, the probes and the circuit's noise."""
    duration: float | None = Field(None, ge=0.1, le=MAX_DURATION)
    """Length of the path, s. By default all of a recorded path; a generated one is as long as the phases
    need, with 600 s for one that has no time of its own."""
    memory_from: str | None = None
    """A saved run that this one continues: the agent knows what it learned there, and the world is as it was
    left, except for what is given a new place."""
    inputs_from: str | None = None
    """A saved run whose own copies of the trajectory and the starting memory stand in for the files that it
    named. It is set when a run is given as the experiment."""
    trust_code: bool = True
    """Whether the planners and additions given as "module:name" may be imported. It turns false when they
    come from a saved run, which may be a stranger's."""
    world: Annotated[World, AfterValidator(World.in_metres)] = World()
    senses: SenseSettings = SenseSettings()
    handling: Handling = Handling()
    controls: Controls = Controls()
    record: Record = Record()
    abstract: AbstractSettings = AbstractSettings()
    circuit: CircuitSettings = CircuitSettings()
    phases: tuple[AnyPhase, ...] = Field((Explore(),), min_length=1, max_length=10_000)
    interventions: tuple[Intervention, ...] = Field((), max_length=100)
    """Cells to silence or stimulate on a trigger."""

    def idle(self, experiment: Experiment) -> Idle:
        world, kinds = self.world, {type(phase) for phase in self.phases}
        if Stepped in kinds:  # Any phase may yet follow.
            kinds |= {Explore, Replay, RoomReplay}
        if self.agent == "spiking":
            yield "abstract", "the agent is the spiking one"
        else:
            record = "sheet_cells other_cells traces trace_cells trace_steps" + " populations" * bool(
                self.record.populations
            )
            yield (
                " ".join(f"record.{n}" for n in record.split()),
                "the abstract agent has no spiking populations",
            )
            yield (
                "backend circuit senses.features controls.sweeps controls.guidance world.values",
                "the abstract agent has no circuit",
            )
        if not self.record.traces:
            yield "record.trace_cells record.trace_steps", "'record.traces' names no cells"
        if Explore not in kinds:
            yield "duration world.speed", "there is no explore phase"
        if world.path not in (None, "generated"):
            yield "world.speed world.start", f"the path '{world.path}' has its own speed and start"
        if not world.walls:
            yield "controls.wall_cells" + " circuit.policy" * (not self.wayfinding), "there are no walls"
        if world.walls or self.wayfinding:
            yield "circuit.motor.weight circuit.motor.full_length", "among walls the learned policy steers"
        if self.wayfinding:
            replaced = "circuit.boundary.recall circuit.heading.blocking circuit.heading.turning"
            yield f"{replaced} circuit.policy.input_time", "'circuit.wayfinding' has its own"
        else:
            yield "circuit.wayfinding", "there is no apparatus, barrier or trial"
        if world.rooms == 1:
            yield "controls.context circuit.rooms circuit.choice handling.loop_time", "there is only one room"
        if not kinds & {Replay, Trials} and self.agent == "abstract":
            yield (
                "controls.scramble" + " controls.replay" * (RoomReplay not in kinds),
                "there is no replay phase",
            )
        if RoomReplay not in kinds:
            yield "controls.room_replay", "there is no room_replay phase"

    @property
    def wayfinding(self) -> bool:
        """Whether the agent has long sight and steers by boundaries, as outside the paper's tasks."""
        trials = any(isinstance(phase, Trials) for phase in self.phases)
        return bool(self.world.apparatus.form or self.world.barriers or trials)

    @property
    def code(self) -> dict[str, str]:
        """What the settings would import, each with the key that names it."""
        planners = {
            p.planner: f"{p.kind}.planner"
            for p in self.phases
            if isinstance(p, Replay | Trials) and p.planner and ":" in p.planner
        }
        return planners | dict.fromkeys(self.circuit.additions, "circuit.additions")

    @property
    def attractor_names(self) -> list[str]:
        """The populations that stand for each attractor sheet, in the order of the sheets."""
        grids = [f"grid_{module}" for module in range(self.circuit.grid.modules)]
        return grids + [f"{name}_vector" for name in self.world.object_names]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        replayed = False
        if self.world.walls and self.senses.object_range < 0.04:
            raise ValueError("'senses.object_range' must be 0.04 m or more, for a body to sense a wall's end")
        if len(self.world.walls) > MOST_WALLS:
            raise ValueError(
                f"'world' has {len(self.world.walls)} walls, and the policy takes at most {MOST_WALLS}. "
                "List them as 'barriers', whose ends are no objects"
            )
        for intervention in self.interventions:
            intervention.check(self)
        for phase in self.phases:
            phase.check(self.world)
            if phase.circuit:
                self.circuit.changed(phase.circuit)
            replayed |= isinstance(phase, Replay) and phase.count > 0
            if isinstance(phase, Survey) and phase.along_replay and not replayed:
                raise ValueError("'survey.along_replay' needs an earlier replay phase")
        return self
