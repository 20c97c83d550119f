"""What is known of replay in animals, each finding with its measure and its criterion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from operator import truediv
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Floats
from neuromodel.measures.intervals import FEWEST_FOR_QUANTILE, Estimate, of_means
from neuromodel.studies.score import content, signals

Verdict = Literal["agrees", "differs", "cannot tell", "not modelled"]


def _same(mean: Any) -> Any:
    return mean


def _difference(first: Any, firsts: Any, second: Any, seconds: Any) -> Any:
    return first / firsts - second / seconds


def _spread(mean: Any, mean_square: Any) -> Any:
    return np.sqrt(mean_square - mean**2)


@dataclass(frozen=True)
class Finding:
    name: str
    animals: str
    source: str
    status: Literal["imposed", "fitted", "predicted"]
    """For this project's circuit."""
    task: str
    measure: Callable[..., ArrayLike]
    """From the task's recordings to a row for each unit."""
    quantity: str
    agreeing: tuple[float, float]
    """A model agrees if its whole interval lies within this range, and differs if none of it does."""
    formula: Callable[..., Any] = _same
    """From the mean of each column to the figure."""
    digits: int = 0
    contrary: Sequence[Sequence[float]] = ()
    """Rows that widen the interval of a few outcomes, which could otherwise all agree and claim certainty."""

    def estimate(self, seeds: Sequence[ArrayLike]) -> Estimate:
        """The seeds are the units of the interval if there are enough. Otherwise their rows are."""
        tables = [np.asarray(own, float).reshape(len(np.asarray(own)), -1) for own in seeds if np.size(own)]
        tables = [kept for own in tables if len(kept := own[np.isfinite(own).all(axis=1)])]
        if not tables:
            return Estimate(np.nan)
        by_seed = len(tables) >= FEWEST_FOR_QUANTILE
        plain = self._pooled(tables, by_seed)
        if not self.contrary:
            return plain
        wider = self._pooled([*tables, *np.array(self.contrary)[:, None]], by_seed)
        return Estimate(plain.value, min(wider.low, plain.value), max(wider.high, plain.value))

    def _pooled(self, tables: Sequence[Floats], by_seed: bool) -> Estimate:
        if not by_seed:
            return of_means(np.vstack(tables), self.formula)
        sums = [[len(own), *own.sum(axis=0)] for own in tables]
        return of_means(sums, lambda count, *columns: self.formula(*(own / count for own in columns)))

    def verdict(self, found: Estimate | None) -> Verdict:
        low, high = self.agreeing
        if found is None:
            return "not modelled"
        if low <= found.low and found.high <= high:
            return "agrees"
        return "differs" if found.high < low or found.low > high else "cannot tell"


GIRI, MALLORY = "Giri et al. 2024", "Mallory et al. 2025"
EITHER = [[0], [100]]
RECORDED = "computed from public recordings of rats"

# fmt: off
FINDINGS = (
    Finding("Ripple rate", "0.5 Hz in awake rest", GIRI, "fitted",
            "field", signals.ripple_rate, "Hz, in stops", (0.25, 1), truediv, 2, [[1, 1]]),
    Finding("Ripple frequency", "153 Hz, with quartiles of 136 and 172", GIRI, "fitted",
            "field", signals.ripple_frequency, "Hz", (136, 172)),
    Finding("Ripple duration", "109 ms on average", GIRI, "fitted",
            "field", signals.ripple_duration, "ms", (73, 164)),
    Finding("Frequency falls within a ripple", "it falls", "Schieferstein et al. 2024", "predicted",
            "field", signals.frequency_fall, "fall across the peak, Hz", (5, inf), digits=1),
    Finding("Rates are log-normal", "SD of log10 rate 0.42 to 0.73", GIRI, "fitted",
            "field", signals.log_rates, "SD of log10 rate", (0.42, 0.73), _spread, 2),
    Finding("Gain in ripples", "5.5 times", GIRI, "fitted",
            "field", signals.ripple_gain, "rate inside over outside", (3.7, 8.3), truediv, 1),
    Finding("Participation", "9% of cells in 100 ms", RECORDED, "fitted",
            "field", signals.taking_part, "% of cells", (6, 13.5), digits=1),
    Finding("Irregularity", "CV2 of 1.30 in CA1", RECORDED, "fitted",
            "field", signals.irregularity, "CV2", (1.1, 1.5), digits=2),
    Finding("Passes through a field vary more than Poisson", "they do", "Fenton & Muller 1998", "predicted",
            "field", signals.overdispersion, "variance over Poisson's", (1.5, inf), truediv, 2),
    Finding("Phase precession", "r about −0.4 in place cells", "Schmidt et al. 2009", "fitted",
            "track", signals.precession, "r", (-0.6, -0.2), digits=2),
    Finding("Theta sweeps alternate sides", "they do", "Vollan et al. 2025", "predicted",
            "field", signals.alternation, "% of pairs that alternate", (55, inf)),
    Finding("Forward and reverse replay", "54% forward", MALLORY, "predicted",
            "track", content.forward_share, "% forward", (40, 68), contrary=EITHER),
    Finding("The path just taken is avoided", "79% forward in a stop's first 3 s, then 40%", MALLORY,
            "predicted", "track", content.avoidance, "fall in % forward", (15, inf), _difference),
    Finding("Events that are trajectories", "23% by the classic criteria", "Krause & Drugowitsch 2022",
            "predicted", "field", content.trajectories, "% of candidates", (11, 46), contrary=EITHER),
    Finding("Replay is more diffusive in sleep", "exponent 0.78 awake, 0.68 asleep", "Ji et al. 2026",
            "predicted", "field", content.diffusion, "fall in the exponent", (0.03, inf), _difference, 2),
    Finding("Replay jumps with slow gamma", "it does", "Pfeiffer & Foster 2015", "predicted",
            "field", content.gamma_jumps, "% by which steps grow", (5, inf), digits=1),
    Finding("Reverse replay follows reward size", "reverse does, forward does not", "Ambrose et al. 2016",
            "predicted", "track", content.reward_size, "rise in % reverse", (10, inf), _difference),
    Finding("Replay goes round changed barriers", "it does", "Widloski & Foster 2022", "fitted",
            "barriers", content.round_barriers, "crossings over chance", (-inf, 0.5), truediv, 2),
    Finding("Replay leads towards a remembered goal", "it does; contested", "Pfeiffer & Foster 2013",
            "imposed", "field", content.towards_goal, "cosine over chance", (0.1, inf), digits=2),
    Finding("Disrupting ripples impairs learning", "it does; contested", "Jadhav et al. 2012", "predicted",
            "disruption", content.disruption, "fall in % of probes", (20, inf), _difference,
            contrary=[[0, 1, 100, 1], [100, 1, 0, 1]]),
    Finding("Grid replay lags place replay", "by 11 ms", "Ólafsdóttir et al. 2016", "predicted",
            "field", content.grid_lag, "lag, ms", (3, 30), digits=1),
)
# fmt: on
