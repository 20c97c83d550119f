"""Silencing and stimulation in closed loop."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from neuromodel.settings.base import Idle, Section, one_of
from neuromodel.settings.world import Point

if TYPE_CHECKING:
    from neuromodel.settings.experiment import Experiment

Activity = Literal["explore", "rest", "sleep", "replay", "room_replay", "carry", "probe", "survey"]
"""What the animal can be doing. These label a run's epochs."""


class Intervention(Section):
    """Silence or stimulate cells, whenever all the given conditions hold. They are checked at every step."""

    action: Literal["silence", "stimulate"] = "silence"
    """What is done."""
    cells: tuple[str, ...] = ()
    """To which populations, by name or kind, such as ["conjunctive", "grid_0"]."""
    share: float = Field(1.0, gt=0, le=1)
    """The share of their cells that is reached, drawn from the seed."""
    strength: float = Field(1.0, gt=0, le=20)
    """Excitation by a stimulus, in leak conductances."""
    state: Activity | None = None
    """Condition: the agent is doing this, such as "replay" or "probe"."""
    near: Annotated[str | Point, one_of("an object's name or a point [x, y]")] | None = None
    """Condition: the agent is within 'radius' of this object or point, m."""
    radius: float = Field(0.1, gt=0, le=10)
    """That distance, m."""
    firing: str | None = None
    """Condition: this population, such as "goal_novelty", fired 'least_spikes' or more in the last 10 ms."""
    least_spikes: int = Field(1, ge=1)
    """That number."""
    phases: tuple[int, ...] = ()
    """Condition: it is one of these phases, counted from 0."""
    delay: float = Field(0.0, ge=0, le=600)
    """Time from the conditions to the action, s."""
    duration: float | None = Field(None, gt=0, le=600)
    """Length of the pulse that follows each time the conditions come true, s. By default, as long as they
    held."""

    def idle(self, experiment: Experiment) -> Idle:
        if self.action == "silence":
            yield "strength", "this intervention silences"
        if self.near is None:
            yield "radius", "'near' is not set"
        if not self.firing:
            yield "least_spikes", "'firing' is not set"

    def check(self, experiment: Experiment) -> None:
        """Raise a ValueError if it makes no sense in this experiment."""
        if not self.cells:
            raise ValueError("an intervention needs 'cells', such as [\"conjunctive\"]")
        if experiment.agent == "abstract" and (self.action == "stimulate" or self.share < 1 or self.firing):
            raise ValueError(
                "the abstract agent has no cells, so its interventions can only silence whole codes"
            )
        if isinstance(self.near, str):
            experiment.world.ids([self.near], "interventions.near")
        for phase in set(self.phases) - set(range(len(experiment.phases))):
            raise ValueError(
                f"'interventions.phases' names {phase}, but the last is {len(experiment.phases) - 1}"
            )
