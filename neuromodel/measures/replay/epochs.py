"""Replay in each named part of a session, and whether it differs from the rest before the task."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.spans import intersection, total, within
from neuromodel.io.recording import Recording
from neuromodel.measures.intervals import proportion
from neuromodel.measures.lfp.ripples import Ripples

LEAST_SURROGATES = 50
STRATA = 5
"""Candidates are compared within so many groups, by their number of spikes."""


def named(times: Floats, parts: Mapping[str, Floats]) -> list[str]:
    """The name of the part that each time lies in, or "". Where parts overlap, the shortest gives it."""
    names = np.full(len(times), "", object)
    for name in sorted(parts, key=lambda name: -total(parts[name])):
        names[within(times, parts[name])] = name
    return names.tolist()


def epoch_table(
    recording: Recording,
    searched: Floats,
    ripples: Ripples | None,
    events: pd.DataFrame,
    surrogates: Mapping[str, pd.DataFrame],
) -> pd.DataFrame:
    """A row for each epoch. Rates are of the time in ``searched``: observed, still and not in theta."""

    def during(table: pd.DataFrame, spans: Floats) -> Bools:
        return within((table["start_s"] + table["stop_s"]).to_numpy() / 2, spans)

    rows = []
    for name, spans in recording.epochs.items():
        own, seconds = events[inside := during(events, spans)], total(intersection(spans, searched))
        share = proportion(own["replay"].sum(), len(own))
        # An epoch with few candidates has few surrogates, or none, and then takes the session's rate.
        chance = [
            table["replay"][
                mine if (mine := during(table, spans)).sum() >= LEAST_SURROGATES else slice(None)
            ].mean()
            for table in surrogates.values()
        ]
        row: dict[str, Any] = {
            "epoch": name,
            "still_s": seconds,
            "candidates": len(own),
            "replays": own["replay"].sum(),
            "share": share.value,
            "share_low": share.low,
            "share_high": share.high,
            "false_positive_rate": max(chance),
            "candidate_rate_hz": len(own) / (seconds or np.nan),
            "replay_rate_hz": own["replay"].sum() / (seconds or np.nan),
            "median_spikes": own["spikes"].median(),
            "p_baseline": np.nan,
        }
        if recording.baseline not in (None, name):
            before = events[during(events, recording.epochs[recording.baseline]) & ~inside]
            row["p_baseline"] = more_replay(own, before)
        if "direction" in events:
            row |= {f"replays_{score}": own[f"replay_{score}"].sum() for score in ("correlation", "line_fit")}
            row |= {way: (own["replay"] & (own["direction"] == way)).sum() for way in ("forward", "reverse")}
        if ripples is not None:
            row["ripples"] = within(ripples.peaks, spans).sum()
            row["ripple_rate_hz"] = row["ripples"] / (total(intersection(spans, ripples.searched)) or np.nan)
        rows.append(row)
    return pd.DataFrame(rows)


def more_replay(events: pd.DataFrame, baseline: pd.DataFrame) -> float:
    """The one-sided p that as large a share of ``events`` would be replay, if they were like ``baseline``.

    An event with more spikes is more easily called replay, so like is compared with like: this is the exact
    Mantel-Haenszel test, stratified by the number of spikes. NaN if either has no event.
    """
    if events.empty or baseline.empty:
        return np.nan
    both = pd.concat([events.assign(own=True), baseline.assign(own=False)], ignore_index=True)
    edges = np.quantile(both["spikes"], np.arange(1, STRATA) / STRATA)
    chances = np.ones(1)
    for _, part in both.groupby(np.searchsorted(edges, both["spikes"])):
        replays = part["replay"].sum()
        chances = np.convolve(
            chances, hypergeom.pmf(np.arange(replays + 1), len(part), replays, part["own"].sum())
        )
    return float(min(chances[events["replay"].sum() :].sum(), 1))
