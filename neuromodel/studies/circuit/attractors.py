"""Measurements of the grid and vector attractors, for one seed."""

import warnings

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.io.recording import Spikes
from neuromodel.io.runs.run import Run
from neuromodel.measures.decoding import coherence, decode_position, decode_vector, track_bump
from neuromodel.measures.rate_maps import rate_maps
from neuromodel.studies.circuit.protocols import DASH, REPLAY_SPEEDS, WALKING_SPEEDS

THETA_CYCLE = 0.125


def sheets(run: Run) -> list[tuple[Spikes, int]]:
    """Each attractor's spikes, and whether its bump moves with the animal (1) or against it (-1)."""
    return [(run.spikes(name), 1) for name in run.names("grid")] + [(run.spikes("goal_attractor"), -1)]


def opexebo_scores(run: Run, module: int, cells: int = 12) -> tuple[Floats, Floats]:
    """The gridness of some cells by an independent library, and their spacings over the setting."""
    from opexebo import analysis  # An optional extra.

    spikes = run.spikes(f"grid_{module}")
    spikes = spikes.select(np.random.default_rng(0).permutation(spikes.cell_count)[:cells])
    maps = rate_maps(spikes, run.behaviour, run.epochs("explore"), run.arena)
    with warnings.catch_warnings(action="ignore"):
        scores = [
            analysis.grid_score(analysis.autocorrelation(np.ma.masked_invalid(rates))) for rates in maps.rates
        ]
    spacings = np.array([stats["grid_spacing"] for _, stats in scores]) * maps.bin_size
    return np.array([score for score, _ in scores]), spacings / spikes.population.cells["spacing"][0]


def integration_errors(run: Run) -> tuple[Floats, Floats, Floats]:
    """Errors over time: of the position decoded from all modules, of each module alone, and of the goal
    vector."""
    start, stop = run.epochs("explore")[0]
    times = np.arange(start, stop - THETA_CYCLE, THETA_CYCLE)
    truth = run.behaviour.at(times)
    grids = [run.spikes(name) for name in run.names("grid")]
    position = decode_position(grids, run.arena, times, THETA_CYCLE)
    modules = np.array([truth[0] + track_bump(grid, times, THETA_CYCLE) for grid in grids])
    vector = run.goal - decode_vector(run.spikes("goal_vector"), times, THETA_CYCLE)
    first, second, third = (
        np.linalg.norm(decoded - truth, axis=-1) for decoded in (position, modules, vector)
    )
    return first, second, third


def walking_gains(run: Run) -> Floats:
    """Bump speed over commanded speed, shape (speeds, sheets), fitted to the middle of each leg."""
    legs = 0.7 / np.repeat(WALKING_SPEEDS, 2)
    starts = run.epochs("explore")[0, 0] + np.cumsum(legs) - legs
    gains = []
    for spikes, sign in sheets(run):
        for start, duration in zip(starts, legs, strict=True):
            times = np.arange(start + 0.1, start + duration - 0.1, 0.025)
            gains.append(_gain(sign * track_bump(spikes, times, THETA_CYCLE), run.behaviour.at(times)))
    return np.reshape(gains, (-1, len(WALKING_SPEEDS), 2)).mean(axis=2).T


def dash_errors(run: Run) -> Floats:
    """How far each bump is from where it began, half a second after a dash out and back."""
    stop = run.epochs("explore")[0, 1]
    times = np.arange(stop - 1.4 / DASH, stop + 0.5, 0.025)
    moved = np.diff(run.behaviour.at(times[[0, -1]]), axis=0)[0]
    return np.array([np.hypot(*(sign * track_bump(s, times, 0.05)[-1] - moved)) for s, sign in sheets(run)])


def replay_gains(run: Run) -> Floats:
    """The same in replay, fitted to the whole of each event, turns included."""
    gains = []
    for spikes, sign in sheets(run):
        for start, stop in run.epochs("replay"):
            times = np.arange(start + 0.005, stop - 0.004, 0.005)
            gains.append(_gain(sign * track_bump(spikes, times, 0.01), run.imagined.at(times)))
    return np.reshape(gains, (len(sheets(run)), len(REPLAY_SPEEDS), -1)).mean(axis=2).T


def return_errors(run: Run) -> Floats:
    """How far each bump is, 150 ms after a replay, from where it was before: shape (sheets, events)."""
    return np.array(
        [
            [
                np.hypot(*track_bump(spikes, np.array([start - 0.08, stop + 0.15]), 0.08)[1])
                for start, stop in events
            ]
            for events in [run.epochs("replay")]
            for spikes, _ in sheets(run)
        ]
    )


def holding(run: Run) -> tuple[Floats, Floats]:
    """At the end of a rest with no cue, each bump's coherence, and how far it has drifted."""
    times = np.arange(1.1, run.duration - 0.1, 0.2)
    return (
        np.array([coherence(spikes, times, 0.2)[-1] for spikes, _ in sheets(run)]),
        np.array([np.hypot(*track_bump(spikes, times, 0.2)[-1]) for spikes, _ in sheets(run)]),
    )


def _gain(decoded: Floats, commanded: Floats) -> float:
    decoded, commanded = decoded - decoded.mean(axis=0), commanded - commanded.mean(axis=0)
    return float((decoded * commanded).sum() / (commanded**2).sum())
