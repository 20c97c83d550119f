"""Kinds of event, diffusion and reactivation, and every planted check of the measures of signals."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from neuromodel.measures.bayes import Decoder
from neuromodel.measures.replay.bursts import Burst
from neuromodel.measures.replay.diffusion import diffusion_exponent
from neuromodel.measures.replay.kinds import event_kinds, kind_of
from neuromodel.measures.replay.reactivation import explained_variance
from neuromodel.studies.analysis.checks_signals import STUDY
from neuromodel.studies.analysis.rhythms import as_spikes, assemblies
from neuromodel.studies.runner import evaluate
from neuromodel.world.trajectory import Trajectory

PARTS = np.array([[[0, 300.0]], [[300, 600]], [[600, 900]]])
ALONG = np.arange(0, 2, 0.025)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def decoder(points):
    """A cell for each point, with its field around that point."""
    rates = (0.1 + 15 * np.exp(-np.square((ALONG[:, None] - ALONG) / 0.08) / 2)).astype(np.float32)
    return Decoder(points, np.log(rates), rates.sum(axis=0))


def textbook(burst, own):
    """The forward-backward algorithm on the whole transition matrix."""
    size, steps = len(own.points), round(burst.stop / 0.002)
    walk = np.exp(-cdist(own.points, own.points, "sqeuclidean") / (2 * 0.0245**2))
    placed, flat = [np.eye(size), walk / walk.sum(1, keepdims=True)], np.full((size, size), 1 / size)
    switching = np.kron(0.01 + 0.97 * np.eye(3), np.ones((size, size)))
    moves = np.block([[*placed, flat], [*placed, flat], [flat] * 3]) * switching
    counts = np.zeros((steps, size))
    np.add.at(counts, ((burst.times // 0.002).astype(int), burst.rows), 1)
    evidence = np.tile(np.exp(counts @ own.log_rates - 0.002 * own.total_rate), 3)
    before, after = [evidence[0]], [np.ones(3 * size)]
    for step in range(1, steps):
        before.append(before[-1] @ moves * evidence[step] / before[-1].sum())
        after.insert(0, moves @ (after[0] * evidence[-step]) / after[0].sum())
    joint = np.multiply(before, after).reshape(steps, 3, size)
    return joint / joint.sum(axis=(1, 2), keepdims=True)


@pytest.mark.parametrize("section", STUDY.sections, ids=lambda section: section.name)
def test_planted_effects_are_found_and_their_controls_are_not(section, tmp_path):
    results = evaluate(section, tmp_path, seeds=range(4) if section.name == "cells" else range(2))
    assert {name: str(result) for name, result in results.items() if result.met is False} == {}


def test_the_decoder_equals_the_textbook_algorithm_whatever_else_is_in_its_batch(rng):
    own, bursts = decoder(np.column_stack([ALONG, 0 * ALONG])), []
    for steps, spread in ((30, 1), (75, 3), (50, 40), (1, 1), (20, 0)):
        times = np.sort(rng.uniform(0, 0.002 * steps, 25 * bool(spread)))
        rows = (20 + 200 * times + rng.normal(0, spread, len(times))).astype(int) % len(ALONG)
        bursts.append(Burst(0, 0.002 * steps, times, rows))
    found = event_kinds(bursts, own)
    for burst, chances, path in zip(bursts[:4], found.probabilities, found.paths, strict=False):
        expected = textbook(burst, own)
        np.testing.assert_allclose(chances, expected.sum(axis=2), atol=2e-3)
        np.testing.assert_array_equal(path.positions, own.points[expected.sum(axis=1).argmax(axis=1)])
    assert found.table["kind"].iloc[-1] == "unclassified"
    assert event_kinds([], own).table.empty


def test_a_jump_between_neighbouring_arms_is_continuous_only_in_the_plane():
    hairpin = decoder(np.column_stack([1 - np.abs(ALONG - 1), 0.01 * (ALONG > 1)]))
    times = np.linspace(0, 0.149, 60)
    rows = np.arange(60) // 2 + 1
    across = Burst(0, 0.15, times, np.where(np.arange(60) // 2 % 2, 80 - rows, rows))
    around = Burst(0, 0.15, times, rows + 25)
    on_track = event_kinds([across, around], hairpin, distances=np.abs(ALONG[:, None] - ALONG))
    assert list(on_track.table["kind"]) == ["fragmented", "continuous"]
    assert event_kinds([across], hairpin).table["kind"][0] == "continuous"


@pytest.mark.parametrize(
    ("chances", "kind"),
    [
        ([[0.9, 0.1, 0]], "stationary"),
        ([[0.5, 0.4, 0.1]], "stationary-continuous"),
        ([[0.1, 0.4, 0.5]], "fragmented-continuous"),
        ([[0.5, 0, 0.5]], "unclassified"),
        ([[0.5, 0, 0.5]] * 5 + [[0, 0, 1]] + [[0, 1, 0]] * 2, "continuous"),
    ],
)
def test_an_event_has_the_kind_of_most_of_its_steps(chances, kind):
    assert kind_of(np.array(chances), 0.8) == kind


def test_the_exponent_is_that_of_rms_distance(rng):
    times = np.arange(0, 0.2, 0.005)
    lines = [Trajectory(times, times[:, None] * rng.normal(size=2)) for _ in range(10)]
    walks = [Trajectory(times, rng.normal(size=(40, 2)).cumsum(axis=0)) for _ in range(200)]
    assert diffusion_exponent(lines).exponent.value == pytest.approx(1)
    found = diffusion_exponent([*walks, walks[0].between(0, 0.05)])
    assert found.exponent.low < 0.5 < found.exponent.high < found.exponent.low + 0.1
    assert found.events == 200
    assert np.isnan(diffusion_exponent([]).exponent.value)


def test_explained_variance_is_the_squared_partial_correlation(rng):
    spikes = assemblies(rng, (False, True, True))
    counts = np.histogram2d(spikes.cells, spikes.times, [np.arange(61), np.linspace(0, 900, 9001)])[0]
    before, task, after = (np.corrcoef(part)[np.triu_indices(60, 1)] for part in np.split(counts, 3, axis=1))
    residuals = [own - np.polyval(np.polyfit(before, own, 1), before) for own in (task, after)]
    found = explained_variance(spikes, *PARTS)
    assert found.forward.value == pytest.approx(np.corrcoef(residuals)[0, 1] ** 2, rel=1e-3)
    assert found.reverse.high < found.forward.low


def test_neighbours_on_a_tetrode_and_cells_that_were_lost_are_left_out(rng):
    times, cells = rng.uniform(0, 900, 30_000), rng.integers(30, size=30_000)
    # From the task on, some spikes are counted for two units.
    spikes = as_spikes(np.append(times, times[times > 300]), np.append(cells, cells[times > 300] ^ 1), 30)
    assert explained_variance(spikes, *PARTS).forward.value > 0.9
    table = {**spikes.population.cells, "group": np.arange(30) // 2}
    known = replace(spikes, population=replace(spikes.population, cells=table), valid={3: PARTS[0]})
    found = explained_variance(known, *PARTS)
    assert found.forward.value < 0.1
    assert found.cells == 29
    assert np.isnan(explained_variance(spikes.select(np.arange(4)), *PARTS).forward.value)
