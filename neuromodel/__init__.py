"""A spiking model of how hippocampal replay composes memories for future behaviour."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from neuromodel._util.errors import NeuromodelError
    from neuromodel.compare.animals import compare_sessions
    from neuromodel.compare.comparison import compare as compare_recording
    from neuromodel.io.exports.formats import export_run
    from neuromodel.io.readers import from_arrays, from_pynapple, read_recording, read_sessions
    from neuromodel.io.runs.run import Run
    from neuromodel.measures.probes import score_probes
    from neuromodel.measures.replay.animals import across_animals
    from neuromodel.measures.replay.detection import find_replay
    from neuromodel.measures.replay.events_file import read_events
    from neuromodel.measures.replay.output import save_events
    from neuromodel.measures.trials import score_trials
    from neuromodel.report.inspection import inspect_recording
    from neuromodel.report.page import write_report
    from neuromodel.session import Session
    from neuromodel.settings.experiment import Experiment
    from neuromodel.settings.loading import load_experiment
    from neuromodel.simulation import Simulation, simulate
    from neuromodel.studies.runner import run_study
    from neuromodel.studies.score.runner import run_score
    from neuromodel.sweep.runner import run_sweep

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "Experiment": "settings.experiment",
    "NeuromodelError": "_util.errors",
    "Run": "io.runs.run",
    "Session": "session",
    "Simulation": "simulation",
    "across_animals": "measures.replay.animals",
    "compare_recording": "compare.comparison:compare",  # The name `compare` is the subpackage's.
    "compare_sessions": "compare.animals",
    "export_run": "io.exports.formats",
    "find_replay": "measures.replay.detection",
    "from_arrays": "io.readers",
    "from_pynapple": "io.readers",
    "inspect_recording": "report.inspection",
    "load_experiment": "settings.loading",
    "read_events": "measures.replay.events_file",
    "read_recording": "io.readers",
    "read_sessions": "io.readers",
    "run_score": "studies.score.runner",
    "run_study": "studies.runner",
    "run_sweep": "sweep.runner",
    "save_events": "measures.replay.output",
    "score_probes": "measures.probes",
    "score_trials": "measures.trials",
    "simulate": "simulation",
    "write_report": "report.page",
}
__all__ = [
    "Experiment",
    "NeuromodelError",
    "Run",
    "Session",
    "Simulation",
    "across_animals",
    "compare_recording",
    "compare_sessions",
    "export_run",
    "find_replay",
    "from_arrays",
    "from_pynapple",
    "inspect_recording",
    "load_experiment",
    "read_events",
    "read_recording",
    "read_sessions",
    "run_score",
    "run_study",
    "run_sweep",
    "save_events",
    "score_probes",
    "score_trials",
    "simulate",
    "write_report",
]


_PACKAGES = ("circuit", "engine", "plots")


def __dir__() -> list[str]:
    return sorted([*__all__, *_PACKAGES])


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return resolve_name(f"neuromodel.{name}:")
    if name not in _HOMES:
        raise AttributeError(f"module 'neuromodel' has no attribute '{name}'")
    module, _, own = _HOMES[name].partition(":")
    return resolve_name(f"neuromodel.{module}:{own or name}")
