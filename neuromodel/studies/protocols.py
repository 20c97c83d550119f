"""Phases and readings that several studies share."""

from typing import Any

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.io.runs.run import Run
from neuromodel.measures.co_replay import decode_replays
from neuromodel.measures.recall import recalls
from neuromodel.studies.study import Trials

FIND_GOAL = {"kind": "explore", "until_goal": True}
TO_GOAL = {"kind": "follow", "through": ["goal"]}
REPLAY = {"kind": "replay"}
SCRIPTED = REPLAY | {"planner": "coverage", "interval": 0.1}
BLIND = {"hide_objects": True}
CLEARED = {"silence": ["goal_vector"]}
MEMORY = ("grid", "goal_vector", "goal_conjunctive")
"""The populations from which replay and recall are decoded."""
DECODED = ("place", "conjunctive", "grid")
"""Those that an electrode would record."""
NOTHING_RECALLED = 2
"""Recalling nothing counts as an error of so many sides of the arena."""
CONTROL_PROBES = 5
"""Fewer than otherwise, since a probe that fails takes all its time."""
RIGHT = 15
"""A recall within so many centimetres is right."""


def forage(trials: Trials, recurrence: bool = True) -> Run:
    """The rat's path for 600 s, and then a rest at the goal."""
    phases = [{"kind": "explore"}, *[TO_GOAL, {"kind": "rest", "time": 100}] * recurrence]
    settings = {"world.path": "rat", "record.sheet_cells": 120, "controls.recurrence": recurrence}
    kept = ["grid", "goal_conjunctive", "place", "interneuron"] * recurrence
    return trials.run(phases, settings, ["goal_vector", *kept])


def survey(spacing: float = 0.2) -> tuple[dict[str, Any], dict[str, Any]]:
    """A phase that tries recall all over the arena, and the settings that make it brisk."""
    return {"kind": "survey", "spacing": spacing, **BLIND}, {"handling.settle_time": 0.4}


def recall_errors(run: Run, label: str, name: str = "goal") -> Floats:
    """The error in centimetres of the vector to an object, as each epoch with this label begins."""
    errors = recalls(run, run.epochs(label), name).errors
    return 100 * np.fmin(errors, NOTHING_RECALLED * run.arena.size.max())


def disagreement(run: Run) -> float:
    """The median distance in centimetres between where grid cells and vector cells say that replay is, in
    the events that carry the goal."""
    events, carried = run.epochs("replay"), run.arrays("truth/replays")["object"]
    return 100 * float(np.median(decode_replays(run, events[carried == 0]).disagreement))
