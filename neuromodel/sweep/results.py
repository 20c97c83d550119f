"""One row for each run, and one for each condition and measure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from neuromodel.arrays import Floats
from neuromodel.dataset.run import Run
from neuromodel.measures.intervals import Estimate
from neuromodel.measures.probes import score_probes
from neuromodel.measures.recall import recalls

MEASURES = {
    "success": "Share of probes that succeeded",
    "reached": "Share of probes that reached the goal",
    "recalled": "Share of probes with a recalled vector",
    "recall_error_m": "Error of the recalled vectors (m)",
    "detour": "Path over straight line, where reached",
    "mean_rate_hz": "Mean rate of recorded cells (Hz)",
    "duration_s": "Duration (s, or abstract steps)",
}
SHARES = ("success", "reached", "recalled")


def measure(run: Run) -> dict[str, Any]:
    """Errors and detours are medians over probes. What a run cannot show is left out."""
    scores = score_probes(run)
    row: dict[str, Any] = {"probes": len(scores.paths), "duration_s": run.duration}
    if scores.paths:
        row |= {"success": scores.success.mean(), "reached": scores.reached.mean()}
        row["detour"] = _median(scores.detour[scores.reached])
        if "goal_vector" in run.populations:
            errors = recalls(run, run.epochs("probe")).errors
            finite = np.isfinite(errors)
            row |= {"recalled": finite.mean(), "recall_error_m": _median(errors[finite])}
    if run.duration and (cells := sum(len(p.cells["id"]) for p in run.populations.values())):
        row["mean_rate_hz"] = sum(run.spike_counts.values()) / cells / run.duration
    return row


def interval(values: Floats, share: bool = False) -> Estimate:
    """The mean over seeds with Student's 95% interval; one seed gives none.

    For a share, the interval counts one more seed at 0 and one at 1, after Agresti and Coull. Otherwise a
    few seeds that happened to agree would claim certainty.
    """
    mean = float(values.mean())
    if len(values) < 2:
        return Estimate(mean, np.nan, np.nan)
    padded = np.append(values, [0, 1]) if share else values
    half = stdtrit(len(padded) - 1, 0.975) * padded.std(ddof=1) / np.sqrt(len(padded))
    ends = padded.mean() + np.array([-half, half])
    low, high = ends.clip(0, 1) if share else ends
    return Estimate(mean, min(float(low), mean), max(float(high), mean))


def summarise(table: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    rows = []
    for condition, runs in table.groupby(list(keys), sort=False) if keys else [((), table)]:
        for name in MEASURES:
            if len(values := runs[name].dropna().to_numpy(float)):
                found = interval(values, name in SHARES)
                rows.append([*condition, name, len(values), found.value, max(found.low, 0), found.high])
    return pd.DataFrame(rows, columns=[*keys, "measure", "seeds", "mean", "low", "high"])


def _median(values: Floats) -> float:
    return float(np.median(values)) if len(values) else np.nan
