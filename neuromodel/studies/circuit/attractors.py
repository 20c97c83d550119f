"""The grid and vector attractors: their fields, and how well they hold and move a bump."""

import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from unittest.mock import patch

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.files import writing
from neuromodel.experiment.protocol import lay_out
from neuromodel.io.recording import Spikes
from neuromodel.io.runs.run import Run
from neuromodel.measures.anchored import ANCHORED, anchored_times
from neuromodel.measures.decoding import coherence, decode_position, decode_vector, track_bump
from neuromodel.measures.rate_maps import rate_maps
from neuromodel.settings.scaling import grid_spacing
from neuromodel.studies.protocols import BLIND, FIND_GOAL, NOTHING_RECALLED, forage
from neuromodel.studies.rows import Row
from neuromodel.studies.study import Trials

END = 16
"""The theta cycles at the end of a walk in which its error is taken."""
WALKING_SPEEDS, DASH, REPLAY_SPEEDS = (0.05, 0.1, 0.2, 0.4, 0.7), 1.5, (2.0, 3.5, 5.0, 6.0)
LEG, REPLAYS_PER_SPEED = 0.7, 6
RAT_BOX_FITS = 0.6
"""Modules of a wider spacing, in metres, are scored in a box three spacings wide."""
WALK = {"kind": "explore", **BLIND}
FEW_CELLS = {"record.sheet_cells": 60}


def grids(trials: Trials) -> Iterator[Row]:
    grid = trials.experiment([FIND_GOAL]).circuit.grid
    finest = grid.spacing or grid_spacing(1)
    for module in range(grid.modules):
        if (spacing := finest * grid.ratio**module) < RAT_BOX_FITS:
            run = forage(trials)
        else:
            box = {"world.size": [3 * spacing] * 2, "world.speed": 0.45, "duration": round(220 * spacing)}
            run = trials.run([WALK], box | FEW_CELLS | {"circuit.grid.spacing": finest}, [f"grid_{module}"])
        scores, spacings = opexebo_scores(run, module)
        label = f"{100 * spacing:.0f} cm module"
        yield Row(f"Gridness, {label}", scores, "median", "≥ 0.9", 3)
        yield Row(f"Spacing, {label} (% of setting)", 100 * spacings, "median", "95 to 105")


def integration(trials: Trials) -> Iterator[Row]:
    alone = {"duration": 60, "world.path": "rat", "controls.plasticity": False, "controls.replay": False}
    position, modules, vector = _errors(_from_goal(trials, [WALK], alone))
    yield Row("Error after 60 s with no cue, grid (cm)", np.median(position[-END:]), "median", "≤ 8")
    yield Row("– the worst module alone (cm)", np.median(modules[:, -END:], axis=1), "median", ideal=0)
    yield Row("– vector (cm)", np.median(vector[-END:]), "median", "≤ 16")


def holding(trials: Trials) -> Iterator[Row]:
    held, drift = _at_rest(trials, 10, {})
    yield Row("Coherence after 10 s with no cue, worst sheet", held, "mean", "≥ 0.7", 3, ideal=1)
    yield Row("– drift (cm)", drift, "median", "≤ 6.5", ideal=0)
    shuffled, _ = _at_rest(trials, 1, {"circuit.sheets.synapses": "shuffled"})
    yield Row("– coherence with shuffled weights", shuffled, "mean", "≤ 0.2", 3, ideal=0)


def speeds(trials: Trials) -> Iterator[Row]:
    """Out and back along a line at each walking speed and at a dash, then replays at each replay speed."""
    heading = np.random.default_rng(trials.seed).uniform(0, 2 * np.pi)
    ends = 0.5 + np.outer([-LEG / 2, LEG / 2], [np.cos(heading), np.sin(heading)])
    legs = LEG / np.repeat([*WALKING_SPEEDS, DASH], 2)
    path = trials.folder / "inputs" / f"speeds-{trials.seed}.npz"
    with writing(path, overwrite=True) as draft, draft.open("wb") as file:
        np.savez(file, t=np.cumsum([0, *legs]), pos=ends[np.arange(len(legs) + 1) % 2])
    replays = [
        {"kind": "replay", "planner": "coverage", "speed": v, "count": REPLAYS_PER_SPEED, **BLIND}
        for v in REPLAY_SPEEDS
    ]
    phases = [WALK, {"kind": "rest", **BLIND}, *replays]
    run = _from_goal(trials, phases, {"world.path": str(path), "controls.plasticity": False})
    integrators, sweepers = _sheets(run, walking=True), _sheets(run, walking=False)
    events = run.epochs("replay")[-REPLAYS_PER_SPEED * len(REPLAY_SPEEDS) :]  # Not the ripples of the rest.
    stops = run.epochs("explore")[0, 0] + legs.cumsum()

    walks = [np.arange(stop - leg + 0.1, stop - 0.1, 0.025) for stop, leg in zip(stops, legs, strict=True)]
    replayed = [np.arange(start + 0.005, stop - 0.004, 0.005) for start, stop in events]
    for label, tried, stretches, window, commanded, sheets in (
        ("Behaving", WALKING_SPEEDS, walks[:-2], 0.05, run.behaviour, integrators),
        ("In replay", REPLAY_SPEEDS, replayed, 0.01, run.imagined, sweepers),
    ):
        gains = [
            sign * _gain(track_bump(s, t, window), commanded.at(t)) for s, sign in sheets for t in stretches
        ]
        name = f"{label}, worst sheet and speed of {tried[0]:g}–{tried[-1]:g} m/s (% of command)"
        yield Row(
            name, 100 * np.reshape(gains, (len(sheets) * len(tried), -1)), "mean", "95 to 105", ideal=100
        )

    stop = run.epochs("explore")[0, 1]
    times = np.arange(stop - 2 * LEG / DASH, stop + 0.5, 0.025)
    moved = np.diff(run.behaviour.at(times[[0, -1]]), axis=0)[0]
    dashed = [100 * np.hypot(*(sign * track_bump(s, times, 0.05)[-1] - moved)) for s, sign in integrators]
    yield Row(f"Error after a dash at {DASH} m/s, worst sheet (cm)", dashed, "median", "≤ 5", ideal=0)
    around = events + np.array([-0.08, 0.15])
    returned = [[100 * np.hypot(*track_bump(s, times, 0.08)[1]) for times in around] for s, _ in sweepers]
    yield Row("Return after a replay with no cue, worst sheet (cm)", returned, "median", "≤ 8", ideal=0)


def opexebo_score(rates: Floats) -> tuple[float, dict[str, Any]]:
    """A rate map's gridness and statistics, by an independent library."""
    from opexebo import analysis  # An optional extra.

    # It takes the int of an array with one entry, which NumPy no longer allows.
    module = sys.modules["opexebo.analysis.grid_score"]
    radius = module._findCentreRadius
    with (
        patch.object(module, "_findCentreRadius", lambda *args, **more: np.squeeze(radius(*args, **more))),
        warnings.catch_warnings(action="ignore"),
    ):
        return analysis.grid_score(analysis.autocorrelation(np.ma.masked_invalid(rates)))


def opexebo_scores(run: Run, module: int, cells: int = 12) -> tuple[Floats, Floats]:
    """The gridness of some cells, and their spacings over the setting."""
    spikes = run.spikes(f"grid_{module}")
    spikes = spikes.select(np.random.default_rng(0).permutation(spikes.cell_count)[:cells])
    maps = rate_maps(spikes, run.behaviour, run.epochs("explore"), run.arena)
    scores = [opexebo_score(rates) for rates in maps.rates]
    spacings = np.array([stats["grid_spacing"] for _, stats in scores]) * maps.bin_size
    return np.array([score for score, _ in scores]), spacings / spikes.population.cells["spacing"][0]


def _from_goal(
    trials: Trials,
    phases: Sequence[Any],
    settings: Mapping[str, Any],
    record: Sequence[str] = ("grid", "integrator", "goal_attractor", "goal_vector"),
) -> Run:
    """The goal is at the start, and is sensed only there. There is no position cue unless it is asked for."""
    phases = [{"kind": "rest", "time": 1.0}, *phases]
    settings = {"controls.position_cue": False, "record.sheet_cells": 16_384, **settings}
    start = lay_out(trials.experiment(phases, settings)).route.positions[0]
    return trials.run(phases, settings | {"world.goal": start.tolist()}, record)


def _sheets(run: Run, walking: bool) -> list[tuple[Spikes, int]]:
    """The spikes of each integrator, or else each sweeper, and whether its bump moves with the animal (1) or
    against it (-1)."""
    *grids, vector = (
        [f"{name}_integrator" for name in (*run.names("grid"), "goal")]
        if walking
        else [*run.names("grid"), "goal_attractor"]
    )
    return [(run.spikes(name), 1) for name in grids] + [(run.spikes(vector), -1)]


def _cycles(run: Run) -> tuple[Floats, Floats]:
    """One time in each theta cycle of the walk, and where the agent is then."""
    times = anchored_times(run, run.epochs("explore"))
    return times, run.behaviour.at(times)


def vector_errors(run: Run) -> Floats:
    """In centimetres, in each theta cycle of walking from when the vector cells first fire."""
    times, truth = _cycles(run)
    lit = times > run.spikes("goal_vector").times[0]
    times, truth = times[lit], truth[lit]
    decoded = run.goal - decode_vector(run.spikes("goal_vector"), times, ANCHORED)
    return 100 * np.fmin(np.linalg.norm(decoded - truth, axis=-1), NOTHING_RECALLED)


def _errors(run: Run) -> tuple[Floats, ...]:
    """In centimetres, over time: of the position from all modules, of each alone, and of the goal vector."""
    (times, truth), grids = _cycles(run), [run.spikes(name) for name in run.names("grid")]
    position = decode_position(grids, run.arena, times, ANCHORED)
    modules = np.array([truth[0] + track_bump(grid, times, ANCHORED) for grid in grids])
    errors = (np.linalg.norm(decoded - truth, axis=-1) for decoded in (position, modules))
    return *(100 * np.fmin(error, NOTHING_RECALLED) for error in errors), vector_errors(run)


def _at_rest(trials: Trials, time: float, settings: Mapping[str, Any]) -> tuple[list[float], list[float]]:
    """At the end of a rest with no cue, each bump's coherence, and how many centimetres it has drifted."""
    run = _from_goal(
        trials, [{"kind": "rest", "time": time, **BLIND}], {"controls.replay": False, **settings}
    )
    times, sheets = np.arange(1.1, run.duration - 0.1, 0.2), _sheets(run, walking=True)
    return (
        [coherence(spikes, times, 0.2)[-1] for spikes, _ in sheets],
        [100 * np.hypot(*track_bump(spikes, times, 0.2)[-1]) for spikes, _ in sheets],
    )


def _gain(decoded: Floats, commanded: Floats) -> float:
    decoded, commanded = decoded - decoded.mean(axis=0), commanded - commanded.mean(axis=0)
    return float((decoded * commanded).sum() / (commanded**2).sum())
