"""Success by visit number, the measure of Figs 4c and 5b."""

import numpy as np
import pandas as pd

from neuromodel._util.arrays import Bools, Floats, Ints

VISITS = 15


def visit_numbers(states: Ints, counted: Bools) -> Ints:
    """For ``states`` (times, mazes): the number, 1 to 15, of each counted visit to its cell; else 0."""
    times, mazes = np.nonzero(counted)
    numbers = np.zeros(states.shape, int)
    keys = pd.Series(states[times, mazes] * states.shape[1] + mazes)
    numbers[times, mazes] = keys.groupby(keys).cumcount() + 1
    return np.where(numbers <= VISITS, numbers, 0)


def by_visit(numbers: Ints, success: Bools) -> Floats:
    """The share of successes at each visit number; NaN where no cell had that many visits."""
    counts = np.bincount(numbers, minlength=VISITS + 1)[1:]
    return np.bincount(numbers, success, VISITS + 1)[1:] / np.where(counts > 0, counts, np.nan)
