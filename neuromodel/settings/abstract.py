"""Settings of the paper's abstract agent."""

from pydantic import Field

from neuromodel.settings.base import Section


class AbstractSettings(Section):
    """The abstract agent, which has a key-value memory in place of neurons."""

    tick: float = Field(0.1, ge=0.01, le=0.25)
    """Behaviour in one step, s; 2 cm at walking speed. The dataset counts one second a step."""
    weight: float = Field(0.5, ge=0, le=1)
    """Weight of path integration against memory when both give a vector (Bakermans et al. 2023)."""
    radius: float = Field(0.05, ge=0.01, le=1)
    """Distance within which memories are retrieved, m (Bakermans et al. 2023)."""
    tolerance: float = Field(0.18, ge=0.01, le=10)
    """How far from its remembered place an object is found before its memories are erased, m."""
    capacity: int = Field(5000, ge=1, le=1_000_000)
    """Memories kept for each object; the oldest go first (Bakermans et al. 2023)."""
