"""How the trials of a run went."""

import numpy as np
import pandas as pd

from neuromodel._util.arrays import Bools
from neuromodel.io.runs.run import Run
from neuromodel.measures.probes import DETOUR_LIMIT
from neuromodel.settings.world import WELL

COLUMNS = {
    "start": "When the agent set off, s.",
    "stop": "When it came within sensing range of the reward, or ran out of time, s.",
    "session": "The phase of trials, from 0.",
    "target": "The reward: an object's name, or 'well' for one in a drawn well.",
    "x": "Where the reward was, m.",
    "y": "Where the reward was, m.",
    "value": "The size of the reward.",
    "number": "Among the trials to this target since the world last changed, from 1.",
    "cue_time": "When the light over the reward came on, s; NaN if it did not.",
    "reached": "Whether the agent got there by itself.",
    "blocked": "Whether a wall or the edge of the floor crossed the straight line from the start.",
    "detour": "The length of the path over that of the shortest way.",
    "success": "Whether it got there with no light, on a path no longer than twice the shortest.",
}


def score_trials(run: Run) -> pd.DataFrame:
    """A row for each trial, scored against the world as it was at the time. The manual's page on trials
    says what each column holds.

    Parameters
    ----------
    run
        A finished run.
    """
    if not run.has("trials"):
        return pd.DataFrame(columns=list(COLUMNS))
    logged = run.arrays("trials")
    ends, names = logged.pop("position"), np.array([*run.world.objects, WELL])
    table = pd.DataFrame(logged).assign(x=ends[:, 0], y=ends[:, 1], target=names[logged["object"]])
    changes, rows = run.changes(), []
    stages = np.searchsorted(changes, table["start"], side="right") - 1
    layouts = [run.layout(time) for time in changes]
    for start, stop, end, stage in zip(table["start"], table["stop"], ends, stages, strict=True):
        path, layout = run.behaviour.between(start, stop), layouts[stage]
        first = path.positions[0]
        rows.append([layout.blocked(first, end), path.length / max(layout.distance(first, end), 1e-9)])
    table[["blocked", "detour"]] = np.array(rows, float)
    table = table.astype({"reached": bool, "blocked": bool})
    table["number"] = table.groupby([stages, "target"]).cumcount() + 1
    table["success"] = table["reached"] & table["cue_time"].isna() & (table["detour"] <= DETOUR_LIMIT)
    return table[list(COLUMNS)]


def from_memory(table: pd.DataFrame) -> Bools:
    """The trials to a remembered reward, from the second after each change. Only in those can the agent know
    where to go."""
    return ((table["target"] != WELL) & (table["number"] > 1)).to_numpy(bool)
