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

    @classmethod
    def binomial(cls, trials: int, chance: float) -> Builtin:
        from scipy.special import bdtr  # Slow to import, and few networks need it.

        if not 0 <= chance <= 1:
            raise ValueError(f"Each input would fire with a chance of {chance:g} in a step. Lower its rate.")
        mean, reach = trials * chance, 30 + 10 * (trials * chance * (1 - chance)) ** 0.5
        counts = np.arange(max(int(mean - reach), 0), min(int(mean + reach), trials) + 1)
        chances = np.append(bdtr(counts[:-1], trials, chance), 1)
        guide = np.searchsorted(chances, np.arange(1024) / 1024, "right").astype(np.int32)
        return cls("binomial", (chances, guide, counts[0]), random=True)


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
