"""The learned policy apart from the memory: the sense holds each vector bump where it is told to."""

import numpy as np

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.progress import silent
from neuromodel.circuit.network import Circuit
from neuromodel.circuit.populations.policy import LearnedRoute
from neuromodel.circuit.states import TICK, BrainState
from neuromodel.engine import Engine
from neuromodel.experiment.agent import Mode
from neuromodel.policy.spiking.trials import Trial
from neuromodel.settings.experiment import Experiment

PAUSE = 0.2


class PolicyRig:
    """The vector sheets, vector cells, policy and motor ring of an experiment that has walls."""

    def __init__(self, experiment: Experiment, size: Floats) -> None:
        self.circuit = circuit = Circuit(experiment, size)
        circuit.build()
        if not isinstance(circuit.route, LearnedRoute):
            raise NeuromodelError("Only a world with walls has the learned policy. Set 'world.walls'.")
        self._settings = settings = experiment.circuit
        self.engine = Engine(circuit.network, circuit.clock)
        circuit.self_motion.prepare(silent)
        circuit.enter(BrainState(Mode.NAVIGATE, learning=False, steering=True))
        sheets = circuit.rhythms, circuit.integrators, circuit.sweepers, circuit.vector_cells
        for part in circuit.parts:
            part.wake(part in (*sheets, circuit.route, circuit.motor))
        self.engine.replan()
        self._grid, self._velocity = np.zeros((settings.grid.modules, 2)), circuit.self_motion.walking

    def hold(self, vectors: Floats, duration: float) -> Floats:
        """The heading after some time with these vectors. An object whose vector is NaN is silenced."""
        sheets, known = self.circuit.integrators, np.all(np.isfinite(vectors), axis=1)
        enabled = np.pad(known, (len(self._grid), 0)).astype(float)
        for name, part in (("enabled", sheets), ("seen", sheets), ("enabled", self.circuit.sweepers)):
            part.set(name, enabled)
        sheets.draw(
            np.vstack([self._grid, np.nan_to_num(vectors)]), enabled * self._settings.vector.sense_pull
        )
        self.engine.step(round(duration / self._settings.time_step))
        heading = self.circuit.motor.heading()
        return np.zeros(2) if heading is None else heading

    def clear(self) -> None:
        self.hold(np.full((len(self.circuit.objects), 2), np.nan), PAUSE)

    def success(self, trial: Trial, blind: bool = False) -> Bools:
        """The outcome of each probe. If ``blind``, the walls' cells are silent."""
        return np.array([self._probe(trial, start[None], blind) for start in trial.starts])

    def _probe(self, trial: Trial, start: Floats, blind: bool) -> bool:
        self.clear()
        last = start.copy()

        def heading(point: Floats) -> Floats:
            vectors = trial.recalled(point)[0]
            if blind:
                vectors[1:] = np.nan
            moves = np.vstack([self._grid, np.broadcast_to(last - point, vectors.shape)])
            self.circuit.integrators.push(self._velocity.push(moves))
            last[:] = point
            return self.hold(vectors, TICK)[None]

        return bool(trial.walk(start, heading, TICK)[0])
