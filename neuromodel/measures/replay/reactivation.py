"""Whether cells that fired together in the task do so again afterwards (Kudrimoti et al. 1999)."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.spans import intersection, total, union
from neuromodel.io.recording import Spikes
from neuromodel.measures.decoding import window_counts
from neuromodel.measures.intervals import Estimate, of_means

BIN = 0.1
LEAST_SPIKES, LEAST_CELLS = 10, 5
"""A cell needs this many spikes in each of the three parts, and the measure this many such cells."""


@dataclass(frozen=True)
class ExplainedVariance:
    forward: Estimate
    """The share of the pairs' correlations afterwards that the task explains, beyond what came before."""
    reverse: Estimate
    """The control, with before and after exchanged."""
    difference: Estimate
    """Forward less reverse. There is reactivation if its interval lies above 0."""
    cells: int
    pairs: int


def explained_variance(spikes: Spikes, before: Floats, task: Floats, after: Floats) -> ExplainedVariance:
    """The squared partial correlation, over pairs of cells, of their correlations in 100 ms bins.

    Only cells that were observed in all three parts are used. Pairs from one tetrode or shank are left out
    where there are several, since errors of sorting correlate them. Intervals take the cell as the unit. The
    result is NaN with fewer than five cells.

    Parameters
    ----------
    spikes
        The cells to use.
    before, task, after
        The intervals of the rest before, of the task's running, and of the rest after.
    """
    parts = [intersection(part, spikes.observed) for part in (before, task, after)]
    whole = union(np.vstack(parts))
    counts = [window_counts(spikes, _bins(part), BIN) for part in parts]
    used = np.min([own.sum(axis=0) for own in counts], axis=0) >= LEAST_SPIKES
    used &= spikes.observed_time(whole) >= 0.99 * total(whole)
    groups = np.asarray(spikes.population.cells.get("group", np.zeros(len(used))))[used]
    paired = groups[:, None] != groups if len(set(groups)) > 1 else ~np.eye(len(groups), dtype=bool)
    if len(groups) < LEAST_CELLS:
        return ExplainedVariance(Estimate(np.nan), Estimate(np.nan), Estimate(np.nan), len(groups), 0)
    terms = [paired, *(_correlations(own[:, used]) * paired for own in counts)]
    sums = np.column_stack([(a * b).sum(axis=1) for a, b in combinations_with_replacement(terms, 2)])
    # A cell takes part in a pair from either side, so to leave it out removes twice its row.
    rows = 2 * sums - sums.mean(axis=0)
    return ExplainedVariance(
        of_means(rows, lambda *means: _explained(means)[0]),
        of_means(rows, lambda *means: _explained(means)[1]),
        of_means(rows, lambda *means: np.subtract(*_explained(means))),
        len(groups),
        int(paired.sum()) // 2,
    )


def _bins(spans: Floats) -> Floats:
    return np.concatenate([[], *(np.arange(a + BIN / 2, b - BIN / 2 + 1e-9, BIN) for a, b in spans)])


def _correlations(counts: Any) -> Floats:
    means = counts.mean(axis=0)
    covariance = (counts.T @ counts).toarray() / counts.shape[0] - np.outer(means, means)
    spreads = np.sqrt(covariance.diagonal())
    return np.asarray(covariance / np.outer(spreads, spreads))


def _explained(means: tuple[Any, ...]) -> tuple[Any, Any]:
    """Forward and reverse, from the moments of the correlations before (b), in the task (t) and after (a)."""
    b, t, a, bb, bt, ba, tt, ta, aa = np.divide(means[1:], means[0])
    sb, st, sa = np.sqrt([bb - b * b, tt - t * t, aa - a * a])
    r_bt, r_ba, r_ta = (bt - b * t) / (sb * st), (ba - b * a) / (sb * sa), (ta - t * a) / (st * sa)
    forward = (r_ta - r_bt * r_ba) ** 2 / ((1 - r_bt**2) * (1 - r_ba**2))
    return forward, (r_bt - r_ta * r_ba) ** 2 / ((1 - r_ta**2) * (1 - r_ba**2))
