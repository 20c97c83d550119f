"""Reads and checks the TOML file that describes a recording."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel.settings.loading import parse_toml

OWN_NAMES = ("named", "states", "nodes", "tracks", "valid")
"""The tables whose keys the user chooses."""
Model = TypeVar("Model", bound=BaseModel)


def read_table(path: Path) -> dict[str, Any]:
    return dict(_in_lower_case(parse_toml(path, "Put text in quotes.")))


def validated[Model: BaseModel](model: type[Model], table: Mapping[str, Any]) -> Model:
    try:
        return model.model_validate(table)
    except ValidationError as error:
        raise NeuromodelError("\n".join(_explain(model, fault) for fault in error.errors()[:10])) from None


@contextmanager
def every_key_used[Model: BaseModel](section: Model, name: str, where: str) -> Iterator[Model]:
    """The section, watched. If a key was given and nothing has asked for it by the end, that is refused.

    So a reader asks for a key only where it will act on it, and needs no list of the keys that it ignores.
    """
    asked = set()

    class Watched:
        def __getattr__(self, key: str) -> Any:
            asked.add(key)
            return getattr(section, key)

    yield cast(Model, Watched())
    if idle := sorted(key for key in section.model_fields_set - asked if getattr(section, key) is not None):
        keys = ", ".join(f"'{name}.{key}'" for key in idle)
        raise NeuromodelError(f"{keys} would have no effect {where}. Remove {'them' if idle[1:] else 'it'}.")


def _in_lower_case(value: Any) -> Any:
    if isinstance(value, list):
        return [_in_lower_case(item) for item in value]
    if not isinstance(value, dict):
        return value
    table = {}
    for spelling, item in value.items():
        if (key := spelling.strip().lower().replace("-", "_")) in table:
            raise NeuromodelError(f"'{key}' is set twice, in different spellings. Keep one.")
        table[key] = item if key in OWN_NAMES else _in_lower_case(item)
    return table


def _names(model: type[BaseModel]) -> list[str]:
    names = []
    for name, field in model.model_fields.items():
        names.append(name)
        for kind in (field.annotation, *get_args(field.annotation)):
            if hasattr(kind, "model_fields"):
                names += [f"{name}.{inner}" for inner in _names(kind)]  # type: ignore[arg-type]
    return names


def _explain(model: type[BaseModel], fault: ErrorDetails) -> str:
    name = ".".join(str(part) for part in fault["loc"] if not set(str(part)) & set("[-"))
    if fault["type"] == "extra_forbidden":
        name = ".".join(map(str, fault["loc"]))
        return f"'{name}' is not a setting of a recording. {suggest(name, _names(model))}"
    if fault["type"] == "missing":
        return f"The description has no '{name}'. Add it."
    if fault["type"] == "value_error":
        return f"{name}: {fault['ctx']['error']}."
    return f"'{name}' is {fault['input']!r:.200}. {fault['msg'].replace('Input', 'It')}."
