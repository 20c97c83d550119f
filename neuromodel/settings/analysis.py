"""The settings of a recording's analysis. Seconds and metres."""

from typing import Literal, Self

from pydantic import Field, model_validator

from neuromodel.settings.base import Section
from neuromodel.settings.signals import KindSettings, RippleSettings, ThetaSettings


class Analysis(Section):
    """How replay is looked for."""

    bin_size: float = Field(0.025, ge=0.01, le=0.2)
    """Side of a rate map's bins, m. It grows if the arena would have over 100 bins a side."""
    smoothing: float = Field(0.04, ge=0, le=0.3)
    """SD of the Gaussian that smooths spike counts and occupancy, m (Bakermans et al. 2025)."""
    running_speed: float = Field(0.05, ge=0, le=1)
    """Faster than this, the animal is running, m/s (Bakermans et al. 2025)."""
    still_speed: float = Field(0.05, gt=0, le=1)
    """Slower than this, a burst can be a candidate, m/s."""
    least_peak: float = Field(1.0, ge=0, le=100)
    """A cell is included if its rate map peaks above this, Hz (Bakermans et al. 2025),"""
    most_rate: float = Field(10.0, gt=0, le=1000)
    """its mean running rate is below this, Hz, which leaves out interneurons,"""
    least_information: float = Field(0.3, ge=0, le=10)
    """and it carries at least this much spatial information, bits a spike."""
    most_cells: int = Field(500, ge=5, le=5000)
    """Of more included cells than this, a random sample is used."""
    burst_threshold: float = Field(3.0, ge=1, le=10)
    """SDs above its mean that the population rate must reach."""
    shortest: float = Field(0.05, ge=0.04, le=2)
    """Least duration of a burst, s."""
    longest: float = Field(0.5, ge=0.05, le=2)
    """Greatest duration of a burst, s."""
    longest_dip: float = Field(0.05, ge=0, le=0.5)
    """Bursts less than this far apart are one, if together they are not too long, s."""
    least_cells: int = Field(5, ge=3, le=1000)
    """Cells that must fire in a candidate."""
    candidates: Literal["both", "bursts", "ripples"] = "both"
    """With an LFP: bursts that overlap a ripple, all bursts, or all ripples."""
    shuffles: int = Field(1000, ge=100, le=100_000)
    """Shuffles for each null."""
    surrogates: int = Field(1000, ge=20, le=100_000)
    """Bursts without replay, of each of two kinds, on which false positives are counted."""
    alpha: float = Field(0.05, ge=0.01, le=0.2)
    """A replay beats both nulls at this level,"""
    least_spread: float = Field(0.05, ge=0, le=10)
    """and its fitted path has at least this SD, m. That is a straight path of 17 cm."""
    least_travel: float = Field(0.2, ge=0, le=10)
    """Its decoded path, without a jump, ends this far from its start, or spans twice as much, m."""
    line_reach: float = Field(0.15, ge=0.05, le=1)
    """On a track, the line fit counts the posterior within this distance of the line, m."""
    largest_jump: float = Field(0.2, gt=0, le=10)
    """A trajectory never jumps farther than this between windows, m,"""
    least_steps: int = Field(10, ge=1, le=400)
    """takes at least this many steps,"""
    least_distance: float = Field(0.4, ge=0, le=10)
    """and ends at least this far from its start, m (after Pfeiffer & Foster 2013)."""
    goal_radius: float = Field(0.1, gt=0, le=2)
    """Within this distance the animal is at a goal or door, m (Bakermans et al. 2025)."""
    model_time: float = Field(600.0, ge=20, le=7200)
    """Most of the animal's path on which the circuit is run, s."""
    room: int | None = Field(None, ge=0)
    """Of a run with several rooms, the one to analyse."""
    seed: int = Field(0, ge=0, lt=2**63)
    """Fixes shuffles, samples and the circuit."""
    ripples: RippleSettings = RippleSettings()
    theta: ThetaSettings = ThetaSettings()
    kinds: KindSettings = KindSettings()

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.shortest > self.longest:
            raise ValueError(f"'shortest' ({self.shortest}) must not exceed 'longest' ({self.longest})")
        return self
