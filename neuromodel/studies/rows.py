"""A row of a study's table: what one seed gives, how the seeds are pooled, and the criterion."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Literal

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.measures.intervals import Estimate, mean, median, proportion, rate, ratio

Kind = Literal["mean", "median", "90th percentile", "ratio", "percent", "points", "proportion"]
ESTIMATORS: dict[Kind, Callable[[Floats], Estimate]] = {
    "mean": mean,
    "median": median,
    "90th percentile": lambda units: median(units, 0.9),
    "ratio": lambda units: ratio(*units.T),
    "percent": lambda units: 100 * rate(units),
    "points": lambda units: 100 * rate(units, (-1, 1)),
    "proportion": lambda units: 100 * proportion(*np.nansum(units, axis=0)),
}
SIGNS = {"≥": operator.ge, "≤": operator.le, ">": operator.gt, "<": operator.lt}


@dataclass(frozen=True, eq=False)
class Row:
    """One seed's part in a figure of a study.

    Parameters
    ----------
    name
        What is measured, with its unit. Rows of one name are pooled over the seeds of a section.
    values
        This seed's number, or numbers. NaN leaves the seed out.
    kind
        How the seeds are pooled: by their "mean", "median" or "90th percentile"; as a "ratio" of the means
        of two numbers; as a "percent", from shares or outcomes between 0 and 1; as "points", from differences
        of such shares; or as a "proportion" in percent, from a count and a total of independent trials.
    target
        The criterion for the estimate, such as "≥ 85", "< 3" or "95 to 105". Without one it is only reported.
    digits
        Decimal places.
    reference
        A figure from elsewhere, to be shown beside it.
    label, x
        A row with a label is drawn in the section's plot: as a dot, or at ``x`` on the curve of that name.
    ideal
        The first axis of ``values`` then holds alternatives, such as sheets. The one whose estimate is
        farthest from this value is reported.
    worlds
        The first axis of ``values`` holds independent worlds, and they are the units in place of the seed.
    """

    name: str
    values: Any
    kind: Kind = "mean"
    target: str = ""
    digits: int = 1
    reference: str = ""
    label: str = ""
    x: float | None = None
    ideal: float | None = None
    worlds: bool = False

    def __post_init__(self) -> None:
        meets(0, self.target)  # A criterion that cannot be read is refused before it can pass for none.


@dataclass(frozen=True, eq=False)
class Result:
    """A row, pooled over seeds. ``met`` is None where there is no criterion."""

    row: Row
    units: Floats
    """The values of each seed or world that had any."""
    estimate: Estimate
    met: bool | None

    @property
    def count(self) -> int:
        """How many independent units the interval rests on."""
        return int(np.nansum(self.units[:, 1:]) if self.row.kind == "proportion" else len(self.units))

    def by_unit(self) -> list[float]:
        return [ESTIMATORS[self.row.kind](unit[None]).value for unit in self.units]

    def __str__(self) -> str:
        return f"{self.estimate:z.{self.row.digits}f}"


def meets(value: float, target: str) -> bool | None:
    """Whether a value satisfies a criterion, which NaN never does; None if the criterion is empty."""
    match target.split():
        case []:
            return None
        case [low, "to", high]:
            return float(low) <= value <= float(high)
        case [sign, bound] if sign in SIGNS:
            return bool(SIGNS[sign](value, float(bound)))
    raise ValueError(f"'{target}' is not a criterion. Write it as '≥ 85', '< 3' or '95 to 105'.")


def pool_all(seeds: Iterable[Sequence[Row]], judged: bool = True) -> dict[str, Result]:
    """Each figure by its name, from each seed's rows."""
    by_name: dict[str, list[Row]] = {}
    for rows in seeds:
        if len({row.name for row in rows}) < len(rows):
            raise ValueError(f"Two rows have the same name, among {[row.name for row in rows]}.")
        for row in rows:
            by_name.setdefault(row.name, []).append(row)
    return {name: _pool(rows, judged) for name, rows in by_name.items()}


def _pool(rows: Sequence[Row], judged: bool) -> Result:
    row = rows[0]
    values = [unit for one in rows for unit in (one.values if row.worlds else [one.values])]
    candidates = []
    for alternative in [values] if row.ideal is None else zip(*values, strict=True):
        units = _padded(alternative)
        estimate = ESTIMATORS[row.kind](units) if len(units) else Estimate(np.nan)
        candidates.append(Result(row, units, estimate, meets(estimate.value, row.target if judged else "")))
    return max(
        candidates, key=lambda one: np.nan_to_num(abs(one.estimate.value - (row.ideal or 0)), nan=np.inf)
    )


def _padded(units: Iterable[Any]) -> Floats:
    """A row for each unit that has any value."""
    present = [flat for unit in units if not np.isnan(flat := np.ravel(unit).astype(float)).all()]
    return np.transpose(list(zip_longest(*present, fillvalue=np.nan)))
