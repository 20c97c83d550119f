"""From an experiment to a dataset."""

from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import h5py

from neuromodel.dataset.run import Run
from neuromodel.dataset.writer import RunWriter
from neuromodel.errors import NeuromodelError
from neuromodel.experiment.driver import Driver, check_names
from neuromodel.experiment.scene import lay_out
from neuromodel.files import check_free, writing
from neuromodel.progress import Progress, progress_bars
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.loading import load_experiment

# By name, so that only the spiking agent's runs import Brian2.
AGENTS = {
    "spiking": "neuromodel.circuit.agent:SpikingAgent",
    "abstract": "neuromodel.abstract.agent:AbstractAgent",
}


class Simulation:
    """An experiment that is built but not yet run. The Brian2 objects are under ``agent.circuit``."""

    def __init__(self, experiment: Experiment) -> None:
        check_names(experiment)
        self.experiment = experiment
        self.scene = lay_out(experiment)
        self.agent = resolve_name(AGENTS[experiment.agent])(experiment, self.scene.arena.size)
        self.driver = Driver(experiment, self.scene, self.agent)

    def run(self, output: str | Path, *, overwrite: bool = False, progress: Progress | None = None) -> Run:
        """Run every phase. The file appears only once it is complete."""
        if self.driver.stage.now.steps:
            raise NeuromodelError("This simulation has already run. Build a new one.")
        with (
            progress_bars(progress) as report,
            writing(Path(output), overwrite) as draft,
            h5py.File(draft, "w") as file,
        ):
            self.agent.prepare(report)
            writer = RunWriter(file, self.experiment, self.scene, self.agent)
            for rows in self.driver.run(report):
                writer.append(rows)
            writer.finish(self.driver.stage.now.epochs)
        return Run(output)


def simulate(
    experiment: str | Path | Experiment,
    output: str | Path,
    *,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Run:
    """Run a preset, a TOML file or an ``Experiment``, changed by dotted ``settings``, into an HDF5 file."""
    loaded = load_experiment(experiment, {**(settings or {}), **({} if seed is None else {"seed": seed})})
    check_free(Path(output), overwrite)
    return Simulation(loaded).run(output, overwrite=overwrite, progress=progress)
