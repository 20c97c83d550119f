"""One row for each run, and one for each condition and measure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from neuromodel._util.arrays import Floats
from neuromodel.io.runs.run import Run
from neuromodel.measures.intervals import mean, rate
from neuromodel.measures.probes import is_escape, score_probes
from neuromodel.measures.recall import Recalls, recalls
from neuromodel.measures.trials import from_memory, score_trials

MEASURES = {
    "success": "Share of probes that succeeded",
    "reached": "Share of probes that reached the goal",
    "recalled": "Share of probes with a recalled vector",
    "recall_error_m": "Error of the recalled vectors (m)",
    "detour": "Path over shortest way, where reached",
    "first_success": "Share of first probes that succeeded",
    "right_door": "Share of probes that took the right door",
    "trial_success": "Share of trials from memory that succeeded",
    "homing_error_m": "Distance from home after the escape (m)",
    "mean_rate_hz": "Mean rate of recorded cells (Hz)",
    "duration_s": "Duration (s, or abstract steps)",
}
SHARES = ("success", "reached", "recalled", "first_success", "right_door", "trial_success")
OWN_SCORES = ("homing_error_m", "right_door", "first_success", "trial_success")
"""Only some experiments have these, and they are what those experiments are for."""


def measure(run: Run) -> dict[str, Any]:
    """Errors and detours are medians over probes. What a run cannot show is left out."""
    scores, world = score_probes(run), run.world
    row: dict[str, Any] = {"probes": len(scores.paths), "duration_s": run.duration}
    row["health"] = " ".join(run.health or ()) or None
    if (known := from_memory(trials := score_trials(run))).any():
        row["trial_success"] = trials["success"][known].mean()
    escapes = is_escape(run)
    if escapes.any():
        row["homing_error_m"] = _median(scores.error[escapes & np.isfinite(scores.error)])
    if (put_down := ~escapes).any():
        row |= {"success": scores.success[put_down].mean(), "reached": scores.reached[put_down].mean()}
        row["detour"] = _median(scores.detour[put_down & scores.reached])
        if "goal" in world.absent:
            row["first_success"] = float(scores.success[put_down][0])
        if world.rooms > 1:
            row["right_door"] = scores.right_door[put_down].mean()
        if "goal_vector" in run.populations:
            row |= _recall(recalls(run, run.epochs("probe")[put_down]))
    if run.duration and (cells := sum(len(p.cells["id"]) for p in run.populations.values())):
        row["mean_rate_hz"] = sum(run.spike_counts.values()) / cells / run.duration
    return row


def _recall(found: Recalls) -> dict[str, float]:
    """Only a probe that starts in the goal's room has a vector to recall."""
    errors = found.errors[np.isfinite(found.true).all(axis=1)]
    finite = np.isfinite(errors)
    return {"recalled": finite.mean(), "recall_error_m": _median(errors[finite])} if len(errors) else {}


def summarise(table: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    rows = []
    for condition, runs in table.groupby(list(keys), sort=False) if keys else [((), table)]:
        for name in MEASURES:
            if len(counted := runs.dropna(subset=name)):
                found = (rate if name in SHARES else mean)(counted[name])
                ends = np.maximum(found.low, 0), found.high
                rows.append([*condition, name, len(counted), found.value, *ends, counted["health"].count()])
    return pd.DataFrame(rows, columns=[*keys, "measure", "seeds", "mean", "low", "high", "unhealthy"])


def _median(values: Floats) -> float:
    return float(np.median(values)) if len(values) else np.nan
