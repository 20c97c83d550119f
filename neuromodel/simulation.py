"""From an experiment to a dataset."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from time import monotonic
from typing import Any

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import writing
from neuromodel._util.progress import Progress, progress_bars
from neuromodel.experiment.driver import Driver, check_experiment
from neuromodel.io.runs.forecast import forecast
from neuromodel.io.runs.inputs import gather
from neuromodel.io.runs.journal import Journal
from neuromodel.io.runs.run import Run
from neuromodel.io.runs.workspace import Workspace
from neuromodel.io.runs.writer import RunWriter
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.loading import load_experiment

# By name, so that only the spiking agent's runs import Brian2.
AGENTS = {
    "spiking": "neuromodel.circuit.agent:SpikingAgent",
    "abstract": "neuromodel.abstract.agent:AbstractAgent",
}


class Simulation:
    """An experiment that is laid out but not yet run. The Brian2 objects are under ``agent.circuit``."""

    def __init__(self, experiment: Experiment) -> None:
        check_experiment(experiment)
        self._inputs = gather(experiment)
        self.experiment, self.scene = self._inputs.scene.experiment, self._inputs.scene
        self.forecast = forecast(self.scene)
        self._used = False

    @cached_property
    def agent(self) -> Any:
        """Built on first use, so that a run which cannot go ahead is refused at once."""
        self.forecast.check_memory()
        agent = resolve_name(AGENTS[self.experiment.agent])(self.experiment, self.scene.arena.size)
        if self._inputs.memories:
            agent.remember(self._inputs.memories)
        return agent

    @cached_property
    def driver(self) -> Driver:
        return Driver(self.scene, self.agent)

    def run(
        self,
        output: str | Path,
        *,
        overwrite: bool = False,
        resume: bool = False,
        progress: Progress | None = None,
    ) -> Run:
        """Run every phase. The file appears only once it is complete.

        With ``resume``, go on from the last checkpoint if there is one, and keep the run if it is finished.
        """
        if self._used:
            raise NeuromodelError("This simulation has already run. Build a new one.")
        space = Workspace(Path(output), self._inputs.fingerprint)
        with space.claimed(overwrite, resume):
            if not space.finished:
                self.forecast.check_disk(space.output.parent, space.journal.stat().st_size)
                with progress_bars(progress) as report, space.journal.open("r+b") as file:
                    self._record(space, Journal(file), report)
        return Run(output)

    def _record(self, space: Workspace, journal: Journal, progress: Progress) -> None:
        driver, self._used = self.driver, True
        self.agent.prepare(progress)
        writer = RunWriter(journal, self._inputs, self.agent)
        if space.saved:
            driver.restore(space.saved["driver"])
            journal.restore(space.saved["journal"])
        else:
            writer.begin()
        saved_at = monotonic()
        for rows in driver.run(progress):
            writer.append(rows)
            if (
                driver.stage.now.steps
                and monotonic() - saved_at >= self.experiment.record.checkpoint_interval
            ):
                space.save({"journal": journal.state(), "driver": driver.state()})
                saved_at = monotonic()
        with writing(space.output, space.overwrite, space.folder) as draft:
            writer.finish(draft, driver.stage.now.epochs)


def simulate(
    experiment: str | Path | Experiment,
    output: str | Path,
    *,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    progress: Progress | None = None,
) -> Run:
    """Run a preset, a TOML file, a saved run or an ``Experiment``, changed by dotted ``settings``."""
    loaded = load_experiment(experiment, {**(settings or {}), **({} if seed is None else {"seed": seed})})
    return Simulation(loaded).run(output, overwrite=overwrite, resume=resume, progress=progress)
