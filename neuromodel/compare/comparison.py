"""Runs every test that a recording supports, and writes the folder of results."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.progress import Progress, progress_bars
from neuromodel.compare.changes import map_change
from neuromodel.compare.co_replay import co_replay
from neuromodel.compare.content import score_content
from neuromodel.compare.doors import door_fields
from neuromodel.compare.folder import check_folder, drafting
from neuromodel.compare.landmark import landmark_change
from neuromodel.compare.statistics import side_by_side
from neuromodel.compare.support import Unsupported
from neuromodel.io.recording import Recording
from neuromodel.measures.replay import output
from neuromodel.measures.replay.detection import Replays, find_replay
from neuromodel.report.gallery import Gallery, gallery

TITLES = {
    "statistics": "The circuit on the animal's path",
    "content": "Which planner predicts the replays",
    "map_change": "Rate-map change at replay spikes",
    "landmark": "Change aligned to a moved landmark",
    "doors": "New fields at a changed door",
    "co_replay": "Co-replay of grid and object-vector cells",
}


@dataclass(eq=False)
class Comparison:
    """One session beside the theory."""

    found: Replays
    model: Replays | None = None
    results: dict[str, Any] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """Each test of ``TITLES`` has a result, or else a reason here."""

    def outcome(self, test: str) -> str:
        return f"Skipped. {self.skipped[test]}" if test in self.skipped else str(self.results[test].verdict)

    @property
    def effects(self) -> dict[str, float]:
        """The size of each effect that was measured, by a name that gives its unit."""
        results = [self.results[test] for test in TITLES if test in self.results]
        return {name: size for result in results for name, size in result.effects.items()}

    def summary(self) -> dict[str, Any]:
        tests = {test: {"outcome": self.outcome(test), "result": self.results.get(test)} for test in TITLES}
        model = output.summary(self.model) if self.model else None
        return output.summary(self.found) | output.plain(
            {"model": model, "tests": tests, "effects": self.effects}
        )

    def __str__(self) -> str:
        lines = [f"{title}: {self.outcome(test)}" for test, title in TITLES.items()]
        return "\n".join([output.as_text(self.found), "", *lines])


def compare(
    recording: Recording,
    folder: str | Path,
    *,
    circuit: bool = True,
    overwrite: bool = False,
    figures: str | Path | None = None,
    figure_format: str | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Set one session beside the theory, and write ``report.html`` with its data.

    Parameters
    ----------
    recording
        The session, with the settings of its analysis.
    folder
        Where to write. The files appear only once all are complete.
    circuit
        Whether to run the spiking circuit on the animal's path too.
    overwrite
        Whether to replace earlier results. A file that the recording was read from is never replaced.
    figures, figure_format
        A folder in which to save the page's figures, and "svg" (the default), "pdf" or "png".
    progress
        Called with a task's name, the amount done and the amount expected. By default, bars are drawn.
    """
    check_folder(folder := Path(folder), overwrite, recording.files)
    with (
        gallery(figures, figure_format, overwrite, recording.files) as kept,
        progress_bars(progress) as report,
        drafting(folder, overwrite, recording.files) as drafts,
    ):
        return write_session(recording, drafts, circuit, kept, report)


def write_session(
    recording: Recording, folder: Path, circuit: bool, figures: Gallery, progress: Progress
) -> Comparison:
    """Run the tests, and fill an empty folder."""
    from neuromodel.compare.page import session_page  # It imports this module.

    comparison = Comparison(found := find_replay(recording, progress))

    def statistics() -> Any:
        if not circuit:
            raise Unsupported("The circuit was not asked for.")
        from neuromodel.compare.model import run_circuit, thinned  # Only this needs the simulator.

        model = thinned(run_circuit(found, folder / "model.h5", progress), found.cells.maps.means)
        try:
            comparison.model = find_replay(model, progress)
        except NeuromodelError as reason:
            raise Unsupported(f"The circuit's spikes could not be analysed. {reason}") from None
        output.save_events(comparison.model, folder / "model-events.h5")
        return side_by_side(found, comparison.model)

    def attempt(name: str, test: Callable[[], Any]) -> None:
        try:
            # Co-replay is decoded from other cells than those that were found unfit.
            if found.quality.faults and name != "co_replay":
                raise Unsupported("The recording is unfit for replay analysis.")
            comparison.results[name] = test()
        except Unsupported as reason:
            comparison.skipped[name] = str(reason)

    # These spend their time in NumPy, and so run on a second core beside the planners, which are Python.
    tests = {
        "map_change": map_change,
        "landmark": landmark_change,
        "doors": door_fields,
        "co_replay": co_replay,
    }
    beside = ThreadPoolExecutor(1)
    try:
        jobs = [beside.submit(output.save_events, found, folder / "events.h5")]
        jobs += [beside.submit(attempt, name, partial(test, found)) for name, test in tests.items()]
        attempt("content", partial(score_content, found, progress))
        for done, job in enumerate(jobs, 1):
            job.result()
            progress("Tests", done, len(jobs))
    finally:
        beside.shutdown(cancel_futures=True)
    attempt("statistics", statistics)
    (folder / "summary.json").write_text(json.dumps(comparison.summary(), indent=1), encoding="utf-8")
    page = session_page(comparison, folder / "events.h5", figures)
    (folder / "report.html").write_text(page, encoding="utf-8")
    return comparison
