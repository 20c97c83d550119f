"""Poisson populations whose effect is written in or left out: that of Bakermans et al. (2025), and one of
grid and object-vector cells."""

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.torus import square_lattice
from neuromodel.io.readers import from_arrays
from neuromodel.io.recording import Recording
from neuromodel.measures.replay.planted import bumps, poisson, trains
from neuromodel.world.arena import Arena
from neuromodel.world.foraging import SAMPLE, forage, wander

ARENA, HOME = Arena(high=np.full(2, 2.0)), np.array([0.86, 0.82])
BIN, PEAK, REPLAYS, POINTS, STEP = 0.04, 20.0, 100, 20, 0.005
PLACE_CELLS = 400
PAUSE = 1.5
"""Seconds on each side of a replay for which the animal is put at its start."""


def rate_tables(rng: np.random.Generator) -> Floats:
    """10 grid cells times 40 sensory cells, then times 20 vector cells: shape (600, bins), Hz."""
    points, angles = ARENA.lattice(BIN), np.radians([6, 66])
    vertices = square_lattice(np.arange(-4.0, 5)) @ (1.2 * np.column_stack([np.cos(angles), np.sin(angles)]))
    grids = np.array(
        [bumps(points, vertices + phase, 0.2).sum(axis=1) for phase in rng.uniform(0, 1.2, (10, 2))]
    )
    vectors = rng.uniform(0, 2, 20) * np.exp(2j * np.pi * rng.random(20))
    sensory = bumps(points, ARENA.uniform(rng, 40), 0.2).T
    vector = bumps(points, HOME + np.column_stack([vectors.real, vectors.imag]), 0.155).T
    products = [(grids[:, None] * other).reshape(-1, len(points)) for other in (sensory, vector)]
    return np.vstack([PEAK * product / product.max() for product in products])


def synthetic_population(
    rng: np.random.Generator, fixed: bool = False, duration: float = 3000.0
) -> Recording:
    """A landmark cell gains its field with its first spike in a replay from home, and every fourth starts
    there. If ``fixed``, every field is there from the start."""
    rates, route = rate_tables(rng), forage(ARENA, duration, rng)
    born = np.where(fixed | (np.arange(len(rates)) < PLACE_CELLS), 0, np.inf)
    positions, running = route.positions.copy(), np.ones(len(route.times), bool)
    starts, parts = np.linspace(10, duration - 1, REPLAYS), []
    for index, start in enumerate(starts):
        line = _line(index % 4 == 0, rng)
        cells, points = np.nonzero(rng.poisson(0.025 * rates[:, _bins(line)]))
        if index % 4 == 0:
            born[cells] = np.minimum(born[cells], start)
        parts.append(np.array([start + STEP * (points + 0.5), cells])[:, born[cells] <= start])
        pause = np.abs(route.times - start) < PAUSE
        # With a tracker's jitter: a position that freezes and then jumps is taken for a lost one.
        positions[pause], running[pause] = line[0] + rng.normal(0, 1e-4, (pause.sum(), 2)), False
    in_replay, replay_cells = np.hstack(parts)
    times, bins, trains = route.times[running], _bins(route.positions[running]), {}
    for cell, own in enumerate(rates):
        expected = np.cumsum(own[bins]) * SAMPLE
        fired = times[np.searchsorted(expected, rng.uniform(0, expected[-1], rng.poisson(expected[-1])))]
        fired += rng.uniform(-SAMPLE / 2, SAMPLE / 2, len(fired))
        trains[cell] = np.append(fired[fired > born[cell]], in_replay[replay_cells == cell])
    return from_arrays(
        trains,
        route.times,
        positions,
        units_per_metre=1,
        name="synthetic population",
        world={"goals": [HOME.tolist()]},
        epochs={"events": (starts[:, None] + [0, POINTS * STEP]).tolist()},
        analysis={"bin_size": BIN, "most_cells": len(rates)},
    )


def unrelated_replay(rng: np.random.Generator, events: int = 40, cells: int = 180) -> Recording:
    """Place, grid and vector cells, all with single fields, replay three unrelated paths from the animal.

    They share their start, speed and duration, and each event covers only a random part of its replay.
    """
    arena, kinds = Arena(), np.arange(cells) % 3
    route, centres, here = forage(arena, 200, rng), arena.uniform(rng, cells), arena.uniform(rng, 1)[0]
    parts, spans = [poisson(route.times, 0.1 + 15 * bumps(route.positions, centres, 0.07), rng)], []
    for start in 202 + np.arange(events):
        steps = rng.integers(6, 16)
        for kind in range(3):
            path = wander(arena, here, np.full(steps - 1, 4 * SAMPLE), 0.7, rng)
            rates = 200 * bumps(path, centres, 0.07) * (kinds == kind)
            parts.append(poisson(start + SAMPLE * np.arange(steps), rates, rng))
        length = rng.uniform(0.06, steps * SAMPLE)
        spans.append(start + rng.uniform(0, steps * SAMPLE - length) + np.array([0, length]))
    resting = np.arange(201, 203 + events, 0.1)
    return from_arrays(
        trains(parts),
        np.append(route.times, resting),
        np.vstack([route.positions, np.tile(here, (len(resting), 1))]),
        units_per_metre=1,
        grid=tuple(np.flatnonzero(kinds == 1)),
        vector=tuple(np.flatnonzero(kinds == 2)),
        epochs={"events": np.array(spans).tolist()},
        analysis={"bin_size": BIN},
    )


def _bins(points: Floats) -> np.ndarray:
    side = round(ARENA.size[0] / BIN)
    return np.asarray(np.minimum((points / BIN).astype(int), side - 1) @ [side, 1])


def _line(home: bool, rng: np.random.Generator) -> Floats:
    """50 to 250 cm, cut at the border and, unless it starts there, 30 cm from home."""
    while True:
        start, angle = HOME if home else ARENA.uniform(rng, 1)[0], rng.uniform(0, 2 * np.pi)
        line = start + np.linspace(0, rng.uniform(0.5, 2.5), POINTS)[:, None] * [np.cos(angle), np.sin(angle)]
        allowed = ARENA.contains(line) & (home | (np.linalg.norm(line - HOME, axis=1) > 0.3))
        if allowed[0]:
            return line[np.logical_and.accumulate(allowed)]
