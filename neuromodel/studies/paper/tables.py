"""The rows under each figure: an estimate, the reference value, and whether a stated check holds."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Floats
from neuromodel.measures.intervals import bootstrap


@dataclass(frozen=True)
class Row:
    measure: str
    value: str
    interval: str = ""
    n: str = ""
    reference: str = ""
    check: str = ""
    verdict: str = ""


def verdict(met: bool | np.bool_) -> str:
    return "met" if met else "MISSED"


def _present(samples: ArrayLike) -> Floats:
    values = np.asarray(samples, float)
    return values[~np.isnan(values)]


def mean(
    measure: str, samples: ArrayLike, reference: str = "", at_least: float | None = None, digits: int = 3
) -> Row:
    """The mean of independent samples, such as one a world, with its bootstrap 95% interval."""
    values = _present(samples)
    estimate = bootstrap(values)
    return Row(
        measure,
        f"{estimate.value:.{digits}f}",
        f"{estimate.low:.{digits}f} to {estimate.high:.{digits}f}",
        str(len(values)),
        reference,
        "" if at_least is None else f"≥ {at_least:g}",
        "" if at_least is None else verdict(estimate.value >= at_least),
    )


def matched(
    measure: str, samples: ArrayLike, reference: float, trials: int, error: float | None = None
) -> Row:
    """A mean that should lie within three combined standard errors of the reference's mean of ``trials``.

    Where the reference's own standard error is not known, its spread is taken to be that of the samples.
    """
    values = _present(samples)
    spread = values.std(ddof=1)
    combined = np.hypot(spread / np.sqrt(len(values)), spread / np.sqrt(trials) if error is None else error)
    gap = values.mean() - reference
    score = gap / combined if combined else np.inf if gap else 0.0
    row = mean(measure, values, f"{reference:.2f}" + ("" if error is None else f" ± {error:g}"), digits=2)
    return replace(row, check=f"within 3 SE ({score:+.1f})", verdict=verdict(abs(score) <= 3))
