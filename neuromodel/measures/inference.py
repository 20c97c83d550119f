"""Permutation tests."""

import numpy as np

from neuromodel._util.arrays import Floats

PERMUTATIONS = 4999


def p_value(observed: float, null: Floats) -> float:
    """The one-sided chance of a value this high. The observed one counts as a draw, and so do ties.

    Parameters
    ----------
    observed
        The statistic of the data. If it is NaN, so is the result.
    null
        The statistic of each shuffle. Those that are NaN are left out, and with none left the result is 1.
    """
    if np.isnan(observed):
        return np.nan
    slack = 1e-6 * abs(observed) if np.isfinite(observed) else 0
    return float((1 + (null >= observed - slack).sum()) / (1 + (~np.isnan(null)).sum()))


def sign_flip(values: Floats, rng: np.random.Generator) -> float:
    """The one-sided p of a positive sum, if each value is independent and as likely to have either sign.

    Parameters
    ----------
    values
        One difference for each independent unit. If any is NaN, so is the result.
    rng
        Draws the signs.
    """
    signs = rng.choice(np.array([-1, 1], np.int8), (PERMUTATIONS, len(values)))
    return p_value(values.sum(), signs @ values)
