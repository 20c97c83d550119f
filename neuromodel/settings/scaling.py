"""The defaults that depend on the size of the arena."""

from math import radians
from typing import Any

from neuromodel._util.torus import Torus
from neuromodel.settings.base import Section
from neuromodel.settings.circuit import Grid
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.phases import Phase, Probe, Replay

LARGE = 2.2
"""The side, in metres, beyond which the standard grid code repeats so often that memories are confused."""
FEATURES_PER_SPACING = 3.2
MOST_FEATURES = 400
COARSEST = 0.8
"""The widest that the finest grid spacing can be, over the longest vector. At 1 the memory runs away."""


def vector_reach(width: float, depth: float) -> float:
    """The longest vector along either axis. The code is the same along both, whatever the arena's shape."""
    return max(width, depth, grid_spacing(0) / COARSEST)


def grid_spacing(side: float) -> float:
    return round(0.3 * side, 3) if side > LARGE else 0.4


def grid_modules(grid: Grid) -> list[Torus]:
    return [
        Torus((grid.spacing or 0) * grid.ratio**module, radians(grid.rotation * module))
        for module in range(grid.modules)
    ]


def fitted(experiment: Experiment, width: float, depth: float) -> Experiment:
    """The experiment with each such setting that was left out filled in."""
    side, circuit = max(width, depth), experiment.circuit
    phases = tuple(fitted_phase(phase, side, experiment.agent) for phase in experiment.phases)
    if experiment.agent == "abstract":
        return experiment.model_copy(update={"phases": phases})
    grid = _filled(circuit.grid, spacing=grid_spacing(side))
    features = round(width * depth * (FEATURES_PER_SPACING / grid.spacing) ** 2)
    return experiment.model_copy(
        update={
            "circuit": circuit.model_copy(update={"grid": grid}),
            "senses": _filled(experiment.senses, features=min(max(features, 4), MOST_FEATURES)),
            "phases": phases,
        }
    )


def fitted_phase(phase: Phase, side: float, agent: str) -> Any:
    if isinstance(phase, Replay) and phase.by_circuit(agent):
        return _filled(phase, planner="circuit", time=max(3.0 * phase.count, 15))
    if isinstance(phase, Replay):
        scale = min(side, 2 / 0.3) if side > LARGE else 1
        shortest = phase.shortest or min(round(0.1 * scale, 3), phase.longest or 2)
        return _filled(
            phase, planner="coverage", shortest=shortest, longest=max(round(0.3 * scale, 3), shortest)
        )
    return _filled(phase, time=round(10 * max(side, 1), 3)) if isinstance(phase, Probe) else phase


def _filled(section: Section, **defaults: float | str) -> Any:
    return section.model_copy(update={k: v for k, v in defaults.items() if getattr(section, k) is None})
