"""Several sessions together. The animal is the unit of every interval, however many events it gave."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from neuromodel._util.errors import NeuromodelError
from neuromodel.measures.intervals import Estimate, mean
from neuromodel.measures.replay.output import plain

SUMS = ["candidates", "replays", "by_chance"]
WHOLE = "(whole session)"


@dataclass(frozen=True, eq=False)
class Animals:
    """What `across_animals` found."""

    sessions: pd.DataFrame
    """A row for each session, unfit ones too."""
    animals: pd.DataFrame
    """A row for each animal and epoch, from its fit sessions. ``excess`` is the share of its candidates that
    are replay, less the false-positive rate; ``over_baseline`` is that less the same before the task."""
    epochs: pd.DataFrame
    """A row for each epoch, with means over animals and their intervals."""

    def summary(self) -> dict[str, Any]:
        """As strict JSON can hold it. The counts and the error are those of all sessions together."""
        candidates, replays, by_chance = self.sessions[SUMS].sum()
        totals = {
            "decoding_error_m": self.sessions["decoding_error_m"].median(),
            "n_candidates": int(candidates),
            "n_replays": int(replays),
            "false_positive_rate": by_chance / candidates if candidates else None,
        }
        if self.sessions["ripples"].notna().any():
            totals["n_ripples"] = int(self.sessions["ripples"].sum())
        return plain(totals | {name: table.to_dict("records") for name, table in vars(self).items()})

    def __str__(self) -> str:
        unfit, count = self.sessions["name"][~self.sessions["fit"]], self.animals["animal"].nunique()
        lines = [f"{len(self.sessions) - len(unfit)} fit sessions of {count} animal{'s' * (count != 1)}."]
        if len(unfit):
            lines.append(f"Left out as unfit: {', '.join(unfit)}.")
        if count == 1:
            lines.append("One animal gives no interval. If there were more, name each session's 'animal'.")
        for row in self.epochs.to_dict("records"):
            share, excess, gain = (
                Estimate(row[name], row[f"{name}_low"], row[f"{name}_high"])
                for name in ("share", "excess", "over_baseline")
            )
            lines.append(
                f"{row['epoch']}: {share:.1%} of candidates are replay, {excess:+.1%} over chance"
                + f", {gain:+.1%} over the rest before the task" * bool(np.isfinite(gain.value))
                + f" (animals: {row['animals']})."
            )
        return "\n".join(lines)


def across_animals(summaries: Iterable[Mapping[str, Any]]) -> Animals:
    """Pool each animal's fit sessions, epoch by epoch, and then average over animals.

    Parameters
    ----------
    summaries
        One for each session: the ``summary`` of its events file, or what ``replay --json`` printed. Sessions
        that name no animal count as one animal's.
    """
    sessions, parts = [], []
    for own in summaries:
        whole = _counts(own["n_candidates"], own["n_replays"], own["false_positive_rate"])
        named = {"name": own["name"], "animal": own.get("animal", ""), "fit": own["fit"]}
        sessions.append(
            named | whole | {"decoding_error_m": own["decoding_error_m"], "ripples": own.get("n_ripples")}
        )
        if own["fit"]:
            parts.append(named | whole | {"epoch": WHOLE})
            by_epoch = {
                row["epoch"]: _counts(row["candidates"], row["replays"], row["false_positive_rate"])
                for row in own.get("epochs", ())
            }
            before = by_epoch.get(own.get("baseline", ""), {})
            for epoch, counts in by_epoch.items():
                paired = {f"before_{key}": value for key, value in before.items() if counts is not before}
                parts.append(named | counts | paired | {"epoch": epoch})
    if not sessions:
        raise NeuromodelError("There is no session to sum up.")
    columns = [*SUMS, *(f"before_{name}" for name in SUMS)]
    table = pd.DataFrame(parts, columns=["animal", "epoch", *columns]).astype(dict.fromkeys(columns, float))
    sums = table.groupby(["animal", "epoch"], sort=False, as_index=False).sum()
    animals = sums[["animal", "epoch", *SUMS]].assign(
        share=sums["replays"] / sums["candidates"],
        excess=(excess := (sums["replays"] - sums["by_chance"]) / sums["candidates"]),
        over_baseline=excess
        - (sums["before_replays"] - sums["before_by_chance"]) / sums["before_candidates"],
    )
    epochs = []
    for epoch, own in animals.groupby("epoch", sort=False):
        row = {"epoch": epoch, "animals": own["share"].count()}
        for name in ("share", "excess", "over_baseline"):
            estimate = mean(own[name])
            low = np.maximum(estimate.low, 0 if name == "share" else -1)
            row |= {name: estimate.value, f"{name}_low": low, f"{name}_high": np.minimum(estimate.high, 1)}
        epochs.append(row)
    return Animals(pd.DataFrame(sessions), animals, pd.DataFrame(epochs))


def _counts(candidates: int, replays: int, false_positive_rate: float | None) -> dict[str, float]:
    return dict(zip(SUMS, (candidates, replays, candidates * (false_positive_rate or 0)), strict=True))
