"""Settings of the spiking circuit, in SI units. Conductances are in units of the leak conductance."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import Field, ValidationError, field_validator

from neuromodel._util.errors import suggest
from neuromodel.settings.attractors import Integrators, Interneurons, Sheets, Sweepers
from neuromodel.settings.base import FIXED, Section
from neuromodel.settings.cells import Membrane
from neuromodel.settings.neurons import AnyNeuron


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


class Vector(Section):
    """The object-vector attractor and the narrowly tuned cells that read it. Tuned."""

    period: float = Field(3.0, ge=2.6, le=6, json_schema_extra=FIXED)
    """Period of the attractor's torus, in arena sides."""
    sense_pull: float = Field(4.0, gt=0, le=20)
    """Rate at which a sensed object draws the bump, 1/s."""
    side: int = Field(45, ge=15, le=101, json_schema_extra=FIXED)
    """Object-vector cells along each side of the square of possible vectors."""
    membrane_time: float = Field(0.020, ge=0.005, le=0.1)
    """Membrane time constant of object-vector cells, s."""
    reset_noise: float = Field(0.006, ge=0, le=0.006)
    """SD of their potential after a spike, V. They integrate nothing, and so can afford irregular firing."""
    gain: float = Field(2.5, gt=0, le=10)
    """Excitation for each Hz of the sheet's tuned activity, s."""
    feedforward: float = Field(0.55, ge=0, le=1)
    """Share of the sheet's mean rate that feedforward inhibition subtracts."""
    feedback: float = Field(0.85, ge=0, le=2)
    """Inhibition that each object-vector spike gives the rest."""
    feedback_time: float = Field(0.005, ge=0.002, le=0.05)
    """Decay of that inhibition, s."""
    zero_pull: float = Field(10.0, gt=0, le=100)
    """Rate at which the cue for a remote replay draws the bump to the zero vector, 1/s."""


class Conjunctive(Section):
    """The outer product of grid and vector channels. Tuned."""

    grid_side: int = Field(5, ge=3, le=8, json_schema_extra=FIXED)
    """Grid channels along each side of a module's torus."""
    vector_side: int = Field(15, ge=5, le=31, json_schema_extra=FIXED)
    """Vector channels along each side of the square of possible vectors."""
    membrane_time: float = Field(0.015, ge=0.005, le=0.1)
    """Membrane time constant, s."""
    grid_time: float = Field(0.009, ge=0.002, le=0.1)
    """Time constant of a grid channel, s. It gives the grid input the same lag as the vector input."""
    grid_threshold: float = Field(0.25, ge=0, le=0.7)
    """Match to the bump, from 0 to 1, above which a grid channel excites and below which it inhibits."""
    vector_time: float = Field(0.010, ge=0.002, le=0.1)
    """Decay of a vector channel's synapses, s."""
    vector_width: float = Field(0.65, ge=0.2, le=2)
    """SD of the pool of object-vector cells behind a channel, in channel spacings."""
    drive: float = Field(1.4, ge=0, le=20)
    """Excitation by coincident grid and vector input while behaving."""
    replay_drive: float = Field(3.2, ge=0, le=20)
    """The same during replay."""


class Memory(Section):
    """Plastic recurrent synapses among conjunctive cells, and recall through them. Tuned."""

    trace_time: float = Field(0.020, ge=0.002, le=0.2)
    """Decay of the presynaptic trace, s."""
    trace_step: float = Field(0.7, gt=0, le=1)
    """Share of the way to 1 that a spike moves the trace."""
    prior_spikes: float = Field(3.0, ge=1, le=100)
    """A cell's n-th encoding spike moves its weights by 1 / (n - 1 + prior_spikes) of the way to the
    trace."""
    rule: str = Field("w += (presynaptic_trace - w) / (encoded_post + prior_spikes)", json_schema_extra=FIXED)
    """Brian2 code that runs at each postsynaptic spike during encoding."""
    cue: float = Field(0.39, ge=0, le=5)
    """Excitation by grid input alone during recall."""
    veto: float = Field(10.0, ge=0, le=15)
    """Inhibition during recall of cells whose module signals another phase."""
    strength: float = Field(0.27, ge=0, le=5)
    """Excitation by one spike through a synapse of weight 1."""
    recovery_time: float = Field(0.021, ge=0.001, le=0.2)
    """Time in which a recurrent synapse recovers from a release, s."""
    recurrent_time: float = Field(0.058, ge=0.002, le=0.2)
    """Decay of recurrent excitation, s."""
    channel_inhibition: float = Field(0.015, ge=0, le=5)
    """Inhibition that a spike gives the cells of its own vector channel."""
    channel_time: float = Field(0.022, ge=0.002, le=0.2)
    """Decay of that inhibition, s."""
    global_inhibition: float = Field(0.7, ge=0, le=5)
    """Inhibition that a recall cell's spike gives the whole layer."""
    output_time: float = Field(0.020, ge=0.002, le=0.2)
    """Decay of that inhibition, and of the recall cells' input to the vector attractor, s."""
    output_gain: float = Field(0.052, ge=0, le=5)
    """Excitation of a recall cell by each spike in its channel beyond the background."""
    output_background: float = Field(1.2, ge=0, le=100)
    """That background, in recent spikes: what the grid cue draws from a channel that stores nothing."""
    exploring_pull: float = Field(0.5, ge=0, le=10)
    """Rate at which recall draws the vector bump while the agent explores and learns, 1/s."""
    navigating_pull: float = Field(4.0, ge=0, le=10)
    """The same while it heads for a goal, 1/s."""
    recall_ends: float = Field(0.48, gt=0, lt=1)
    """Share of each theta cycle after which recall gives way to encoding."""
    encoding_ends: float = Field(0.88, gt=0, le=1)
    """Share after which a pulse of inhibition ends the cycle. Without it, recall trails the animal."""
    wiping_rate: float = Field(300.0, ge=0, le=900)
    """Rate at which that pulse clears membranes and recall, 1/s."""


class Anchors(Section):
    """The cells that store where each object is, and those that notice when it has moved. Tuned."""

    membrane_time: float = Field(0.010, ge=0.005, le=0.1)
    """Membrane time constant, s."""
    contact: float = Field(0.06, ge=0.01, le=0.1, json_schema_extra=FIXED)
    """Distance within which a sensed object excites its anchor cell, m."""
    tolerance: float = Field(0.45, ge=0.2, le=1)
    """How far from its stored place an object is still familiar, in spacings of the finest module."""
    pull: float = Field(60.0, ge=1, le=200)
    """Rate at which an anchor cell draws the bumps at the start of a remote replay, 1/s."""
    drive: float = Field(0.4, ge=0, le=5)
    """Excitation by a touch, by the zero vector, or by a surprise of 1."""
    near_zero: float = Field(0.15, ge=0.05, le=0.5, json_schema_extra=FIXED)
    """Length of the vectors whose cells excite an anchor cell, in arena sides."""
    zero_weight: float = Field(0.3, ge=0, le=5)
    """What each of their spikes adds to that input."""
    zero_time: float = Field(0.01, ge=0.002, le=1)
    """Decay of that input, s."""
    surprise_time: float = Field(0.06, ge=0.002, le=1)
    """Decay of the mismatch that excites a novelty cell, s."""
    slowest_learning: float = Field(0.005, ge=0, le=1)
    """The least share of the way that a spike moves an anchor's weights."""


class Place(Section):
    """The outer product of grid channels and sensory cells. Tuned."""

    membrane_time: float = Field(0.06, ge=0.005, le=0.1)
    """Membrane time constant of place cells, s."""
    tonic: float = Field(0.25, ge=0, le=2)
    """Steady excitation, below threshold."""
    drive: float = Field(0.38, ge=0, le=20)
    """Excitation by coincident grid and sensory input while behaving."""
    replay_drive: float = Field(6.0, ge=0, le=20)
    """The same in replay, where the sensory input is completed from the grid code."""
    selectivity: float = Field(6.0, ge=1, le=20)
    """How steeply the completed input falls as the grid code departs from the stored one."""


class Sensory(Section):
    """The cells that each see one feature of the scenery. Tuned."""

    membrane_time: float = Field(0.03, ge=0.005, le=0.1)
    """Membrane time constant, s."""
    drive: float = Field(1.0, ge=0, le=5)
    """Excitation by a feature in plain view."""
    full_rate: float = Field(130.0, gt=0, le=500)
    """The rate at which a cell gives place cells an input of 1, Hz."""
    release_time: float = Field(0.04, ge=0.002, le=1)
    """Decay of that input, s."""
    channel_variance: float = Field(0.118, gt=0, le=1)
    """Variance of a bump's match to a module's channels, which scales completion. Measured."""
    slowest_learning: float = Field(0.002, ge=0, le=1)
    """The least share of the way that a spike moves a cell's weights from the grid channels."""


class Motor(Section):
    """The ring of cells whose spikes set the heading. Tuned."""

    size: int = Field(72, ge=8, le=720, json_schema_extra=FIXED)
    """Number of cells."""
    membrane_time: float = Field(0.020, ge=0.005, le=0.1)
    """Membrane time constant, s."""
    drive: float = Field(0.305, ge=0, le=2)
    """Tonic excitation. Just above threshold, so that an agent with no vector still moves."""
    weight: float = Field(0.015, ge=0, le=1)
    """Conductance from one spike of an object-vector cell that points the same or the opposite way."""
    synapse_time: float = Field(0.020, ge=0.002, le=0.2)
    """Decay of those synapses, s."""
    muscle_time: float = Field(0.060, ge=0.01, le=1)
    """Time over which spikes add up to a heading, s."""
    full_length: float = Field(0.15, gt=0, le=10)
    """Weights grow with a vector's length up to about this, so that short vectors interpolate, m."""


class Policy(Section):
    """How the learned policy, which a world with walls has, is joined to the circuit. Tuned."""

    input_time: float = Field(0.03, ge=0.002, le=1)
    """Decay of the synapses from vector cells, s."""
    least_rate: float = Field(100.0, gt=0, le=10_000)
    """Spikes a second below which an object's vector cells count as silent. Twice as many open its gate."""
    motor_drive: float = Field(0.8, ge=0, le=5)
    """Excitation of the motor cell that lies along a sure heading."""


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
    """Integration step, s. It must divide 10 ms."""
    theta: float = Field(8.0, ge=4, le=12)
    """Frequency at which encoding and recall alternate, Hz (rodent theta)."""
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
    motor: Motor = Motor()
    policy: Policy = Policy()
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
