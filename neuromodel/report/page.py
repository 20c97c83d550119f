"""Measures a run and fills in the page with whatever the run supports."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context

from neuromodel.dataset.run import Run
from neuromodel.files import writing
from neuromodel.measures.co_replay import WINDOW, decode_replays
from neuromodel.measures.firing import active_sample, firing
from neuromodel.measures.probes import score_probes
from neuromodel.measures.recall import recalls
from neuromodel.pages import render
from neuromodel.report import behaviour, maps, replay
from neuromodel.report.drawing import STYLE, data_uri
from neuromodel.settings.experiment import Controls

LEAST_EXPLORATION = 20.0
"""Seconds of exploration below which rate maps are not worth drawing."""


def write_report(
    run: Run | str | Path,
    output: str | Path,
    *,
    maps: Run | str | Path | None = None,
    overwrite: bool = False,
) -> Path:
    """Write a run's page. Rate maps come from the run itself, or from a longer one given as ``maps``."""
    with writing(Path(output), overwrite) as draft, rc_context(STYLE):  # type: ignore[arg-type]
        run = run if isinstance(run, Run) else Run(run)
        source = run if maps is None else maps if isinstance(maps, Run) else Run(maps)
        defaults = Controls().model_dump()
        page = render(
            "report/page.html",
            run=run,
            controls={
                name: value for name, value in run.settings["controls"].items() if value != defaults[name]
            },
            behaviour=_behaviour(run),
            replay=_replay(run),
            maps=_maps(source),
        )
        draft.write_text(page, encoding="utf-8")
    return Path(output)


def _recorded(run: Run, *names: str) -> bool:
    return all(name in run.populations and len(run.populations[name].cells["id"]) for name in names)


def _behaviour(run: Run) -> dict[str, Any]:
    scores = score_probes(run)
    at_probes, surveyed = (
        recalls(run, epochs) if len(epochs := run.epochs(label)) and _recorded(run, "goal_vector") else None
        for label in ("probe", "survey")
    )
    return {
        "figure": data_uri(behaviour.overview(run, surveyed or at_probes, scores)),
        "explored": np.diff(run.epochs("explore")).sum(),
        "scores": scores if scores.paths else None,
        "recall": np.median(at_probes.errors) if at_probes else None,
        "arrows": behaviour.ARROW_SCALE if surveyed or at_probes else None,
    }


def _replay(run: Run) -> dict[str, Any] | None:
    events = run.epochs("replay")
    events = events[np.diff(events)[:, 0] >= 2 * WINDOW]
    grids = run.names("grid")
    if not (len(events) and grids and _recorded(run, *grids, "goal_vector", "goal_conjunctive")):
        return None
    shown = int(np.argsort(np.diff(events)[:, 0])[len(events) // 2])
    return {
        "disagreement": np.median(decode_replays(run, events).disagreement),
        "start": events[shown, 0],
        "raster": data_uri(replay.raster(run, events[shown], decode_replays(run, events[[shown]]))),
        "frames": [[label, data_uri(figure, dpi=84)] for label, figure in replay.frames(run, events[shown])],
    }


def _maps(run: Run) -> dict[str, Any] | None:
    explored = np.diff(run.epochs("explore")).sum()
    if explored < LEAST_EXPLORATION:
        return None
    found, table = {}, {}
    for name in (*run.names("grid"), *run.names("vector"), *run.names("conjunctive")):
        spikes = run.spikes(name)
        sample, rate_maps = active_sample(run, spikes)
        if sample.cell_count:
            found[name], table[name] = rate_maps, firing(run, spikes, sample, rate_maps)
    if not found:
        return None
    grids = {name: found.pop(name) for name in run.names("grid") if name in found}
    return {
        "run": run,
        "explored": explored,
        "grids": data_uri(maps.grid_maps(run, grids)) if grids else None,
        "objects": data_uri(maps.object_maps(run, found)) if found else None,
        "firing": table,
    }
