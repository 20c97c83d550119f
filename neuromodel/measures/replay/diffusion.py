"""How the distance that a replay covers grows with time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.measures.intervals import Estimate, of_means
from neuromodel.world.trajectory import Trajectory

LAGS = np.array([0.02, 0.03, 0.04, 0.06, 0.08])
"""Seconds. The shortest is a decoding window: windows that overlap share their errors."""


@dataclass(frozen=True, eq=False)
class Diffusion:
    exponent: Estimate
    """The slope of log RMS distance against log lag: 0.5 for a random walk, and 1 for a straight line. The
    exponent of the mean squared distance, which some papers give, is twice this."""
    lags: Floats
    distances: Floats
    """The RMS distance at each lag, m."""
    events: int
    """The paths that outlast the longest lag. Only they are used."""


def diffusion_exponent(paths: Sequence[Trajectory]) -> Diffusion:
    """Fit RMS distance ∝ lag^exponent. Each path counts once, and is the unit of the interval.

    Errors of decoding add the same distance at every lag, and so lower the exponent.

    Parameters
    ----------
    paths
        The decoded path of each event.
    """
    squares = [_squares(path) for path in paths if len(path.times) and np.ptp(path.times) > LAGS[-1]]
    if not squares:
        return Diffusion(Estimate(np.nan), LAGS, np.full(len(LAGS), np.nan), 0)
    centred = np.log(LAGS) - np.log(LAGS).mean()

    def slope(*means: Any) -> Any:
        return centred @ np.log(means) / (centred @ centred) / 2

    return Diffusion(of_means(squares, slope), LAGS, np.sqrt(np.mean(squares, axis=0)), len(squares))


def _squares(path: Trajectory) -> list[float]:
    """The mean squared distance at each lag."""
    starts = [path.times[path.times + lag <= path.times[-1]] for lag in LAGS]
    moves = [path.at(own + lag) - path.positions[: len(own)] for own, lag in zip(starts, LAGS, strict=True)]
    return [np.square(own).sum(axis=1).mean() for own in moves]
