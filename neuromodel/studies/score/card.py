"""The scorecard, as a table of numbers, a page, Markdown and JSON."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from neuromodel._util.pages import render
from neuromodel.measures.intervals import Estimate
from neuromodel.measures.replay.output import plain
from neuromodel.plots.figures import figure_of
from neuromodel.plots.style import CONJUNCTIVE, GRID, INK, STYLE
from neuromodel.report.gallery import data_uri
from neuromodel.studies.score.findings import FINDINGS, Finding
from neuromodel.sweep.folder import PAGE, RESULTS, write_table, write_text

MARKDOWN = "scorecard.md"


@dataclass(frozen=True, eq=False)
class Scorecard:
    """What `run_score` found."""

    estimates: Mapping[str, Mapping[str, Estimate]]
    """By theory, the scored model first, and then by the name of each finding that it models."""
    matched: Mapping[str, Estimate]
    """The model's on the rivals' seeds alone, since seeds differ too."""
    seeds: int
    rival_seeds: int
    settings: Mapping[str, Any]
    problems: Sequence[str]
    """What the runs said was wrong with their health."""
    folder: Path

    @property
    def model(self) -> str:
        return next(iter(self.estimates))

    @property
    def report(self) -> Path:
        return self.folder / PAGE

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each theory and finding, as in ``results.csv``."""
        rows = []
        for (theory, own), f in product(self.estimates.items(), FINDINGS):
            found, verdict = own.get(f.name, Estimate(np.nan)), f.verdict(own.get(f.name))
            rows.append([theory, f.name, f.status, f.quantity, *f.agreeing, *astuple(found), verdict])
        columns = "theory name status quantity agrees_from agrees_to value low high verdict"
        return pd.DataFrame(rows, columns=columns.split())

    def headline(self, theory: str | None = None) -> str:
        """Only predicted findings count."""
        own = self.table[
            (self.table["theory"] == (theory or self.model)) & (self.table["status"] == "predicted")
        ]
        counts = Counter(own["verdict"])
        return (
            f"agrees on {counts['agrees']} of {len(own)} predictions and differs on {counts['differs']}; "
            f"cannot tell {counts['cannot tell']}, not modelled {counts['not modelled']}"
        )

    def apart(self, finding: Finding) -> list[str]:
        """The rivals whose interval does not meet the model's on the same seeds."""
        names = list(self.estimates)[1:]
        every = self.matched, *(self.estimates[name] for name in names)
        own, *rivals = (found.get(finding.name, Estimate(np.nan)) for found in every)
        return [
            name for name, one in zip(names, rivals, strict=True) if one.high < own.low or one.low > own.high
        ]

    def summary(self) -> dict[str, Any]:
        """As strict JSON can hold it."""
        rows = {
            theory: own.drop(columns="theory").to_dict("records")
            for theory, own in self.table.groupby("theory", sort=False)
        }
        findings = [
            row | {"animals": f.animals, "source": f.source, "tells_apart_from": self.apart(f)}
            for row, f in zip(rows.pop(self.model), FINDINGS, strict=True)
        ]
        about = {
            "model": self.model,
            "headline": self.headline(),
            "seeds": self.seeds,
            "settings": self.settings,
        }
        rivals = {"rivals": rows, "rival_seeds": self.rival_seeds, "problems": list(self.problems)}
        return plain(about | {"findings": findings} | rivals | {"report": str(self.report)})


def write_card(card: Scorecard) -> None:
    with rc_context(STYLE):
        plots = {finding.name: data_uri(_plot(card, finding)) for finding in FINDINGS}
    filters: dict[str, Any] = {"figure": _figure, "criterion": _criterion}
    page = render("studies/score/card.html", filters, card=card, findings=FINDINGS, plots=plots)
    write_table(card.table, card.folder / RESULTS)
    write_text(_markdown(card), card.folder / MARKDOWN)
    write_text(page, card.report)


def _figure(finding: Finding, estimates: Mapping[str, Estimate]) -> str:
    found = estimates.get(finding.name, Estimate(np.nan))
    return f"{found:z.{finding.digits}f}" if np.isfinite(found.value) else ""


def _criterion(finding: Finding) -> str:
    low, high = finding.agreeing
    return f"≥ {low:g}" if high == np.inf else f"≤ {high:g}" if low == -np.inf else f"{low:g} to {high:g}"


def _markdown(card: Scorecard) -> str:
    own, rivals = card.estimates[card.model], list(card.estimates)[1:]
    first = [["Finding", "Animals", "Status", "Measure", "Agrees if", card.model, "Verdict"]]
    second = [["Finding", *rivals]]
    for f in FINDINGS:
        known = [f.name, f"{f.animals} ({f.source})", f.status, f.quantity, _criterion(f)]
        first.append([*known, _figure(f, own), f.verdict(own.get(f.name))])
        cells = (
            f"{_figure(f, card.estimates[name])} {f.verdict(card.estimates[name].get(f.name))}".strip()
            for name in rivals
        )
        marks = ("**" * (name in card.apart(f)) for name in rivals)
        second.append([f.name, *(f"{mark}{cell}{mark}" for cell, mark in zip(cells, marks, strict=True))])
    lines = [
        f"<!-- Written by: neuromodel score --seeds {card.seeds} --rival-seeds {card.rival_seeds} -->",
        "",
    ]
    for heading, *rows in [first, second][: 1 + bool(rivals)]:
        lines += [*(f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows)), ""]
    return "\n".join(lines)


def _plot(card: Scorecard, finding: Finding) -> Figure:
    """Each theory's interval, on the range that agrees with the animals."""
    axes = Figure((2.4, 0.45 + 0.13 * len(card.estimates))).add_subplot()
    values = [bound for bound in finding.agreeing if np.isfinite(bound)]
    for row, own in enumerate(card.estimates.values()):
        if (found := own.get(finding.name)) and np.isfinite(found.value):
            colour = INK if row else GRID
            axes.plot([found.low, found.high], [row, row], color=colour, linewidth=1 if row else 2)
            axes.plot(found.value, row, "o", color=colour, markersize=3 if row else 5)
            values += [found.value, *(end for end in (found.low, found.high) if np.isfinite(end) and not row)]
    if same := card.matched.get(finding.name) if card.rival_seeds else None:
        axes.plot([same.low, same.high], [0.4, 0.4], color=GRID, alpha=0.4, linewidth=2)
    margin = 0.2 * (np.ptp(values) or 1)
    limits = min(values) - margin, max(values) + margin
    axes.axvspan(*np.clip(finding.agreeing, *limits), color=CONJUNCTIVE, alpha=0.18, linewidth=0)
    labels = ["", *"ABCD"][: len(card.estimates)]
    axes.set(xlim=limits, ylim=(len(labels) - 0.4, -0.6), yticks=range(len(labels)), yticklabels=labels)
    axes.tick_params(labelsize=7, length=2)
    return figure_of(axes)
