"""Whether a burst's decoded position moves in order: the windows, the two nulls and the verdict.

Both nulls change which cell fired each spike, and then decode again. ``curves`` has the score for an open
field, and ``lines`` those for a track.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel.measures.bayes import Decoder
from neuromodel.measures.inference import p_value
from neuromodel.measures.replay import kernels
from neuromodel.measures.replay.bursts import Burst
from neuromodel.settings.analysis import Analysis

WINDOW = 0.02
LEAST_WINDOWS, LEAST_SPIKES = 3, 2
BATCH, LANES = 112, 32
"""Shuffles at a time (a power of two would crowd the cache), and points that a processor takes at a time."""
QUANTILES = np.linspace(0, 1, 101)
"""A null distribution is kept as these quantiles."""
LOWER_IS_BETTER = ("residual_m",)

Null = Callable[[Burst, int, int, np.random.Generator], Ints]
"""From a burst, the number of cells and a number of shuffles, to a row of cells for each shuffle."""


@dataclass(frozen=True, eq=False)
class Windows:
    """A burst cut into windows that do not overlap, and last 20 ms on average.

    They hold equal numbers of spikes, or else stray spikes at a burst's thin ends would pass for motion.
    """

    bounds: Ints
    """The first spike of each, and the one after the last."""
    edges: Floats
    times: Floats
    """The mean time of each one's spikes."""

    @classmethod
    def of(cls, burst: Burst) -> Self:
        spikes = len(burst.rows)
        count = max(LEAST_WINDOWS, min(round((burst.stop - burst.start) / WINDOW), spikes // LEAST_SPIKES))
        bounds = np.rint(np.linspace(0, spikes, count + 1)).astype(np.intp)
        between = (burst.times[bounds[1:-1] - 1] + burst.times[bounds[1:-1]]) / 2
        times = np.add.reduceat(burst.times, bounds[:-1]) / np.diff(bounds)
        return cls(bounds, np.concatenate([[burst.start], between, [burst.stop]]), times)

    @property
    def phases(self) -> Floats:
        """The times, from 0 at the first to 1 at the last. A coarse clock can make them all 0."""
        return (self.times - self.times[0]) / max(self.times[-1] - self.times[0], 1e-9)


@dataclass(frozen=True, eq=False)
class Evidence:
    """A decoder as the compiled loops take it: whole numbers, in rows that fill the processor's vectors.

    Posteriors are conditioned on the number of spikes, since a burst's rate is not that of running.
    """

    decoder: Decoder
    columns: Ints
    """Where each of its points lies in a row."""
    width: int

    @staticmethod
    def padded(count: int) -> int:
        return -(-count // LANES) * LANES

    @cached_property
    def table(self) -> Ints:
        """Log rates, with a last row of zeros."""
        table = np.zeros((len(self.decoder.log_rates) + 1, self.width), np.int16)
        table[:-1, self.columns] = np.clip(
            kernels.in_steps(self.decoder.log_rates), -kernels.LIMIT, kernels.LIMIT
        )
        return table

    def base(self, burst: Burst, windows: Windows) -> Ints:
        """The rest of each window's log posterior, besides its cells' log rates."""
        decoder, spikes = self.decoder.among(burst.observed), np.diff(windows.bounds).astype(np.float32)
        base = np.full((len(spikes), self.width), kernels.IMPOSSIBLE, np.int32)
        base[:, self.columns] = kernels.in_steps(
            decoder.log_prior - spikes[:, None] * np.log(decoder.total_rate)
        )
        return base

    def posterior(self, burst: Burst, windows: Windows) -> Floats:
        return kernels.posterior(burst.rows, windows.bounds, self.table, self.base(burst, windows))


@dataclass(frozen=True)
class Test:
    """One way to be called replay. Each field is a column of the events' table."""

    verdict: str
    order: tuple[str, str]
    identity: tuple[str, str]
    """For each null, the score that is set against it and the p-value."""


@dataclass(frozen=True, eq=False)
class Fit:
    """What a scorer makes of one burst as it is."""

    columns: dict[str, Any]
    path: Floats
    """The fitted position in each window."""
    linear: Floats | None = None
    """On a track, the same along its edges laid end to end."""
    subsets: Mapping[str, bool] = field(default_factory=dict)
    """Further verdicts, each with whether it holds if the burst is a replay."""


class Scorer(Protocol):
    """Scores bursts in one kind of space."""

    @property
    def tests(self) -> tuple[Test, ...]: ...

    @property
    def columns(self) -> Mapping[str, type]:
        """What a fit and its tests add to the events' table."""

    @property
    def decoder(self) -> Decoder:
        """Of a few hundred points."""

    def prepare(self, burst: Burst, windows: Windows) -> tuple[Fit, Callable[[Ints], Mapping[str, Floats]]]:
        """The burst's fit, and a function from rows of cells to their scores."""

    def posterior(self, burst: Burst, windows: Windows) -> Floats:
        """The one that is scored, shape (windows, places)."""


@dataclass(frozen=True, eq=False)
class Sequence:
    """A burst's fit, with its p-values and verdicts among the columns."""

    fit: Fit
    nulls: dict[str, Floats]
    """By the name of its p-value, the quantiles of each null that was drawn."""


def shifted(burst: Burst, cells: int, count: int, rng: np.random.Generator) -> Ints:
    """Each cell's spikes go round the burst by their own random amount, counted in spikes.

    That keeps which cells fire, how often and in what clusters, and the population rate. Only order is lost.
    """
    active, own = burst.active
    precedence = np.argsort(rng.random(len(active))[own])
    return kernels.shifted(own, active, rng.random((count, len(active)), np.float32), precedence)


def relabelled(burst: Burst, cells: int, count: int, rng: np.random.Generator) -> Ints:
    """The rate maps are dealt out among the observed cells. Order is kept, but means nothing in space."""
    active, own = burst.active
    return kernels.dealt(own, burst.pool(cells), rng.random((count, len(active)), np.float32))


def judge(
    burst: Burst, scorer: Scorer, moves: bool, settings: Analysis, rng: np.random.Generator
) -> Sequence:
    """A replay moves, and scores better than both shifted and relabelled spikes.

    Shuffling stops once the rest could no longer make a burst significant (Besag & Clifford 1991). That
    changes no decision; a p above alpha just rests on fewer shuffles.
    """
    fit, score = scorer.prepare(burst, Windows.of(burst))
    columns, nulls = fit.columns, {}
    limit = settings.alpha * (settings.shuffles + 1) + 1e-9

    def against(null: Null, pairs: set[tuple[str, str]]) -> None:
        drawn: dict[str, Floats] = {name: np.zeros(0) for _, name in pairs}
        done, least = 0, 0.0
        while pairs and done < settings.shuffles and least * (done + 1) <= limit:
            # A burst that is sure to stay in the race for many more shuffles gets them in one batch.
            count = min(4 * BATCH if done and least <= settings.alpha else BATCH, settings.shuffles - done)
            scores = score(null(burst, len(scorer.decoder.log_rates), count, rng))
            for measure, name in pairs:
                drawn[name] = np.append(drawn[name], scores[measure])
                sign = -1 if measure in LOWER_IS_BETTER else 1
                columns[name] = p_value(sign * columns[measure], sign * drawn[name])
            done, least = done + count, min(columns[name] for _, name in pairs)
        for name, values in drawn.items():
            nulls[name] = np.sort(values)[np.rint(QUANTILES * (done - 1)).astype(int)].astype(np.float32)

    against(shifted, {test.order for test in scorer.tests})
    ordered = [test for test in scorer.tests if columns[test.order[1]] <= settings.alpha]
    against(relabelled, {test.identity for test in ordered})
    moves &= columns["spread_m"] >= settings.least_spread
    for test in scorer.tests:
        coherent = columns.setdefault(test.identity[1], np.nan) <= settings.alpha
        columns[test.verdict] = bool(moves and coherent and test in ordered)
    columns |= {name: bool(holds and columns["replay"]) for name, holds in fit.subsets.items()}
    return Sequence(fit, nulls)
