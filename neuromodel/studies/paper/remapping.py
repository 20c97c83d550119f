"""Fig 2d-f: how conjunctive cells remap (Methods 3)."""

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.seeds import stream
from neuromodel.abstract.conjunctions import conjoin, field_rates, grid_rates, vector_rates
from neuromodel.studies.paper.results import Results
from neuromodel.world.graph import lattice_cells

BINS = 50
POINTS = lattice_cells((BINS, BINS)) / (BINS - 1)
"""The unit square, ordered by x and then y."""
WIDTH = 0.082
LANDMARKS = np.array([[0.20, 0.75], [0.65, 0.80], [0.20, 0.25], [0.70, 0.20]])
MOVED_OBJECT = np.array([[0.70, 0.75], [0.30, 0.70]])


def _grids(phases: Floats) -> Floats:
    return grid_rates(POINTS, phases, 0.375, np.radians(6), WIDTH)


def grid_at_place_peaks(rng: np.random.Generator) -> Floats:
    """Each grid cell's rate at each place cell's peak, shape (2 environments, 20 place, 5 grid cells)."""
    phases, rates = rng.uniform(0, 1 / 3, (5, 2)), []
    for shift in ([0, 0], [0.01, -0.02]):
        grids = _grids(phases + shift)
        places = conjoin(grids, field_rates(POINTS, rng.random((4, 1, 2)), WIDTH))
        rates.append(grids[:, places.argmax(1)].T)
    return np.array(rates)


def moved_object_maps(phases: Floats, offsets: Floats, moved: bool = True) -> Floats:
    """Grid x vector cells in two environments, shape (2, cells, points). Identical unless ``moved``."""
    maps = []
    for index in (0, int(moved)):
        grids = _grids(phases + index * np.array([0.05, 0.08]))
        maps.append(conjoin(grids, vector_rates(POINTS, MOVED_OBJECT[[index]], offsets, WIDTH)))
    return np.array(maps)


def _active_counts(maps: Floats) -> list[int]:
    """Cells above half the population's peak: in the first environment, in the second, and in both."""
    active = maps.max(-1) > maps.max((1, 2))[:, None] / 2
    return [*active.sum(1), int(active.all(0).sum())]


def landmark_cell(grid: Floats, offset: Floats) -> tuple[Floats, Floats]:
    """A grid cell times a vector cell: its map, and its peak at each object relative to the highest."""
    fields = conjoin(grid, field_rates(POINTS, (LANDMARKS + offset)[:, None], 0.077))
    return fields.sum(0), fields.max(1) / fields.max()


def _one_seed(rng: np.random.Generator) -> Results:
    first, second = grid_at_place_peaks(rng)
    others = np.arange(20)[:, None] // 4 != np.arange(5)
    phases, offsets = rng.uniform(0, 1 / 3, (5, 2)), rng.uniform(-0.2, 0.2, (4, 2))
    grids = grid_rates(POINTS, rng.uniform(0, 0.6, (4, 2)), 0.6, rng.uniform(0, np.pi / 3), 0.1)
    return {
        "r": np.corrcoef(first.ravel(), second.ravel())[0, 1],
        "r_other_grids": np.corrcoef(first[others], second[others])[0, 1],
        "r_shuffled": np.corrcoef(first.ravel(), rng.permutation(second).ravel())[0, 1],
        "active": _active_counts(moved_object_maps(phases, offsets)),
        "active_unmoved": _active_counts(moved_object_maps(phases, offsets, moved=False)),
        "peaks": [landmark_cell(grids[[i]], offsets[i])[1] for i in range(4)],
        "peaks_without_grid": [landmark_cell(np.ones((1, len(POINTS))), offset)[1] for offset in offsets],
    }


def conjunctive_remapping(seed: int, repeats: int = 200) -> Results:
    """Statistics over ``repeats`` random populations, and under ``example/`` the paper's chosen cells."""
    runs = [_one_seed(stream(seed, "remapping", index)) for index in range(repeats)]
    phases = np.array([[0.12, 0.10], [0.20, 0.20], [0.10, 0.02], [0.22, 0.02], [-0.08, 0.12]]) % (1 / 3)
    maps = moved_object_maps(phases, np.array([[0.30, 0], [0.15, -0.25], [-0.30, 0.04], [-0.05, -0.15]]))
    landmarks = [
        landmark_cell(
            grid_rates(POINTS, np.array([phase]), spacing, np.radians(angle), 0.1), np.array(offset)
        )
        for spacing, angle, phase, offset in (
            (0.60, 0, (0.05, 0.15), (0.25, -0.05)),
            (0.60, -25, (0.10, 0.00), (0.20, -0.20)),
            (0.43, -25, (0.20, 0.10), (0.02, -0.20)),
        )
    ]
    return {name: np.array([run[name] for run in runs]) for name in runs[0]} | {
        "example/grid_rates": grid_at_place_peaks(stream(seed, "remapping", 0)),
        "example/moved_maps": maps.reshape(2, -1, BINS, BINS),
        "example/active": np.array(_active_counts(maps)),
        "example/landmark_maps": np.array([cell[0].reshape(BINS, BINS) for cell in landmarks]),
        "example/peaks": np.array([cell[1] for cell in landmarks]),
    }
