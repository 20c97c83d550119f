"""Settings of the cells that make ripples and steer replay. Conductances are in units of the leak
conductance, and a weight is a conductance for each Hz of mean presynaptic rate."""

from pydantic import Field

from neuromodel.settings.base import FIXED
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


class Ca3(PrincipalCell):
    """The pyramidal cells whose bursts are sharp waves. Fitted to the rate and duration of ripples."""

    size: int = Field(256, ge=64, le=4096, json_schema_extra=FIXED)
    """Number of cells."""
    membrane_time: MembraneTime = 0.02
    reset: Reset = -0.058
    refractory: Refractory = 0.002
    noise: Noise = 0.00139
    depolarisation: Depolarisation = 0.0
    adaptation: Adaptation = 0.0302
    adaptation_time: AdaptationTime = 0.047
    fatigue: float = Field(0.00118, ge=0, le=1)
    """A slower hyperpolarising conductance that a spike adds,"""
    fatigue_time: float = Field(0.671, ge=0.01, le=10)
    """and its decay, s."""
    bias: float = Field(0.146, ge=0, le=2)
    """Tonic excitation in awake rest, which sets the rate of ripples."""
    sleep_bias: float = Field(1.03, ge=0, le=3)
    """That in sleep, as a multiple of it. Imposed."""
    alert_bias: float = Field(0.3, ge=0, le=3)
    """The same while moving, and in the first moments of a pause. Imposed."""
    reward_bias: float = Field(0.04, ge=0, le=1)
    """Share by which it rises at an object, or at a reward of value 1. Imposed."""
    scripted_bias: float = Field(3.0, ge=0, le=10)
    """That in a scripted replay, as a multiple, so that it has a ripple."""
    stillness: float = Field(1.0, ge=0.1, le=60)
    """Time for which the animal must be still before ripples can arise, s."""
    slow_noise: float = Field(0.0809, ge=0, le=1)
    """SD of a fluctuation of the bias that all the cells share,"""
    slow_noise_time: float = Field(0.259, ge=0.01, le=10)
    """and its time constant, s."""
    excitation: float = Field(0.0175, ge=0, le=1)
    """Weight among them,"""
    excitation_time: float = Field(0.0184, ge=0.002, le=0.2)
    """and the decay of those synapses, s."""
    depression: float = Field(0.627, ge=0, le=1)
    """Share of their resources that a spike uses,"""
    recovery_time: float = Field(0.182, ge=0.002, le=0.2)
    """and the time in which those recover, s."""
    inhibition: float = Field(0.00276, ge=0, le=1)
    """Weight from the basket cells,"""
    inhibition_time: float = Field(0.0033, ge=0.002, le=0.2)
    """and the decay of those synapses, s."""


class Basket(Cell):
    """The hippocampal interneurons, whose inhibition of each other is the ripple. Fitted to its frequency."""

    size: int = Field(128, ge=32, le=4096, json_schema_extra=FIXED)
    """Number of cells."""
    membrane_time: MembraneTime = 0.008
    reset: Reset = -0.062
    refractory: Refractory = 0.001
    noise: Noise = 0.0077
    bias: float = Field(0.612, ge=0, le=5)
    """Tonic excitation."""
    theta: float = Field(0.2, ge=0, le=5)
    """Excitation by the septum while moving, which swings between nothing and twice this at theta."""
    excitation: float = Field(0.0134, ge=0, le=1)
    """Weight from the CA3 cells,"""
    excitation_time: float = Field(0.002, ge=0.002, le=0.2)
    """and the decay of those synapses, s."""
    mutual: float = Field(0.176, ge=0, le=1)
    """Weight among the basket cells,"""
    mutual_time: float = Field(0.00107, ge=0.001, le=0.2)
    """and the decay of those synapses, s."""


class Release(Cell):
    """The cells that a sharp wave fires, and whose spikes start and sustain a replay. Tuned."""

    membrane_time: MembraneTime = 0.006
    reset: Reset = -0.06
    refractory: Refractory = 0.002
    noise: Noise = 0.001
    weight: float = Field(0.0558, ge=0, le=1)
    """Weight from the CA3 cells."""
    recurrence: float = Field(0.15, ge=0, le=2)
    """Excitation that they give each other during a replay, so that it does not flicker."""
    synapse_time: float = Field(0.008, ge=0.002, le=0.2)
    """Decay of their synapses, s."""
    least_rate: float = Field(20.0, gt=0, le=500)
    """The rate above which they hold a replay open, Hz."""
    lead_in: float = Field(0.03, ge=0, le=0.5)
    """Time for which they rouse the sweepers before they let them go, s."""


class Heading(PrincipalCell):
    """The ring of cells whose spikes are the imagined velocity, in sweeps and in replay. Tuned."""

    membrane_time: MembraneTime = 0.008
    reset: Reset = -0.06
    refractory: Refractory = 0.002
    noise: Noise = 0.00378
    depolarisation: Depolarisation = 0.0
    adaptation: Adaptation = 0.00069
    adaptation_time: AdaptationTime = 1.5
    size: int = Field(48, ge=16, le=720, json_schema_extra=FIXED)
    """Number of cells."""
    drive: float = Field(0.11, ge=0, le=5)
    """Excitation of all of them in a replay."""
    recurrence: float = Field(0.466, ge=0, le=5)
    """Excitation along the present heading, and inhibition against it."""
    synapse_time: float = Field(0.0175, ge=0.002, le=0.2)
    """Decay of those synapses, s."""
    output_time: float = Field(0.005, ge=0.002, le=0.2)
    """Decay of their synapses on the sweepers, and of those from boundary and motor cells, s."""
    faint: float = Field(4.0, gt=0, le=100)
    """Below about this tuned rate, the imagined speed falls, Hz."""
    running: float = Field(0.7, ge=0, le=5)
    """Excitation along the way that the animal runs."""
    guidance: float = Field(0.09, ge=0, le=5)
    """Excitation of a heading in which the object has no memory yet."""
    guidance_time: float = Field(0.05, ge=0.002, le=0.2)
    """Decay of those synapses, s."""
    steering: float = Field(0.002, ge=0, le=1)
    """Excitation for each Hz of the motor cells that point the same way, in a replay that starts at the
    animal."""
    leash: float = Field(0.1, ge=0, le=5)
    """Excitation back towards the object by a spike of a vector cell at the edge of the code."""
    blocking: float = Field(0.08, ge=0, le=1)
    """Share of a cell's push that is shut off by each Hz of the boundary cells that point its way,"""
    blocking_range: float = Field(0.126, gt=0, le=10)
    """which falls off with their distance over this length, m."""
    turning: float = Field(0.569, ge=0, le=10)
    """Inhibition of a cell whose push is just wholly shut off."""


class Boundary(Cell):
    """The boundary-vector cells, which sense walls and borders and learn them from place cells. Tuned."""

    membrane_time: MembraneTime = 0.006
    reset: Reset = -0.06
    refractory: Refractory = 0.002
    noise: Noise = 0.002
    drive: float = Field(0.4, ge=0, le=5)
    """Excitation by a boundary at a cell's own direction and distance."""
    recall: float = Field(0.553, ge=0, le=10)
    """Excitation in replay by place cells that have all met such a boundary."""
    synapse_time: float = Field(0.008, ge=0.002, le=0.2)
    """Decay of those synapses, s."""
    slowest_learning: float = Field(0.02, ge=0, le=1)
    """The least share of the way that a place cell's spike moves its weights."""
