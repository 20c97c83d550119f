"""Fig 5b."""

from matplotlib.figure import Figure

from neuromodel.studies.paper import tables
from neuromodel.studies.paper.figures import drawing
from neuromodel.studies.paper.results import Results

TITLE = "Fig 5b. One replay visit builds the policy"
CAPTION = (
    "After each replayed step, the agent is put on that cell and must reach the reward by a shortest path. "
    "The memory agent acts on the vectors that its memory returns there, having explored the wall "
    "beforehand. The Q agent acts on its values. Both get the same replays."
)
REFERENCE = {1: 0.48, 2: 0.62, 3: 0.70, 4: 0.76, 5: 0.81, 7: 0.89, 10: 0.95, 15: 0.99}


def plot(results: Results) -> Figure:
    figure, axes = drawing.panels(1, 2, 3.8)
    for axis, order in zip(axes, ("reverse", "random"), strict=True):
        curves = [
            (results[f"memory_{order}"], "memory replay", drawing.BLUE, "-"),
            (results[f"q_{order}"], "Q backups", drawing.ORANGE, "--"),
        ]
        if order == "random":
            curves.append((results["scrambled"], "scrambled memory replay", drawing.GREY, "-"))
            drawing.visit_curves(axis, "Random replay", curves, REFERENCE)
        else:
            drawing.visit_curves(axis, "Reverse-optimal replay", curves, dict.fromkeys(REFERENCE, 1.0))
        axis.set_ylim(0, 1.05)
    return figure


def table(results: Results) -> list[tables.Row]:
    return [
        tables.mean("Memory, random replay, visit 1", results["memory_random"][:, 0], "1 by construction", 1),
        tables.mean(
            "Memory, reverse-optimal, visit 1", results["memory_reverse"][:, 0], "1 by construction", 1
        ),
        tables.mean("Q, reverse-optimal, visit 1", results["q_reverse"][:, 0], "1", 1),
        *(
            tables.matched(f"Q, random replay, visit {n}", results["q_random"][:, n - 1], REFERENCE[n], 25)
            for n in (1, 5, 15)
        ),
        tables.mean("Control: scrambled memory replay, visit 1", results["scrambled"][:, 0]),
    ]
