"""Each interval holds the true value about 95 times in 100, with as few units as people really have."""

import numpy as np
import pytest
from scipy import stats

from neuromodel.measures.inference import p_value, sign_flip
from neuromodel.measures.intervals import (
    Estimate,
    difference,
    mean,
    median,
    of_means,
    proportion,
    rate,
    ratio,
)

pytestmark = pytest.mark.quick
DRAWS = 600
"""Coverage is then known to about 1 point, so a true 95% does not fall below 92%."""
sizes = pytest.mark.parametrize("units", [5, 10, 20])
SHAPES = {"normal": stats.norm(3), "distance": stats.rayleigh(), "exponential": stats.expon()}
shapes = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def coverage(estimates, truth):
    return np.mean([found.low <= truth <= found.high for found in estimates])


@sizes
def test_a_proportion_is_covered_whatever_its_true_value(units):
    found = [proportion(count, units) for count in range(units + 1)]
    for truth in np.linspace(0.005, 0.995, 100):
        held = [one.low <= truth <= one.high for one in found]
        assert stats.binom.pmf(range(units + 1), units, truth) @ held >= 0.95
    assert (found[3].low, found[3].high) == pytest.approx(stats.binomtest(3, units).proportion_ci())


@sizes
@pytest.mark.parametrize("truth", [0.5, 0.8, 0.97])
@pytest.mark.parametrize("likeness", [0.05, 2, 100], ids=["all-or-nothing", "varied", "alike"])
def test_success_rates_are_covered_however_much_the_seeds_differ(rng, units, truth, likeness):
    chances = rng.beta(likeness * truth, likeness * (1 - truth), (DRAWS, units))
    assert coverage(map(rate, rng.binomial(20, chances) / 20), truth) >= 0.92


@sizes
@shapes
def test_a_mean_is_covered_and_not_by_being_wide(rng, units, shape):
    assert 0.91 <= coverage(map(mean, shape.rvs((DRAWS, units), rng)), shape.mean()) <= 0.985


@pytest.mark.parametrize("units", [5, 6, 9, 10, 15, 20])
def test_a_median_is_covered_whatever_the_shape(units):
    found = median(np.arange(units))  # The chance that two ranks enclose the median is binomial.
    chance = stats.binom.cdf(found.high, units, 0.5) - stats.binom.cdf(found.low, units, 0.5)
    assert 0.935 <= chance <= 0.997


@sizes
@pytest.mark.parametrize(("quantile", "between", "least"), [(0.5, 0, 0.93), (0.5, 1, 0.92), (0.9, 0.3, 0.92)])
def test_a_quantile_of_trials_takes_the_seed_as_its_unit(rng, units, quantile, between, least):
    trials = np.exp(rng.normal(0, between, (DRAWS, units, 1)) + rng.normal(size=(DRAWS, units, 20)))
    truth = np.exp(stats.norm.ppf(quantile) * np.hypot(1, between))
    assert coverage((median(rows, quantile) for rows in trials), truth) >= least


@sizes
@shapes
def test_ratios_and_differences_are_covered(rng, units, shape):
    first, second = shape.rvs((2, DRAWS, units), rng)
    assert coverage(map(ratio, first, 2 * second + first, strict=False), 1 / 3) >= 0.91
    assert (
        coverage(map(difference, map(mean, first), map(mean, 3 * second), strict=False), -2 * shape.mean())
        >= 0.91
    )


def test_seeds_that_agree_do_not_claim_certainty():
    assert f"{100 * rate(np.ones((10, 20))):.0f}" == "100 [73, 100]"
    assert f"{100 * proportion(10, 10):.0f}" == "100 [69, 100]"
    assert rate(np.full(10, 100), (-100, 100)).low < 50
    assert [f"{kind(np.full(10, 0.1)):.1f}" for kind in (mean, median)] == ["0.1", "0.1"]


def test_copies_of_a_seeds_trials_add_no_certainty(rng):
    values = rng.random((10, 1))
    for kind in (mean, rate, median):
        assert vars(kind(values.repeat(50, axis=1))) == pytest.approx(vars(kind(values)))


@pytest.mark.parametrize("kind", [mean, rate, median, lambda values: ratio(values, np.ones(len(values)))])
def test_missing_units_are_left_out_and_too_few_give_no_interval(kind):
    values = [0.1, 0.5, 0.2, 0.9, 0.4, 0.3]
    assert kind([*values, np.nan]) == kind(values)
    assert [f"{kind(few):.1f}" for few in ([], [np.nan], [0.5])] == ["nan", "nan", "0.5"]


def test_known_answers():
    assert (mean([1, 2, 3]).low, mean([1, 2, 3]).high) == pytest.approx(stats.t.interval(0.95, 2, 2, 3**-0.5))
    assert vars(of_means([[1], [2], [7]], lambda a: a)) == pytest.approx(vars(mean([1, 2, 7])))
    assert median([1, 2, 3, 4, np.inf, np.inf]) == Estimate(3.5, 1, np.inf)
    assert -2 * Estimate(1, 0, 3) == Estimate(-2, -6, 0)
    with pytest.raises(ValueError, match="bounds"):
        rate([50, 100])


def test_a_missing_statistic_is_never_significant(rng):
    assert np.isnan(p_value(np.nan, np.arange(99.0)))
    assert np.isnan(sign_flip(np.array([1, 2, np.nan]), rng))
    assert p_value(1, np.full(99, np.nan)) == 1
    assert p_value(np.inf, np.full(99, np.inf)) == 1
    assert p_value(98, np.arange(99.0)) == 0.02
