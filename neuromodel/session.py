"""Steps the agent from a user's own loop."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.files import writing
from neuromodel._util.progress import silent
from neuromodel._util.seeds import stream
from neuromodel.experiment import moves
from neuromodel.experiment.agent import Action, Mode
from neuromodel.experiment.driver import check_names
from neuromodel.experiment.phases import Unfit, plan
from neuromodel.experiment.phases.base import BOUT
from neuromodel.experiment.route import OVERHANG
from neuromodel.io.recording import Spikes
from neuromodel.io.runs.journal import Journal
from neuromodel.io.runs.run import Run
from neuromodel.io.runs.workspace import Workspace
from neuromodel.io.runs.writer import RunWriter
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.loading import load_experiment
from neuromodel.settings.phases import Phase, Stepped
from neuromodel.settings.scaling import fitted
from neuromodel.simulation import Simulation

FASTEST = 5.0
"""No animal walks faster, m/s."""


class Session:
    """An agent that your own code moves, one step at a time. Use it in a ``with`` block, whose end writes
    the run.

    Parameters
    ----------
    output
        The HDF5 file to write.
    start
        Where the agent stands at first, m.
    seed
        Fixes the circuit's noise, and whatever the settings leave to be drawn.
    settings
        Dotted settings, as for ``simulate``, but for the phases and the path.
    add
        Your own parts of the circuit.
    overwrite
        Whether to replace ``output``.
    """

    run: Run
    """The finished dataset, after the block."""

    def __init__(
        self,
        output: str | Path,
        start: ArrayLike,
        *,
        seed: int = 0,
        settings: Mapping[str, Any] | None = None,
        add: Sequence[type] = (),
        overwrite: bool = False,
    ) -> None:
        own = {
            "seed": seed,
            "phases": [{"kind": "stepped"}],
            "world.path": "generated",
            "world.start": np.asarray(start, float).tolist(),
        }
        for key in own.keys() & (settings or {}).keys():
            raise NeuromodelError(
                f"A session takes no '{key}' among its settings. It has 'seed', 'start', 'step' and 'do'."
            )
        self._simulation = Simulation(load_experiment(Experiment(), {**(settings or {}), **own}), add)
        self.agent, self._driver = self._simulation.agent, self._simulation.driver
        """The Brian2 objects are under ``agent.circuit``."""
        self._body, self._protocol = self._driver.body, self._driver.protocol
        self._output, self._overwrite = Path(output), overwrite
        self._walked: list[Floats] = []
        self._open: ExitStack | None = None

    def __enter__(self) -> Self:
        self._history = hashlib.sha256(self._simulation.claim(self._output).encode())
        self._space = Workspace(self._output, self._history.hexdigest())
        with ExitStack() as stack:
            stack.enter_context(self._space.claimed(self._overwrite, resume=False))
            journal = Journal(stack.enter_context(self._space.journal.open("r+b")))
            self.agent.prepare(silent)
            self._writer = RunWriter(journal, self._simulation.inputs, self.agent)
            self._writer.begin()
            self._writer.append(self._driver.start())
            self._open = stack.pop_all()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        assert self._open
        stack, self._open = self._open, None
        with stack:
            if kind:
                return
            self._flush()
            with writing(self._output, self._overwrite, self._space.folder) as draft:
                self._writer.finish(draft, self._driver, self._experiment(), self._history.hexdigest())
        self.run = Run(self._output)

    @property
    def time(self) -> float:
        """The dataset's clock, s."""
        return self._body.time

    @property
    def position(self) -> Floats:
        """Where the agent is, m."""
        return self._body.now.position.copy()

    def step(self, position: ArrayLike, navigate: bool = False) -> Action:
        """Walk for one step: 10 ms for the circuit, and ``abstract.tick`` for the abstract agent.

        Parameters
        ----------
        position
            Where the step ends, m.
        navigate
            Ask for a heading to the goal, as in a probe. Otherwise the agent explores, and learns.

        Returns
        -------
        Action
            What the agent did. Its ``heading`` is a unit vector, or None to stand still.
        """
        body, to = self._body, self._point(position)
        if np.hypot(*(to - body.now.position)) > FASTEST * self.agent.tick:
            raise NeuromodelError(
                f"The step from {body.now.position.tolist()} to {to.tolist()} is too long for "
                f"{self.agent.tick} s. "
                "Give a position in metres at every step, or use 'carry'."
            )
        if len(body.layout.arena.solids) and body.layout.blocked(body.now.position, to):
            raise NeuromodelError(f"The step to {to.tolist()} passes through a wall of 'world'.")
        self._stepping(navigate)
        if body.now.steps % body.steps_in(BOUT) == 0:
            self._flush()
        body.begin("probe" if navigate else "explore")
        self._walked += [to] * (not navigate)
        return body.walk(Mode.NAVIGATE if navigate else Mode.EXPLORE, to)

    def carry(self, position: ArrayLike) -> None:
        """Lift the agent and put it down, with its vector codes cleared.

        Parameters
        ----------
        position
            Where it is put, m.
        """
        to = self._point(position)
        self._stepping(navigate=False)
        moves.carry(self._body, self._body.now.room, to)

    def do(self, kind: str, **settings: Any) -> None:
        """Run a whole phase from where the agent stands, such as ``do("replay", count=20)``.

        Parameters
        ----------
        kind
            The kind of phase.
        **settings
            Its settings.
        """
        self._check_open()
        phases = [*(phase.model_dump() for phase in self._experiment().phases), {"kind": kind, **settings}]
        experiment = fitted(
            load_experiment(self._experiment(), {"phases": phases}), *self._protocol.arena.size.tolist()
        )
        if settings.get("file"):
            raise NeuromodelError("A session follows no file. Give its positions to 'step'.")
        if experiment.wayfinding != self._protocol.experiment.wayfinding:
            raise NeuromodelError("A session runs trials only in an apparatus or among barriers.")
        check_names(experiment, self.agent.kinds)
        self._append(experiment.phases[-1])
        for rows in self._driver.run():
            self._writer.append(rows)

    def spikes(self, population: str) -> Spikes:
        """The spikes of the last step.

        Parameters
        ----------
        population
            Whose, such as "grid_0".
        """
        self._check_open()
        known = {p.name: p for p in self.agent.populations}
        if population not in known:
            raise NeuromodelError(f"There is no population '{population}'. {suggest(population, known)}")
        return Spikes(known[population], *self.agent.last_spikes(population))

    def _point(self, position: ArrayLike) -> Floats:
        self._check_open()
        point, arena = np.array(position, float), self._protocol.arena
        if point.shape != (2,) or not arena.contains(point, OVERHANG):
            raise NeuromodelError(
                f"{point.tolist()} is not a point in the arena, which runs to {arena.high.tolist()} m. Set "
                "'world.size'."
            )
        self._history.update(point.tobytes())
        return point

    def _check_open(self) -> None:
        if not self._open:
            raise NeuromodelError("A session works only inside its 'with' block.")

    def _stepping(self, navigate: bool) -> None:
        last = self._protocol.phases[-1].settings
        if not (isinstance(last, Stepped) and last.navigate == navigate):
            self._append(Stepped(navigate=navigate))

    def _append(self, phase: Phase) -> None:
        body, planning, phases = self._body, self._protocol.planning, self._protocol.phases
        self._flush()
        planning.room, planning.position = body.now.room, body.now.position
        try:
            phases.append(plan(phase, planning))
        except Unfit as fault:
            raise NeuromodelError(f"With the goal at {planning.goal.tolist()}, {fault}") from None
        self._history.update(phase.model_dump_json().encode())
        body.now.phase, body.rng = len(phases) - 1, stream(body.experiment.seed, "steps", len(phases))
        body.enter(phase, phases[-1].layout)

    def _flush(self) -> None:
        if self._walked:
            self._protocol.planning.walk(np.array(self._walked), Stepped(), interval=self.agent.tick)
        self._walked = []
        self._writer.append(self._driver.take())

    def _experiment(self) -> Experiment:
        return self._protocol.experiment.model_copy(
            update={"phases": tuple(p.settings for p in self._protocol.phases)}
        )
