import numpy as np
import pytest

from neuromodel._util.spans import intersection, union
from neuromodel.measures.bayes import Decoder
from neuromodel.measures.rate_maps import RateMaps
from neuromodel.measures.replay.planted import bumps
from neuromodel.measures.tuning import aligned_correlation, fields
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


def test_fields_are_counted():
    two = maps_of([[0.2, 0.2], [0.7, 0.7]]).rates.sum(axis=0)
    assert fields(two, 0.05, 1).max() == 2
    assert fields(two / 20, 0.05, 1).max() == 0


def test_only_a_field_that_follows_the_object_scores_as_an_object_vector():
    before, after = maps_of([[0.3, 0.3], [0.3, 0.3]]), maps_of([[0.6, 0.4], [0.3, 0.3]])
    follows, stays = aligned_correlation(before.rates, after.rates, np.array([0.3, 0.1]) / 0.05)
    assert follows > 0.99
    assert stays < 0.1


def test_intervals_are_joined_and_intersected():
    assert union([[3, 4], [0, 2], [1, 3], [6, 7]]).tolist() == [[0, 4], [6, 7]]
    assert intersection([[0, 4], [6, 7]], [[3, np.inf]]).tolist() == [[3, 4], [6, 7]]
    assert union([]).shape == (0, 2)
