"""Sessions on a maze, with directional place cells and known events."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel.io.readers import from_arrays
from neuromodel.io.recording import TrackGraph
from neuromodel.measures.replay.planted import (
    BACKGROUND,
    LASTING,
    PEAK,
    WIDTH,
    Planted,
    burst,
    phases_of,
    poisson,
    trains,
)
from neuromodel.measures.replay.tracks import Route, Track
from neuromodel.world.foraging import SAMPLE


def maze(edges: str, **points: tuple[float, float]) -> TrackGraph:
    """A graph from edges written as "a-b b-c"."""
    pairs = tuple((first, second) for first, second in (edge.split("-") for edge in edges.split()))
    return TrackGraph({name: np.array(point, float) for name, point in points.items()}, pairs)


T_MAZE = maze(
    "home-fork fork-left fork-right", home=(1.1, 0.1), fork=(1.1, 1.1), left=(0.1, 1.1), right=(2.1, 1.1)
)
FIGURE_EIGHT = maze(
    "home-fork fork-a a-b b-home fork-c c-d d-home",
    **{
        "home": (0.8, 0.1),
        "fork": (0.8, 1.1),
        "a": (0.1, 1.1),
        "b": (0.1, 0.1),
        "c": (1.5, 1.1),
        "d": (1.5, 0.1),
    },
)
OTHER_WAY = 0.15
"""A cell's rate when the animal crosses its field in the other direction, as a share."""
LENGTH, SPEED = 1.2, 0.4
"""Of a replay, m; and of running, m/s."""


@dataclass(frozen=True, eq=False)
class PlantedMaze(Planted):
    """With what each event is."""

    forward: Bools
    junction: Bools
    """Whether a junction lies in its middle half."""


def plant_maze(
    graph: TrackGraph,
    count: int,
    rng: np.random.Generator,
    *,
    order: str = "replay",
    cells: int = 120,
    spikes: int = 60,
    duration: float = 400.0,
    pause: float = 3.0,
    **analysis: Any,
) -> PlantedMaze:
    """An animal runs the maze, turning back at dead ends and at half time, and rests for ``count`` events.

    A replay covers 1.2 m of any route in either direction, and half of them are played in reverse. With the
    ``order`` "stationary" an event stays at one place, and with "unordered" each spike stands for another.
    """
    fine = Track(graph, np.rint(Track.of(graph, 0.01).lengths / 0.01).astype(int))
    size, gaps = len(fine.edge), np.minimum(fine.ahead, fine.ahead.T)
    fields = np.exp(-np.square(gaps[:, rng.integers(2 * size, size=cells)] / WIDTH) / 2)
    rates = BACKGROUND + PEAK * (fields + OTHER_WAY * np.roll(fields, size, axis=0))
    times, states = _walk(fine, duration, rng)
    parts = [poisson(times, rates[states], rng)]
    starts, forward, junction = duration + pause * (np.arange(count) + 0.5), np.arange(count) % 2 == 0, []
    for start, onward in zip(starts, forward, strict=True):
        passed, crosses = _stretch(fine, fine.routes[rng.integers(len(fine.routes))], rng)
        passed = {
            "replay": passed if onward else passed[::-1],
            "stationary": passed[:1],
            "unordered": rng.integers(2 * size, size=1000),
        }[order]
        phases = phases_of(spikes, rng)
        parts += burst(start, pause, phases, rates[passed[(phases * len(passed)).astype(int)]], rng)
        junction.append(crosses)
    positions = fine.centres[states % size] + rng.normal(0, 0.005, (len(times), 2))
    epochs = {"task": [[0, duration]], "rest": [[duration, duration + pause * (count + 1)]]}
    recording = from_arrays(
        trains(parts),
        times,
        positions,
        units_per_metre=1,
        name="planted maze",
        epochs=epochs,
        analysis=analysis,
    )
    return PlantedMaze(
        replace(recording, graph=graph), starts[:, None] + [0, LASTING], forward, np.array(junction)
    )


def _walk(track: Track, duration: float, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """The state at each sample, at a speed that varies."""
    times, size = np.arange(0, duration, SAMPLE), len(track.edge)
    knots = np.arange(duration + 1)
    covered = np.cumsum(np.interp(times, knots, SPEED * rng.uniform(0.4, 1.6, len(knots)))) * SAMPLE
    steps, states = (covered / track.widths.mean()).astype(int), [0]
    onward = [np.flatnonzero((own > 0) & (own < 1.5 * track.widths.max())) for own in track.ahead]
    while len(states) <= steps[-1]:
        options = onward[states[-1]]
        turns = not len(options) or len(states) == steps[-1] // 2
        states.append((states[-1] + size) % (2 * size) if turns else options[rng.integers(len(options))])
    return times, np.array(states)[steps]


def _stretch(track: Track, route: Route, rng: np.random.Generator) -> tuple[Ints, bool]:
    """The states of a part of the route, run one way or the other, and whether it crosses a junction."""
    start, size = rng.uniform(0, max(route.passed[-1] - LENGTH, 0)), len(track.edge)
    states = (route.bins + size * route.backward)[(route.along >= start) & (route.along < start + LENGTH)]
    middle = np.abs(route.passed - start - LENGTH / 2) < LENGTH / 4
    crosses = bool((middle & route.forks).any())
    return (states if rng.random() < 0.5 else (states[::-1] + size) % (2 * size)), crosses
