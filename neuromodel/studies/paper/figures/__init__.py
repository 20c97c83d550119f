"""The study of the paper's figures. Each module has ``simulate(seed)``, ``plot`` and ``table``."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module

from matplotlib.figure import Figure

from neuromodel.measures.probes import score_probes
from neuromodel.studies.rows import Row
from neuromodel.studies.study import Condition, Section, Study, Trials

SEED = 2023
FIGURES = {
    name: import_module(f"{__name__}.{name}")
    for name in ("fig2", "fig3", "fig4", "fig5b", "fig5ef", "fig6", "fig7")
}
CONTROLS = {
    "replay": False,
    "plasticity": False,
    "recurrence": False,
    "scramble": True,
    "position_cue": False,
}


def _figure(name: str, trials: Trials) -> Iterator[Row | Figure]:
    results = FIGURES[name].simulate(trials.seed)
    yield FIGURES[name].plot(results)
    yield from FIGURES[name].table(results)


def _shortcut(trials: Trials) -> Iterator[Row]:
    settings = {"replay.planner": "momentum"}
    yield Row("Probes that succeed (%)", score_probes(trials.run("shortcut", settings)).success, "percent")
    for control, value in CONTROLS.items():
        run = trials.run("shortcut", settings | {f"controls.{control}": value})
        yield Row(f"– with `controls.{control} = {str(value).lower()}`", score_probes(run).success, "percent")


_here = partial(Section, seeds=[SEED], conditions=[Condition("Here", {"agent": "abstract"})])

STUDY = Study(
    "paper",
    "The paper, reproduced",
    "Each simulation of Bakermans, Warren, Whittington and Behrens, Constructing future behaviour in the "
    "hippocampal formation through composition and replay (doi 10.1101/2023.04.07.536053), run with the "
    "abstract agent. Figure numbers are the preprint's. A reference value comes from one run of the authors' "
    "code; ± is its standard error.",
    [
        *(
            _here(name, one.TITLE, partial(_figure, name), caption=one.CAPTION)
            for name, one in FIGURES.items()
        ),
        _here("shortcut", "The abstract agent in an experiment", _shortcut, seeds=range(SEED, SEED + 20)),
    ],
)
