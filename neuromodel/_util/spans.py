"""Sets of time intervals, each an array of ascending, disjoint rows of (start, stop)."""

import numpy as np
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Bools, Floats, Ints


def always() -> Floats:
    return np.array([[-np.inf, np.inf]])


def never() -> Floats:
    return np.zeros((0, 2))


def runs(mask: Bools) -> Ints:
    """The first index of each run of true values, and the index after its last."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _covered(spans: Floats, depth: int) -> Floats:
    edges = np.unique(spans)
    opened, closed = (np.searchsorted(np.sort(side), edges[:-1], side="right") for side in spans.T)
    return edges[runs(opened - closed >= depth)]


def union(spans: ArrayLike) -> Floats:
    """Any intervals, in order and joined where they touch."""
    return _covered(np.asarray(spans, dtype=float).reshape(-1, 2), 1)


def intersection(first: ArrayLike, second: ArrayLike) -> Floats:
    return _covered(np.vstack([union(first), union(second)]), 2)


def difference(first: ArrayLike, second: ArrayLike) -> Floats:
    """The time in ``first`` that is not in ``second``."""
    return intersection(first, np.concatenate([[-np.inf], union(second).ravel(), [np.inf]]))


def total(spans: Floats) -> float:
    return float(np.diff(spans).sum())


def within(times: Floats, spans: Floats) -> Bools:
    """Whether each time lies in one of the intervals [start, stop)."""
    return np.searchsorted(spans.ravel(), times, side="right") % 2 == 1
