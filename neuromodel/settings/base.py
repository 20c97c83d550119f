"""What every table of settings has in common."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, ValidationError, WrapValidator

if TYPE_CHECKING:
    from neuromodel.settings.experiment import Experiment

Idle = Iterator[tuple[str, str]]
"""Names of settings, parted by spaces, and why they have no effect."""
FIXED: dict[str, Any] = {"fixed": True}
"""Marks a setting that decides how the circuit is wired, and so cannot differ from phase to phase."""


class Section(BaseModel):
    """A frozen table of bounded settings. The docstring under a field is its entry in the reference."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    def idle(self, experiment: Experiment) -> Idle:
        """Those of this table's settings that have no effect in an experiment."""
        yield from ()


def one_of(forms: str) -> WrapValidator:
    """For a setting of several forms. Pydantic would list the faults of each, under the name of its type."""

    def validate(value: Any, handler: Callable[[Any], Any]) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(f"{value!r} is not {forms}") from None

    return WrapValidator(validate)
