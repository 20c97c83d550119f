"""Whether a burst's decoded position moves in order.

The score is a weighted correlation between time and the posterior. Both nulls change which cell fired each
spike, and then decode again.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from neuromodel._util.arrays import Floats, Ints
from neuromodel.measures.bayes import Decoder
from neuromodel.measures.inference import p_value
from neuromodel.measures.replay.bursts import Burst
from neuromodel.settings.analysis import Analysis

WINDOW = 0.02
LEAST_WINDOWS, LEAST_SPIKES = 3, 2
BATCH = 100
BLUR = 0.05
"""Metres added in quadrature to a posterior's width, so that no one window takes all the weight."""

Null = Callable[[Burst, int, int, np.random.Generator], Ints]
"""From a burst, the number of cells and a number of shuffles, to a row of cells for each shuffle."""


@dataclass(frozen=True)
class Sequence:
    score: float
    residual_m: float
    spread_m: float
    p_order: float
    p_identity: float
    """NaN if the burst has already failed the test of order."""
    replay: bool

    def __bool__(self) -> bool:
        return self.replay


def shifted(burst: Burst, cells: int, count: int, rng: np.random.Generator) -> Ints:
    """Each cell's spikes go round the burst by their own random amount, counted in spikes.

    That keeps which cells fire, how often and in what clusters, and the population rate. Only order is lost.
    """
    active, own = np.unique(burst.rows, return_inverse=True)
    ranks = np.arange(len(own)) / len(own) + rng.random((count, len(active)))[:, own]
    return burst.rows[np.argsort(ranks % 1, axis=1)]


def relabelled(burst: Burst, cells: int, count: int, rng: np.random.Generator) -> Ints:
    """The rate maps are dealt out among the cells at random. Order is kept, but means nothing in space."""
    return rng.permuted(np.tile(np.arange(cells), (count, 1)), axis=1)[:, burst.rows]


def scorer(burst: Burst, decoder: Decoder, degree: int) -> Callable[[Ints], Floats] | None:
    """Fits a polynomial in time to the posterior, by weighted least squares, for each row of cells.

    Its rows are the multiple correlation, minus the posterior's RMS distance from the fit, and the fit's SD.
    Degree 1 along a track gives a weighted correlation without its sign; degree 2 lets a path bend once.

    Windows last 20 ms on average, do not overlap, and weigh by their precision. They hold equal numbers of
    spikes, or else stray spikes at a burst's thin ends would pass for motion. None if there are under six.
    """
    duration = burst.stop - burst.start
    count = max(LEAST_WINDOWS, round(duration / WINDOW))
    count = min(count, len(burst.rows) // LEAST_SPIKES)
    if count < LEAST_WINDOWS:
        return None
    windows = np.array_split((burst.times - burst.start) / duration - 0.5, count)
    spikes = [len(window) for window in windows]
    powers = np.vander([window.mean() for window in windows], min(degree + 1, count - 1))
    ridge = 1e-12 * np.eye(powers.shape[1])  # Coarse clocks can give windows the same time.
    points = decoder.points - decoder.points.mean(axis=0)
    values = np.column_stack([points, np.square(points).sum(axis=1)])

    def score(rows: Ints) -> Floats:
        bounds = np.append(0, np.cumsum(np.tile(spikes, len(rows))))
        shape = len(bounds) - 1, len(decoder.log_rates)
        counts = sparse.csr_array((np.ones(rows.size, np.float32), rows.flatten(), bounds), shape)
        moments = (
            decoder.expectation(counts, duration / count, values).astype(float).reshape(len(rows), -1, 3)
        )
        weights = 1 / (_variance(moments) + BLUR**2)[..., None]
        weights /= weights.sum(axis=1, keepdims=True)
        mean = (weights * moments).sum(axis=1)
        projected = powers.T @ (weights * (moments - mean[:, None])[..., :2])
        explained = (projected * np.linalg.solve(powers.T @ (weights * powers) + ridge, projected)).sum(
            axis=(1, 2)
        )
        # The floor, of 1 mm², keeps rounding from passing for motion where every posterior is one bin.
        variance = np.maximum(_variance(mean), 1e-6)
        return np.sqrt(np.abs([explained / variance, variance - explained, explained])) * [[1], [-1], [1]]

    return score


def _variance(moments: Floats) -> Floats:
    return moments[..., 2] - np.square(moments[..., :2]).sum(axis=-1)


def judge(
    burst: Burst, decoder: Decoder, degree: int, settings: Analysis, rng: np.random.Generator
) -> Sequence:
    """A replay moves, with a higher correlation than shifted spikes and a closer fit than relabelled ones.

    Shuffling stops once the rest could no longer make a burst significant (Besag & Clifford 1991). That
    changes no decision; a p above alpha just rests on fewer shuffles.
    """
    if not (score := scorer(burst, decoder, degree)):
        return Sequence(np.nan, np.nan, np.nan, np.nan, np.nan, replay=False)
    observed = score(burst.rows[None])[:, 0]

    def against(null: Null, measure: int) -> float:
        scores, p = np.zeros(0), 0.0
        while len(scores) < settings.shuffles and p * (len(scores) + 1) <= limit:
            count = min(BATCH, settings.shuffles - len(scores))
            scores = np.append(scores, score(null(burst, len(decoder.log_rates), count, rng))[measure])
            p = p_value(observed[measure], scores)
        return p

    limit = settings.alpha * (settings.shuffles + 1) + 1e-9
    order = against(shifted, 0)
    identity = against(relabelled, 1) if order <= settings.alpha else np.nan
    replay = bool(identity <= settings.alpha and observed[2] >= settings.least_spread)
    return Sequence(observed[0], -observed[1], observed[2], order, identity, replay)
