"""Intervals for counts, and permutation tests."""

import numpy as np
from scipy.stats import binomtest

from neuromodel._util.arrays import Floats
from neuromodel.measures.intervals import Estimate

PERMUTATIONS = 4999


def share(count: int, of: int) -> Estimate:
    """A proportion with its Wilson interval; NaN if there is nothing to count."""
    if not of:
        return Estimate(np.nan, np.nan, np.nan)
    interval = binomtest(int(count), int(of)).proportion_ci(method="wilson")
    return Estimate(count / of, float(interval.low), float(interval.high))


def p_value(observed: float, null: Floats) -> float:
    """The one-sided chance of a value this high. The observed one counts as a draw, and so do ties."""
    return float((1 + (null >= observed - 1e-6 * abs(observed)).sum()) / (1 + len(null)))


def sign_flip(values: Floats, rng: np.random.Generator) -> float:
    """The one-sided p of a positive sum, if each value is independent and as likely to have either sign."""
    signs = rng.choice(np.array([-1, 1], np.int8), (PERMUTATIONS, len(values)))
    return p_value(values.sum(), signs @ values)
