"""Bayesian decoding of position from independent Poisson cells (Zhang et al. 1998)."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel.measures.rate_maps import RateMaps

type Counts = Floats | Ints | sparse.csr_array
CHUNK = 250_000
"""Windows times bins that are held at once: few enough to stay in the processor's cache."""
FLOOR = 0.05
"""Hz added to every rate, so that one stray spike cannot rule a place out."""
NEIGHBOURHOOD = 0.04
"""SD, in metres, of the Gaussian that gives the time spent around a bin."""
RAREST = 0.1
"""A bin is not decoded if the time around it is under this share of the median."""


@dataclass(frozen=True, eq=False)
class Decoder:
    """log P(x | n) = Σ nᵢ log fᵢ(x) − τ Σ fᵢ(x) + log P(x) + constant.

    It holds only the visited bins, so the others have no posterior at all. The prior is flat over the better
    visited half of them. Below that it falls with the time spent in and around a bin, because a map made of
    a few spikes has extreme rates, which would otherwise attract whatever fits nowhere else.
    """

    points: Floats
    log_rates: Floats
    """Shape (cells, points)."""
    total_rate: Floats
    log_prior: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    """By default, flat."""
    bins: Ints = field(default_factory=lambda: np.zeros(0, int))
    """Each point's place in the flattened maps."""
    _totals: dict[bytes, Floats] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if not len(self.log_prior):
            object.__setattr__(self, "log_prior", np.zeros(len(self.points), np.float32))

    @classmethod
    def of(cls, maps: RateMaps, floor: float = FLOOR) -> Self:
        """The decoder of two-dimensional maps.

        Parameters
        ----------
        maps
            The rate maps.
        floor
            Hz to add to every rate.
        """
        around = gaussian_filter(maps.occupancy, NEIGHBOURHOOD / maps.bin_size)
        rates = maps.rates.reshape(len(maps.rates), -1)
        return cls.of_bins(maps.centres.reshape(-1, 2), rates, maps.occupancy.ravel(), around.ravel(), floor)

    @classmethod
    def of_bins(
        cls, points: Floats, rates: Floats, occupancy: Floats, around: Floats, floor: float = FLOOR
    ) -> Self:
        """The decoder of any set of bins.

        Parameters
        ----------
        points
            The position of each bin.
        rates
            Hz, shape (cells, bins). Where a cell was not observed (NaN), its mean rate stands in.
        occupancy, around
            The seconds in each bin, and their local average.
        floor
            Hz to add to every rate.
        """
        bins = np.flatnonzero((occupancy > 0) & np.isfinite(rates).any(axis=0))
        if not len(bins):
            raise NeuromodelError(
                "No rate map can be made: the animal does not run while cells are observed."
            )
        shares = np.array([time[bins] / np.median(time[bins]) for time in (occupancy, around)])
        bins, shares = bins[shares[1] >= RAREST], shares[:, shares[1] >= RAREST]
        known = np.isfinite(rates := rates[:, bins])
        means = np.nansum(rates, axis=1) / np.maximum(known.sum(axis=1), 1)
        rates = np.ascontiguousarray(np.where(known, rates, means[:, None]) + floor, np.float32)
        prior = np.log(np.minimum(shares, 1), dtype=np.float32).sum(axis=0)
        return cls(points[bins], np.log(rates), rates.sum(axis=0), prior, bins)

    def among(self, rows: Ints | None) -> Self:
        """For a time at which only the cells in ``rows`` were observed: the others' silence says nothing."""
        if rows is None:
            return self
        if (key := rows.tobytes()) not in self._totals:
            self._totals[key] = np.exp(self.log_rates[rows]).sum(axis=0)
        return replace(self, total_rate=self._totals[key])

    def pooled(self, groups: Ints) -> Self:
        """With one point for all that share a number in ``groups``, weighted by their priors."""
        _, first, own = np.unique(groups, return_index=True, return_inverse=True)
        weights = np.exp(self.log_prior)
        sums = np.bincount(own, weights)
        mean = sparse.csr_array((weights / sums[own], (own, np.arange(len(own)))))
        rates = np.ascontiguousarray((mean @ np.exp(self.log_rates).T).T, np.float32)
        prior = np.log(sums / sums.max(), dtype=np.float32)
        return type(self)(mean @ self.points, np.log(rates), rates.sum(axis=0), prior, self.bins[first])

    def log_posterior(self, counts: Counts, width: float) -> Floats:
        """For spike counts of shape (windows, cells), shape (windows, points), but for a constant."""
        scores = counts.astype(np.float32) @ self.log_rates
        scores += self.log_prior - np.float32(width) * self.total_rate
        return scores

    def posterior(self, counts: Counts, width: float) -> Floats:
        scores = self.log_posterior(counts, width)
        scores -= scores.max(axis=1, keepdims=True)
        # Below this, single precision turns denormal and slow, for a share of under 1e-26.
        np.exp(np.maximum(scores, -60, out=scores), out=scores)
        scores /= scores.sum(axis=1, keepdims=True)
        return scores

    def best(self, counts: Counts, width: float) -> Floats:
        """The most probable point of each window."""
        picks = [self.log_posterior(part, width).argmax(axis=1) for part in self._chunks(counts)]
        return self.points[np.concatenate(picks)]

    def _chunks(self, counts: Counts) -> list[Counts]:
        size, count = max(1, CHUNK // len(self.points)), counts.shape[0]
        return (
            [counts] if count <= size else [counts[start : start + size] for start in range(0, count, size)]
        )
