"""Settings of the hippocampal layers and of the memory. Conductances are in units of the leak conductance."""

from typing import Annotated

from pydantic import Field

from neuromodel.settings.base import FIXED, Section
from neuromodel.settings.cells import (
    Adaptation,
    AdaptationTime,
    Cell,
    Depolarisation,
    MembraneTime,
    Noise,
    PrincipalCell,
    Refractory,
    Reset,
)

Tonic = Annotated[float, Field(ge=0, le=2, description="Steady excitation of the median cell.")]
Spread = Annotated[float, Field(ge=0, le=1, description="Its SD among the cells, as a share of that.")]
GridThreshold = Annotated[
    float, Field(ge=0, le=0.95, description="Match to the bump, up to 1, above which a grid channel excites.")
]
GridTime = Annotated[float, Field(ge=0.002, le=0.1, description="Time constant of a grid channel, s.")]
SharpWave = Annotated[float, Field(ge=0, le=1, description="Excitation for each Hz of the CA3 cells' rate.")]
Inhibition = Annotated[
    float, Field(ge=0, le=1, description="Inhibition for each Hz of the basket cells' rate.")
]
Feedback = Annotated[float, Field(ge=0, le=1, description="Excitation that a spike gives the basket cells.")]


class Layer(PrincipalCell):
    """Pyramidal cells, each of which multiplies a grid channel by another input."""

    membrane_time: MembraneTime = 0.015
    reset: Reset = -0.055
    refractory: Refractory = 0.003
    noise: Noise = 0.003
    depolarisation: Depolarisation = 0.45
    adaptation: Adaptation = 0.35
    adaptation_time: AdaptationTime = 0.04
    tonic: Tonic = 0.108
    spread: Spread = 0.25
    grid_threshold: GridThreshold
    grid_time: GridTime
    sharp_wave: SharpWave = 0.001
    inhibition: Inhibition = 0.004
    feedback: Feedback = 0.0002


class Place(Layer):
    """The outer product of grid channels and sensory cells. Fitted to the firing of CA1 cells."""

    grid_threshold: GridThreshold = 0.0
    grid_time: GridTime = 0.004
    grid_side: int = Field(5, ge=3, le=8, json_schema_extra=FIXED)
    """Grid channels along each side of a module's torus."""
    drive: float = Field(0.9, ge=0, le=20)
    """Excitation by coincident grid and sensory input while moving."""
    replay_drive: float = Field(5.0, ge=0, le=20)
    """The same in replay, where the sensory input is completed from the grid code."""
    completion: float = Field(0.55, ge=0, le=1)
    """While moving, the share of the sensory input that is completed from the grid code."""
    least_likeness: float = Field(0.35, ge=0, lt=1)
    """Likeness of the grid code to the one that a sensory cell stored, below which it completes nothing."""


class Sensory(Section):
    """The cells that each see one feature of the scenery. Tuned."""

    membrane_time: float = Field(0.03, ge=0.005, le=0.1)
    """Membrane time constant, s."""
    drive: float = Field(1.2, ge=0, le=5)
    """Excitation by a feature in plain view."""
    full_rate: float = Field(130.0, gt=0, le=500)
    """The rate at which a cell gives place cells an input of 1, Hz."""
    release_time: float = Field(0.04, ge=0.002, le=0.2)
    """Decay of that input, s."""
    slowest_learning: float = Field(0.002, ge=0, le=1)
    """The least share of the way that a spike moves a cell's weights from the grid cells."""


class Conjunctive(Layer):
    """The outer product of grid and vector channels. Tuned."""

    adaptation: Adaptation = 0.377
    tonic: Tonic = 0.07
    grid_threshold: GridThreshold = 0.391
    grid_time: GridTime = 0.004
    grid_side: int = Field(4, ge=3, le=10, json_schema_extra=FIXED)
    """Grid channels along each side of the finest module's torus. Each coarser module has one more, and
    narrower ones: the threshold above is for the finest."""
    vector_side: int = Field(13, ge=5, le=31, json_schema_extra=FIXED)
    """Vector channels along each side of the square of possible vectors."""
    vector_time: float = Field(0.008, ge=0.002, le=0.1)
    """Decay of a vector channel's synapses, s."""
    vector_width: float = Field(0.6, ge=0.2, le=2)
    """SD of the pool of object-vector cells behind a channel, in channel spacings."""
    drive: float = Field(1.6, ge=0, le=20)
    """Excitation by coincident grid and vector input while moving."""
    replay_drive: float = Field(16.6, ge=0, le=30)
    """The same during replay."""


class Memory(Section):
    """Plastic recurrent synapses among conjunctive cells, and recall through them. Tuned."""

    rule: str = Field("w += potentiation * presynaptic_trace * (1 - w)", json_schema_extra=FIXED)
    """Brian2 code that runs at each postsynaptic spike that encodes."""
    trace_time: float = Field(0.00961, ge=0.002, le=0.2)
    """Decay of the presynaptic trace, s."""
    learning_rate: float = Field(2.78, ge=0, le=10)
    """The 'potentiation' of the rule, for each unit of a cell's coincident input above the least."""
    least_coincidence: float = Field(0.106, ge=0, le=1)
    """That least input, so that a stray spike writes nothing."""
    forgetting_rate: float = Field(0.158, ge=0, le=1)
    """Share of its weights from active cells that a spike takes away, in a cell that is recalled while its
    vector channel is silent."""
    silence: float = Field(0.111, gt=0, le=1)
    """A vector channel is silent below this input."""
    cue: float = Field(1.0, ge=0, le=10)
    """Excitation by grid input alone, in a cell that has stored something."""
    replay_cue: float = Field(1.3, ge=0, le=10)
    """The same in replay."""
    recurrent_time: float = Field(0.0294, ge=0.002, le=0.2)
    """Decay of the recurrent synapses, which saturate, s."""
    replay_recurrent_time: float = Field(0.0205, ge=0.002, le=0.2)
    """The same in replay, s."""
    threshold: float = Field(0.259, gt=0, le=2)
    """Recurrent input, as a share of a full match, at which a dendrite's plateau begins,"""
    plateau_width: float = Field(0.164, gt=0, le=2)
    """and the further share at which it is whole."""
    uncued: float = Field(6.2, gt=0, le=50)
    """A full match counts one for each other module that signals. With fewer than two, it counts so many
    more, so that a recalled pattern can hold itself up and a chance one cannot start."""
    strength: float = Field(1.24, ge=0, le=10)
    """Excitation by a whole plateau."""
    output_gain: float = Field(5.44, ge=0, le=50)
    """Excitation of a recall cell, if the plateaus of its channel are whole in every module."""
    rivalry: float = Field(0.443, ge=0, le=8)
    """Inhibition that a recall cell's spike gives all of them, so that the best match is heard."""
    evidence_time: float = Field(0.03, ge=0.002, le=0.2)
    """Decay of those synapses, s."""
    output_time: float = Field(0.06, ge=0.002, le=0.2)
    """Decay of the recall cells' input to the vector's integrator, s."""
    exploring_pull: float = Field(0.5, ge=0, le=10)
    """Rate at which recall draws the vector bump while the agent explores, 1/s."""
    navigating_pull: float = Field(2.0, ge=0, le=10)
    """The same while it heads for a goal, 1/s."""
    window_begins: float = Field(0.25, ge=0, lt=1)
    """Share of each theta cycle after which the memory recalls and encodes,"""
    window_ends: float = Field(0.68, gt=0, le=1)
    """and after which it is reset. With 0 and 1 there is no reset."""


class Anchors(Cell):
    """The cells that store where each object is, and those that notice when it has moved. Tuned."""

    membrane_time: MembraneTime = 0.006
    reset: Reset = -0.062
    refractory: Refractory = 0.002
    noise: Noise = 0.001
    contact: float = Field(0.06, ge=0.01, le=0.1, json_schema_extra=FIXED)
    """Distance within which a sensed object excites its anchor cell, m."""
    tolerance: float = Field(0.45, ge=0.2, le=1)
    """How far from its stored place an object is still familiar, in spacings of the finest module."""
    pull: float = Field(4.0, ge=0, le=50)
    """Rate at which a touch draws the grid bumps to the stored place, when there is no position cue, 1/s."""
    drive: float = Field(0.45, ge=0, le=5)
    """Excitation by a touch, by a surprise of 1, or by the start of a replay."""
    interest: float = Field(0.25, ge=0, le=5)
    """More of it at the start of a replay, for an object that has just been touched. Imposed."""
    interest_time: float = Field(200.0, gt=0, le=10_000)
    """Decay of that interest, s."""
    presence: float = Field(0.35, ge=0, le=5)
    """And more again for an object that is being touched."""
    here: float = Field(0.55, ge=0, le=5)
    """Excitation of the rival cell whose win starts the replay at the animal."""
    fluctuation: float = Field(0.18, ge=0, le=5)
    """SD of the slow noise in each cell's share of that, by which any may win."""
    rivalry: float = Field(1.2, ge=0, le=10)
    """Inhibition that a spike gives a cell's rivals."""
    synapse_time: float = Field(0.015, ge=0.002, le=0.2)
    """Decay of their synapses, s."""
    surprise_time: float = Field(0.06, ge=0.002, le=1)
    """Decay of the mismatch that excites a novelty cell, s."""
    slowest_learning: float = Field(0.04, ge=0, le=1)
    """The least share of the way that a spike moves an anchor's weights."""
