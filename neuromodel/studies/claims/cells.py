"""The claims about cells, and about how much their memory can bear."""

from collections.abc import Iterator

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.seeds import stream
from neuromodel._util.spans import within
from neuromodel.io.runs.run import Run
from neuromodel.measures.co_replay import CONJUNCTIVE_LAG, WINDOW, grid_position
from neuromodel.measures.fields import mean_by_cell
from neuromodel.measures.moved_fields import moved_fields
from neuromodel.measures.remapping import remapping
from neuromodel.studies.paper.remapping import conjunctive_remapping
from neuromodel.studies.protocols import (
    BLIND,
    CLEARED,
    MEMORY,
    SCRIPTED,
    TO_GOAL,
    disagreement,
    recall_errors,
)
from neuromodel.studies.rows import Row
from neuromodel.studies.study import Trials

LOST = (0.0, 0.2, 0.4, 0.6, 0.8)
LARGE_SIDE = 4.0
SURVEY = {"kind": "survey", "spacing": 0.25, **BLIND}


def moved(trials: Trials) -> Iterator[Row]:
    found = moved_fields(trials.run("moved-landmark"))
    unreplayed = moved_fields(trials.run("moved-landmark", {"controls.replay": False}))
    assert found and unreplayed
    centres, (old, new) = found.after.centres[found.gained], found.vectors
    own = found.spikes.population.cells["channel_vector"][found.gained]
    replayed, rng = found.replayed[found.gained], stream(trials.seed, "other cells")
    for name, control, measured, true, target in (
        ("New field to where the cell first burst in replay", "spikes", centres, replayed, "≤ 10"),
        ("New field to the vector that the cell has always had", "vector", found.new - centres, own, "≤ 10"),
        ("In cells with both fields, new field-to-landmark vector to old", "old vector", new, old, ""),
    ):
        yield Row(f"{name} (cm)", _apart(measured, true), "median", target)
        yield Row(f"– to another cell's {control} (cm)", _apart(measured, rng.permutation(true)), "median")
    yield Row("Cells with a new field", found.gained.sum(), "median", digits=0)
    yield Row("– with no replay", unreplayed.gained.sum(), "median", digits=0)
    yield Row("Cells with an old field and a new one", len(old), "median", digits=0)
    yield Row("Old fields that remain (%)", 100 * found.kept.mean(), "median")


def remapped(trials: Trials) -> Iterator[Row]:
    if trials.spiking:
        walk = {"kind": "explore", "time": 120, **BLIND}
        settings = {"world.rooms": 2, "world.speed": 0.3, "record.sheet_cells": 60}
        cells = remapping(trials.run([walk, {"kind": "cross", **BLIND}, walk], settings))
        every, shuffled = cells.r_all, cells.r_shuffled
    else:
        found = conjunctive_remapping(trials.seed, 20)
        every, shuffled = found["r"].mean(), found["r_shuffled"].mean()
    yield Row("r of grid rates at place peaks, between rooms", every, digits=2, label="all grid cells")
    yield Row("– shuffled pairs", shuffled, digits=2, label="shuffled pairs")
    yield Row("– the difference", every - shuffled, target="> 0", digits=2)
    if trials.spiking:
        yield Row("– for a cell's own module", cells.r_own, digits=2, label="own module")
        yield Row("Distance between a cell's two fields (cm)", 100 * cells.shift)
        yield Row("Place cells with a field in both rooms", cells.cells, digits=0)


def remote(trials: Trials) -> Iterator[Row]:
    """Touch the goal, walk the arena, and replay from the goal while standing far from it."""
    away = {"kind": "explore", "time": 60, **CLEARED, **BLIND}
    corner = {"kind": "follow", "through": [[0.8, 0.8]], **BLIND}
    phases = [TO_GOAL, away, corner, SCRIPTED | {"start": "object", "count": 10, **BLIND}]
    goal = stream(trials.seed, "remote goal").uniform(0.1, 0.4, 2).tolist()
    world = {"world.path": "generated", "world.speed": 0.3, "world.goal": goal}
    run, unlearned = (
        trials.run(phases, world | {"controls.plasticity": plastic}, [*MEMORY, "place"])
        for plastic in (True, False)
    )
    yield Row(
        "Decoded start of a remote replay to the object (cm)", _start(run), target="≤ 10", label="intact"
    )
    yield Row("– plasticity off (cm)", _start(unlearned), label="plasticity off")
    yield Row("Grid against vector decode during it (cm)", disagreement(run), target="≤ 8")
    error, rate = _place_replay(run)
    yield Row("A place cell's replay spike to its field (cm)", error, target="≤ 10")
    yield Row("Place-cell spikes in a second of replay", rate, digits=0)
    yield Row("– plasticity off", _place_replay(unlearned)[1], digits=0)


def cell_loss(trials: Trials) -> Iterator[Row]:
    lesions = [SURVEY | {"silence": ["goal_conjunctive"], "silence_share": share} for share in LOST]
    errors = recall_errors(trials.run([TO_GOAL, SCRIPTED, *lesions], record=["vector"]), "survey")
    for lost, found in zip(LOST, errors.reshape(len(LOST), -1), strict=True):
        name = f"Places recalled within 15 cm, with {lost:.0%} of the cells lost (%)"
        yield Row(name, found <= 15, "percent", label=f"{lost:.0%} lost")


def large(trials: Trials) -> Iterator[Row]:
    phases = [TO_GOAL, SCRIPTED, SURVEY | {"spacing": LARGE_SIDE / 5}]
    for name, grid, target, label in (
        (f"Median recall error at {LARGE_SIDE:g} m (% of the side)", {}, "≤ 7", "default, 1.2 m grid"),
        ("– with the 40 cm grid of a small arena", {"circuit.grid.spacing": 0.4}, "", "40 cm grid"),
    ):
        run = trials.run(phases, {"world.size": [LARGE_SIDE] * 2, **grid}, ["vector"])
        yield Row(name, np.median(recall_errors(run, "survey")) / LARGE_SIDE, target=target, label=label)


def _apart(first: Floats, second: Floats) -> float:
    """The median distance in centimetres. One that is missing counts as infinite."""
    distances = np.nan_to_num(np.linalg.norm(first - second, axis=1), nan=np.inf)
    return 100 * float(np.median(distances)) if len(distances) else np.nan


def _start(run: Run) -> float:
    return _apart(grid_position(run, run.epochs("replay")[:, 0] - WINDOW / 2, WINDOW), run.goal)


def _place_replay(run: Run) -> tuple[float, float]:
    """A field is the mean place of a cell's spikes while walking. Without one, it is infinitely far off."""
    spikes, events = run.spikes("place"), run.epochs("replay")
    walking, replaying = within(spikes.times, run.epochs("explore")), within(spikes.times, events)
    centres = mean_by_cell(spikes.rows[walking], run.behaviour.at(spikes.times[walking]), spikes.cell_count)
    imagined = run.imagined.at(spikes.times[replaying] - CONJUNCTIVE_LAG)
    return _apart(centres[spikes.rows[replaying]], imagined), replaying.sum() / np.diff(events).sum()
