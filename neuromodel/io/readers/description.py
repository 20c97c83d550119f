"""Reads and checks the TOML file that describes a recording."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.files import read_text

MAX_BYTES = 5_000_000
Model = TypeVar("Model", bound=BaseModel)


def read_table(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, MAX_BYTES))
    except tomllib.TOMLDecodeError as error:
        raise NeuromodelError(
            f"{path} is not valid TOML: {error}. Put Windows paths in single quotes, and text in quotes."
        ) from None


def validated(model: type[Model], table: Mapping[str, Any]) -> Model:
    try:
        return model.model_validate(table)
    except ValidationError as error:
        raise NeuromodelError("\n".join(_explain(model, fault) for fault in error.errors()[:10])) from None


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
    return f"'{name}' is {fault['input']!r}. {fault['msg'].replace('Input', 'It')}."
