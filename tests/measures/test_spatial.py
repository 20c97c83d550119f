"""Rate maps, gridness, irregularity and decoding, on spikes with planted tuning."""

import numpy as np
import pytest

from neuromodel._util.torus import Torus, waves
from neuromodel.io.recording import Population, Spikes
from neuromodel.measures.decoding import decode_position, decode_vector
from neuromodel.measures.fields import find_fields
from neuromodel.measures.gridness import autocorrelogram, grid_score
from neuromodel.measures.rate_maps import rate_maps
from neuromodel.studies.circuit.attractors import opexebo_score
from neuromodel.world.arena import Arena
from neuromodel.world.foraging import forage

ARENA = Arena(np.array([-0.3, 0.2]), np.array([0.9, 1.2]))
PATH = forage(ARENA, 900, np.random.default_rng(0))


def poisson(rates, **cells):
    """Spikes from rates of shape (samples of PATH, cells)."""
    counts = np.random.default_rng(1).poisson(0.02 * rates)
    samples, ids = np.nonzero(counts)
    samples, ids = (np.repeat(index, counts[samples, ids]) for index in (samples, ids))
    size = rates.shape[1]
    return Spikes(
        Population("cells", "grid", size, {"id": np.arange(size), **cells}), PATH.times[samples], ids
    )


def grid_cells(torus, size, samples=None):
    phases = np.random.default_rng(2).random((size, 2))
    match = (waves(torus.phases(PATH.positions[:samples])) @ waves(phases).conj().T).real
    lattice = {"spacing": np.full(size, torus.period), "orientation": np.full(size, torus.angle)}
    return poisson(40 * np.exp(1.2 * (match - 3)), phase=phases, **lattice)


def maps_of(spikes):
    return rate_maps(spikes, PATH, np.array([[0.0, 900]]), ARENA)


def test_a_planted_field_has_its_place_rate_and_width():
    distance = np.linalg.norm(PATH.positions - [0.5, 0.6], axis=1, keepdims=True)
    maps = maps_of(poisson(30 * np.exp(-0.5 * (distance / 0.12) ** 2)))
    row, column = np.unravel_index(np.nanargmax(maps.rates[0]), maps.rates[0].shape)
    assert ARENA.low + (np.array([column, row]) + 0.5) * maps.bin_size == pytest.approx([0.5, 0.6], abs=0.04)
    assert maps.peaks[0] == pytest.approx(30, rel=0.12)
    assert find_fields(maps).diameters[0] == pytest.approx(2 * 0.12 * np.sqrt(2 * np.log(5)), rel=0.1)


def test_gridness_agrees_with_opexebo_and_spacing_is_peak_to_peak():
    maps = maps_of(grid_cells(Torus(0.4, 0.2), 3))
    for rates in maps.rates:
        ours = grid_score(autocorrelogram(rates))
        theirs, _ = opexebo_score(rates)
        assert ours.gridness == pytest.approx(theirs, abs=0.1)
        assert ours.spacing * maps.bin_size == pytest.approx(0.4, rel=0.05)


def test_a_square_lattice_and_a_silent_cell_are_not_grids():
    square = 10 * (2 + np.cos(2 * np.pi * PATH.positions / 0.4).sum(axis=1, keepdims=True))
    lattice, silent = maps_of(poisson(np.hstack([square, 0 * square]))).rates
    assert grid_score(autocorrelogram(lattice)).gridness < 0
    assert np.isnan(grid_score(autocorrelogram(silent)).gridness)


def test_modules_together_give_the_position():
    modules = [grid_cells(Torus(0.4 * 1.4**m, 0.25 * m), 200, samples=1000) for m in range(4)]
    times = np.array([2.0, 7, 12, 17, 500])
    decoded = decode_position(modules, ARENA, times, 0.1)
    assert decoded[:-1] == pytest.approx(PATH.at(times[:-1]), abs=0.03)
    assert np.isnan(decoded[-1]).all()


def test_a_vector_is_the_mean_over_spikes_of_recorded_cells():
    cells = {"id": np.array([3, 8]), "vector": np.array([[0.0, 0.3], [0.6, 0]])}
    spikes = Spikes(Population("v", "vector", 9, cells), np.array([1, 1, 1.01, 2]), np.array([3, 8, 8, 3]))
    np.testing.assert_allclose(
        decode_vector(spikes, np.array([1, 2, 3]), 0.1), [[0.4, 0.1], [0, 0.3], [np.nan] * 2]
    )
