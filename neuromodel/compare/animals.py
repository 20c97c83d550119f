"""Several sessions beside the theory. The animal is the unit, however many cells and events it gave."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from neuromodel._util.progress import Progress, progress_bars
from neuromodel.compare.comparison import write_session
from neuromodel.compare.folder import SESSION, check_folder, drafting
from neuromodel.io.recording import Recording
from neuromodel.measures.intervals import Estimate, mean
from neuromodel.measures.replay.animals import Animals, across_animals
from neuromodel.measures.replay.output import plain
from neuromodel.report.gallery import Gallery, gallery


@dataclass(frozen=True, eq=False)
class Cohort:
    """What `compare_sessions` found."""

    sessions: list[dict[str, Any]]
    """The summary of each session's comparison."""

    @cached_property
    def replay(self) -> Animals:
        """How much replay there is, by animal and epoch."""
        return across_animals(self.sessions)

    @cached_property
    def animals(self) -> pd.DataFrame:
        """A row for each animal and a column for each effect: the mean of the sessions that measured it."""
        names = [own["animal"] for own in self.sessions]
        table = pd.DataFrame([own["effects"] for own in self.sessions], names, dtype=float)
        return table.groupby(level=0, sort=False).mean().dropna(axis=1, how="all")

    @cached_property
    def effects(self) -> Mapping[str, Estimate]:
        """The mean of each effect over animals. One animal gives no interval."""
        return {name: mean(column) for name, column in self.animals.items()}

    def outcome(self, name: str) -> str:
        effect, count = self.effects[name], self.animals[name].count()
        if count < 2:
            return "one animal, so no conclusion"
        side = (
            "above 0" if effect.low > 0 else "below 0" if effect.high < 0 else "not clearly different from 0"
        )
        return f"{side}, as the mean of {count} animals"

    def summary(self) -> dict[str, Any]:
        effects = {
            name: {
                "mean": effect,
                "outcome": self.outcome(name),
                "animals": self.animals[name].dropna().to_dict(),
            }
            for name, effect in self.effects.items()
        }
        return self.replay.summary() | plain({"effects": effects})

    def __str__(self) -> str:
        lines = [f"{name}: {effect:.3g}, {self.outcome(name)}." for name, effect in self.effects.items()]
        return "\n".join([str(self.replay), "", *(lines or ["No session supports a test of the theory."])])


def compare_sessions(
    sessions: Iterable[Recording],
    folder: str | Path,
    *,
    circuit: bool = True,
    overwrite: bool = False,
    figures: str | Path | None = None,
    figure_format: str | None = None,
    progress: Progress | None = None,
) -> Cohort:
    """Compare each session in a folder of its own, and write a page of the effects over animals.

    Parameters
    ----------
    sessions
        From `read_sessions`, or any recordings that name their ``animal``. One is held in memory at a time.
    folder, circuit, overwrite, figures, figure_format, progress
        As for `compare_recording`.
    """
    from neuromodel.compare.page import cohort_page  # It imports this module.

    check_folder(folder := Path(folder), overwrite)
    inputs: list[Path] = []
    summaries = []
    with (
        gallery(figures, figure_format, overwrite, inputs) as kept,
        progress_bars(progress) as report,
        drafting(folder, overwrite, inputs) as drafts,
    ):
        for number, recording in enumerate(sessions, 1):
            inputs += recording.files
            check_folder(folder, overwrite, inputs)
            (own := drafts / SESSION.format(number)).mkdir()
            summaries.append(write_session(recording, own, circuit, drawn := Gallery(), report).summary())
            if figures:
                kept.figures |= {f"{own.name}-{name}": figure for name, figure in drawn.figures.items()}
        cohort = Cohort(summaries)
        (drafts / "summary.json").write_text(json.dumps(cohort.summary(), indent=1), encoding="utf-8")
        (drafts / "report.html").write_text(cohort_page(cohort, kept), encoding="utf-8")
    return cohort
