"""A study's results in their three forms: a table of numbers, a page, and Markdown for the manual."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from neuromodel._util.pages import render
from neuromodel.plots.style import STYLE
from neuromodel.report.gallery import data_uri
from neuromodel.studies.rows import Result
from neuromodel.studies.study import Section, Study
from neuromodel.sweep.folder import write_text
from neuromodel.sweep.report import COLOURS

COLUMNS = ["section", "measure", "condition", "n", "value", "low", "high", "target", "met", "reference"]
MISSED = " **missed**"


@dataclass(frozen=True, eq=False)
class Table:
    """A section that has been measured."""

    section: Section
    columns: Mapping[str, Mapping[str, Result]]
    """By condition, and then by the row's name."""
    images: Sequence[str]
    runs: Mapping[str, Sequence[str]]
    """The runs that it comes from, each with what was wrong with its health."""

    @property
    def results(self) -> list[tuple[str, Result]]:
        return [(condition, one) for condition, column in self.columns.items() for one in column.values()]

    @property
    def missed(self) -> list[str]:
        return [
            f"{self.section.name}, {condition}: {one.row.name} is {one}, not {one.row.target}"
            for condition, one in self.results
            if one.met is False
        ]

    def cells(self) -> pd.DataFrame:
        """The table as it is shown, without any column that would be empty."""
        lines = []
        for name in dict.fromkeys(one.row.name for _, one in self.results):
            found = {condition: column[name] for condition, column in self.columns.items() if name in column}
            row = next(iter(found.values())).row
            counts = ", ".join(dict.fromkeys(str(one.count) for one in found.values()))
            values = {condition: f"{one}{MISSED * (one.met is False)}" for condition, one in found.items()}
            lines.append(
                {"Measure": name, "Target": row.target, "n": counts, "Reference": row.reference} | values
            )
        table = pd.DataFrame(lines, columns=["Measure", "Target", *self.columns, "n", "Reference"]).fillna("")
        return table.loc[:, (table != "").any()]


def results_table(tables: Sequence[Table]) -> pd.DataFrame:
    rows = [
        [
            table.section.name,
            row.name,
            condition,
            one.count,
            *astuple(one.estimate),
            row.target,
            one.met,
            row.reference,
        ]
        for table in tables
        for condition, one in table.results
        for row in [one.row]
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def markdown(study: Study, table: Table, seeds: int | None = None) -> str:
    cells = table.cells()
    lines = [
        f"| {' | '.join(line)} |" for line in (cells.columns, ["---"] * cells.shape[1], *cells.to_numpy())
    ]
    fewer = f" --seeds {seeds}" if seeds and seeds < len(table.section.seeds) else ""
    origin = f"<!-- Written by: neuromodel study {study.name} --only {table.section.name}{fewer} -->"
    return "\n".join([origin, "", *lines, ""])


def write_page(study: Study, tables: Sequence[Table], failures: Sequence[str], path: Path) -> None:
    with rc_context(STYLE):
        plots = {table: data_uri(_plot(table)) for table in tables if table.section.axes}
    page = render(
        "studies/page.html", study=study, tables=tables, plots=plots, failures=failures, mark=MISSED
    )
    write_text(page, path)


def _plot(table: Table) -> Figure:
    drawn = {
        name: [one for one in column.values() if one.row.label] for name, column in table.columns.items()
    }
    figure = Figure((5.4, 3.2))
    (_curves if len(table.section.axes) > 1 else _dots)(figure, drawn, *table.section.axes)
    return figure


def _dots(figure: Figure, drawn: Mapping[str, Sequence[Result]], measure: str) -> None:
    """Each seed as a faint dot, behind the estimate and its interval."""
    axes, rng = figure.subplots(), np.random.default_rng(0)
    labels = list(dict.fromkeys(one.row.label for found in drawn.values() for one in found))
    for number, (condition, found) in enumerate(drawn.items()):
        colour, shift = COLOURS[number % len(COLOURS)], 0.7 * (number + 0.5) / len(drawn) - 0.35
        for index, one in enumerate(found):
            y, seeds = labels.index(one.row.label) + shift, one.by_unit()
            axes.plot(seeds, y + rng.uniform(-0.08, 0.08, len(seeds)), ".", color=colour, alpha=0.3)
            axes.plot([one.estimate.low, one.estimate.high], [y, y], color=colour, linewidth=2)
            axes.plot(one.estimate.value, y, "o", color=colour, label="" if index else condition)
    axes.set(xlabel=measure, yticks=range(len(labels)), yticklabels=labels, ylim=(len(labels) - 0.5, -0.5))
    axes.axvline(0, color="#d5d8dc", linewidth=0.8, zorder=0)
    figure.legend(loc="outside upper right", ncols=len(drawn))


def _curves(figure: Figure, drawn: Mapping[str, Sequence[Result]], measure: str, setting: str) -> None:
    """A panel for each condition, with the values of ``x`` evenly spaced."""
    panels = figure.subplots(1, len(drawn), sharey=True, squeeze=False)[0]
    for axes, (condition, found) in zip(panels, drawn.items(), strict=True):
        for number, label in enumerate(dict.fromkeys(one.row.label for one in found)):
            points, colour = [one for one in found if one.row.label == label], COLOURS[number % len(COLOURS)]
            x, (value, low, high) = (
                [f"{p.row.x:g}" for p in points],
                np.transpose([astuple(p.estimate) for p in points]),
            )
            axes.plot(x, value, ".-", color=colour, label=label * (axes is panels[0]))
            axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        axes.set(title=condition * (len(drawn) > 1), xlabel=setting)
    panels[0].set_ylabel(measure)
    figure.legend(loc="outside upper right", ncols=3)
