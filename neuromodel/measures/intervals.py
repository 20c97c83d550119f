"""Estimates with 95% intervals: one function for each kind of quantity.

Give one value, or one row, to each independent unit. That is a seed or an animal, unless the question is
about one animal alone. Units that are NaN are left out. Where the data can give no interval, its ends are
NaN, so that no comparison with them holds.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, stdtrit

from neuromodel._util.arrays import Floats

TAIL = 0.025
FEWEST_FOR_QUANTILE = 5
"""With fewer units, even their whole range misses the median more than one time in ten."""


@dataclass(frozen=True)
class Estimate:
    """A value and the ends of its 95% interval. Multiply it by a number to change its unit."""

    value: float
    low: float = np.nan
    high: float = np.nan

    def __format__(self, spec: str) -> str:
        interval = f" [{self.low:{spec}}, {self.high:{spec}}]" if self.low <= self.high else ""
        return f"{self.value:{spec}}{interval}"

    def __mul__(self, factor: float) -> Estimate:
        return Estimate(factor * self.value, *sorted((factor * self.low, factor * self.high)))

    __rmul__ = __mul__


def proportion(count: int, of: int) -> Estimate:
    """The share of independent trials that succeeded, with Clopper and Pearson's exact interval.

    Parameters
    ----------
    count, of
        The numbers of successes and of trials. For several trials from each seed or animal, use `rate`.
    """
    if not of:
        return Estimate(np.nan)
    low = betaincinv(count, of - count + 1, TAIL) if count else 0
    high = betaincinv(count + 1, of - count, 1 - TAIL) if count < of else 1
    return Estimate(float(count / of), float(low), float(high))


def rate(values: ArrayLike, bounds: tuple[float, float] = (0, 1)) -> Estimate:
    """The mean of each unit's success rate, or of any other score with a floor and a ceiling.

    The interval is Student's, after adding one unit at each bound, as Agresti and Coull do for counts.
    Otherwise a few units that happened to agree would claim certainty.

    Parameters
    ----------
    values
        One rate for each unit, or a row of its trials' outcomes.
    bounds
        The lowest and highest possible value: (0, 100) for percentages, and (-1, 1) for the differences
        between paired rates.
    """
    units = _means(values)
    if ((units < bounds[0]) | (units > bounds[1])).any():
        raise ValueError(f"Rates from {units.min():g} to {units.max():g} do not fit the bounds {bounds}.")
    if len(units) < 2:
        return mean(units)
    value, padded = float(units.mean()), np.append(units, bounds)
    low, high = np.clip(padded.mean() + np.array([-1, 1]) * _margin(padded), *bounds)
    return Estimate(value, min(float(low), value), max(float(high), value))


def mean(values: ArrayLike) -> Estimate:
    """The mean over units, with Student's interval, lengthened on the side of the longer tail.

    The length added is twice Johnson's (1978) correction for skew, since a small sample shows only about
    half of the skew that there is. Values that are all equal give no interval.

    Parameters
    ----------
    values
        One value for each unit, or a row that is averaged first. For paired data, give the differences.
    """
    units = _means(values)
    value, count = float(units.mean()) if len(units) else np.nan, len(units)
    if not np.isfinite(value) or np.ptp(units) <= 1e-12 * abs(value):
        return Estimate(value)
    spread, margin = units.std(ddof=1), _margin(units)
    skew = count / ((count - 1) * max(count - 2, 1)) * (((units - value) / spread) ** 3).sum()
    tail = skew * spread * (2 * _student(count) ** 2 + 1) / (3 * count)
    return Estimate(value, float(value - margin + min(tail, 0)), float(value + margin + max(tail, 0)))


def median(values: ArrayLike, quantile: float = 0.5) -> Estimate:
    """The median of all values, with Woodruff's (1952) interval, which needs five units.

    The units differ in what share of their values lies below the median. The interval of that share is
    read back through the values' own distribution, so it assumes no shape and allows infinite values.

    Parameters
    ----------
    values
        One value for each unit, or a row of them. Pad short rows with NaN.
    quantile
        Another quantile to estimate instead, such as 0.9. That needs many values in each row.
    """
    rows = _rows(values)
    present = ~np.isnan(rows)
    if not len(pooled := np.sort(rows[present])):
        return Estimate(np.nan)
    place = quantile * (len(pooled) - 1)
    value = float(pooled[[int(np.floor(place)), int(np.ceil(place))]].mean())
    if len(rows) < FEWEST_FOR_QUANTILE:
        return Estimate(value)
    # Ties are broken in the order of the units, as if each unit's tied values lay together.
    ranks = np.argsort(np.argsort(rows.ravel(), kind="stable")).reshape(rows.shape)
    excess = (ranks + 0.5 < quantile * len(pooled)).sum(axis=1) - quantile * present.sum(axis=1)
    independent = _student(len(pooled)) * np.sqrt(quantile * (1 - quantile) / len(pooled))
    margin = max(_margin(excess) * len(rows) / len(pooled), independent)
    shares = np.clip([quantile - margin, quantile + margin], 0, 1)
    low, high = np.quantile(pooled, shares, method="inverted_cdf")
    return Estimate(value, float(low), float(high)) if low < high else Estimate(value)


def ratio(numerators: ArrayLike, denominators: ArrayLike) -> Estimate:
    """The ratio of two means, or of two totals, from the same units.

    Parameters
    ----------
    numerators, denominators
        One value for each unit, in the same order.
    """
    pairs = np.column_stack([numerators, denominators])
    return of_means(pairs, lambda top, bottom: top / bottom)


def of_means(rows: ArrayLike, formula: Callable[..., Any]) -> Estimate:
    """Any smooth function of several means. The interval is that of `mean`, on the jackknife's pseudo-values.

    Parameters
    ----------
    rows
        One row for each unit, and one column for each quantity.
    formula
        Takes the mean of each column, as arrays or numbers: ``lambda a, b, c, d: a / b - c / d``.
    """
    table = np.asarray(rows, float)
    table = table[~np.isnan(table).any(axis=1)]
    with np.errstate(divide="ignore", invalid="ignore"):
        value = float(formula(*table.sum(axis=0) / len(table)))
        without = formula(*((table.sum(axis=0) - table) / (len(table) - 1)).T)
    if len(table) < 2 or not np.isfinite(without).all():
        return Estimate(value)
    spread = mean((len(table) - 1) * (without.mean() - without))
    return Estimate(value, value + spread.low, value + spread.high)


def difference(first: Estimate, second: Estimate) -> Estimate:
    """The difference between estimates from separate units, by Newcombe's (1998) sum of their margins.

    Parameters
    ----------
    first, second
        Estimates of any kind. For the same units measured twice, give the differences to `mean` or `rate`.
    """
    value = first.value - second.value
    below = np.hypot(first.value - first.low, second.high - second.value)
    above = np.hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, float(value - below), float(value + above))


def _rows(values: ArrayLike) -> Floats:
    table = np.asarray(values, float)
    table = table.reshape(len(table), table.size // max(len(table), 1))
    return np.asarray(table[~np.isnan(table).all(axis=1)])


def _means(values: ArrayLike) -> Floats:
    return np.asarray(np.nanmean(rows, axis=1) if len(rows := _rows(values)) else [])


def _student(count: int) -> float:
    return float(stdtrit(count - 1, 1 - TAIL))


def _margin(units: Floats) -> float:
    return float(_student(len(units)) * units.std(ddof=1) / np.sqrt(len(units)))
