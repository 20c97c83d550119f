"""The tasks that labs use, each beside the same task with no ripples and with no plasticity."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import shapely

from neuromodel._util.arrays import Bools, Floats
from neuromodel.io.readers.runs import from_run
from neuromodel.io.recording import Spikes
from neuromodel.io.runs.run import Run
from neuromodel.measures.probes import score_probes
from neuromodel.measures.replay.detection import find_replay
from neuromodel.measures.replay.directional import TrackMaps
from neuromodel.measures.trials import from_memory, score_trials
from neuromodel.settings.analysis import Analysis
from neuromodel.studies.protocols import CONTROL_PROBES, DECODED
from neuromodel.studies.rows import Row
from neuromodel.studies.study import Condition, Section, Study, Trials

JUDGED = {
    "linear-track": ("Linear track: every lap", "≥ 95"),
    "t-maze": ("T-maze: from the second trial after each change", "≥ 85"),
    "w-maze": ("W-maze: to the goal's arm, from the second trial after each change", "≥ 85"),
    "barriers": ("Barriers: Home trials whose start is blocked, from the second", "≥ 85"),
    "home-away": ("Open field: Home trials, from the third", "≥ 85"),
}
SHAPES: dict[str, dict[str, Any]] = {
    "a circle of 1 m": {"world.apparatus.diameter": 1.0},
    "an L of 1 m": {"world.apparatus.outline": [[0, 0], [1, 0], [1, 0.5], [0.5, 0.5], [0.5, 1], [0, 1]]},
    "a track of 6 m": {"world.apparatus.outline": [[0, 0], [6, 0], [6, 0.1], [0, 0.1]], "probe.time": 45},
}
MET = 0.1
"""A barrier has been met once the agent has come within so many metres of it."""
LEAST_PEAK = 3.0
"""A field on the track peaks above this, Hz."""


def successes(run: Run, preset: str) -> Bools:
    """The outcome of each trial that counts for a preset."""
    table = score_trials(run)
    home = from_memory(table) & (table["target"] == "goal")
    counted = {
        "linear-track": table.index >= 0,
        "barriers": home & table["blocked"],
        "home-away": home & (table["number"] > 2),
    }
    return table["success"][counted.get(preset, home)].to_numpy(bool)


def tasks(trials: Trials) -> Iterator[Row]:
    for preset, (name, target) in JUDGED.items():
        run = trials.run(preset, record=DECODED)
        yield Row(f"{name} (% that succeed)", successes(run, preset), "percent", target, label=preset)


def track(trials: Trials) -> Iterator[Row]:
    found = find_replay(from_run(trials.run("linear-track", record=DECODED), Analysis(surrogates=200)))
    assert found.track
    labels = found.cells.spikes.population.cells["label"]
    place = found.cells.spikes.select(np.flatnonzero(np.strings.startswith(labels.astype(str), "place.")))
    rates, every = (
        found.track.rates(own)[0].reshape(own.cell_count, 2, -1) for own in (place, found.cells.spikes)
    )
    yield Row("Place fields that are directional (%)", _unlike(rates), "percent", "≥ 50")
    yield Row("– between alternate laps one way (%)", _between_laps(found.track, place), "percent")
    yield Row("– with the conjunctive cells' fields included (%)", _unlike(every), "percent")
    directions = found.events["direction"][found.is_replay]
    yield Row("Candidate events on the track", len(found.events))
    yield Row("– replays", len(directions))
    yield Row("– false positives (%)", 100 * found.counts["replay"].false_positive_rate.value)
    for direction in ("forward", "reverse"):
        yield Row(f"– {direction} replays", (directions == direction).sum())


def _unlike(rates: Floats) -> Bools:
    """From maps (cells, 2, bins), whether each cell's strongest field has half the rate or less in the other
    map. The field is where the stronger map is above half its peak."""
    rates = np.nan_to_num(rates)
    order = np.argsort(-rates.max(axis=2), axis=1)
    strong, weak = np.take_along_axis(rates, order[..., None], axis=1).swapaxes(0, 1)
    field = strong > strong.max(axis=1, keepdims=True) / 2
    return ((weak * field).sum(axis=1) <= (strong * field).sum(axis=1) / 2)[strong.max(axis=1) > LEAST_PEAK]


def _between_laps(maps: TrackMaps, cells: Spikes) -> Bools:
    laps = maps.running[np.diff(maps.running)[:, 0] > 2]
    halves = [maps.rates(cells, laps[first::4])[0] for first in (0, 2)]
    return _unlike(np.stack(halves, axis=1))


def crossing(trials: Trials) -> Iterator[Row]:
    run, rows = trials.run("barriers", record=DECODED), []
    changes = run.changes()
    for start, stop in run.epochs("replay"):
        walls = shapely.linestrings(run.layout(start).arena.walls)
        walked = run.behaviour.between(changes[changes <= start].max(), start).positions
        met = walls[shapely.dwithin(walls, shapely.multipoints(walked[::5]), MET)]
        path = run.imagined.between(start, stop).positions
        # The same path, turned about its start, has no reason to miss them.
        turned = [
            (path - path[0]) @ turn + path[0] for turn in (np.eye(2), [[0, 1], [-1, 0]], [[0, -1], [1, 0]])
        ]
        own, *others = (shapely.intersects(met, shapely.LineString(line)).any() for line in turned)
        rows.append([own, np.mean(others), np.linalg.norm(path - path[0], axis=1).max()])
    crossed, by_chance, reach = np.transpose(rows)
    yield Row("Replays that cross a barrier that has been met (%)", crossed, "percent", "≤ 5")
    yield Row("– the same paths, turned by a right angle (%)", by_chance, "percent")
    yield Row("– how far they get from their start (cm)", 100 * np.median(reach))


def shapes(trials: Trials, control: bool = False) -> Iterator[Row]:
    for name, settings in SHAPES.items():
        run = trials.run("shortcut", settings | {"probe.count": CONTROL_PROBES * (2 - control)}, ())
        target = "≤ 25" if control else "≥ 90"
        yield Row(f"Probes that succeed in {name} (%)", score_probes(run).success, "percent", target)


CONTROLS = {"No ripples": "replay", "No plasticity": "plasticity", "No recurrence": "recurrence"}
_without = [Condition(name, {f"controls.{control}": False}) for name, control in CONTROLS.items()]
_unjudged = [Condition(own.name, own.settings, judged=False) for own in _without[:2]]

STUDY = Study(
    "mazes",
    "Tracks, mazes and trials",
    "The presets of labs' tasks, run by the spiking agent with its own replay. A trial succeeds if it "
    "reaches its reward, with no light to go by, within twice the shortest path.",
    [
        Section("tasks", "The five tasks", tasks, axes=("trials that succeed (%)",), example=True),
        Section("controls", "The tasks without replay or memory", tasks, conditions=_unjudged),
        Section("track", "Fields and replay on the linear track", track),
        Section("crossing", "Replay among barriers", crossing),
        Section("shapes", "The shortcut in other shapes", shapes),
        Section("shapes-controls", "Its controls", partial(shapes, control=True), conditions=_without),
    ],
)
