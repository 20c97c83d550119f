"""The firing and fields of single cells."""

from dataclasses import replace

import numpy as np
import pytest

from neuromodel.measures.fields import find_fields
from neuromodel.measures.firing import cell_firing, participation
from neuromodel.measures.populations import typical_firing
from neuromodel.measures.rate_maps import RateMaps
from neuromodel.measures.replay.cell_table import cell_table
from neuromodel.measures.replay.cells import place_cells
from neuromodel.measures.replay.motion import Motion
from neuromodel.measures.tuning import aligned_correlation
from neuromodel.studies.analysis.rhythms import as_spikes, theta_session


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def cells(*trains, **changes):
    rows = np.repeat(np.arange(len(trains)), [len(train) for train in trains])
    return replace(as_spikes(np.concatenate(trains), rows, len(trains)), **changes)


def doublets(rng, rate, seconds):
    firsts = rng.uniform(0, seconds, round(rate * seconds / 2))
    return np.append(firsts, firsts + 0.004)


def test_a_clock_a_poisson_process_and_a_bursting_cell(rng):
    firing = cell_firing(
        cells(np.arange(0, 500, 0.02), rng.uniform(0, 500, 10_000), doublets(rng, 2, 500), [])
    )
    assert firing.rate == pytest.approx([50, 20, 2, 0], rel=0.01)
    assert firing.cv2[:2] == pytest.approx([0, 1], abs=0.03)
    assert firing.burst_share[:3] == pytest.approx([0, 1 - np.exp(-20 * 0.006), 0.5], abs=0.01)
    assert firing.mean_lag[:2] == pytest.approx([0.03, 0.025], abs=0.0005)
    assert firing.cv2[2] > 1.5
    assert firing.mean_lag[2] < 0.01
    assert np.isnan([firing.cv2[3], firing.burst_share[3], firing.mean_lag[3]]).all()


def test_a_gap_is_neither_silence_nor_an_interval():
    ticks = np.arange(0.05, 100, 0.1)
    whole, own = np.array([[0, 40], [60, 100.0]]), np.array([[0, 10], [20, 40.0]])
    trains = ticks[(ticks < 40) | (ticks > 60)], ticks[(ticks < 10) | ((ticks > 20) & (ticks < 40))]
    firing = cell_firing(cells(*trains, observed=whole, valid={1: own}))
    assert firing.rate == pytest.approx([10, 10])
    assert firing.cv2 == pytest.approx([0, 0], abs=1e-9)


def test_participation_counts_only_the_events_in_which_a_cell_was_observed():
    events, between = np.arange(10.0)[:, None] + [0, 0.1], np.arange(10) + 0.5
    twice = np.concatenate([events[:4, 0] + 0.02, events[:4, 0] + 0.05])
    spikes = cells([*twice, *between], [*twice, *between[:5]], between, valid={1: np.array([[0, 5.0]])})
    found = participation(spikes, events, np.array([[0, 10.0]]))
    assert found.share == pytest.approx([0.4, 0.8, 0])
    assert found.spikes == pytest.approx([2, 2, np.nan], nan_ok=True)
    assert found.gain == pytest.approx([7.2, 14.4, 0])


def test_interneurons_are_told_from_cells_with_fields_or_bursts(rng):
    session = theta_session(rng, cells=30, seconds=200)
    trains = [session.spikes.times[session.spikes.cells == cell] for cell in range(30)]
    trains[0] = np.concatenate(
        [trains[0] + shift for shift in np.linspace(-0.05, 0.05, 7)]
    )  # Fast, in a field.
    fast, slow, bursting = rng.uniform(0, 200, 4000), rng.uniform(0, 200, 800), doublets(rng, 4, 200)
    recording = replace(session, spikes=cells(*trains, fast, slow, bursting, observed=session.observed))
    motion = Motion.of(recording)
    table = cell_table(recording, motion, place_cells(recording, motion))[0].set_index("label")
    assert list(table.index[table["kind"] == "interneuron"]) == ["30", "31"]
    assert list(table["included"]) == list(table["kind"] == "place")
    assert table.loc["0", "overall_rate_hz"] > 2
    assert table[["participation", "theta_locking"]].isna().all(axis=None)


def test_a_field_is_large_and_high_enough():
    rates = np.zeros((3, 20, 20))
    rates[0, 2:6, 2:6], rates[0, 10:14, 10:16], rates[0, 18, 18] = 4, 9, 10
    rates[1], rates[2] = 0.5, np.nan
    maps = RateMaps(rates, 0.025, np.ones((20, 20)), np.zeros(2))
    fields = find_fields(maps, 1)
    assert list(fields.counts) == [2, 0, 0]
    assert fields.centres[0] == pytest.approx([0.325, 0.3])
    assert fields.diameters == pytest.approx([0.05 * np.sqrt(24 / np.pi), np.nan, np.nan], nan_ok=True)
    assert list(find_fields(maps, 5).counts) == [1, 0, 0]
    strip = RateMaps(rates[:1, 10:11], 0.025, np.ones((1, 20)), np.zeros(2))
    assert find_fields(strip).diameters == pytest.approx([0.15])


def test_a_cell_with_no_map_costs_the_others_nothing(rng):
    maps = rng.random((2, 10, 10))
    maps[1] = np.nan
    moved = np.roll(maps, 2, axis=2)
    assert aligned_correlation(maps, moved, np.array([2, 0])) == pytest.approx([1, np.nan], nan_ok=True)


def test_typical_firing_is_that_which_was_planted(rng):
    firing = typical_firing(theta_session(rng, depth=0, sweep=0, cells=20, seconds=600))
    assert firing.peak_rate == pytest.approx(20, rel=0.15)
    assert firing.field_diameter == pytest.approx(2 * 0.08 * np.sqrt(2 * np.log(5)), rel=0.12)
    assert typical_firing(replace(theta_session(rng, seconds=10), spikes=cells([1.0, 2.0]))) is None
