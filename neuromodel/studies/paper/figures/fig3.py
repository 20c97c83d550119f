"""Fig 3b, c."""

from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuromodel.studies.paper.figures import drawing
from neuromodel.studies.paper.figures.rows import percent
from neuromodel.studies.paper.generalisation import PAPER_WALLS, single_worlds, unseen_worlds
from neuromodel.studies.paper.results import Results, flattened
from neuromodel.studies.rows import Row
from neuromodel.world.graph import lattice_cells

TITLE = "Fig 3b, c. Compositional policies work in unseen worlds"
CAPTION = (
    "Bars are the share of starts from which a policy reaches the reward within 100 steps. In mazes no move "
    "is masked unless a row says so: an agent that walks into a wall stays there. The paper masks such "
    "moves, and then a rule that ignores walls already scores about 0.8. Each single world has a small "
    "network of its own. One network a code serves all unseen worlds."
)
AGENTS = {
    "location": ("location\nonly", drawing.ORANGE),
    "compositional": ("composi-\ntional", drawing.BLUE),
    "wall_blind": ("wall-blind\nrule", drawing.GREY),
}


def _example(axis: Axes, results: Results, domain: str) -> None:
    goal = results[f"{domain}/example/goal"]
    if domain == "discrete":
        blocked = results["discrete/example/blocked"]
        cells = lattice_cells(blocked.shape)
        shown = ~blocked.ravel() & (cells != goal).any(1)
        drawing.maze(axis, blocked, goal, "b. An unseen maze")
        drawing.arrows(axis, cells[shown], results["discrete/example/actions"][shown])
        return
    x, y = np.moveaxis(results["continuous/example/paths"], -1, 0)
    axis.plot(x, y, color=drawing.BLUE, linewidth=0.8, marker=".", markevery=[0])
    axis.plot(*results["continuous/example/walls"].T, color="black", linewidth=3)
    axis.plot(*goal, "*", color=drawing.GREEN, markersize=15)
    axis.set(xlim=(0, 1), ylim=(0, 1))
    drawing.picture(axis, "c. An unseen arena")


def simulate(seed: int, unseen: tuple[int, int] = (1000, 200), single: int = 25) -> Results:
    """The single worlds need the train extra."""
    return flattened(
        {
            domain: unseen_worlds(domain, seed, worlds) | single_worlds(domain, seed, single)
            for domain, worlds in zip(PAPER_WALLS, unseen, strict=True)
        }
    )


def plot(results: Results) -> Figure:
    figure, axes = drawing.panels(2, 5, 5.6)
    for row, (domain, walls) in zip(axes, PAPER_WALLS.items(), strict=True):
        _example(row[0], results, domain)
        for axis, (group, count) in zip(row[1:], product(("single", "unseen"), (0, walls)), strict=True):
            keys = {f"{domain}/{group}/{count}/{name}": look for name, look in AGENTS.items()}
            shown = {
                label: (results[key][:, 0], colour) for key, (label, colour) in keys.items() if key in results
            }
            drawing.bars(
                axis, f"{'One world' if group == 'single' else 'Unseen'}, {count or 'no'} walls", shown
            )
    return figure


def table(results: Results) -> list[Row]:
    def row(name: str, key: str, column: int = 0, reference: str = "", target: str = "") -> Row:
        return percent(name, results[key][:, column], target=target, reference=reference)

    maze, arena = "discrete/unseen/3", "continuous/unseen/2"
    rows = [
        row("3b. Unseen mazes with 3 walls: starts that arrive (%)", f"{maze}/compositional", target="≥ 97"),
        row("– by a shortest path", f"{maze}/compositional", 1),
        row("– masked", f"{maze}/compositional", 2, "88 at 10% of training"),
        row("3b. Control: wall cells silenced", f"{maze}/walls_silenced"),
        row("3b. Control: location only", f"{maze}/location"),
        row("3b. Control: location only, masked", f"{maze}/location", 2, "13 to 19"),
        row("3b. Control: wall-blind rule", f"{maze}/wall_blind"),
        row("3b. Control: wall-blind rule, masked", f"{maze}/wall_blind", 2, "81 ± 1"),
        row("– with ties broken by straight-line distance", f"{maze}/wall_blind_straight", 2),
        row(
            "3c. Unseen arenas with 2 walls: starts that arrive (%)", f"{arena}/compositional", target="≥ 95"
        ),
        row("– within 1.25 times the shortest path", f"{arena}/compositional", 1),
        row("3c. Ceiling: the exact policy with the same stride", f"{arena}/optimal"),
        row("3c. Control: wall cells silenced", f"{arena}/walls_silenced"),
        row("3c. Control: location only", f"{arena}/location"),
        row("3c. Control: wall-blind rule, sliding along walls", f"{arena}/wall_blind"),
    ]
    for panel, (domain, walls) in zip("bc", PAPER_WALLS.items(), strict=True):
        if (key := f"{domain}/unseen/{walls + 1}/compositional") in results:
            rows.append(
                row(f"3{panel}. Unseen, {walls + 1} walls, more than in training: compositional", key)
            )
        cases = {"Unseen, no walls": "unseen/0", "One world, no walls": "single/0"}
        cases[f"One world, {walls} walls"] = f"single/{walls}"
        for (label, case), code in product(cases.items(), ("compositional", "location")):
            key = f"{domain}/{case}/{code}"
            known = case == "single/3" or key == "discrete/unseen/0/compositional"
            rows.append(row(f"3{panel}. {label}: {code}", key, reference="100 masked" * known))
    return rows
