"""Whether the memory knows what it does not know, holds what it does, and forgets what has changed."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from neuromodel._util.arrays import Floats
from neuromodel._util.seeds import stream
from neuromodel._util.torus import ring
from neuromodel.io.runs.run import Run
from neuromodel.measures.probes import score_probes
from neuromodel.measures.recall import recalls
from neuromodel.studies.circuit.attractors import vector_errors
from neuromodel.studies.protocols import REPLAY, RIGHT, SCRIPTED, TO_GOAL, forage, recall_errors, survey
from neuromodel.studies.rows import Row
from neuromodel.studies.study import Trials

COUNTS = (1, 3, 10, 40)
PLANNERS = ("circuit", "random", "momentum", "coverage")
NEAR, FAR = 0.05, 0.25
SPEEDS, SIDES, TRIPS = (0.2, 0.4, 0.6), (1.0, 2.0), 6
MAPS = (2, 5)
MOVE = 0.3
CUED, HELD = 0.12, 0.5
"""Seconds for which a cue is given, and for which the pattern must outlast it."""


def unknown(trials: Trials) -> Iterator[Row]:
    """The agent touches the goal, and is surveyed after each batch of replays that start there."""
    look, settings = survey()
    start = {"world.goal": (goal := _goal(trials).tolist()), "world.start": goal}
    strangers, wrong = [], []
    for planner in PLANNERS:
        replay = REPLAY if planner == "circuit" else SCRIPTED | {"planner": planner}
        batches = [replay | {"count": int(more), "start": "object"} for more in np.diff(COUNTS, prepend=0)]
        phases = [TO_GOAL, *(phase for batch in batches for phase in (batch, look))]
        run = trials.run(phases, settings | start, ["goal_vector"])
        surveys = np.split(run.epochs("survey"), len(COUNTS))
        errors = np.array([100 * recalls(run, epochs).errors for epochs in surveys])
        distances = np.array([_from_replay(run, epochs) for epochs in surveys])
        strangers += np.isfinite(errors[distances > FAR]).tolist()
        wrong += (np.isfinite(errors) & (errors > RIGHT)).mean(axis=1).tolist()
        near = errors[distances <= NEAR]
        yield Row(
            f"Places within 5 cm of replay that recall, {planner} (%)", np.isfinite(near), "percent", "≥ 90"
        )
        yield Row(f"– their median error, {planner} (cm)", np.median(near[np.isfinite(near)]), target="≤ 7")
    yield Row("Places over 25 cm from replay that recall anything (%)", strangers, "percent", "≤ 5")
    yield Row(
        "Recalls over 15 cm wrong, worst planner and count (%)", 100 * np.array(wrong), target="≤ 3", ideal=0
    )


def trips(trials: Trials) -> Iterator[Row]:
    """Led from the goal to a point 30 cm or more away, the agent returns by itself, with no replay."""
    rng, returns = stream(trials.seed, "trips"), dict[bool, list[bool]]()
    for side in SIDES:
        goal, phases = side * rng.uniform(0.35, 0.65, 2), list[Any]()
        for speed in np.repeat(SPEEDS, TRIPS).tolist():
            away = goal + rng.uniform(0.3, 0.35 * side + 0.1) * rng.choice(ring(360))
            phases += [{"kind": "follow", "through": ["goal", away.clip(0, side).tolist()], "speed": speed}]
            phases += [{"kind": "probe", "count": 1, "escape": True, "speed": speed}]
        world = {"world.size": [side] * 2, "world.goal": goal.tolist(), "world.start": goal.tolist()}
        for plastic in (True, False):
            run = trials.run(phases, world | {"controls.plasticity": plastic, "controls.replay": False}, ())
            returns.setdefault(plastic, []).extend(score_probes(run).reached)
    learned, fixed = (np.reshape(returns[plastic], (-1, TRIPS)).mean(axis=1) for plastic in (True, False))
    yield Row("Return trips that succeed, worst speed and size (%)", 100 * learned, target="≥ 90", ideal=100)
    yield Row("– with plasticity off (%)", 100 * fixed, ideal=100)
    yield Row("– points gained by plasticity, over all", learned.mean() - fixed.mean(), "points", "≥ 0")


def correction(trials: Trials) -> Iterator[Row]:
    recalled, cut = (
        [np.median(half) for half in np.array_split(vector_errors(forage(trials, recurrence)), 2)]
        for recurrence in (True, False)
    )
    yield Row("Vector error over 600 s of foraging (cm)", np.mean(recalled))
    yield Row("– with recurrence off (cm)", np.mean(cut))
    yield Row("– what recall corrects (cm)", np.mean(cut) - np.mean(recalled), target="> 0")
    yield Row("– its growth from the first half to the second (cm)", recalled[1] - recalled[0], target="≤ 0")


def basins(trials: Trials) -> Iterator[Row]:
    look, settings = survey(0.25)
    grids = [f"grid_{module}" for module in stream(trials.seed, "modules").permutation(4)]
    partial = [look | {"silence": grids[:count]} for count in range(4)]
    partial += [look | {"silence": ["grid"], "silence_share": share} for share in (0.5, 0.8)]
    labels = [
        *(f"{count} of 4 modules silent" for count in range(4)),
        "50% of grid cells silent",
        "80% of grid cells silent",
    ]
    held = look | {"time": CUED + HELD, "circuit": {"memory.window_begins": 0, "memory.window_ends": 1}}
    phases, cut = (
        [TO_GOAL, SCRIPTED, held],
        {"cells": ["grid"], "state": "survey", "phases": [2], "delay": CUED},
    )
    settings |= {"interventions": [cut | {"duration": HELD}]}
    run = trials.run([*phases, *partial], settings, ["goal_vector", "goal_recall"])
    errors = recall_errors(run, "survey").reshape(len(partial) + 1, -1)
    for label, own in zip(labels, errors[1:], strict=True):
        yield Row(f"Places recalled within 15 cm, {label} (%)", own <= RIGHT, "percent", label=label)
    control = trials.run(phases, settings | {"controls.recurrence": False}, ["goal_recall"])
    stored = errors[1] <= RIGHT
    (kept, alone), (without, _) = (_lasting(own, len(stored))[:, stored] for own in (run, control))
    yield Row("Stored places whose pattern outlasts its cue by 500 ms (%)", kept, "percent", "≥ 80")
    yield Row("– and still recalls the right vector, with no false one beside it (%)", alone, "percent")
    yield Row("– with recurrence off (%)", without, "percent", "≤ 5")


def forgetting(trials: Trials) -> Iterator[Row]:
    goal = _goal(trials)
    moved = goal + MOVE * (0.5 - goal) / np.hypot(*(0.5 - goal))
    phases = [TO_GOAL, REPLAY, {"kind": "change", "to": moved.tolist()}, TO_GOAL, REPLAY]
    phases += [{"kind": "probe", "count": 8, "time": 7}]
    for name, forgets, target in (("", True, "≥ 85"), ("– without the rule that forgets (%)", False, "≤ 25")):
        run = trials.run(phases, {"world.goal": goal.tolist(), "controls.forgetting": forgets}, ())
        yield Row(
            name or "Probes that go to a goal moved by 30 cm (%)",
            score_probes(run).success,
            "percent",
            target,
        )


def capacity(trials: Trials) -> Iterator[Row]:
    """Each room's forward door is stored in the same cells. Recall is tried in a room before it has a map,
    and in every room once all do."""
    look, settings = survey(0.33)
    store = [
        {"kind": "follow", "through": ["forward_door"]},
        SCRIPTED | {"objects": ["forward_door"], "count": 30},
    ]
    cross = {"kind": "cross", "learn": False, "speed": 0.5}
    for rooms in MAPS:
        phases = [*[*store, cross] * (rooms - 1), look, *store, *[cross, look] * rooms]
        run = trials.run(phases, settings | {"world.rooms": rooms}, ["forward_door_vector"])
        new, *known = recall_errors(run, "survey", "forward_door").reshape(rooms + 1, -1)
        right, target = 100 * np.mean(np.array(known) <= RIGHT, axis=1), "≥ 90" * (rooms <= 5)
        yield Row(f"Places right with {rooms} maps stored (%)", right.mean(), label="all rooms", x=rooms)
        yield Row(f"– in the worst room of the {rooms} (%)", right, target=target, ideal=100)
        yield Row(f"– recalls in a new room, with {rooms - 1} stored (%)", new < 200, "percent", "≤ 5")


def _goal(trials: Trials) -> Floats:
    return stream(trials.seed, "goal").uniform(0.15, 0.85, 2)


def _from_replay(run: Run, epochs: Floats) -> Floats:
    ground = run.imagined.at(
        np.concatenate(
            [np.arange(start, stop, 0.002) for start, stop in run.epochs("replay") if start < epochs.min()]
        )
    )
    return np.asarray(KDTree(ground).query(run.behaviour.at(epochs.mean(axis=1)))[0])


def _lasting(run: Run, places: int) -> Floats:
    """As each of the first places ends: whether a recall cell near the true vector still fires, and whether
    the mean of all that fire is near it."""
    spikes, found = run.spikes("goal_recall"), []
    for _, stop in run.epochs("survey")[:places]:
        vectors = spikes.population.cells["channel_vector"][spikes.between(stop - 0.05, stop).rows]
        errors = 100 * (vectors - (run.goal - run.behaviour.at(stop - 0.05)))
        near = (np.linalg.norm(errors, axis=1) <= RIGHT).any()
        found.append([near, near and np.hypot(*errors.mean(axis=0)) <= RIGHT])
    return np.transpose(found)
