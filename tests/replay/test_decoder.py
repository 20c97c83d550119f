import numpy as np
import pytest
from scipy.special import softmax

from neuromodel._util.spans import intersection, union
from neuromodel.measures.bayes import Decoder
from neuromodel.measures.rate_maps import RateMaps
from neuromodel.measures.replay.bursts import Burst
from neuromodel.measures.replay.cells import Cells
from neuromodel.measures.replay.curves import BLUR, Curves
from neuromodel.measures.replay.paths import decode
from neuromodel.measures.replay.planted import bumps
from neuromodel.measures.replay.sequences import Windows, relabelled, shifted
from neuromodel.measures.tuning import aligned_correlation
from neuromodel.world.arena import Arena


def maps_of(centres, side=20):
    blank = RateMaps(np.zeros((1, side, side)), 1 / side, np.ones((side, side)), np.zeros(2))
    rates = 10 * bumps(blank.centres.reshape(-1, 2), np.array(centres), 0.08).T.reshape(-1, side, side)
    return RateMaps(rates + 0.05, blank.bin_size, blank.occupancy, blank.low)


def test_the_posterior_is_pynapples():
    nap, xarray = pytest.importorskip("pynapple"), pytest.importorskip("xarray")
    rng = np.random.default_rng(0)
    maps, counts = maps_of(Arena().uniform(rng, 30)), rng.poisson(0.2, (40, 30))
    curves = xarray.DataArray(maps.rates, {"unit": np.arange(30), "y": np.arange(20), "x": np.arange(20)})
    frame = nap.TsdFrame((np.arange(40) + 0.5) * 0.02, counts, time_support=nap.IntervalSet(0, 0.8))
    expected = nap.decode_bayes(curves, frame, frame.time_support, 0.02)[1].values.reshape(40, -1)
    np.testing.assert_allclose(Decoder.of(maps, floor=0).posterior(counts, 0.02), expected, atol=1e-5)


def test_an_unvisited_bin_is_never_decoded():
    maps = maps_of([[0.225, 0.725]])
    np.testing.assert_allclose(Decoder.of(maps).best(np.array([[5]]), 0.02), [[0.225, 0.725]])
    maps.rates[:, 14, 4], maps.occupancy[14, 5] = np.nan, 0
    decoder = Decoder.of(maps)
    assert len(decoder.points) == 398
    assert np.linalg.norm(decoder.best(np.array([[5]]), 0.02) - [0.225, 0.725]) == pytest.approx(0.05)


def test_a_cell_that_fires_in_a_quarter_of_the_arena_carries_two_bits():
    maps = maps_of([[0, 0]])
    maps.rates[:] = 0
    maps.rates[0, :10, :10] = 8
    assert maps.information == pytest.approx([2])
    assert maps.means == pytest.approx([2])


def test_a_place_that_was_barely_visited_does_not_attract_stray_spikes():
    maps = maps_of([[0.2, 0.2], [0.8, 0.2]])
    maps.rates[:, 17:, 17:], maps.occupancy[15:, 15:] = 20, 0.001
    assert Decoder.of(maps).best(np.array([[3, 2]]), 0.02)[0, 1] < 0.5
    maps.occupancy[:] = 1
    assert Decoder.of(maps).best(np.array([[3, 2]]), 0.02)[0, 1] > 0.8


def test_a_decoder_made_without_a_prior_has_a_flat_one():
    own = Decoder.of(maps_of([[0.225, 0.725], [0.8, 0.2]]))
    burst = Burst(0, 0.05, np.linspace(0, 0.049, 5), np.zeros(5, int))
    path = decode(burst, Decoder(own.points, own.log_rates, own.total_rate))
    assert np.linalg.norm(path.positions - [0.225, 0.725], axis=1).max() < 0.15


def test_the_silence_of_a_cell_that_was_not_observed_says_nothing():
    maps, counts = maps_of([[0.3, 0.5], [0.35, 0.5]]), np.array([[2, 0]])
    alone = Decoder.of(maps_of([[0.3, 0.5]])).posterior(counts[:, :1], 0.25)
    np.testing.assert_allclose(
        Decoder.of(maps).among(np.array([0])).posterior(counts, 0.25), alone, atol=1e-6
    )
    assert np.abs(Decoder.of(maps).posterior(counts, 0.25) - alone).max() > 0.01


@pytest.mark.parametrize("spikes", [3, 20, 61, 400])
def test_the_compiled_posterior_and_score_are_those_of_the_formulas(spikes):
    rng = np.random.default_rng(spikes)
    cells = Cells(None, maps_of(Arena().uniform(rng, 30)))
    burst = Burst(0, 0.1, np.sort(rng.uniform(0, 0.1, spikes)), rng.integers(30, size=spikes))
    scorer, windows, decoder = Curves.of(cells), Windows.of(burst), cells.decoder
    terms = decoder.log_rates[burst.rows] - np.log(decoder.total_rate)
    expected = softmax(np.add.reduceat(terms.astype(float), windows.bounds[:-1]), axis=1)
    np.testing.assert_allclose(scorer.posterior(burst, windows), expected, rtol=0.05, atol=1e-6)
    means = expected @ decoder.points
    variances = expected @ np.square(decoder.points).sum(axis=1) - np.square(means).sum(axis=1)
    weights = 1 / (variances + BLUR**2)
    degree = min(2, len(means) - 2)
    path = np.vander(windows.phases, degree + 1) @ np.polyfit(windows.phases, means, degree, w=weights**0.5)
    fit = scorer.prepare(burst, windows)[0]
    np.testing.assert_allclose(fit.path, path, atol=0.003)
    residual = np.average(variances + np.square(means - path).sum(axis=1), weights=weights) ** 0.5
    assert fit.columns["residual_m"] == pytest.approx(residual, abs=0.003)


def test_shuffles_keep_each_cells_spikes_and_favour_no_order_or_cell():
    rng, rows = np.random.default_rng(0), np.array([7, 7, 2, 5, 5, 5, 3, 9])
    burst = Burst(0, 1, np.linspace(0, 1, 8), rows, np.array([1, 2, 3, 5, 7, 9]))
    turned = np.vstack([shifted(burst, 12, 100, rng) for _ in range(100)])
    assert (np.sort(turned) == np.sort(rows)).all()
    np.testing.assert_allclose(turned.mean(axis=0), rows.mean(), atol=0.15)
    dealt = relabelled(burst, 12, 6000, rng)
    assert ((dealt[:, :, None] == dealt[:, None]) == (rows[:, None] == rows)).all()
    np.testing.assert_allclose(np.bincount(dealt[:, 0])[burst.observed], 1000, rtol=0.12)


def test_only_a_field_that_follows_the_object_scores_as_an_object_vector():
    before, after = maps_of([[0.3, 0.3], [0.3, 0.3]]), maps_of([[0.6, 0.4], [0.3, 0.3]])
    follows, stays = aligned_correlation(before.rates, after.rates, np.array([0.3, 0.1]) / 0.05)
    assert follows > 0.99
    assert stays < 0.1


def test_intervals_are_joined_and_intersected():
    assert union([[3, 4], [0, 2], [1, 3], [6, 7]]).tolist() == [[0, 4], [6, 7]]
    assert intersection([[0, 4], [6, 7]], [[3, np.inf]]).tolist() == [[3, 4], [6, 7]]
    assert union([]).shape == (0, 2)
