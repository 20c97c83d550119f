"""What every table of settings has in common."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, WrapValidator


class Section(BaseModel):
    """A frozen table of bounded settings. The docstring under a field is its entry in the reference."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


def one_of(forms: str) -> WrapValidator:
    """For a setting of several forms. Pydantic would list the faults of each, under the name of its type."""

    def validate(value: Any, handler: Callable[[Any], Any]) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(f"{value!r} is not {forms}") from None

    return WrapValidator(validate)
