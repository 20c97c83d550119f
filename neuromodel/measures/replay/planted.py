"""Sessions of Poisson place cells with known events, on which the analysis can be checked."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel.io.readers import from_arrays
from neuromodel.io.recording import Recording
from neuromodel.planners import Planner, ReplayRequest
from neuromodel.world.arena import Arena
from neuromodel.world.foraging import SAMPLE, forage
from neuromodel.world.trajectory import Trajectory

WIDTH, PEAK, BACKGROUND = 0.08, 15.0, 0.1
"""The SD of a field, m; the rate at its centre and far from it, Hz."""
LASTING, STEPS, STEP_LENGTH = 0.2, 10, 0.1
"""An event of 200 ms, at 5 m/s, begins in the middle of a pause."""


@dataclass(frozen=True, eq=False)
class Planted:
    recording: Recording
    events: Floats


def bumps(points: Floats, centres: Floats, width: float) -> Floats:
    """Gaussians of peak 1, shape (points, centres)."""
    squares = np.square(points).sum(1)[:, None] + np.square(centres).sum(1) - 2 * points @ centres.T
    return np.exp(-squares / (2 * width**2))


def poisson(times: Floats, rates: Floats, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """Spikes for ``rates`` of shape (times, cells), each held for one sample."""
    counts = rng.poisson(rates * SAMPLE)
    samples, cells = (np.repeat(index, counts[counts > 0]) for index in np.nonzero(counts))
    return times[samples] + rng.uniform(-SAMPLE / 2, SAMPLE / 2, len(samples)), cells


def trains(parts: list[tuple[Floats, Ints]]) -> dict[int, Floats]:
    times, cells = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = np.argsort(cells, kind="stable")
    names, firsts = np.unique(cells[order], return_index=True)
    return dict(zip(names.tolist(), np.split(times[order], firsts[1:]), strict=True))


def phases_of(spikes: float, rng: np.random.Generator) -> Floats:
    """When an event's spikes come, from 0 to 1. Their rate rises and falls."""
    return rng.beta(1.5, 1.5, rng.poisson(spikes))


def burst(
    start: float, pause: float, phases: Floats, rates: Floats, rng: np.random.Generator, copies: int = 1
) -> list[tuple[Floats, Ints]]:
    """An event, and the background in the pause around it. Each spike's cell is drawn by its row of rates."""
    cells, sums = rates.shape[1], np.cumsum(rates, axis=1)
    fired = (sums < rng.random((len(sums), 1)) * sums[:, -1:]).sum(axis=1)
    quiet = rng.poisson(BACKGROUND * cells * pause)
    background = start + pause * rng.uniform(-0.5, 0.5, quiet), rng.integers(cells, size=quiet)
    return [*((start + LASTING * phases + 0.005 * copy, fired) for copy in range(copies)), background]


def stay(request: ReplayRequest, rng: np.random.Generator) -> Floats:
    """A stationary burst, anywhere."""
    return request.arena.uniform(rng, 1)


def scatter(request: ReplayRequest, rng: np.random.Generator) -> Floats:
    """An unordered burst: each spike stands for another place."""
    return request.arena.uniform(rng, 1000)


def plant(
    planner: Planner,
    count: int,
    rng: np.random.Generator,
    *,
    cells: int = 100,
    spikes: int = 60,
    duration: float = 400.0,
    pause: float = 3.0,
    clustered: bool = False,
    **analysis: Any,
) -> Planted:
    """An animal forages in a 1 m box, and pauses ``count`` times in the second half for one event each.

    The population rate of an event rises and falls. If ``clustered``, cells fire pairs of spikes 5 ms apart
    in it, as pyramidal cells do.
    """
    arena = Arena()
    route, centres = forage(arena, duration, rng), arena.uniform(rng, cells)
    parts = [poisson(route.times, BACKGROUND + PEAK * bumps(route.positions, centres, WIDTH), rng)]
    goal, stops = route.at(duration / 4), np.linspace(duration / 2, duration, count, endpoint=False)
    parts[0] = parts[0][0] + pause * np.searchsorted(stops, parts[0][0]), parts[0][1]
    starts = stops + pause * (np.arange(count) + 0.5)
    replayed: list[Floats] = []
    for stop, start in zip(stops, starts, strict=True):
        walked = route.between(0, stop).positions
        path = planner(
            ReplayRequest(arena, route.at(stop), STEPS, STEP_LENGTH, goal, walked, (*replayed,)), rng
        )
        replayed.append(path)
        phases = phases_of(spikes / (1 + clustered), rng)
        places = Trajectory(np.linspace(0, 1, len(path)), path).at(phases)
        parts += burst(
            start, pause, phases, BACKGROUND + PEAK * bumps(places, centres, WIDTH), rng, 1 + clustered
        )
    times = np.arange(0, duration + pause * count, SAMPLE)
    pauses = (starts[:, None] + [-pause / 2, pause / 2]).ravel()
    on_route = np.interp(times, [0, *pauses, duration + pause * count], [0, *np.repeat(stops, 2), duration])
    recording = from_arrays(
        trains(parts),
        times,
        route.at(on_route),
        units_per_metre=1,
        name="planted events",
        world={"goals": [goal.tolist()]},
        analysis=analysis,
    )
    return Planted(recording, starts[:, None] + [0, LASTING])


def found_among(true: Floats, found: Floats) -> int:
    """How many of the true events overlap one that was found."""
    return int(((found[:, 0] < true[:, 1:]) & (found[:, 1] > true[:, :1])).any(axis=1).sum())
