"""Checks of replay detection on data whose truth is known."""

from collections.abc import Iterator
from dataclasses import replace

from neuromodel._util.arrays import Floats
from neuromodel._util.seeds import stream
from neuromodel.io.readers.loading import RUN_DEFAULTS
from neuromodel.io.readers.runs import from_run
from neuromodel.io.recording import Recording
from neuromodel.measures.replay.detection import find_replay
from neuromodel.measures.replay.planted import found_among, plant, scatter, stay
from neuromodel.planners import PLANNERS
from neuromodel.settings.analysis import Analysis
from neuromodel.studies.analysis.protocols import pausing
from neuromodel.studies.rows import Row
from neuromodel.studies.study import Section, Study, Trials


def planted(trials: Trials) -> Iterator[Row]:
    for name, planner, clustered in (
        ("Unordered bursts called replay (%)", scatter, False),
        ("Stationary bursts called replay (%)", stay, False),
        ("– with spikes in pairs", stay, True),
    ):
        made = plant(planner, 250, stream(trials.seed, "false"), clustered=clustered, surrogates=20)
        count = find_replay(replace(made.recording, events=made.events)).counts["replay"]
        yield Row(name, [count.found, count.candidates], "proportion", "≤ 7")
    made = plant(PLANNERS["momentum"], 50, stream(trials.seed, "planted"), surrogates=20)
    yield Row("Planted replays found (%)", _detected(made.recording, made.events), "proportion", "≥ 90")


def circuit(trials: Trials) -> Iterator[Row]:
    foraging = trials.run(pausing())
    for name, run, changes, fields_only, target in (
        ("The circuit's replays found while it forages, 200 cells (%)", foraging, {}, True, "≥ 70"),
        ("– with bursts at 3 SD", foraging, {"burst_threshold": 3}, True, ""),
        ("– with conjunctive cells that have no field too", foraging, {}, False, ""),
        ("– in `shortcut`", trials.run("shortcut"), {}, True, "≥ 70"),
    ):
        analysis = Analysis.model_validate({"most_cells": 200, "surrogates": 20} | RUN_DEFAULTS | changes)
        found, total = _detected(from_run(run, analysis, fields_only=fields_only), run.epochs("replay"))
        yield Row(name, found / total, "percent", target)


def _detected(recording: Recording, true: Floats) -> tuple[int, int]:
    found = find_replay(recording)
    return found_among(true, found.spans[found.is_replay]), len(true)


STUDY = Study(
    "replay",
    "Checks of replay detection",
    "Detection on data whose truth is known. The analysis was designed on seeds below 100.",
    [
        Section("planted", "Planted events", planted, range(100, 104)),
        Section("circuit", "The circuit's replays", circuit, range(100, 105)),
    ],
)
