"""From an experiment to a dataset."""

import hashlib
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from time import monotonic
from typing import Any

from neuromodel._util.code import class_source
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_not_input, writing
from neuromodel._util.progress import Progress, progress_bars
from neuromodel.experiment.agent import Agent
from neuromodel.experiment.driver import Driver, check_names
from neuromodel.experiment.imagination import find_planner
from neuromodel.experiment.route import find_route
from neuromodel.io.runs.forecast import forecast
from neuromodel.io.runs.inputs import check_trust, gather
from neuromodel.io.runs.journal import Journal
from neuromodel.io.runs.run import Run
from neuromodel.io.runs.selection import recorded_cells
from neuromodel.io.runs.workspace import Workspace
from neuromodel.io.runs.writer import RunWriter
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.loading import load_experiment
from neuromodel.settings.phases import Replay, Stepped, Trials

# By name, so that only the spiking agent's runs import Brian2.
AGENTS = {
    "spiking": "neuromodel.circuit.agent:SpikingAgent",
    "abstract": "neuromodel.abstract.agent:AbstractAgent",
}


def check(experiment: Experiment) -> None:
    """Refuse what is wrong with an experiment whatever its seed, quickly and with nothing built."""
    check_trust(experiment)
    for phase in experiment.phases:
        if isinstance(phase, Replay | Trials) and phase.planner and not phase.by_circuit(experiment.agent):
            find_planner(phase.planner)
    _declared_agent(experiment, find_route(experiment).arena.size, ())


def _declared_agent(experiment: Experiment, size: Any, add: Sequence[type]) -> Agent:
    if add and experiment.agent == "abstract":
        raise NeuromodelError("The abstract agent has no circuit to add to.")
    agent = resolve_name(AGENTS[experiment.agent])(experiment, size, *[add] * bool(add))
    check_names(experiment, agent.kinds)
    recorded_cells(experiment, agent.populations)
    return agent


class Simulation:
    """An experiment that is laid out but not yet run. Its ``forecast`` says what it will need.

    Parameters
    ----------
    experiment
        What to run.
    add
        Your own parts of the circuit, as subclasses of ``neuromodel.circuit.Part``.
    """

    def __init__(self, experiment: Experiment, add: Sequence[type] = ()) -> None:
        self.inputs = gather(load_experiment(experiment))
        self.protocol, self._add, self._used = self.inputs.protocol, add, False
        self.experiment = self.protocol.experiment
        self._agent = _declared_agent(self.experiment, self.protocol.arena.size, add)
        self.forecast = forecast(self.protocol, self._agent)
        for note in self.protocol.notes:
            warnings.warn(note, stacklevel=2)

    @cached_property
    def agent(self) -> Any:
        """Its Brian2 objects are under ``agent.circuit``, and are built on first use."""
        self.forecast.check_memory()
        if self.inputs.memories:
            self._agent.remember(self.inputs.memories)
        return self._agent

    @cached_property
    def driver(self) -> Driver:
        return Driver(self.protocol, self.agent)

    def claim(self, output: Path) -> str:
        """Check that it can run into this file. Returns its fingerprint, with any changes made from
        Python.

        Parameters
        ----------
        output
            The file.
        """
        if self._used:
            raise NeuromodelError("This simulation has already run. Build a new one.")
        check_not_input(output, self.inputs.files)
        if not (edits := self.agent.edits() + "".join(map(class_source, self._add))):
            return self.inputs.fingerprint
        return hashlib.sha256((self.inputs.fingerprint + edits).encode()).hexdigest()

    def run(
        self,
        output: str | Path,
        *,
        overwrite: bool = False,
        resume: bool = False,
        progress: Progress | None = None,
    ) -> Run:
        """Run every phase. The file appears only once it is complete.

        Parameters
        ----------
        output
            The HDF5 file to write.
        overwrite
            Whether to replace it.
        resume
            Go on from the last checkpoint if there is one, and keep the run if it is finished.
        progress
            Called with a task's name, the amount done and the amount expected. By default, bars are drawn.
        """
        if any(isinstance(phase, Stepped) for phase in self.experiment.phases):
            raise NeuromodelError("This experiment was stepped from a loop in Python. Run that loop again.")
        space = Workspace(Path(output), self.claim(Path(output)))
        with space.claimed(overwrite, resume):
            if not space.finished:
                self.forecast.check_disk(space.output.parent, space.journal.stat().st_size)
                with progress_bars(progress) as report, space.journal.open("r+b") as file:
                    self._record(space, Journal(file), report)
        return Run(output)

    def _record(self, space: Workspace, journal: Journal, progress: Progress) -> None:
        driver, self._used = self.driver, True
        self.agent.prepare(progress)
        writer = RunWriter(journal, self.inputs, self.agent)
        if space.saved:
            driver.restore(space.saved["driver"])
            journal.restore(space.saved["journal"])
        else:
            writer.begin()
        saved_at = monotonic()
        for rows in driver.run(progress):
            writer.append(rows)
            if driver.body.now.steps and monotonic() - saved_at >= self.experiment.record.checkpoint_interval:
                space.save({"journal": journal.state(), "driver": driver.state()})
                saved_at = monotonic()
        with writing(space.output, space.overwrite, space.folder) as draft:
            writer.finish(draft, driver, self.experiment, space.fingerprint)


def simulate(
    experiment: str | Path | Experiment,
    output: str | Path,
    *,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    add: Sequence[type] = (),
    overwrite: bool = False,
    resume: bool = False,
    progress: Progress | None = None,
) -> Run:
    """Run an experiment, and write its dataset. It warns of anything that went wrong in the circuit.

    Parameters
    ----------
    experiment
        The name of a preset, a TOML file, a saved run to repeat, or an ``Experiment``.
    output
        The HDF5 file to write.
    seed
        Replaces the experiment's seed.
    settings
        Values by dotted key, such as ``{"controls.replay": False}``.
    add
        Your own parts of the circuit, as subclasses of ``neuromodel.circuit.Part``.
    overwrite
        Whether to replace ``output``.
    resume
        Go on from the last checkpoint if there is one, and keep the run if it is finished.
    progress
        Called with a task's name, the amount done and the amount expected. By default, bars are drawn.
    """
    if not isinstance(experiment, Experiment):
        check_not_input(Path(output), [Path(experiment)])
    loaded = load_experiment(experiment, {**(settings or {}), **({} if seed is None else {"seed": seed})})
    run = Simulation(loaded, add).run(output, overwrite=overwrite, resume=resume, progress=progress)
    for problem in run.health or ():
        warnings.warn(problem, stacklevel=2)
    return run
