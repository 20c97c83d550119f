"""A comparison as one self-contained page."""

import tomli_w
from matplotlib import rc_context

from neuromodel._util import pages
from neuromodel.compare import plots
from neuromodel.compare.comparison import TITLES, Comparison
from neuromodel.measures.intervals import Estimate
from neuromodel.measures.replay.output import titled_counts
from neuromodel.report.drawing import STYLE, data_uri


def _interval(estimate: Estimate, spec: str = ".2f", scale: float = 1) -> str:
    return format(Estimate(scale * estimate.value, scale * estimate.low, scale * estimate.high), spec)


def render(comparison: Comparison) -> str:
    found, model, results = comparison.found, comparison.model, comparison.results
    with rc_context(STYLE):  # type: ignore[arg-type]
        figures = {"maps": plots.example_maps(found)}
        for name, side in (("replays", found), ("model", model)):
            if side and side.is_replay.any():
                figures[name] = plots.example_replays(side)
        if model and "statistics" in results:
            figures["statistics"] = plots.distributions(found, model)
        if "content" in results:
            figures["content"] = plots.ranking(results["content"])
        if "map_change" in results:
            figures["map_change"] = plots.map_changes(results["map_change"])
        images = {name: data_uri(figure) for name, figure in figures.items()}
    return pages.render(
        "compare/page.html",
        filters={"interval": _interval},
        comparison=comparison,
        found=found,
        model=model,
        results=results,
        titles=TITLES,
        counts=titled_counts,
        images=images,
        settings=tomli_w.dumps({"analysis": found.recording.analysis.model_dump(exclude_none=True)}),
    )
