"""What replay writes into the memory, and what the agent can do with it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.spans import within
from neuromodel._util.torus import square_lattice, waves
from neuromodel.experiment.protocol import lay_out
from neuromodel.io.recording import Spikes
from neuromodel.io.runs.run import Run
from neuromodel.measures.co_replay import CONJUNCTIVE_LAG, bursting
from neuromodel.measures.decoding import decode_position, torus_of
from neuromodel.measures.fields import MEMORY_RATE
from neuromodel.measures.probes import score_probes
from neuromodel.measures.recall import DEADLINE, recalls
from neuromodel.studies.protocols import (
    BLIND,
    CLEARED,
    CONTROL_PROBES,
    FIND_GOAL,
    MEMORY,
    REPLAY,
    SCRIPTED,
    disagreement,
    recall_errors,
)
from neuromodel.studies.rows import Row
from neuromodel.studies.study import Trials

CONTROLS = {"replay": False, "plasticity": False, "recurrence": False, "scramble": True}
FIELD_RADIUS = 0.08
LEAST_SPIKES = 5
LEAST_DWELL = 0.3
CLEAR_OF = 0.2
"""Metres from the walked path beyond which only replay has been, and from any replay beyond which nothing
has."""


def behaviour(trials: Trials) -> Iterator[Row]:
    yield Row("Probes that succeed (%)", score_probes(run := shortcut(trials)).success, "percent", "≥ 90")
    rested = run.epochs("carry")[0, 0] - run.epochs("explore").max(initial=0)
    yield Row("– after a rest of (s)", rested, target="≤ 120", digits=0)
    for control, value in CONTROLS.items():
        success = score_probes(shortcut(trials, control)).success
        yield Row(f"– with `controls.{control} = {str(value).lower()}`", success, "percent", "≤ 25")


def recall(trials: Trials) -> Iterator[Row]:
    run = shortcut(trials)
    yield Row("In replay, grid against vector decode (cm)", disagreement(run), "median", "≤ 8")
    yield Row("– scrambled (cm)", disagreement(shortcut(trials, "scramble")), "median", "> 8")
    errors = recall_errors(run, "probe")
    yield Row("Recall error within 200 ms at probe starts, median (cm)", errors, "median", "≤ 7")
    yield Row("– 90th percentile (cm)", errors, "90th percentile", "≤ 15")
    lesioned = recall_errors(run, "survey").reshape(len(run.names("grid")), -1)
    yield Row(
        "Recall error with one module silent, the worst to lose (cm)", lesioned, "median", "≤ 7", ideal=0
    )
    (stored, other), (cut, _) = 100 * completion(run), 100 * completion(shortcut(trials, "recurrence"))
    yield Row("– its stored cells that fire (%)", stored, target="≥ 50")
    yield Row("– its other cells that fire (%)", other, target="≤ 1", digits=2)
    yield Row("– its stored cells that fire, recurrence off (%)", cut, target="≤ 1")


def consolidation(trials: Trials) -> Iterator[Row]:
    survey = {"kind": "survey", "along_replay": True, "spacing": 0.1, **BLIND}
    for label, noise in (("Exact self-motion", 0.0), ("Noisy self-motion", 0.05)):
        found, settings = [], _early_goal(trials) | {"senses.motion_noise": noise}
        for count in (1, 10):
            replay = SCRIPTED | {"count": count, "repeat": True, "shortest": 0.25}
            run = trials.run([FIND_GOAL, replay, survey], settings, ["goal_vector"])
            found.append(recalls(run, run.epochs("survey")))
        recalled = np.isfinite(errors := np.array([one.errors for one in found]))
        # Recalling nothing is counted as recalling the zero vector.
        once, often = 100 * np.where(recalled, errors, np.linalg.norm(found[0].true, axis=1))
        yield Row(f"{label}: mean recall error after 1 replay (cm)", once)
        yield Row(f"{label}: after 10 (cm)", often)
        yield Row(f"{label}: the fall (cm)", once - often, target="> 0")
        yield Row(
            f"{label}: the fall where both recalled something (cm)", (once - often)[recalled.all(axis=0)]
        )


def landmarks(trials: Trials) -> Iterator[Row]:
    phases = [FIND_GOAL, REPLAY | {"count": 3}, {"kind": "explore", "time": 120, **CLEARED}]
    for label, plastic, target in (("Intact", True, "> 5"), ("Plasticity off", False, "-2 to 2")):
        settings = _early_goal(trials) | {"controls.plasticity": plastic}
        here, twin = landmark_rates(trials.run(phases, settings, ["grid", "goal_conjunctive"]))
        yield Row(f"{label}: later rate where the cell first fired in replay (Hz)", here)
        yield Row(f"{label}: at matched unreplayed places (Hz)", twin)
        yield Row(f"{label}: the difference (Hz)", here - twin, target=target)
        yield Row(f"{label}: cells above {MEMORY_RATE:g} Hz there (%)", here > MEMORY_RATE, "percent")
        yield Row(
            f"{label}: cells above {MEMORY_RATE:g} Hz at the matched places (%)",
            twin > MEMORY_RATE,
            "percent",
        )


def shortcut(trials: Trials, control: str = "") -> Run:
    """Find the goal, replay and be probed. Where it is measured, recall is then surveyed with lesions."""
    phases: list[Any] = [FIND_GOAL, REPLAY, {"kind": "probe", "count": CONTROL_PROBES if control else 20}]
    if control in ("", "recurrence"):
        modules = range(trials.experiment(phases).circuit.grid.modules)
        phases += [{"kind": "survey", "spacing": 0.33, "silence": [f"grid_{n}"], **BLIND} for n in modules]
    settings = {f"controls.{control}": CONTROLS[control]} if control else {}
    return trials.run(phases, settings, () if control in ("replay", "plasticity") else MEMORY)


def _early_goal(trials: Trials) -> dict[str, Any]:
    """A goal that is found within 15 s, which leaves most of the arena unvisited."""
    return {"world.goal": lay_out(trials.experiment([FIND_GOAL | {"time": 15}])).goal.tolist()}


def completion(run: Run) -> Floats:
    """For each surveyed place, with one module silent: the share of that module's stored cells that fire
    within 200 ms, and the share of its other cells that do.

    Stored cells are those that replay made burst and whose two channels both match the place.
    """
    spikes = run.spikes("goal_conjunctive")
    cells = spikes.population.cells
    replayed = np.zeros(spikes.cell_count, bool)
    bursts = bursting(spikes)
    replayed[bursts.rows[within(bursts.times, run.epochs("replay"))]] = True
    shares = []
    for module, epochs in enumerate(np.split(run.epochs("survey"), len(run.names("grid")))):
        torus, own = torus_of(run.spikes(f"grid_{module}", 0, 0)), cells["module"] == module
        for start, _ in epochs:
            place = run.behaviour.at(start)
            match = waves(cells["phase"] - torus.phases(place)).real.mean(axis=1)
            near = np.linalg.norm(run.goal - place - cells["channel_vector"], axis=1) < 0.1
            stored = own & replayed & near & (match > 0.7)
            fired = np.zeros_like(own)
            fired[spikes.between(start, start + DEADLINE).rows] = True
            if stored.any():
                shares.append((fired[stored].mean(), fired[own & ~stored].mean()))
    return np.transpose(shares)


def landmark_rates(run: Run) -> Floats:
    """Two later rates, in Hz, of each cell whose first burst fell in a replay away from the walked path.

    The first is where those spikes were decoded. The second is at places with the same grid phase, and so the
    same input, where neither walk nor replay had been.
    """
    spikes = run.spikes("goal_conjunctive")
    walks = run.epochs("explore")
    later = np.array([walks[walks[:, 0] > run.epochs("replay")[0, 0]].min(), walks.max()])
    events = run.epochs("replay")[run.epochs("replay")[:, 1] <= later[0]]
    grids = [run.spikes(name, events.min(), events.max()) for name in run.names("grid")]
    walked = run.behaviour.between(0, events.min()).positions
    walked_tree, visited_tree = KDTree(walked), KDTree(np.vstack([walked, run.imagined.positions]))
    walk = run.behaviour.between(*later)
    dwell = float(np.median(np.diff(walk.times)))

    def rate(cell: Spikes, places: Floats) -> float:
        def near(points: Floats) -> Bools:
            return KDTree(places).query(points)[0] < FIELD_RADIUS

        time = near(walk.positions).sum() * dwell
        return (
            near(run.behaviour.at(cell.between(*later).times)).sum() / time if time >= LEAST_DWELL else np.nan
        )

    bursts = bursting(spikes)
    rows, first = np.unique(bursts.rows, return_index=True)
    rows = rows[within(bursts.times[first], events)]
    candidates, bursts = spikes.select(rows), bursts.select(rows)
    rates = []
    for row in range(candidates.cell_count):
        cell, burst = (own.select(np.array([row])) for own in (candidates, bursts))
        event = events[np.searchsorted(events[:, 0], burst.times[0], side="right") - 1]
        times = burst.between(burst.times[0], min(burst.times[0] + 0.06, event[1])).times
        if len(times) < LEAST_SPIKES:
            continue
        torus = torus_of(grids[cell.population.cells["module"][0]])
        place = decode_position(grids, run.arena, times - CONJUNCTIVE_LAG, 0.02).mean(axis=0)
        shifts = square_lattice(np.arange(-3.0, 4)) @ np.linalg.inv(torus.directions[:2]).T * torus.wavelength
        twins = (place + shifts)[run.arena.contains(place + shifts)]
        twins = twins[visited_tree.query(twins)[0] > CLEAR_OF]
        if len(twins) and walked_tree.query(place)[0] > CLEAR_OF:
            rates.append((rate(cell, place[None]), rate(cell, twins)))
    known = np.reshape(rates, (-1, 2))
    return known[np.isfinite(known).all(axis=1)].T
