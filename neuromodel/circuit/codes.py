"""The geometry of the grid and vector codes, and whether it can serve a memory in a given arena."""

import warnings
from collections.abc import Sequence

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.torus import Torus, square_lattice, waves
from neuromodel.settings.circuit import CircuitSettings
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.phases import Probe
from neuromodel.settings.scaling import COARSEST, grid_modules, grid_spacing, vector_reach

ALIKE = 0.75
"""A match between two places' grid codes above which recall confuses them. It was sound at 0.64, and failed
at 0.87."""


def grid_tori(settings: CircuitSettings) -> dict[str, Torus]:
    return {f"grid_{module}": torus for module, torus in enumerate(grid_modules(settings.grid))}


def vector_tori(settings: CircuitSettings, reach: float, objects: Sequence[str]) -> dict[str, Torus]:
    return dict.fromkeys(objects, Torus(settings.vector.period * reach))


def check_codes(experiment: Experiment, size: Floats) -> list[str]:
    """Refuse a grid code with which the memory cannot work. If no probe rests on it, return the fault
    instead."""
    if not (
        experiment.controls.plasticity and any(p.learn and not p.hide_objects for p in experiment.phases)
    ):
        return []
    tori, side = list(grid_tori(experiment.circuit).values()), float(size.max())
    remedy = f"For sound recall, use four modules and circuit.grid.spacing={grid_spacing(side):.1f}."
    if tori[0].period > (coarsest := COARSEST * vector_reach(*size.tolist())) + 1e-9:
        raise NeuromodelError(
            f"'circuit.grid.spacing' is {tori[0].period:g} m, but above {coarsest:.2g} m the grid code "
            "changes so "
            f"little across this arena that the memory runs away. {remedy} To study the grid cells alone, "
            "set "
            "controls.plasticity=false."
        )
    moves = square_lattice(np.linspace(-1, 1, min(2 * round(15 * side / tori[0].period), 600) + 1)) * size
    moves = moves[(moves[:, 0] >= 0) & (np.hypot(*moves.T) > tori[0].period / 2)]
    match = np.mean([waves(torus.phases(moves)).real.mean(axis=1) for torus in tori], axis=0)
    if match.max(initial=0) > ALIKE:
        apart = np.hypot(*moves[match > ALIKE].T).min()
        fault = f"The grid code repeats at places {apart:.1f} m apart, which the memory confuses. {remedy}"
        if any(isinstance(phase, Probe) and phase.count for phase in experiment.phases):
            raise NeuromodelError(fault)
    elif side > 2.01 * tori[-1].period:
        fault = f"Every module repeats many times in {side:.1f} m, so recall confuses some places. {remedy}"
    else:
        return []
    warnings.warn(fault, stacklevel=2)
    return [fault]
