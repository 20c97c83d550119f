"""Experiments on the circuit that check the analysis."""

from dataclasses import replace
from typing import Any

import numpy as np

from neuromodel.io.readers.runs import from_run
from neuromodel.io.recording import Recording
from neuromodel.io.runs.run import Run
from neuromodel.settings.analysis import Analysis
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.loading import load_experiment

CLEARED = {"silence": ["goal_vector"]}
TO_GOAL = {"kind": "explore", "until_goal": True}


def _pause(count: int, **options: Any) -> list[dict[str, Any]]:
    replay = {"kind": "replay", "count": count, "planner": "momentum", "interval": 0.5}
    return [{"kind": "rest", "time": 0.3} | options, replay | options]


def pausing(pauses: int = 15, between: float = 20.0) -> Experiment:
    """Find the goal, then forage, with four replays at each pause."""
    phases = [TO_GOAL, *[{"kind": "explore", "time": between}, *_pause(4)] * pauses]
    return load_experiment("forage", {"phases": phases, "world.path": "generated", "duration": 3000})


def home_and_away(visits: int = 10, learn: bool = True) -> Experiment:
    """Replay at the goal and elsewhere, in turn. The vector population is cleared except at the goal, so
    that a field can come only from memory. Without ``learn``, only the place cells are plastic."""
    away: dict[str, Any] = {"kind": "explore", "time": 8} | CLEARED
    home: dict[str, Any] = {"kind": "follow", "through": ["goal"]}
    visit = [away, *_pause(4, **CLEARED), away, *_pause(4, **CLEARED), home | CLEARED, home, *_pause(3)]
    ends = away | {"time": 60}
    phases = [phase | {"learn": learn} for phase in (home, ends, *visit * visits, ends)]
    return load_experiment(
        "forage", {"world.path": "generated", "world.goal": [0.3, 0.3], "phases": phases, "duration": 3000}
    )


def with_ripples(run: Run, cells: int = 3000, seed: int = 0, grid: int = 0) -> Recording:
    """Place and conjunctive cells, drawn with no regard to their fields. The run's replay times take the part
    of the paper's ripples.

    With no plasticity, nothing in the hippocampus fires in a replay away from the goal. Some ``grid`` cells
    can then be added, to give those events a path.
    """
    analysis = Analysis(most_cells=5000, seed=seed)
    recording = from_run(run, analysis, {"place": cells, "grid": grid})
    population = recording.spikes.population
    table = {**population.cells, "kind": np.full(population.size, "place")}
    spikes = replace(recording.spikes, population=replace(population, cells=table))
    return replace(recording, spikes=spikes, events=run.epochs("replay"))
