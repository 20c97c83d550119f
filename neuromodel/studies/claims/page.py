"""The page and the table of claims, with the abstract agent's figure beside the circuit's."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from neuromodel._util.files import writing
from neuromodel._util.pages import render
from neuromodel.measures.intervals import bootstrap
from neuromodel.report.drawing import CONJUNCTIVE, GRID, STYLE, VECTOR, WALKED, data_uri
from neuromodel.report.page import write_report
from neuromodel.studies.claims import measures
from neuromodel.studies.claims.measures import Measure, Seeds
from neuromodel.studies.claims.protocols import PLANNERS, REPLAYS

SIZE = (5.2, 3.2)


@dataclass(frozen=True)
class Claim:
    title: str
    measure: Callable[[Seeds], Iterator[Measure]]
    axis: str = ""
    preset: str = ""


CLAIMS = (
    Claim("Two walls in an unseen world", measures.detour, "probes that succeed (%)", "detour"),
    Claim("Latent learning", measures.latent, "first probes that succeed (%)", "latent"),
    Claim("Homing", measures.homing, "distance from home (cm)", "homing"),
    Claim("A moved landmark", measures.moved_landmark, "probes that succeed (%)", "moved-landmark"),
    Claim("Five rooms on a loop", measures.rooms, "right door (%)", "rooms"),
    Claim("Optimal replay of a new wall", measures.new_wall),
    Claim("Remapping", measures.remapped, "r between rooms"),
    Claim("Remote replay, and place cells in it", measures.remote, "start to the object (cm)"),
    Claim("Capacity", measures.capacity, "median recall error (cm)"),
    Claim("Cell loss", measures.cell_loss, "places recalled (%)"),
    Claim("A large arena", measures.large, "recall error (% of the side)"),
)


def publish(agents: Mapping[str, Seeds], folder: Path) -> bool:
    """Write index.html, table.md and the first seed's report of each preset. Returns whether all is met."""
    sections = []
    for claim in CLAIMS:
        found = {agent: list(claim.measure(seeds)) for agent, seeds in agents.items()}
        beside = {one.row.name: f"{one.row.estimate:.{one.row.digits}f}" for one in found["abstract"]}
        with rc_context(STYLE):  # type: ignore[arg-type]
            image = data_uri(_dots(found, claim.axis) if claim.axis else _learning_curves(agents))
        if claim.preset:
            write_report(agents["spiking"][0][claim.preset], folder / f"{claim.preset}.html", overwrite=True)
        rows = [(one.row, beside.get(one.row.name, "")) for one in found["spiking"]]
        sections.append({"claim": claim, "rows": rows, "image": image})
    for name in ("index.html", "table.md"):
        with writing(folder / name, overwrite=True) as draft:
            draft.write_text(render(f"studies/claims/{name}", sections=sections), encoding="utf-8")
    return not any(row.met is False for section in sections for row, _ in section["rows"])  # type: ignore[attr-defined]


def _dots(found: Mapping[str, Sequence[Measure]], axis: str) -> Figure:
    """Each seed as a dot, behind the estimate and its interval."""
    figure, rng = Figure(SIZE), np.random.default_rng(0)
    axes, labels = figure.subplots(), [one.label for one in found["spiking"] if one.label]
    for agent, colour, shift in (("spiking", GRID, -0.17), ("abstract", WALKED, 0.17)):
        for index, one in enumerate(one for one in found[agent] if one.label):
            y, estimate = labels.index(one.label) + shift, one.row.estimate
            axes.plot(
                one.samples, y + rng.uniform(-0.08, 0.08, len(one.samples)), ".", color=colour, alpha=0.35
            )
            axes.plot([estimate.low, estimate.high], [y, y], color=colour, linewidth=2)
            axes.plot(estimate.value, y, "o", color=colour, label="" if index else agent)
    axes.set(xlabel=axis, yticks=range(len(labels)), yticklabels=labels, ylim=(len(labels) - 0.5, -0.5))
    axes.axvline(0, color="#d5d8dc", linewidth=0.8, zorder=0)
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def _learning_curves(agents: Mapping[str, Seeds]) -> Figure:
    figure = Figure(SIZE)
    for axes, (agent, seeds) in zip(figure.subplots(1, 2, sharey=True), agents.items(), strict=True):
        for planner, colour in zip(PLANNERS, (GRID, VECTOR, CONJUNCTIVE), strict=True):
            lengths = measures.learning_curves(seeds, planner)
            value, low, high = np.transpose([[*vars(bootstrap(x)).values()] for x in np.transpose(lengths)])
            axes.plot(value, color=colour, label=planner * (agent == "spiking"))
            axes.fill_between(range(len(REPLAYS)), low, high, color=colour, alpha=0.2, linewidth=0)
        axes.set(title=agent, xlabel="replays of each end", xticks=range(len(REPLAYS)), xticklabels=REPLAYS)
    figure.axes[0].set_ylabel("path over the shortest")
    figure.legend(loc="outside upper right", ncols=3)
    return figure
