"""Phases and readings that several studies share."""

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.io.runs.run import Run
from neuromodel.measures.co_replay import decode_replays
from neuromodel.measures.recall import recalls

FIND_GOAL = {"kind": "explore", "until_goal": True}
TO_GOAL = {"kind": "follow", "through": ["goal"]}
REPLAY = {"kind": "replay"}
BLIND = {"hide_objects": True}
CLEARED = {"silence": ["goal_vector"]}
MEMORY = ("grid", "goal_vector", "goal_conjunctive")
"""The populations from which replay and recall are decoded."""
NOTHING_RECALLED = 2
"""Recalling nothing counts as an error of so many sides of the arena."""


def recall_errors(run: Run, label: str, name: str = "goal") -> Floats:
    """The error in centimetres of the vector to an object, as each epoch with this label begins."""
    errors = recalls(run, run.epochs(label), name).errors
    return 100 * np.fmin(errors, NOTHING_RECALLED * run.arena.size.max())


def disagreement(run: Run) -> float:
    """The median distance in centimetres between where grid cells and vector cells say that replay is."""
    return 100 * float(np.median(decode_replays(run, run.epochs("replay")).disagreement))
