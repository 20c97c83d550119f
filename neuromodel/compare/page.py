"""A comparison as a self-contained page."""

from pathlib import Path

import tomli_w

from neuromodel._util import pages
from neuromodel.compare import plots
from neuromodel.compare.animals import Cohort
from neuromodel.compare.comparison import TITLES, Comparison
from neuromodel.compare.folder import SESSION
from neuromodel.measures.intervals import Estimate
from neuromodel.measures.replay.events_file import read_events
from neuromodel.measures.replay.output import titled
from neuromodel.plots.epochs import by_animal, by_epoch
from neuromodel.report.browser import browser
from neuromodel.report.gallery import Gallery


def _interval(estimate: Estimate, spec: str = ".2f", scale: float = 1) -> str:
    return format(scale * estimate, spec)


def session_page(comparison: Comparison, events: Path, gallery: Gallery) -> str:
    found, model, results = comparison.found, comparison.model, comparison.results
    figures = {"maps": plots.example_maps(found)}
    if len(found.epochs) and len(found.events):
        figures["epochs"] = by_epoch(found.events, found.epochs)
    for name, side in (("replays", found), ("model", model)):
        if side and side.is_replay.any():
            figures[name] = plots.example_replays(side)
    if model and "statistics" in results:
        figures["statistics"] = plots.distributions(found, model)
    if "content" in results:
        figures["planners"] = plots.ranking(results["content"])
    if "map_change" in results:
        figures["map-change"] = plots.map_changes(results["map_change"])
    return pages.render(
        "compare/page.html",
        filters={"interval": _interval},
        comparison=comparison,
        found=found,
        model=model,
        results=results,
        titles=TITLES,
        counts=titled,
        images={name: gallery.add(name, figure) for name, figure in figures.items()},
        browser=browser([read_events(events)]),
        settings=tomli_w.dumps({"analysis": found.recording.analysis.model_dump(exclude_none=True)}),
    )


def cohort_page(cohort: Cohort, gallery: Gallery) -> str:
    figures = {}
    if len(cohort.replay.epochs):
        figures["animals"] = by_animal(cohort.replay)
    if cohort.effects:
        figures["effects"] = plots.effects(cohort.animals, cohort.effects)
    return pages.render(
        "compare/animals.html",
        filters={"interval": _interval},
        cohort=cohort,
        folder=SESSION.format,
        images={name: gallery.add(name, figure) for name, figure in figures.items()},
    )
