"""The replay that the circuit makes by itself: its ripples, where it goes, and what it is good for."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from neuromodel._util.arrays import Floats
from neuromodel._util.spans import total
from neuromodel.io.readers.runs import from_run
from neuromodel.io.runs.run import Run
from neuromodel.measures.firing import participation
from neuromodel.measures.lfp.ripples import Ripples, find_ripples
from neuromodel.measures.probes import score_probes
from neuromodel.measures.replay.candidates import overlapping
from neuromodel.measures.replay.detection import find_replay
from neuromodel.measures.replay.motion import Motion
from neuromodel.measures.replay.output import summary
from neuromodel.measures.replay.physiology import active_cells
from neuromodel.settings.analysis import Analysis
from neuromodel.studies.protocols import (
    BLIND,
    FIND_GOAL,
    REPLAY,
    RIGHT,
    TO_GOAL,
    forage,
    recall_errors,
    survey,
)
from neuromodel.studies.rows import Row
from neuromodel.studies.study import Trials
from neuromodel.world.obstacles import THIN, Obstacles

HIPPOCAMPUS = ["place", "conjunctive", "pyramidal"]
COVERED = 0.08
"""Ground within so many metres of a replay counts as covered."""
TRAVEL = 0.4


def ripples(trials: Trials) -> Iterator[Row]:
    run, asleep = forage(trials), _sleeping(trials, {})
    recording = replace(from_run(run, Analysis(most_cells=200, surrogates=300)), task=run.epochs("explore"))
    rest = np.array([[run.epochs("explore").max() + 1, run.duration]])
    awake = _found(run, rest)
    for state, found in (("rest", awake), ("sleep", _found(asleep, _span(asleep, "sleep")))):
        gaps, median = np.diff(found.peaks), np.median(found.duration)
        yield Row(f"Ripples in {state} (Hz)", len(found) / total(found.searched), target="0.3 to 1", digits=2)
        yield Row(f"– CV of their intervals, {state}", gaps.std() / gaps.mean(), target="> 0.7", digits=2)
        yield Row(f"– frequency, {state} (Hz)", np.median(found.frequency), target="140 to 200", digits=0)
        yield Row(f"– median duration, {state} (ms)", 1000 * median, target="80 to 170", digits=0)
        yield Row(
            f"– 95th percentile over that, {state}",
            np.percentile(found.duration, 95) / median,
            target="≥ 2",
            digits=2,
        )
    running = Motion.of(recording).running
    moving = overlapping(run.epochs("replay"), running).sum() / total(running)
    yield Row("Replays while running (Hz)", moving, target="< 0.01", digits=3)
    unconnected = trials.run([{"kind": "rest", "time": 30}], {"circuit.basket.mutual": 0}, ["ca3"])
    yield Row(
        "Ripples with no inhibition among basket cells (Hz)",
        len(_found(unconnected, np.array([[1, 30]]))) / 29,
        target="< 0.05",
        digits=2,
    )

    taking_part = participation(active_cells(recording, "place"), awake.spans, rest)
    yield Row(
        "Hippocampal cells that take part in a ripple (%)", 100 * taking_part.share.mean(), target="5 to 20"
    )
    yield Row("– their rate in it, over that outside", np.nanmedian(taking_part.gain), target="3 to 8")
    replayed, events = find_replay(recording), run.epochs("replay")
    far = events[[np.hypot(*np.diff(run.imagined.at(event), axis=0)[0]) >= TRAVEL for event in events]]
    yield Row(
        "Events of 40 cm found as replay, in 200 cells (%)",
        overlapping(far, replayed.spans[replayed.is_replay]),
        "percent",
        "≥ 60",
    )
    yield Row("– false positives (%)", 100 * summary(replayed)["false_positive_rate"], target="≤ 7")


def silencing(trials: Trials) -> Iterator[Row]:
    phases = [FIND_GOAL, {"kind": "rest", "time": 60}, {"kind": "probe", "count": 6}]
    for name, delay, target in (("at each ripple's onset", 0.0, "≤ 35"), ("400 ms later", 0.4, "≥ 85")):
        pulse = {"cells": HIPPOCAMPUS, "firing": "release", "phases": [1], "delay": delay, "duration": 0.15}
        run = trials.run(phases, {"interventions": [pulse]}, ())
        yield Row(f"Probes that succeed, silenced {name} (%)", score_probes(run).success, "percent", target)


def walls(trials: Trials) -> Iterator[Row]:
    """The agent walks the arena, finds the goal, and replays there. Only the goal is ever sensed as an
    object."""
    walk = {"kind": "explore", "time": 90, **BLIND}
    lesions: list[list[str]] = [[], ["boundary"], ["place"]]
    phases = [walk, TO_GOAL, *(REPLAY | {"count": 20, "silence": cells, "learn": False} for cells in lesions)]
    settings = {"world.walls": [0.6], "world.speed": 0.3, "controls.wall_cells": False}
    run = trials.run(phases, settings, ())
    events = np.array_split(run.epochs("replay")[-20 * len(lesions) :], len(lesions))
    for own, name, target in zip(events, ("", "boundary", "place"), ("≤ 5", "≥ 20", "≥ 20"), strict=True):
        for barrier, lines in (("the wall", run.arena.walls), ("a border", run.arena.borders)):
            label = f"Replays that cross {barrier}{f', {name} cells silent' * bool(name)} (%)"
            yield Row(label, _crossing(run, own, lines), "percent", target)


def guidance(trials: Trials) -> Iterator[Row]:
    covered = []
    for guided in (True, False):
        run = trials.run([TO_GOAL, REPLAY | {"count": 20}], {"controls.guidance": guided}, ())
        covered.append(
            100 * np.mean(KDTree(run.imagined.positions).query(run.arena.lattice(0.02))[0] < COVERED)
        )
    yield Row("Ground covered by 20 replays at a new goal (%)", covered[0])
    yield Row("– with the memory's influence cut (%)", covered[1])
    yield Row("– the difference (points)", covered[0] - covered[1], target="> 0")


def sleep(trials: Trials) -> Iterator[Row]:
    slept, control = (
        recall_errors(_sleeping(trials, circuit), "survey") for circuit in ({}, {"ca3.sleep_bias": 0.3})
    )
    yield Row("Places recalled after sleep (%)", slept <= RIGHT, "percent")
    yield Row("– after sleep with no ripples (%)", control <= RIGHT, "percent")
    yield Row("– points gained", np.mean(slept <= RIGHT) - np.mean(control <= RIGHT), "points", "> 0")
    both = np.maximum(slept, control) < 100
    yield Row(
        "Fall in error, where both recall something (cm)", np.mean((control - slept)[both]), target="> 0"
    )


def _sleeping(trials: Trials, circuit: dict[str, Any]) -> Run:
    """The preset from its goal on, with a survey in place of its probes."""
    *_, follow, replay, asleep, _ = (phase.model_dump() for phase in trials.experiment("sleep").phases)
    phases, settings = survey()
    return trials.run([follow, replay, asleep | {"circuit": circuit}, phases], settings, ["goal_vector"])


def _span(run: Run, label: str) -> Floats:
    return np.array([[run.epochs(label).min(), run.epochs(label).max()]])


def _found(run: Run, still: Floats) -> Ripples:
    lfp = run.lfp()
    assert lfp
    return find_ripples(lfp, still)


def _crossing(run: Run, events: Floats, barriers: Floats) -> list[bool]:
    paths = (run.imagined.between(*event).positions for event in events)
    return [bool(Obstacles(barriers, THIN).blocks(path[:-1], np.diff(path, axis=0)).any()) for path in paths]
