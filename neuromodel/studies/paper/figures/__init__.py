"""One module a figure, each with ``plot(results)`` and ``table(results)``."""

from neuromodel.studies.paper.figures import fig2, fig3, fig4, fig5b, fig5ef, fig6, fig7

FIGURES = {
    "fig2": fig2,
    "fig3": fig3,
    "fig4": fig4,
    "fig5b": fig5b,
    "fig5ef": fig5ef,
    "fig6": fig6,
    "fig7": fig7,
}
