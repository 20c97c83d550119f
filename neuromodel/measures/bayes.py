"""Bayesian decoding of position from independent Poisson cells, with a flat prior (Zhang et al. 1998)."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from scipy import sparse

from neuromodel._util.arrays import Floats, Ints
from neuromodel.measures.rate_maps import RateMaps

Counts: TypeAlias = Floats | Ints | sparse.csr_array
CHUNK = 250_000
"""Windows times bins that are held at once: few enough to stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Decoder:
    """log P(x | n) = Σ nᵢ log fᵢ(x) − τ Σ fᵢ(x) + constant.

    It holds only the visited bins, so the others have no posterior at all.
    """

    points: Floats
    log_rates: Floats
    """Shape (cells, points)."""
    total_rate: Floats

    @classmethod
    def of(cls, maps: RateMaps, floor: float = 0.01) -> Self:
        """``floor``, in Hz, is added to every rate, so that one stray spike cannot rule a place out."""
        visited = np.isfinite(maps.rates).all(axis=0) & (maps.occupancy > 0)
        rates = np.ascontiguousarray(maps.rates[:, visited] + floor, dtype=np.float32)
        return cls(maps.centres[visited], np.log(rates), rates.sum(axis=0))

    def log_likelihood(self, counts: Counts, width: float) -> Floats:
        """For spike counts of shape (windows, cells), an array of shape (windows, points)."""
        scores = counts.astype(np.float32) @ self.log_rates
        scores -= np.float32(width) * self.total_rate
        return scores

    def posterior(self, counts: Counts, width: float) -> Floats:
        scores = self.log_likelihood(counts, width)
        scores -= scores.max(axis=1, keepdims=True)
        # Below this, single precision turns denormal and slow, for a share of under 1e-26.
        np.exp(np.maximum(scores, -60, out=scores), out=scores)
        scores /= scores.sum(axis=1, keepdims=True)
        return scores

    def expectation(self, counts: Counts, width: float, values: Floats) -> Floats:
        """The posterior mean, in each window, of ``values`` with a row for each point."""
        values = values.astype(np.float32)
        return np.concatenate([self.posterior(part, width) @ values for part in self._chunks(counts)])

    def best(self, counts: Counts, width: float) -> Floats:
        """The most probable point of each window."""
        picks = [self.log_likelihood(part, width).argmax(axis=1) for part in self._chunks(counts)]
        return self.points[np.concatenate(picks)]

    def _chunks(self, counts: Counts) -> list[Counts]:
        size, count = max(1, CHUNK // len(self.points)), counts.shape[0]
        return (
            [counts] if count <= size else [counts[start : start + size] for start in range(0, count, size)]
        )
