"""The phases of which an experiment is a list."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from neuromodel.settings.base import Section

MAX_DURATION = 86_400.0
"""The longest path or phase, in seconds."""


class Phase(Section):
    silence: tuple[str, ...] = ()
    """Populations held silent throughout: grid modules such as "grid_0", or "goal_vector"."""
    hide_objects: bool = False
    """Objects cannot be sensed, so vector codes rest on self-motion and memory alone."""


class Explore(Phase):
    """Follow the path from where the last such phase left it, learning and recalling."""

    kind: Literal["explore"] = "explore"
    until_goal: bool = False
    """Stop as soon as the goal is sensed."""
    time: float | None = Field(None, gt=0, le=MAX_DURATION)
    """Stop after this long, s. By default, at the end of the path."""
    linger: float = Field(0.5, ge=0, le=60)
    """Time spent taking in the goal, if it ended the phase, s."""


class Rest(Phase):
    """Stand still."""

    kind: Literal["rest"] = "rest"
    time: float = Field(1.0, gt=0, le=MAX_DURATION)
    """For how long, s."""


class Replay(Phase):
    """Stand still and imagine paths that start here."""

    kind: Literal["replay"] = "replay"
    count: int = Field(40, ge=0, le=10_000)
    """Number of events."""
    planner: str = "coverage"
    """What is imagined: the name of a planner, or your own as "module:function"."""
    repeat: bool = False
    """Plan one path, and replay it in every event."""
    speed: float = Field(6.0, ge=0.5, le=12)
    """Speed of the imagined motion, m/s (Krause & Drugowitsch 2022)."""
    shortest: float = Field(0.1, ge=0.01, le=2)
    """Least duration of an event, s (Giri et al. 2024)."""
    longest: float = Field(0.3, ge=0.01, le=2)
    """Greatest duration of an event, s."""
    onset: float = Field(0.03, ge=0.01, le=1)
    """Time in the replay state before the motion starts, s. Tuned."""
    interval: float = Field(0.25, ge=0.05, le=60)
    """Rest after each event, s."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.shortest > self.longest:
            raise ValueError(f"'shortest' ({self.shortest}) must not exceed 'longest' ({self.longest})")
        return self


class Probe(Phase):
    """Be put down, with the vector code cleared, somewhere never visited, and head for the goal."""

    kind: Literal["probe"] = "probe"
    count: int = Field(20, ge=0, le=10_000)
    """Number of probes."""
    from_goal: float = Field(0.4, ge=0, le=10)
    """Least distance of a start from the goal, m."""
    from_path: float = Field(0.1, ge=0, le=10)
    """Least distance of a start from the path walked while exploring, m."""
    speed: float = Field(0.2, ge=0.01, le=0.7)
    """Walking speed, m/s."""
    time: float = Field(10.0, gt=0, le=600)
    """Time allowed, s."""


class Survey(Phase):
    """Be put down at one place after another, with the vector code cleared, and recall without moving."""

    kind: Literal["survey"] = "survey"
    spacing: float = Field(0.125, ge=0.05, le=10)
    """Distance between the places, m."""
    along_replay: bool = False
    """Take the places along the last replayed path, and not on a lattice over the arena."""
    time: float = Field(0.2, gt=0, le=600)
    """Time at each place, s."""


AnyPhase = Annotated[Explore | Rest | Replay | Probe | Survey, Field(discriminator="kind")]
PHASES: dict[str, type[Phase]] = {phase().kind: phase for phase in (Explore, Rest, Replay, Probe, Survey)}
