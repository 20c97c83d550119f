"""Runs every test that a recording supports, and writes the folder of results."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_free, writing
from neuromodel._util.progress import Progress, progress_bars
from neuromodel.compare.changes import map_change
from neuromodel.compare.co_replay import co_replay
from neuromodel.compare.content import score_content
from neuromodel.compare.doors import door_fields
from neuromodel.compare.landmark import landmark_change
from neuromodel.compare.statistics import side_by_side
from neuromodel.compare.support import Unsupported
from neuromodel.io.recording import Recording
from neuromodel.measures.replay import output
from neuromodel.measures.replay.detection import Replays, find_replay

FILES = (
    "events.h5",
    "events.csv",
    "model.h5",
    "model-events.h5",
    "model-events.csv",
    "summary.json",
    "report.html",
)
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
    found: Replays
    model: Replays | None = None
    results: dict[str, Any] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """Each test of ``TITLES`` has a result, or else a reason here."""

    def outcome(self, test: str) -> str:
        if test in self.skipped:
            return f"Skipped. {self.skipped[test]}"
        if test != "statistics":
            return str(self.results[test].verdict)
        if not (self.model and all(side.counts["replay"].above_chance for side in (self.found, self.model))):
            return "Cannot tell: on one side or both, replay is not clearly above chance."
        predicted = [row for row in self.results[test] if not row.imposed]
        differing = sum(row.effect.low * row.effect.high > 0 for row in predicted)
        return f"Recording and model differ in {differing} of the {len(predicted)} predicted statistics."

    def summary(self) -> dict[str, Any]:
        tests = {test: {"outcome": self.outcome(test), "result": self.results.get(test)} for test in TITLES}
        model = output.summary(self.model) if self.model else None
        return output.summary(self.found) | {"model": model, "tests": output.plain(tests)}

    def __str__(self) -> str:
        lines = [f"{title}: {self.outcome(test)}" for test, title in TITLES.items()]
        return "\n".join([output.as_text(self.found), "", *lines])


def check_folder(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise NeuromodelError(f"{folder} is a file. Give the name of a folder to write to.")
    for name in FILES:
        check_free(folder / name, overwrite)


def compare(
    recording: Recording,
    folder: str | Path,
    *,
    circuit: bool = True,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Comparison:
    """Write ``report.html`` and its data into ``folder``. They appear only once all are complete."""
    from neuromodel.compare.page import render  # It imports this module.

    folder = Path(folder)
    check_folder(folder, overwrite)
    with progress_bars(progress) as report:
        comparison = Comparison(find_replay(recording, report))
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(".partial", dir=folder) as name:
            drafts = Path(name)
            _run_tests(comparison, drafts / "model.h5" if circuit else None, report)
            output.save_events(comparison.found, drafts / "events.h5")
            if comparison.model:
                output.save_events(comparison.model, drafts / "model-events.h5")
            (drafts / "summary.json").write_text(json.dumps(comparison.summary(), indent=1), encoding="utf-8")
            (drafts / "report.html").write_text(render(comparison), encoding="utf-8")
            with ExitStack() as stack:
                for file in reversed(FILES):
                    if (drafts / file).exists():
                        (drafts / file).replace(stack.enter_context(writing(folder / file, overwrite)))
                    elif overwrite:
                        (folder / file).unlink(missing_ok=True)  # It would pass for part of this result.
    return comparison


def _run_tests(comparison: Comparison, run: Path | None, progress: Progress) -> None:
    found = comparison.found

    def statistics() -> Any:
        if not run:
            raise Unsupported("The circuit was not asked for.")
        from neuromodel.compare.model import run_circuit, thinned  # Only this needs the simulator.

        comparison.model = find_replay(
            thinned(run_circuit(found, run, progress), found.cells.maps.means), progress
        )
        return side_by_side(found, comparison.model)

    tests: dict[str, Callable[[], Any]] = {
        "statistics": statistics,
        "content": lambda: score_content(found, progress),
        "map_change": lambda: map_change(found, progress),
        "landmark": lambda: landmark_change(found),
        "doors": lambda: door_fields(found),
        "co_replay": lambda: co_replay(found),
    }
    for name, test in tests.items():
        try:
            # Co-replay is decoded from other cells than those that were found unfit.
            if found.quality.faults and name != "co_replay":
                raise Unsupported("The recording is unfit for replay analysis.")
            comparison.results[name] = test()
        except Unsupported as reason:
            comparison.skipped[name] = str(reason)
