"""Checks of the tests of the theory on data whose truth is known, and their power."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from neuromodel._util.seeds import stream
from neuromodel.compare.changes import map_change
from neuromodel.compare.co_replay import co_replay
from neuromodel.compare.content import score_content
from neuromodel.compare.landmark import landmark_change
from neuromodel.compare.predictions import PREDICTORS, reversed_path
from neuromodel.compare.support import Unsupported
from neuromodel.io.readers.loading import read_recording
from neuromodel.io.recording import Recording
from neuromodel.measures.replay.candidates import find_candidates
from neuromodel.measures.replay.detection import find_replay
from neuromodel.measures.replay.planted import plant
from neuromodel.planners import PLANNERS
from neuromodel.settings.description import Move
from neuromodel.studies.analysis.protocols import home_and_away, pausing, with_ripples
from neuromodel.studies.analysis.synthetic import synthetic_population, unrelated_replay
from neuromodel.studies.rows import Row
from neuromodel.studies.study import HELD_OUT, Section, Study, Trials

CELLS, EVENTS, DRAWS = (100, 200, 400, 800, 1600), (10, 20, 30), 3


def planners(trials: Trials) -> Iterator[Row]:
    quick = {"shuffles": 100, "surrogates": 100, "bin_size": 0.04}
    for name in PREDICTORS:
        made = plant(PLANNERS.get(name, reversed_path), 40, stream(trials.seed, name), **quick)  # type: ignore[arg-type]
        first = None
        with suppress(Unsupported):
            first = score_content(find_replay(made.recording)).ranking[0].planner
        yield _once(f"The generating planner ranks first: `{name}`", first == name, "≥ 80")


def synthetic_change(trials: Trials) -> Iterator[Row]:
    if trials.seed in HELD_OUT:
        learning = synthetic_population(stream(trials.seed, "synthetic"))
        yield _once("Significant on the paper's synthetic population", _changed(learning), "≥ 100")
    fixed = synthetic_population(stream(trials.seed, "synthetic"), fixed=True)
    yield _once("– with fixed fields", _changed(fixed), "≤ 7")


def circuit_change(trials: Trials) -> Iterator[Row]:
    run, rigid = trials.run(home_and_away()), trials.run(home_and_away(), {"controls.plasticity": False})
    yield _once("Significant on the circuit, 3,000 cells", _changed(with_ripples(run)), "≥ 100")
    yield _once("– with plasticity off", _changed(with_ripples(rigid, grid=100)))


def circuit_null(trials: Trials) -> Iterator[Row]:
    """The circuit's cells share their inputs, and with no object encoded there is nothing to find."""
    run = trials.run(home_and_away(learn=False))
    yield _once(
        "Rate-map change is significant with no object encoded, 3,000 cells",
        _changed(with_ripples(run)),
        "≤ 7",
    )
    changed, aligned = [], []
    for draw, angle in enumerate(np.linspace(0, np.pi, 6, endpoint=False)):
        new, middle = 0.5 + 0.3 * np.array([np.cos(angle), np.sin(angle)]), run.behaviour.times.mean()
        sample = replace(with_ripples(run, 400, draw), move=Move(old=(0.5, 0.5), new=tuple(new), time=middle))
        changed.append(_changed(sample))
        aligned.append(landmark_change(find_candidates(sample)).p <= sample.analysis.alpha)
    yield Row("– the same, in six samples of 400 cells (%)", changed, "percent", "≤ 7")
    yield Row("Change follows a landmark that never moved, in those samples (%)", aligned, "percent", "≤ 7")


def circuit_co_replay(trials: Trials) -> Iterator[Row]:
    """The null was corrected on scrambled runs of seeds 100 to 119."""
    if trials.seed < 120:
        name, target, run = "Significant on the circuit", "≥ 100", trials.run(pausing())
    else:
        name, target, run = (
            "– with scrambled replay",
            "",
            trials.run(pausing(8, 10), {"controls.scramble": True}),
        )
    yield _once(name, _agreeing(read_recording(run.path)), target)


def unrelated_co_replay(trials: Trials) -> Iterator[Row]:
    recording = unrelated_replay(stream(trials.seed, "unrelated"))
    yield _once("Significant on Poisson cells that replay unrelated paths", _agreeing(recording), "≤ 7")


def power(trials: Trials) -> Iterator[Row]:
    """Random samples of the cells, and of the replays at the goal with twice as many elsewhere.

    Both are counted before any inclusion rule, as in planning an experiment. A skipped test is a miss.
    """
    replays = (run := trials.run(home_and_away())).epochs("replay")
    gaps = np.linalg.norm(run.behaviour.at(replays[:, 0]) - run.goal, axis=1)
    for cells in CELLS:
        significant = np.zeros((len(EVENTS), DRAWS))
        for draw in range(DRAWS):
            recording, rng = with_ripples(run, cells, draw), stream(draw, "power", cells)
            at_goal = gaps < recording.analysis.goal_radius
            home, away = rng.permutation(replays[at_goal]), rng.permutation(replays[~at_goal])
            for index, events in enumerate(EVENTS):
                sample = np.unique(np.vstack([home[:events], away[: 2 * events]]), axis=0)
                with suppress(Unsupported):
                    significant[index, draw] = _changed(replace(recording, events=sample))
        for events, found in zip(EVENTS, significant, strict=True):
            label = f"{events} replays"
            yield Row(
                f"Power with {cells:,} cells and {label} (%)",
                found,
                "percent",
                digits=0,
                label=label,
                x=cells,
            )


def _once(name: str, outcome: bool, target: str = "") -> Row:
    return Row(f"{name} (% of runs)", [outcome, 1], "proportion", target)


def _changed(recording: Recording) -> bool:
    return map_change(find_candidates(recording)).p <= recording.analysis.alpha


def _agreeing(recording: Recording) -> bool:
    return co_replay(find_candidates(recording)).p <= recording.analysis.alpha


STUDY = Study(
    "compare",
    "Checks of the tests of the theory",
    "Each test on data in which its effect is written in or left out. They were designed on seeds below 100.",
    [
        Section("planners", "Telling planners apart", planners),
        Section(
            "change-synthetic", "Rate-map change in a synthetic population", synthetic_change, range(100, 130)
        ),
        Section("change-circuit", "Rate-map change in the circuit", circuit_change),
        Section("change-null", "The circuit with no object encoded", circuit_null, range(100, 120)),
        Section(
            "co-replay", "Co-replay in the circuit", circuit_co_replay, [*range(100, 105), *range(120, 130)]
        ),
        Section("unrelated", "Co-replay where there is none", unrelated_co_replay, range(100, 200)),
        Section("power", "How many cells and events", power, axes=("power at 5% (%)", "cells recorded")),
    ],
)
