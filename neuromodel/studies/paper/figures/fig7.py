"""Fig 7b, c."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from neuromodel.studies.paper.figures import drawing
from neuromodel.studies.paper.figures.rows import percent
from neuromodel.studies.paper.hierarchy import rooms_on_a_loop
from neuromodel.studies.paper.results import Results
from neuromodel.studies.rows import Row

TITLE = "Fig 7b, c. Rooms on a loop"
CAPTION = (
    "The first unseen world. Blue and orange squares are the forward and back doors; red arrows are not "
    "optimal. The top row gives the policy the true state. In the others the state is read from the memory "
    "of an agent that explored the rooms, replayed their doors, and then found and replayed the reward "
    "within its room. An optimal route has the fewest doors, and then the fewest steps. No move is masked."
)
STAGES = {0: "b. True state", 1: "c. Memory, before the\nbetween-room replay", -1: "c. Memory, after it"}


def simulate(seed: int) -> Results:
    return rooms_on_a_loop(seed, worlds=100)


def plot(results: Results) -> Figure:
    positions, objects = results["example/positions"], results["example/objects"]
    figure, axes = drawing.panels(len(STAGES), len(objects), 7)
    for row, (stage, label) in zip(axes, STAGES.items(), strict=True):
        row[0].set_ylabel(label)
        for room, (axis, (forward, back, reward)) in enumerate(zip(row, objects, strict=True)):
            shown = (positions[:, 0] == room) & (positions[:, 1:] != reward).any(1)
            cells = positions[shown, 1:]
            floor = np.zeros(cells.max(0) + 1, bool)
            drawing.maze(axis, floor, np.where(reward < 0, np.nan, reward), f"Room {room + 1}" * (stage == 0))
            for door, colour in ((forward, drawing.BLUE), (back, drawing.ORANGE)):
                axis.plot(door[1], door[0], "s", color=colour, markersize=22, alpha=0.5, zorder=0)
            colours = np.where(results["example/optimal"][stage, shown], "black", drawing.RED)
            drawing.arrows(axis, cells, results["example/actions"][stage, shown], colours)
    return figure


def table(results: Results) -> Iterator[Row]:
    for name, scores, targets, reference in (
        ("7b. Unseen worlds", results["given"], ("≥ 99", ""), "100 masked"),
        ("7c. Unrewarded rooms, after one replay", results["replayed"][:, -1], ("≥ 99", "≥ 99"), ""),
        ("7c. Control, no between-room replay", results["replayed"][:, 0], ("", ""), ""),
        ("7c. Control, scrambled replay", results["scrambled"], ("", ""), ""),
    ):
        yield percent(f"{name}: optimal moves (%)", scores[:, 0], target=targets[0], reference=reference)
        yield percent(f"{name}: starts that arrive (%)", scores[:, 1], target=targets[1])
