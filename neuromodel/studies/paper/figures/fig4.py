"""Fig 4c."""

from matplotlib.figure import Figure

from neuromodel.studies.paper.figures import drawing
from neuromodel.studies.paper.figures.rows import average, matched, percent
from neuromodel.studies.paper.latent import latent_learning
from neuromodel.studies.paper.results import Results
from neuromodel.studies.rows import Row

TITLE = "Fig 4c. Latent learning"
CAPTION = (
    "The agent is put down at a new reward with its tracked vectors cleared, and walks at random. At each "
    "visit to a cell behind the wall, the exact policy for the vectors that it then holds is rolled out in "
    "the true maze. The wall can come only from memory, or from being found again."
)
REFERENCE = {1: 0.80, 2: 0.87, 3: 0.93, 4: 0.95, 5: 0.97, 7: 0.99, 10: 0.99, 15: 1.00}


def simulate(seed: int) -> Results:
    """The paper has 25 worlds, which leaves an error of 5 points."""
    return latent_learning(seed, worlds=200)


def plot(results: Results) -> Figure:
    figure, axes = drawing.panels(1, 2, 3.8)
    curves = [
        (results["latent"], "latent learning", drawing.BLUE, "-"),
        (results["no_latent"], "no latent learning", drawing.ORANGE, "-"),
    ]
    drawing.visit_curves(axes[0], "Cells behind the wall", curves, REFERENCE)
    agents = {
        "latent learning": (results["latent"][:, 0], drawing.BLUE),
        "no latent learning": (results["no_latent"][:, 0], drawing.ORANGE),
        "wall stored, recall off": (results["no_recall"][:, 0], drawing.GREY),
    }
    drawing.bars(axes[1], "First visit", agents)
    return figure


def table(results: Results) -> list[Row]:
    name = "Shortest paths at the first visit, with latent learning (%)"
    return [
        percent(name, results["latent"][:, 0], target="≥ 100", reference="100 by construction"),
        percent("– wall stored, but recall off", results["no_recall"][:, 0]),
        *(
            matched(
                percent(f"– no latent learning, visit {n}", results["no_latent"][:, n - 1]),
                100 * REFERENCE[n],
                25,
            )
            for n in (1, 2, 5)
        ),
        average("Cells behind the wall", results["cells_behind"], digits=1, reference="15.3"),
    ]
