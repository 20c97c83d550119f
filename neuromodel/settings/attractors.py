"""Settings of the grid and vector attractors. A weight is a conductance for each Hz of mean presynaptic
rate."""

from typing import Annotated, Literal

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

FINE, COARSE = 0.4, 3.0
"""The periods, in metres, at which the sheets were tuned. Values between them are interpolated."""


def _bounded(low: float, high: float, description: str) -> object:
    return Field(ge=low, le=high, description=description)


Side = Annotated[
    int, Field(ge=12, le=64, description="Phases along each side of the torus.", json_schema_extra=FIXED)
]
Drive = Annotated[float, _bounded(0, 6, "Tonic excitation of the excitatory cells.")]
Shift = Annotated[
    float, _bounded(0.05, 2.2, "Offset of a cell's output along its preferred direction, radians of phase.")
]
Excitation = Annotated[float, _bounded(0, 1, "Tuned weight from excitatory cells to interneurons.")]
ExcitationTime = Annotated[float, _bounded(0.002, 0.2, "Decay of those synapses, s.")]
Coarse = "The same in a sheet whose period is 3 m or more. The value above is for 0.4 m."
CoarseShift = Annotated[float, _bounded(0.05, 2.2, Coarse)]
CoarseExcitation = Annotated[float, _bounded(0, 1, Coarse)]
CoarseTime = Annotated[float, _bounded(0.002, 0.2, Coarse)]
Prompt = Annotated[float, _bounded(0, 1, "Untuned weight of the fast synapses beside them.")]
Inhibition = Annotated[float, _bounded(0, 1, "Weight from interneurons to excitatory cells.")]
InhibitionTime = Annotated[float, _bounded(0.002, 0.2, "Decay of that inhibition, s.")]
Uniformity = Annotated[
    float, _bounded(3, 10, "Its uniform part. At 3, an interneuron wholly spares the cells of its own phase.")
]
Mutual = Annotated[float, _bounded(0, 1, "Weight among the interneurons.")]
Bias = Annotated[float, _bounded(0, 2, "Tonic excitation of the interneurons.")]


class Sheets(Section):
    """What all attractor sheets share."""

    design_speed: float = Field(0.76, ge=0.2, le=3)
    """Running speed that the integrators are sized for, m/s. Drift grows with it."""
    prompt_time: float = Field(0.002, ge=0.002, le=0.2)
    """Decay of the fast synapses on interneurons, s."""
    mutual_time: float = Field(0.005, ge=0.002, le=0.2)
    """Decay of the synapses among interneurons, s."""
    readout_time: float = Field(0.006, ge=0.002, le=0.1)
    """Decay of the synapses by which other populations read a sheet, s."""
    faintest: float = Field(0.1, gt=0, le=10)
    """A sheet whose tuned rate is below this signals nothing, and one at twice this signals fully, Hz."""
    synapses: Literal["factorised", "explicit", "shuffled"] = Field("factorised", json_schema_extra=FIXED)
    """The same weights as seven shared modes or one by one (slow), or one by one and shuffled, as a
    lesion."""


class Interneurons(Cell):
    """The interneurons of the attractor sheets. Fast-spiking; the noise is tuned."""

    membrane_time: MembraneTime = 0.008
    reset: Reset = -0.060
    refractory: Refractory = 0.001
    noise: Noise = 0.0025


class Attractor(PrincipalCell):
    """A sheet of excitatory cells and interneurons."""

    side: Side
    drive: Drive
    shift: Shift
    coarse_shift: CoarseShift
    excitation: Excitation
    coarse_excitation: CoarseExcitation
    excitation_time: ExcitationTime
    coarse_excitation_time: CoarseTime
    prompt: Prompt
    inhibition: Inhibition
    inhibition_time: InhibitionTime
    uniformity: Uniformity
    mutual: Mutual
    bias: Bias


class Integrators(Attractor):
    """The slow sheets, which follow the body. Fitted to little drift with irregular firing."""

    membrane_time: MembraneTime = 0.00845
    reset: Reset = -0.057
    refractory: Refractory = 0.002
    noise: Noise = 0.00135
    depolarisation: Depolarisation = 0.447
    adaptation: Adaptation = 0.816
    adaptation_time: AdaptationTime = 0.0201
    side: Side = 24
    drive: Drive = 2.33
    shift: Shift = 1.13
    coarse_shift: CoarseShift = 0.601
    excitation: Excitation = 0.0973
    coarse_excitation: CoarseExcitation = 0.104
    excitation_time: ExcitationTime = 0.0519
    coarse_excitation_time: CoarseTime = 0.171
    prompt: Prompt = 0.00243
    inhibition: Inhibition = 0.0875
    inhibition_time: InhibitionTime = 0.0115
    uniformity: Uniformity = 3.0
    mutual: Mutual = 0.0427
    bias: Bias = 0.0173
    cue_rate: float = Field(4.0, gt=0, le=50)
    """A cue excites the interneurons as a bump of this mean rate would, Hz,"""
    coherence: float = Field(0.72, gt=0, le=1)
    """whose tuned share is this. Both are near the sheet's own."""
    sustaining_rate: float = Field(0.25, gt=0, le=10)
    """A vector sheet that fires at twice this mean rate keeps up its drive by itself, Hz."""
    reorienting: float = Field(30.0, ge=0, le=200)
    """A sheet that has been dark follows a cue so many times more readily,"""
    reorienting_time: float = Field(0.15, ge=0.01, le=2)
    """and that falls off in this time, s."""


class Sweepers(Attractor):
    """The fast sheets, which everything else reads. Fitted to grid cells' rates and to precise replay."""

    membrane_time: MembraneTime = 0.025
    reset: Reset = -0.056
    refractory: Refractory = 0.002
    noise: Noise = 0.00439
    depolarisation: Depolarisation = 0.229
    adaptation: Adaptation = 0.243
    adaptation_time: AdaptationTime = 0.0207
    side: Side = 24
    drive: Drive = 0.0611
    shift: Shift = 1.81
    coarse_shift: CoarseShift = 0.654
    excitation: Excitation = 0.0555
    coarse_excitation: CoarseExcitation = 0.0761
    excitation_time: ExcitationTime = 0.00851
    coarse_excitation_time: CoarseTime = 0.0137
    prompt: Prompt = 0.000944
    inhibition: Inhibition = 0.0345
    inhibition_time: InhibitionTime = 0.00526
    uniformity: Uniformity = 3.0
    mutual: Mutual = 0.0376
    bias: Bias = 0.22
    replay_drive: float = Field(2.23, ge=0, le=6)
    """Their tonic excitation in replay."""
    replay_bias: float = Field(0.721, ge=0, le=2)
    """The interneurons' in replay."""
    anchoring: float = Field(0.0353, ge=0, le=1)
    """Weight from an integrator to its sweeper."""
    replay_anchoring: float = Field(0.013, ge=0, le=1)
    """The same as a replay begins, before the sweeper is let go."""
    replacing: float = Field(0.843, ge=0, le=1)
    """While a sweeper is anchored, the share of its interneurons' own input that is shut off."""
    feedforward: float = Field(0.734, ge=0, le=20)
    """Their input from the anchor, for each unit of their own,"""
    replay_feedforward: float = Field(1.26, ge=0, le=20)
    """and how much that grows as a replay begins."""
    theta_depth: float = Field(0.2, ge=0, le=1)
    """Theta modulation of the tonic excitation."""
    theta_peak: float = Field(0.64, ge=0, le=1)
    """Share of each theta cycle after which that excitation peaks."""
    running_gain: float = Field(0.5, ge=0, le=10)
    """Share by which the integrators' input grows for each m/s of running, s/m. Imposed."""
    sweep_drive: float = Field(0.287, ge=0, le=1)
    """In a theta sweep, the share of the way from the usual excitation to that of replay."""
    sweep_begins: float = Field(0.5, gt=0, lt=1)
    """Share of each theta cycle after which the sweepers are let go,"""
    sweep_ends: float = Field(0.9, gt=0, le=1)
    """and after which they are anchored again."""
    sweep_length: float = Field(0.21, ge=0.01, le=0.25)
    """How far a theta sweep goes, m. Imposed."""
    speed: float = Field(6.0, ge=0.5, le=12)
    """Speed of the circuit's own replay, m/s (Krause & Drugowitsch 2022), or as near to it as the finest
    module can go. Imposed."""
