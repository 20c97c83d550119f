"""Fig 5b."""

from functools import partial

from matplotlib.figure import Figure

from neuromodel.studies.paper.credit import replay_credit
from neuromodel.studies.paper.figures import drawing
from neuromodel.studies.paper.figures.rows import matched, percent
from neuromodel.studies.paper.results import Results
from neuromodel.studies.rows import Row

TITLE = "Fig 5b. One replay visit builds the policy"
CAPTION = (
    "After each replayed step, the agent is put on that cell and must reach the reward by a shortest path. "
    "The memory agent acts on the vectors that its memory returns there, having explored the wall "
    "beforehand. The Q agent acts on its values. Both get the same replays."
)
REFERENCE = {1: 0.48, 2: 0.62, 3: 0.70, 4: 0.76, 5: 0.81, 7: 0.89, 10: 0.95, 15: 0.99}


def simulate(seed: int) -> Results:
    return replay_credit(seed, worlds=200)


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


def table(results: Results) -> list[Row]:
    first = {name: curves[:, 0] for name, curves in results.items()}
    certain = partial(percent, target="≥ 100", reference="100")
    return [
        certain("Shortest paths after one visit by random memory replay (%)", first["memory_random"]),
        certain("– reverse-optimal memory replay", first["memory_reverse"]),
        percent("– scrambled memory replay", first["scrambled"]),
        certain("– reverse-optimal Q backups", first["q_reverse"]),
        *(
            matched(
                percent(f"– random Q backups, visit {n}", results["q_random"][:, n - 1]),
                100 * REFERENCE[n],
                25,
            )
            for n in (1, 5, 15)
        ),
    ]
