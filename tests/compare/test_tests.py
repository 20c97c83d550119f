"""Each test finds an effect that is planted, and not its control."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from neuromodel._util.spans import within
from neuromodel.compare.changes import map_change
from neuromodel.compare.co_replay import co_replay
from neuromodel.compare.content import energy_score, score_content
from neuromodel.compare.doors import door_fields
from neuromodel.compare.landmark import landmark_change
from neuromodel.compare.predictions import PREDICTORS, reversed_path
from neuromodel.compare.rings import ring_changes, spike_places
from neuromodel.compare.statistics import cliffs_delta
from neuromodel.compare.support import Unsupported, sharing_input
from neuromodel.io.readers import from_arrays
from neuromodel.measures.replay.candidates import find_candidates
from neuromodel.measures.replay.cell_table import around
from neuromodel.measures.replay.detection import find_replay
from neuromodel.measures.replay.planted import bumps, plant, poisson, scatter, trains
from neuromodel.planners import PLANNERS, ReplayRequest
from neuromodel.studies.analysis.synthetic import synthetic_population
from neuromodel.world.arena import Arena
from neuromodel.world.foraging import forage

QUICK = {"shuffles": 100, "surrogates": 100, "bin_size": 0.05}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def session(parts, times, positions, **context):
    recording = from_arrays(trains(parts), times, positions, units_per_metre=1, analysis=QUICK, **context)
    return find_candidates(recording)


def firing(route, centres, rng, start=0, stop=np.inf):
    part = route.between(start, stop)
    return poisson(part.times, 15 * bumps(part.positions, centres, 0.07), rng)


def test_the_energy_score_favours_the_true_distribution(rng):
    truth = rng.normal(size=(400, 3, 2))
    scores = [
        np.mean([energy_score(path, shift + scale * rng.normal(size=(6, 3, 2))) for path in truth])
        for shift, scale in ((0, 1), (0, 0.1), (0, 3), (1, 1))
    ]
    assert np.argmin(scores) == 0


@pytest.mark.parametrize("name", ["momentum", "reversed"])
def test_the_generating_planner_wins(name, rng):
    recording = plant(PLANNERS.get(name, reversed_path), 30, rng, **QUICK).recording
    content = score_content(find_replay(replace(recording, goals=np.zeros((0, 2)))))
    assert content.ranking[0].planner == name
    assert content.left_out == ["constructive", "gain-need"]


@pytest.mark.parametrize(("real", "reason"), [(0, "not clearly above chance"), (0.3, "expected by chance")])
def test_planners_are_not_ranked_on_noise(real, reason, rng):
    def mixed(request, rng):
        return (PLANNERS["momentum"] if rng.random() < real else scatter)(request, rng)

    settings = QUICK | {"alpha": 0.2, "surrogates": 300, "least_travel": 0, "least_spread": 0}
    found = find_replay(plant(mixed, 200, rng, **settings).recording)
    with pytest.raises(Unsupported, match=reason):
        score_content(found)


@pytest.mark.parametrize("name", PREDICTORS)
def test_predictions_keep_to_the_ground_that_was_walked(name, rng):
    walked = np.linspace([0.05, 0.5], [0.95, 0.5], 100)
    request = ReplayRequest(Arena(), walked[50], 4, 0.1, walked[0], walked, ())
    paths = PREDICTORS[name][0](request, 3, rng)
    assert np.abs(np.vstack(paths)[:, 1] - 0.5).max() < 0.12
    assert np.ptp(np.vstack(paths)[:, 0]) >= 0.19


def test_rates_rise_at_replay_spikes_unless_fields_are_fixed(rng):
    learning, fixed = (map_change(find_candidates(synthetic_population(rng, flag))) for flag in (False, True))
    assert learning.p < 0.05 < fixed.p
    assert learning.goal.profile_hz[0] > 2 * learning.goal.profile_hz[-1]


def test_copies_of_a_cell_are_one_unit_of_the_test(rng):
    maps = bumps(rng.random((8, 2)) / 50 + Arena().lattice(1 / 3)[:8], Arena().lattice(0.05), 0.07)
    copies = np.repeat(maps, 5, axis=0) + rng.normal(0, 0.05, (40, 400))
    groups = sharing_input(copies.reshape(-1, 20, 20)).reshape(8, 5)
    assert (groups == groups[:, :1]).all()
    assert len(set(groups[:, 0])) == 8
    with pytest.raises(Unsupported, match="groups of cells"):
        sharing_input(copies[:20].reshape(-1, 20, 20))


@pytest.mark.parametrize("lost", [False, True])
def test_ring_changes_are_those_of_maps_made_anew_from_observed_time(lost, rng):
    recording = plant(PLANNERS["momentum"], 6, rng, duration=200, **QUICK).recording
    if lost:
        spikes, held = recording.spikes, np.array([[0, 30], [60, 170.0]])
        kept = (spikes.cells % 2 == 0) | within(spikes.times, held)
        valid = dict.fromkeys(range(1, 100, 2), held)
        spikes = replace(spikes, times=spikes.times[kept], cells=spikes.cells[kept], valid=valid)
        recording = replace(recording, spikes=spikes)
    found = find_candidates(recording)
    burst, table = found.bursts[2], list(ring_changes(found, np.arange(3)))[2]
    before, after = around(recording, found.motion, found.cells.spikes, burst.start, 1)
    places = spike_places(burst, found.cells.decoder)
    for row, _, change, *_ in table:
        near = (np.linalg.norm(before.centres - places[burst.rows == row, None, None], axis=-1) < 0.08).sum(0)
        expected = np.ma.average(np.ma.masked_invalid((after.rates - before.rates)[int(row)]), weights=near)
        assert change == pytest.approx(expected, abs=1e-3)
    assert {0, 1} == set(table[:, 0] % 2)


def test_a_cell_has_no_say_in_the_place_of_its_spike(rng):
    found = find_candidates(plant(PLANNERS["momentum"], 3, rng, **QUICK).recording)
    burst, decoder = found.bursts[0], found.cells.decoder
    row = np.bincount(burst.rows).argmax()
    log_rates = decoder.log_rates.copy()
    log_rates[row] = log_rates[row, ::-1]
    moved = replace(decoder, log_rates=log_rates, total_rate=np.exp(log_rates).sum(axis=0))
    same = (spike_places(burst, moved) == spike_places(burst, decoder)).all(axis=1)
    assert same[burst.rows == row].all()
    assert not same.all()


@pytest.mark.parametrize(("shift", "follows"), [((0.3, 0.1), True), ((0, 0), False), ((-0.1, 0.3), False)])
def test_change_follows_the_landmark_only_if_fields_do(shift, follows, rng):
    route, centres = forage(Arena(), 600, rng), rng.uniform([0.1, 0.05], [0.7, 0.7], (80, 2))
    parts = [firing(route, centres, rng, stop=300), firing(route, centres + shift, rng, start=300)]
    move = {"old": (0.3, 0.3), "new": (0.6, 0.4), "time": 300}
    result = landmark_change(session(parts, route.times, route.positions, world={"move": move}))
    assert (result.p < 0.05) == follows
    assert (result.r.value < -0.3) == follows


@pytest.mark.parametrize(("gaining", "linked"), [(slice(0, 20), True), (slice(10, 30), False)])
def test_new_fields_go_with_spikes_at_the_door_only_if_planted(gaining, linked, rng):
    route, centres = forage(Arena(), 620, rng), rng.uniform([0.1, 0.1], [0.3, 0.9], (40, 2))
    extra = centres.copy()
    extra[gaining] += [0.55, 0]
    positions = route.positions.copy()
    pause = (route.times > 300) & (route.times < 304)
    positions[pause] = rng.normal([0.6, 0.02], 1e-4, (pause.sum(), 2))
    at_door = np.linspace(301, 303, 20), np.arange(20)
    parts = [firing(route, centres, rng), firing(route, extra, rng, start=320), at_door]
    doors = {"positions": [(0.6, 0)], "before": (0, 299), "during": (300, 305), "after": (320, 620)}
    result = door_fields(found := session(parts, route.times, positions, world={"doors": doors}))
    assert (result.p < 0.05) == linked
    assert result.p_lost > 0.05
    # A cell that was not observed at the door was not silent there.
    away = dict.fromkeys(range(35, 40), np.array([[0, 299], [306, 620.0]]))
    partly = replace(found.recording, spikes=replace(found.recording.spikes, valid=away))
    fewer = door_fields(find_candidates(partly))
    assert (result.cells_fired + result.cells_silent, fewer.cells_fired + fewer.cells_silent) == (40, 35)


@pytest.mark.parametrize(("lead", "together"), [(0.015, True), (-0.015, True), (0, False)])
def test_co_replay_and_its_lag_are_recovered(lead, together, rng):
    route, centres = forage(Arena(), 300, rng), Arena().uniform(rng, 240)
    parts, starts, steps = [firing(route, centres, rng)], np.arange(302.0, 332), np.arange(0, 0.2, 0.02)
    for start in starts:
        angles = rng.uniform(0, 2 * np.pi) + (not together) * rng.uniform(0, 2 * np.pi, 3)
        for kind, angle in enumerate(angles):
            path = 0.5 + 2.5 * steps[:, None] * [np.cos(angle), np.sin(angle)]
            rates = 100 * bumps(path, centres, 0.07) * (np.arange(240) % 3 == kind)
            parts.append(poisson(start + steps + lead * (kind == 2), rates, rng))
    epochs = {"events": (starts[:, None] + [0, 0.2]).tolist()}
    labels = {"grid": tuple(range(1, 240, 3)), "vector": tuple(range(2, 240, 3))}
    result = co_replay(session(parts, route.times, route.positions, epochs=epochs, **labels))
    assert (result.p < 0.05) == together
    if together:
        assert result.grid_lead_s.value == pytest.approx(lead, abs=0.007)


@pytest.mark.parametrize("together", [True, False])
def test_a_shared_start_is_no_co_replay_in_bursts_that_catch_only_a_part(together, rng):
    route, centres = forage(Arena(), 200, rng), Arena().uniform(rng, 240)
    # Grid and vector cells go left or right, in every combination over two successive events.
    sides = np.tile(np.reshape(list(product([-1, 1], repeat=4)), (-1, 2)), (3, 1))
    starts, steps = 202 + np.arange(len(sides)) / 2, np.arange(0, 0.3, 0.02)
    parts = [firing(route, centres, rng)]
    for start, (grid, vector) in zip(starts, sides, strict=True):
        for kind, side in enumerate([grid, grid, grid if together else vector]):
            path = 0.5 + 1.6 * steps[:, None] * [side, 0]
            rates = 100 * bumps(path, centres, 0.07) * (np.arange(240) % 3 == kind)
            parts.append(poisson(start + steps, rates, rng))
    resting = np.arange(201, starts[-1] + 1, 0.1)
    positions = np.vstack([route.positions, np.full((len(resting), 2), 0.5)])
    late = 0.12 * (np.arange(len(starts)) % 2)
    epochs = {"events": ((starts + late)[:, None] + [0, 0.18]).tolist()}
    labels = {"grid": tuple(range(1, 240, 3)), "vector": tuple(range(2, 240, 3))}
    result = co_replay(session(parts, np.append(route.times, resting), positions, epochs=epochs, **labels))
    assert (result.p < 0.05) == together


@pytest.mark.parametrize(
    ("test", "reason"),
    [
        (landmark_change, "world.move"),
        (door_fields, "world.doors"),
        (co_replay, "spikes.grid"),
        (map_change, "at a goal"),
    ],
)
def test_a_test_without_its_data_gives_the_reason(test, reason, rng):
    with pytest.raises(Unsupported, match=reason):
        test(find_candidates(plant(scatter, 3, rng, duration=100, **QUICK).recording))


def test_cliffs_delta(rng):
    assert cliffs_delta(np.array([3, 4, 5]), np.array([1, 2, 4])).value == pytest.approx((7 - 1) / 9)
    deltas = [cliffs_delta(rng.normal(size=10), rng.normal(size=60)) for _ in range(200)]
    assert 0.92 <= np.mean([delta.low < 0 < delta.high for delta in deltas]) < 1
    assert 0 < cliffs_delta(np.arange(20) + 50, np.arange(20)).low < 1
