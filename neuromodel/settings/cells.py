"""What the cells of the circuit have in common. Conductances are in units of the leak conductance."""

from typing import Annotated

from pydantic import Field

from neuromodel.settings.base import FIXED, Section

MembraneTime = Annotated[float, Field(ge=0.005, le=0.1, description="Membrane time constant, s.")]
Reset = Annotated[float, Field(ge=-0.08, le=-0.052, description="Potential after a spike, V.")]
Refractory = Annotated[float, Field(ge=0.001, le=0.02, description="Refractory period, s.")]
Noise = Annotated[float, Field(ge=0, le=0.02, description="SD of the resting potential's noise, V.")]
Depolarisation = Annotated[
    float, Field(ge=0, le=5, description="Excitation just after a spike, which makes bursts.")
]
Adaptation = Annotated[float, Field(ge=0, le=5, description="Hyperpolarising conductance that a spike adds.")]
AdaptationTime = Annotated[float, Field(ge=0.002, le=10, description="Decay of that conductance, s.")]


class Membrane(Section):
    """The membrane and the synapses that all cells share. Textbook cortical values."""

    leak: float = Field(10e-9, ge=1e-9, le=1e-7)
    """Leak conductance, S."""
    rest: float = Field(-0.065, ge=-0.08, le=-0.056)
    """Resting potential, V."""
    threshold: float = Field(-0.050, ge=-0.052, le=-0.04)
    """Spike threshold, V."""
    reset: float = Field(-0.062, ge=-0.08, le=-0.056)
    """Mean potential after a spike, in the populations that have no reset of their own, V."""
    reset_noise: float = Field(0.002, ge=0, le=0.006)
    """Its SD, which is those populations' only noise, V. Tuned."""
    excitatory_reversal: float = Field(0.0, ge=-0.02, le=0.02)
    """Reversal potential of excitation, V."""
    inhibitory_reversal: float = Field(-0.080, ge=-0.1, le=-0.06)
    """Reversal potential of inhibition, V."""
    burst_time: float = Field(0.008, ge=0.002, le=0.05)
    """Time in which the excitation that follows a spike falls to nothing, s. Tuned."""
    delay: float = Field(0.001, ge=0.001, le=0.005, json_schema_extra=FIXED)
    """Delay of the synapses in the attractors and the hippocampus, s."""


class Cell(Section):
    """A noisy cell with a refractory period."""

    membrane_time: MembraneTime
    reset: Reset
    refractory: Refractory
    noise: Noise


class PrincipalCell(Cell):
    """One that also bursts and adapts."""

    depolarisation: Depolarisation
    adaptation: Adaptation
    adaptation_time: AdaptationTime
