"""A spiking model of how hippocampal replay composes memories for future behaviour."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from neuromodel.dataset.run import Run
    from neuromodel.errors import NeuromodelError
    from neuromodel.export.formats import export_run
    from neuromodel.measures.probes import score_probes
    from neuromodel.report.page import write_report
    from neuromodel.settings.experiment import Experiment
    from neuromodel.settings.loading import load_experiment
    from neuromodel.simulation import Simulation, simulate
    from neuromodel.sweep.runner import run_sweep

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "Experiment": "settings.experiment",
    "NeuromodelError": "errors",
    "Run": "dataset.run",
    "Simulation": "simulation",
    "export_run": "export.formats",
    "load_experiment": "settings.loading",
    "run_sweep": "sweep.runner",
    "score_probes": "measures.probes",
    "simulate": "simulation",
    "write_report": "report.page",
}
__all__ = [
    "Experiment",
    "NeuromodelError",
    "Run",
    "Simulation",
    "export_run",
    "load_experiment",
    "run_sweep",
    "score_probes",
    "simulate",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'neuromodel' has no attribute '{name}'")
    return getattr(import_module(f"neuromodel.{_HOMES[name]}"), name)
