"""Checks of the analysis on data whose truth is known. Each gives, for one seed, a count and its total."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from neuromodel._util.seeds import stream
from neuromodel.compare.changes import map_change
from neuromodel.compare.co_replay import co_replay
from neuromodel.compare.content import score_content
from neuromodel.compare.predictions import PREDICTORS, reversed_path
from neuromodel.io.readers.loading import RUN_DEFAULTS, read_recording
from neuromodel.io.readers.runs import from_run
from neuromodel.io.recording import Recording
from neuromodel.io.runs.run import Run
from neuromodel.measures.replay.detection import find_candidates, find_replay
from neuromodel.measures.replay.planted import found_among, plant, scatter, stay
from neuromodel.planners import PLANNERS, Planner
from neuromodel.settings.analysis import Analysis
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.loading import load_experiment
from neuromodel.simulation import simulate
from neuromodel.studies.analysis import protocols
from neuromodel.studies.analysis.synthetic import synthetic_population, unrelated_replay

FIRST_SEED = 100
"""The analysis was designed on seeds below this."""

RUNS: dict[str, tuple[Callable[[], Experiment], dict[str, bool]]] = {
    "pausing": (protocols.pausing, {}),
    "shortcut": (partial(load_experiment, "shortcut"), {}),
    "scrambled": (partial(protocols.pausing, 8, 10), {"controls.scramble": True}),
    "home": (protocols.home_and_away, {}),
    "home-no-learning": (partial(protocols.home_and_away, learn=False), {}),
    "home-no-plasticity": (protocols.home_and_away, {"controls.plasticity": False}),
}


@dataclass(frozen=True)
class Check:
    title: str
    target: str
    seeds: int
    run: Callable[[int, Path], tuple[int, int]]
    """Takes a seed, and a folder in which to keep the circuit's runs."""
    first_seed: int = FIRST_SEED


def circuit_run(name: str, seed: int, folder: Path) -> Run:
    """A run that is already in the folder is used again."""
    experiment, settings = RUNS[name]
    return simulate(experiment(), folder / f"{name}-{seed}.h5", seed=seed, settings=settings, resume=True)


def _false(planner: Planner, clustered: bool, seed: int, folder: Path) -> tuple[int, int]:
    planted = plant(planner, 250, stream(seed, "false"), clustered=clustered, surrogates=20)
    count = find_replay(replace(planted.recording, events=planted.events)).counts["replay"]
    return count.found, count.candidates


def _detected(recording: Recording, true: np.ndarray) -> tuple[int, int]:
    found = find_replay(recording)
    return found_among(true, found.spans[found.is_replay]), len(true)


def _planted(seed: int, folder: Path) -> tuple[int, int]:
    planted = plant(PLANNERS["momentum"], 50, stream(seed, "planted"), surrogates=20)
    return _detected(planted.recording, planted.events)


def _circuit(
    name: str, seed: int, folder: Path, fields_only: bool = True, **changes: float
) -> tuple[int, int]:
    run = circuit_run(name, seed, folder)
    analysis = Analysis.model_validate({"most_cells": 200, "surrogates": 20} | RUN_DEFAULTS | changes)
    return _detected(from_run(run, analysis, fields_only=fields_only), run.epochs("replay"))


def _recovery(name: str, seed: int, folder: Path) -> tuple[int, int]:
    quick = {"shuffles": 100, "surrogates": 20, "bin_size": 0.04}
    planted = plant(PLANNERS.get(name, reversed_path), 40, stream(seed, name), **quick)  # type: ignore[arg-type]
    return score_content(find_replay(planted.recording)).ranking[0].planner == name, 1


def _significant(recording: Recording) -> tuple[int, int]:
    return map_change(find_candidates(recording)).p <= recording.analysis.alpha, 1


def _synthetic(fixed: bool, seed: int, folder: Path) -> tuple[int, int]:
    return _significant(synthetic_population(stream(seed, "synthetic"), fixed))


def _home(name: str, seed: int, folder: Path, grid: int = 0) -> tuple[int, int]:
    return _significant(protocols.with_ripples(circuit_run(name, seed, folder), grid=grid))


def _few_fixed(seed: int, folder: Path) -> tuple[int, int]:
    run, draws = circuit_run("home-no-learning", seed, folder), 6
    return sum(_significant(protocols.with_ripples(run, 400, draw))[0] for draw in range(draws)), draws


def _together(name: str, seed: int, folder: Path) -> tuple[int, int]:
    return _agreeing(read_recording(circuit_run(name, seed, folder).path))


def _unrelated(seed: int, folder: Path) -> tuple[int, int]:
    return _agreeing(unrelated_replay(stream(seed, "unrelated")))


def _agreeing(recording: Recording) -> tuple[int, int]:
    return co_replay(find_candidates(recording)).p <= recording.analysis.alpha, 1


CHECKS = {
    "unordered": Check("Unordered bursts called replay", "≤ 7%", 4, partial(_false, scatter, False)),
    "stationary": Check("Stationary bursts called replay", "≤ 7%", 4, partial(_false, stay, False)),
    "clustered": Check("The same, with spikes in pairs", "≤ 7%", 4, partial(_false, stay, True)),
    "planted": Check("Planted replays found", "≥ 90%", 4, _planted),
    "circuit": Check("The circuit's replays found, 200 cells", "≥ 70%", 5, partial(_circuit, "pausing")),
    "circuit-shortcut": Check("The same, in `shortcut`", "≥ 70%", 5, partial(_circuit, "shortcut")),
    "circuit-3sd": Check("Foraging, bursts at 3 SD", "", 5, partial(_circuit, "pausing", burst_threshold=3)),
    "circuit-any": Check(
        "Foraging, with or without a field", "", 5, partial(_circuit, "pausing", fields_only=False)
    ),
    "synthetic": Check("Map change significant: synthetic population", "all", 10, partial(_synthetic, False)),
    "fixed": Check("The same, with fixed fields", "≤ 7%", 60, partial(_synthetic, True)),
    "home": Check("Map change significant: the circuit", "all", 10, partial(_home, "home")),
    "no-learning": Check("The same, no object encoded", "chance", 10, partial(_home, "home-no-learning")),
    "no-learning-400": Check("The same, in samples of 400 cells", "≤ 7%", 10, _few_fixed),
    "no-plasticity": Check(
        "The same, with plasticity off", "chance", 10, partial(_home, "home-no-plasticity", grid=100)
    ),
    "co-replay": Check("Co-replay significant: the circuit", "all", 5, partial(_together, "pausing")),
    # The null was corrected on seeds 100 to 119.
    "scrambled": Check("The same, with scrambled replay", "chance", 20, partial(_together, "scrambled"), 120),
    "unrelated": Check("The same, Poisson cells on unrelated paths", "≤ 7%", 400, _unrelated),
    **{
        name: Check(f"Planner recovered: {name}", "≥ 80%", 10, partial(_recovery, name))
        for name in PREDICTORS
    },
}
