"""Estimates with 95% intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


def bootstrap(samples: ArrayLike, statistic: Callable[..., Any] = np.mean) -> Estimate:
    """A statistic with its percentile interval over 2,000 resamples of the first axis.

    Give one row to each independent unit, such as a seed. Values within a row stay together.
    """
    rows = np.asarray(samples, dtype=float)
    picks = np.random.default_rng(0).integers(len(rows), size=(2000, len(rows)))
    low, high = np.percentile(statistic(rows[picks].reshape(len(picks), -1), axis=1), [2.5, 97.5])
    return Estimate(float(statistic(rows.ravel(), axis=0)), float(low), float(high))
