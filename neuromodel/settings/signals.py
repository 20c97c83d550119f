"""Settings for ripples, theta and the kinds of event. Seconds, metres and hertz."""

from typing import Annotated

from pydantic import AfterValidator, Field

from neuromodel.settings.base import Section


def _ascending(band: tuple[float, float]) -> tuple[float, float]:
    if band[1] < 1.2 * band[0]:
        raise ValueError(f"the upper edge of {list(band)} must lie at least 20% above the lower")
    return band


_Fast = Annotated[float, Field(ge=50, le=400)]
_Slow = Annotated[float, Field(ge=4.5, le=14)]


class RippleSettings(Section):
    """How ripples are found in the LFP."""

    band: Annotated[tuple[_Fast, _Fast], AfterValidator(_ascending)] = (100.0, 250.0)
    """The ripple band, Hz. Of real ripples, 98% peak at 111 to 214 Hz (data of Giri et al. 2024)."""
    smoothing: float = Field(0.006, ge=0.002, le=0.05)
    """SD of the Gaussian that smooths the band's power, s. Tuned on ripples planted in noise."""
    threshold: float = Field(3.2, ge=1, le=20)
    """Robust SDs above its median that the band's amplitude must reach (tuned likewise),"""
    shortest: float = Field(0.015, ge=0.005, le=0.2)
    """and for how long, s (Kay et al. 2016)."""
    longest: float = Field(0.6, ge=0.05, le=5)
    """A longer event is taken for an artefact, s."""


class ThetaSettings(Section):
    """How theta is found, and when the animal counts as being in it."""

    band: Annotated[tuple[_Slow, _Slow], AfterValidator(_ascending)] = (6.0, 12.0)
    """The theta band, Hz."""
    ratio: float = Field(2.0, ge=0.1, le=100)
    """In theta, the LFP has this many times the power in that band that it has at 1 to 4 Hz."""
    spike_ratio: float = Field(2.0, ge=1, le=100)
    """With no LFP: the power of the spikes' rhythm, over that of the bands beside it. Tuned on real CA1."""
    shortest: float = Field(1.0, ge=0.25, le=30)
    """Least duration of a stretch of theta, s. A sharp wave has power in the band too, but briefly."""


class KindSettings(Section):
    """The state-space decoder that tells kinds of event apart (Denovellis et al. 2021)."""

    step: float = Field(0.002, ge=0.001, le=0.02)
    """Length of a time step, s."""
    persistence: float = Field(0.98, gt=0.34, lt=1)
    """The chance that the kind of movement stays the same over one step."""
    movement: float = Field(0.0245, gt=0, le=0.5)
    """SD of one step of continuous movement, m. That is a variance of 6 cm²."""
    certainty: float = Field(0.8, gt=0.5, lt=1)
    """The probability that a kind of movement needs, for a step to be given that kind."""
