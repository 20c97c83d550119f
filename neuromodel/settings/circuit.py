"""Settings of the spiking circuit, in SI units. Conductances are in units of the leak conductance."""

from collections.abc import Mapping
from typing import Self

from pydantic import Field, ValidationError, field_validator

from neuromodel._util.errors import suggest
from neuromodel.settings.attractors import Integrators, Interneurons, Sheets, Sweepers
from neuromodel.settings.base import FIXED, Section
from neuromodel.settings.cells import Cell, Membrane, MembraneTime, Noise, Refractory, Reset
from neuromodel.settings.hippocampus import Anchors, Conjunctive, Memory, Place, Sensory
from neuromodel.settings.neurons import AnyNeuron
from neuromodel.settings.ripples import Basket, Boundary, Ca3, Heading, Release


class Grid(Section):
    """The grid modules."""

    modules: int = Field(4, ge=2, le=8, json_schema_extra=FIXED)
    """Number of modules."""
    spacing: float | None = Field(None, ge=0.25, le=4, json_schema_extra=FIXED)
    """Peak-to-peak spacing of the finest module, m. By default 0.4 (Stensola et al. 2012), or 0.3 of the side
    of an arena over 2.2 m wide."""
    ratio: float = Field(1.4, ge=1.1, le=2, json_schema_extra=FIXED)
    """Ratio of successive spacings (Stensola et al. 2012)."""
    rotation: float = Field(15.0, ge=0, le=60, json_schema_extra=FIXED)
    """Angle between successive modules, degrees. Tuned, so that fewer places share a code."""
    cue_pull: float = Field(2.0, ge=0, le=20)
    """Rate at which the position cue draws a bump, 1/s. Tuned."""


class Vector(Cell):
    """The object-vector code, and the narrowly tuned cells that read it. Tuned."""

    period: float = Field(3.0, ge=2.6, le=6, json_schema_extra=FIXED)
    """Period of the attractors' torus, in arena sides."""
    sense_pull: float = Field(12.0, gt=0, le=20)
    """Rate at which a sensed object draws the bump, 1/s."""
    agreement: float = Field(0.97, ge=0, lt=1)
    """Match between the bump and the sense above which the vector becomes certain."""
    noticing_time: float = Field(0.05, ge=0.002, le=1)
    """Time in which it does, s."""
    certainty_time: float = Field(10.0, ge=0.1, le=10_000)
    """Decay of that certainty once the object is out of range, s. Imposed."""
    lookahead: float = Field(0.4, ge=0, le=1, json_schema_extra=FIXED)
    """Share of its shift by which a sweeper's cell projects ahead onto the vector cells. It makes up for the
    time that they take to answer."""
    side: int = Field(45, ge=15, le=101, json_schema_extra=FIXED)
    """Object-vector cells along each side of the square of possible vectors."""
    membrane_time: MembraneTime = 0.008
    reset: Reset = -0.062
    refractory: Refractory = 0.002
    noise: Noise = 0.002
    width: float = Field(0.2, ge=0.05, le=1)
    """Distance from its own vector within which such a cell is excited, in arena sides."""
    drive: float = Field(0.45, gt=0, le=10)
    """Its excitation at that vector."""
    replay_drive: float = Field(0.8, gt=0, le=10)
    """The same in replay."""


class Motor(Section):
    """The ring of cells whose spikes set the heading. Tuned."""

    size: int = Field(72, ge=8, le=720, json_schema_extra=FIXED)
    """Number of cells."""
    membrane_time: float = Field(0.020, ge=0.005, le=0.1)
    """Membrane time constant, s."""
    drive: float = Field(0.305, ge=0, le=2)
    """Tonic excitation. Just above threshold, so that an agent with no vector still moves."""
    weight: float = Field(0.02, ge=0, le=1)
    """Conductance from one spike of an object-vector cell that points the same or the opposite way."""
    synapse_time: float = Field(0.020, ge=0.002, le=0.2)
    """Decay of those synapses, s."""
    muscle_time: float = Field(0.060, ge=0.01, le=1)
    """Time over which spikes add up to a heading, s."""
    avoidance: float = Field(0.002, ge=0, le=0.1)
    """Inhibition for each Hz of the boundary cells that point the same way, which falls off with their
    distance."""
    listening_begins: float = Field(0.1, ge=0, lt=1)
    """Share of each theta cycle after which the vector cells steer, or reach the learned policy,"""
    listening_ends: float = Field(0.56, gt=0, le=1)
    """and after which they do not, since they sweep ahead."""
    full_length: float = Field(0.15, gt=0, le=10)
    """Weights grow with a vector's length up to about this, so that short vectors interpolate, m."""


class Policy(Section):
    """How a learned policy is joined to the circuit. Tuned."""

    input_time: float = Field(0.06, ge=0.002, le=1)
    """Decay of the synapses from vector cells, s."""
    least_rate: float = Field(20.0, gt=0, le=10_000)
    """Spikes a second below which an object's vector cells count as silent. Twice as many open its gate."""
    motor_drive: float = Field(0.8, ge=0, le=5)
    """Excitation of the motor cell that lies along a sure heading."""


class Wayfinding(Section):
    """What long sight changes, in an apparatus, among barriers and in trials: the policy's aim, and how
    boundaries steer a replay. Tuned; the second so that replay runs along an arm and round barriers."""

    input_time: float = Field(0.04, ge=0.002, le=1)
    """Decay of the synapses from those that signal an aim, s."""
    lure_drive: float = Field(0.7, ge=0, le=5)
    """Excitation of the lure cell for a light's place, or for the whim by which the agent searches."""
    wandering: float = Field(0.6, ge=0, le=10)
    """How fast that whim turns at random, in radians per √s."""
    shying: float = Field(0.01, ge=0, le=1)
    """How far a spike of a boundary cell that is almost touched pushes it away, in its own lengths."""
    patience: float = Field(3.0, gt=0, le=1000)
    """Time spent where the target is recalled, without finding it, after which the agent searches, s."""
    doubt_time: float = Field(20.0, gt=0, le=1000)
    """Decay of that doubt, after about which it tries the place again, s."""
    recall: float = Field(0.38, ge=0, le=10)
    """Takes the place of 'boundary.recall',"""
    blocking: float = Field(0.15, ge=0, le=1)
    """of 'heading.blocking',"""
    blocking_range: float = Field(0.22, gt=0, le=10)
    """of 'heading.blocking_range' in replay,"""
    turning: float = Field(1.1, ge=0, le=10)
    """and of 'heading.turning'."""
    alignment: float = Field(0.94, ge=0, le=0.975)
    """Least cosine between a boundary cell's bearing and a heading that it blocks."""
    leeway: float = Field(0.35, ge=0, le=5)
    """Blocking below this has no effect."""
    opening: float = Field(0.29, ge=0, le=5)
    """Excitation of every heading cell in a replay that is hemmed in."""


class Rooms(Section):
    """The two ring attractors of a world with rooms. Tuned."""

    size: int = Field(120, ge=40, le=2000, json_schema_extra=FIXED)
    """Cells in each ring."""
    membrane_time: float = Field(0.008, ge=0.005, le=0.1)
    """Membrane time constant, s."""
    synapse_time: float = Field(0.02, ge=0.002, le=1)
    """Decay of the recurrent synapses, s."""
    clear_time: float = Field(0.005, ge=0.002, le=1)
    """Time in which a silenced ring forgets its bump, s."""
    lag: float = Field(0.0025, ge=0, le=0.1)
    """Time by which the cells trail their input, which slows the turning of a bump, s. Measured."""
    half_width: float = Field(24.0, ge=5, le=90)
    """Half the width of a bump, degrees."""
    drive: float = Field(0.7, ge=0, le=5)
    """Excitation at its peak."""
    favour: float = Field(0.15, ge=0, le=1)
    """Extra gain of the cells at a room's own angle, which settles a resting bump there."""
    weight: float = Field(0.03, ge=0, le=1)
    """What a spike adds to a bump."""
    faint: float = Field(0.0004, gt=0, le=1)
    """Squared strength below which a bump fades."""
    least_rate: float = Field(300.0, gt=0, le=10_000)
    """Spikes a second, from the first ring's cells for a room, below which that room's gate is shut."""
    learning_rate: float = Field(0.3, ge=0, le=1)
    """Share of the way that a spike moves the weights from the first ring to the second."""


class Choice(Section):
    """The three cells that compete: for the goal, the forward door and the back door. Tuned."""

    membrane_time: float = Field(0.01, ge=0.005, le=0.1)
    """Membrane time constant, s."""
    synapse_time: float = Field(0.03, ge=0.002, le=1)
    """Decay of their synapses, s."""
    guess: float = Field(0.45, ge=0, le=5)
    """Steady excitation of the two doors' cells, so that one of them wins when nothing is known."""
    evidence: float = Field(0.03, ge=0, le=1)
    """Excitation by a spike of the ring for the rooms ahead."""
    rivalry: float = Field(0.15, ge=0, le=5)
    """Inhibition by a rival's spike."""
    gate: float = Field(0.25, ge=0, le=5)
    """How far a spike opens the way from its object's vector cells to the motor ring."""


class CircuitSettings(Section):
    """The spiking agent."""

    time_step: float = Field(0.001, ge=0.0001, le=0.001, json_schema_extra=FIXED)
    """Integration step, s. It must divide 10 ms. The basket and CA3 cells take four steps to each."""
    theta: float = Field(8.0, ge=4, le=12)
    """Frequency of the theta rhythm while moving, Hz. Imposed."""
    settling: float = Field(1.0, ge=0.1, le=10, json_schema_extra=FIXED)
    """Time before the clock starts, in which the grid bumps form under the position cue, s."""
    neurons: dict[str, AnyNeuron] = Field({}, json_schema_extra=FIXED)
    """Another neuron model for some populations, by name or kind: {place = "adaptive-exponential"}, or a
    table with a 'kind' and its parameters."""
    additions: tuple[str, ...] = Field((), max_length=100, json_schema_extra=FIXED)
    """Your own parts of the circuit, each as "module:Class"."""
    membrane: Membrane = Membrane()
    sheets: Sheets = Sheets()
    integrators: Integrators = Integrators()
    sweepers: Sweepers = Sweepers()
    interneurons: Interneurons = Interneurons()
    grid: Grid = Grid()
    vector: Vector = Vector()
    conjunctive: Conjunctive = Conjunctive()
    memory: Memory = Memory()
    anchors: Anchors = Anchors()
    place: Place = Place()
    sensory: Sensory = Sensory()
    ca3: Ca3 = Ca3()
    basket: Basket = Basket()
    release: Release = Release()
    heading: Heading = Heading()
    boundary: Boundary = Boundary()
    motor: Motor = Motor()
    policy: Policy = Policy()
    wayfinding: Wayfinding = Wayfinding()
    rooms: Rooms = Rooms()
    choice: Choice = Choice()

    @field_validator("time_step")
    @classmethod
    def _divides_a_tick(cls, step: float) -> float:
        if round(0.01 / step, 6) % 1:
            raise ValueError(f"{step} s does not divide 10 ms. Try 0.001, 0.0005 or 0.00025")
        return step

    def changed(self, changes: Mapping[str, float]) -> Self:
        """These settings with other values for some dotted keys, as under a drug."""
        tables = {"": self} | {f"{name}.": table for name, table in self if isinstance(table, Section)}
        fields = {t + name: f for t, table in tables.items() for name, f in type(table).model_fields.items()}
        values = self.model_dump()
        for key, value in changes.items():
            if key not in fields or f"{key}." in tables:
                raise ValueError(f"'{key}' is not a setting of the circuit. {suggest(key, fields)[:-1]}")
            if fields[key].json_schema_extra == FIXED:
                raise ValueError(f"'{key}' decides how the circuit is wired, and cannot change for one phase")
            table, _, name = key.rpartition(".")
            values.get(table, values)[name] = value
        try:
            return self.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(map(str, fault["loc"]))
            raise ValueError(f"'{key}' is {fault['input']}. {fault['msg'].replace('Input', 'It')}") from None
