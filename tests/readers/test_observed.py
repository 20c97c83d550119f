"""Time in which nothing was observed is told from silence."""

import numpy as np
import pytest

from neuromodel import from_arrays, from_pynapple
from neuromodel._util.spans import total, within

from .lab import TIMES, TRAINS, XY, read

FRAMES = np.arange(0, 600, 0.05)
PATH = 0.5 + 0.48 * np.column_stack([np.sin(0.31 * FRAMES), np.sin(0.43 * FRAMES + 1)])


def place_cells(count, seed, path=PATH, background=0.0):
    rng = np.random.default_rng(seed)
    distances = np.linalg.norm(path - rng.uniform(0, 1, (count, 1, 2)), axis=2)
    counts = rng.poisson(0.05 * (background + 15 * np.exp(-(distances**2) / (2 * 0.08**2))))
    return [np.repeat(FRAMES, own) + rng.uniform(0, 0.05, own.sum()) for own in counts]


def recorded(trains, gaps=(), path=PATH, **options):
    kept = [train[~within(train, np.reshape(gaps, (-1, 2)))] for train in trains]
    return from_arrays(dict(enumerate(kept)), FRAMES, path, units_per_metre=1, **options)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("cells", "gaps"),
    [
        (100, [[100, 102]]),
        (40, [[100, 105], [300, 320], [400, 590]]),
        (40, [[0, 50], [570, 601]]),
        (40, [[100, 250], [250.2, 400]]),
        (100, [[start, start + 10] for start in range(10, 600, 20)]),
        (4, [[200, 280]]),
    ],
)
def test_gaps_are_found_and_left_out(cells, gaps):
    recording = recorded(place_cells(cells, 0, background=0.3), gaps)
    lost = total(np.minimum(gaps, 600))
    assert total(recording.task) == pytest.approx(600 - lost, abs=len(gaps) * 12 / cells + 0.1)
    assert not within(np.mean(gaps, axis=1), recording.observed).any()
    assert any("in the spike record" in note for note in recording.notes)


@pytest.mark.parametrize("cells", [2, 5, 12, 30, 100])
def test_the_holes_between_place_fields_are_not_gaps(cells):
    assert [len(recorded(place_cells(cells, seed)).observed) for seed in range(8)] == [1] * 8


def test_a_few_cells_may_be_silent_while_the_animal_stays_outside_their_fields():
    path = PATH[np.r_[:6000, [6000] * 1200, 6000:10_800]]
    assert len(recorded(place_cells(6, 1, path, 0.3), [300, 360], path).observed) == 1


@pytest.mark.parametrize("interval", [0.5, 2, 4])
def test_a_rest_with_nothing_but_bursts_is_not_gaps(interval):
    rng, path = np.random.default_rng(0), PATH[np.minimum(np.arange(12_000), 6000)]
    bursts = 300 + np.cumsum(rng.exponential(interval, 1000))
    trains = [
        np.append(train[train < 300], own[(own < 600) & (rng.random(1000) < 0.3)])
        for train in place_cells(60, 0)
        for own in [bursts + rng.uniform(0, 0.15, 1000)]
    ]
    assert len(recorded(trains, path=path).observed) == 1


def test_stated_intervals_replace_the_search_and_units_may_have_their_own():
    recording = recorded(place_cells(30, 0), [100, 200], observed=[0, 500], valid={3: [[50, 80], [450, 550]]})
    spikes = recording.spikes.select(np.array([2, 3]))
    assert recording.task.tolist() == [[0, 500]]
    assert spikes.observed_time([0, 600]).tolist() == [500, 80]
    assert spikes.observed_at(np.array([10, 60, 520])).tolist() == [
        [True, False],
        [True, True],
        [False, False],
    ]
    assert within(spikes.times[spikes.cells == 3], spikes.valid[3]).all()


def test_a_probe_that_alone_falls_silent_has_its_own_gap():
    nap = pytest.importorskip("pynapple")
    trains = [np.sort(t[(t < 400) | (i < 20)]) for i, t in enumerate(place_cells(40, 0, background=0.3))]
    units = nap.TsGroup(dict(enumerate(map(nap.Ts, trains))), metadata={"probe": np.arange(40) // 20})
    spikes = from_pynapple(units, nap.TsdFrame(FRAMES, PATH), units_per_metre=1).spikes
    np.testing.assert_allclose(spikes.observed_time([0, 600]), np.repeat([600, 400], 20), atol=0.5)


def test_pynapples_time_support_holds_in_memory_and_in_its_files():
    nap = pytest.importorskip("pynapple")
    support, seen = nap.IntervalSet([0, 8.5], [8, 20]), nap.IntervalSet([0, 3.3], [3, 20])
    units = nap.TsGroup(dict(enumerate(map(nap.Ts, TRAINS))), time_support=support)
    position = nap.TsdFrame(TIMES, XY).restrict(seen)
    units.save("s.npz")
    position.save("p.npz")
    files = {
        "spikes": {"file": "s.npz", "times": "t", "units": "index"},
        "position": {"file": "p.npz", "time": "t", "xy": "d", "units_per_metre": 1},
    }
    for recording in (from_pynapple(units, position, units_per_metre=1), read(**files)):
        np.testing.assert_allclose(recording.task, [[0, 3], [3.3, 8], [8.5, 19.96]])
    trains = {
        index: nap.Ts(train).restrict(nap.IntervalSet(0, 20 - 5 * index))
        for index, train in enumerate(TRAINS)
    }
    recording = from_pynapple(
        nap.TsGroup(trains, bypass_check=True), position, units_per_metre=1, epochs={"task": seen}
    )
    assert recording.spikes.observed_time([0, 20]).tolist() == [20, 15, 10]
