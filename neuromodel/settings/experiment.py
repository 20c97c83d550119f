"""Everything that defines a run."""

from typing import Literal, Self

from pydantic import Field, model_validator

from neuromodel.settings.abstract import AbstractSettings
from neuromodel.settings.base import Section
from neuromodel.settings.circuit import CircuitSettings
from neuromodel.settings.phases import MAX_DURATION, AnyPhase, Explore, Replay, Survey
from neuromodel.settings.world import World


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


class Controls(Section):
    """Switches that each remove one mechanism."""

    replay: bool = True
    """false: the agent rests as long, without replay."""
    plasticity: bool = True
    """false: no weight changes."""
    recurrence: bool = True
    """false: the memory's recurrent synapses do not transmit."""
    scramble: bool = False
    """true: in replay, grid and vector populations get unrelated imagined moves."""
    position_cue: bool = True
    """false: after the start, self-motion is the grid cells' only input."""
    wall_cells: bool = True
    """false: the vector populations of the walls are silent."""
    latent: bool = True
    """false: no object is encoded until the goal has been found."""
    forgetting: bool = True
    """false: an object that turns up in a new place keeps its old memories."""
    context: bool = True
    """false: all rooms share one memory."""
    room_replay: bool = True
    """false: the agent rests as long, without replay between rooms."""


class Record(Section):
    """What the dataset keeps. It changes no spike."""

    populations: tuple[str, ...] | None = None
    """The populations whose spikes are kept, by name or kind, such as ["grid", "goal_vector"]. By default,
    all."""
    sheet_cells: int = Field(400, ge=0, le=16_384)
    """Cells sampled from each attractor sheet."""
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
    """A world, an agent and a list of phases."""

    name: str = Field("experiment", max_length=200)
    """The title of the report."""
    agent: Literal["spiking", "abstract"] = "spiking"
    """The circuit, or the paper's abstract agent."""
    seed: int = Field(0, ge=0, lt=2**63)
    """Fixes the goal, the replays, the probes and the circuit's noise."""
    duration: float | None = Field(None, ge=0.1, le=MAX_DURATION)
    """Length of the path, s. By default all of a recorded path, or 600 s of a generated one."""
    memory_from: str | None = None
    """A saved run whose memory the agent starts with. The goal then stays where it was, unless it is set."""
    inputs_from: str | None = None
    """A saved run whose own copies of the trajectory and the starting memory stand in for the files that it
    named. It is set when a run is given as the experiment."""
    world: World = World()
    senses: SenseSettings = SenseSettings()
    controls: Controls = Controls()
    record: Record = Record()
    abstract: AbstractSettings = AbstractSettings()
    circuit: CircuitSettings = CircuitSettings()
    phases: tuple[AnyPhase, ...] = Field((Explore(),), min_length=1, max_length=10_000)

    @property
    def attractor_names(self) -> list[str]:
        """The populations that stand for each attractor sheet, in the order of the sheets."""
        grids = [f"grid_{module}" for module in range(self.circuit.grid.modules)]
        return grids + [f"{name}_vector" for name in self.world.object_names]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        top = self.circuit.sheets.replay_design_speed
        replayed = False
        if self.world.walls and self.senses.object_range < 0.04:
            raise ValueError("'senses.object_range' must be 0.04 m or more, for a body to sense a wall's end")
        for phase in self.phases:
            phase.check(self.world)
            replayed |= isinstance(phase, Replay) and phase.count > 0
            if isinstance(phase, Survey) and phase.along_replay and not replayed:
                raise ValueError("'survey.along_replay' needs an earlier replay phase")
            if isinstance(phase, Replay) and phase.speed > top:
                raise ValueError(
                    f"'replay.speed' is {phase.speed} m/s, but the attractors follow at most {top} m/s. "
                    "Raise 'circuit.sheets.replay_design_speed' too"
                )
        return self
