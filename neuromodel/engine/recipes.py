"""What one Brian2 object does in a step, as plain data: the input from which a kernel is written."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Stored:
    """A variable that lives in an array.

    ``index`` is None if each cell or synapse has its own entry, 0 if they share the first, and otherwise the
    name of the variable that says which entry is theirs.
    """

    values: np.ndarray
    index: str | int | None
    constant: bool


@dataclass(frozen=True)
class Builtin:
    """A function that kernels have. ``leading`` are arguments that come before those in the model's code."""

    name: str
    leading: tuple[Any, ...] = ()
    random: bool = False


@dataclass(frozen=True)
class Statement:
    """``name operator expression``, which takes effect only where the variable ``condition`` is true.

    The operator ``:=`` defines a temporary variable. ``cases`` gives the expression for each combination of
    values of the boolean variables in it, and has the one key ``()`` if there are none.
    """

    name: str
    operator: str
    cases: dict[tuple[tuple[str, bool], ...], str]
    dtype: np.dtype
    condition: str | None


@dataclass(frozen=True)
class Block:
    """Statements, and the stored variables that they change."""

    statements: list[Statement]
    written: list[str]


@dataclass(frozen=True)
class Recipe:
    """``scalar`` runs once in a step, and ``vector`` for each cell or synapse that the template picks.

    ``names`` says what each name in them is, and ``parts`` holds what else the template needs.
    """

    template: str
    names: dict[str, Stored | Builtin | np.generic]
    scalar: Block
    vector: Block
    parts: dict[str, Any]
