"""Runs a Brian2 network: for a given time, or step by step, so that a world can answer it in between."""

import inspect
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.progress import Progress, silent
from neuromodel.engine import internals
from neuromodel.engine.loop import Loop, Reference
from neuromodel.engine.preparation import Backend, labels, prepare, target
from neuromodel.engine.recorders import Samples, Spikes


def run(
    network: b2.Network,
    seconds: float | b2.Quantity,
    seed: int = 0,
    *,
    namespace: Mapping[str, Any] | None = None,
) -> None:
    """Advance any Brian2 network on the engine and fill its monitors, as ``network.run`` would.

    Calls can follow one another, and be mixed with ``network.run``, ``store`` and ``restore``.

    Parameters
    ----------
    network
        The network, built on Brian2's default (runtime) device.
    seconds
        How long to run, in seconds or with Brian2's units.
    seed
        Fixes every random number drawn during the run. They depend on the time too, so a later call with the
        same seed does not repeat them.
    namespace
        Values of the names that an object's own namespace lacks. By default, the caller's variables.
    """
    duration = float(seconds / b2.second if isinstance(seconds, b2.Quantity) else seconds)
    if (
        not (b2.have_same_dimensions(seconds, b2.second) or b2.is_dimensionless(seconds))
        or not 0 <= duration < math.inf
    ):
        raise ValueError(f"A run lasts for a finite time that is not negative, not {seconds!r}.")
    if namespace is None:
        caller = inspect.currentframe().f_back  # type: ignore[union-attr]
        namespace = {**caller.f_globals, **caller.f_locals}  # type: ignore[union-attr]
    objects = [obj for obj in network.sorted_objects if obj.active]
    loop = _loop(network, objects, namespace, seed, "engine", silent)
    try:
        loop.advance(network.t_ + duration)
    finally:
        loop.release()
        for obj in objects:
            internals.finish(obj)


class Engine:
    """A network that is prepared once, and then stepped from outside.

    Between steps, variables can be read and written freely. See ``replan`` and ``refresh`` for other changes.

    Parameters
    ----------
    network
        The network. Names in its equations are looked up in each object's own namespace only.
    clock
        The clock whose steps are counted. Objects on other clocks run when they are due.
    progress
        Is told how compilation goes.
    seed
        Fixes every random number drawn while stepping.
    backend
        ``"engine"`` for compiled kernels, or ``"brian2"`` for ``Network.run`` on Brian2's own code.
    """

    def __init__(
        self,
        network: b2.Network,
        clock: b2.Clock,
        progress: Progress = silent,
        *,
        seed: int = 0,
        backend: Backend = "engine",
    ) -> None:
        self.network, self.clock, self._seed, self._backend = network, clock, seed, backend
        self._spikes: dict[b2.Group, Spikes] = {}
        self._samples: list[Samples] = []
        self._prepare(progress)

    def _prepare(self, progress: Progress) -> None:
        objects = self.network.sorted_objects
        self._dt = self.clock.dt_
        self._loop = _loop(self.network, objects, {}, self._seed, self._backend, progress)
        self._spaces = [
            (obj, space.data) for obj in objects if (space := internals.event_space(obj)) is not None
        ]
        recorders: list[Spikes | Samples] = [*self._spikes.values(), *self._samples]
        for recorder in recorders:
            self._loop.add(recorder)
        self.replan()

    def step(self, steps: int) -> None:
        """Advance by a number of the clock's steps."""
        if steps < 0:
            raise ValueError(f"The engine cannot go back {-steps} steps. Use 'set_step' or 'restore'.")
        self._loop.advance((self._step() + steps) * self._dt)

    def set_step(self, step: int) -> None:
        """Set the time, which may be negative, and change nothing else."""
        self.network.t_ = step * self._dt
        self.step(0)

    def replan(self) -> None:
        """Take up changes to the objects' ``active`` attributes. This is cheap."""
        self._loop.replan()
        for obj, space in self._spaces:
            if not obj.active:
                space[-1] = 0  # Or a sleeping group would repeat its last spikes at every step.

    def refresh(self) -> None:
        """Take up any other change: to namespaces, delays, links, wiring or the network's objects.

        All state is kept. Every object is prepared anew, but changed values compile nothing.
        """
        self._loop.release()
        self._prepare(silent)

    def watch(self, group: b2.Group) -> None:
        """Collect a group's spikes until they are taken."""
        if group not in self._spikes:
            self._spikes[group] = Spikes(group)
            self._loop.add(self._spikes[group])

    def take_spikes(self, group: b2.Group) -> tuple[Ints, Ints]:
        """The step, on the group's own clock, and the cell of each spike since the last call."""
        return self._spikes[group].take()

    def sample(self, group: b2.Group, variable: str, cells: Ints, every: int = 1) -> Samples:
        """Collect a variable of some cells until it is taken, by the result's ``take``.

        Parameters
        ----------
        group, variable, cells
            What to read. The variable must be stored, and not a subexpression.
        every
            A sample is taken before each step whose number is a multiple of this.
        """
        self._samples.append(Samples(group, variable, cells, every, self.clock))
        self._loop.add(self._samples[-1])
        return self._samples[-1]

    def state(self) -> dict[str, Any]:
        """A copy of all that a step can change, spikes in flight included, but not what monitors hold."""
        state = {name: values.copy() for name, values in self._variables()}
        state |= {name: self._loop.waiting(pathway) for name, pathway in self._pathways()}
        return state | {"step": np.array([self._step()])}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Go on from a ``state`` of this network, or of one built in the same way and with the same seed."""
        variables, pathways = dict(self._variables()), dict(self._pathways())
        unfit = [name for name in (*variables, *pathways, "step") if name not in state]
        unfit = unfit or [name for name, values in variables.items() if np.shape(state[name]) != values.shape]
        if unfit:
            raise NeuromodelError(f"The saved state is of another network: it does not fit '{unfit[0]}'.")
        for name, values in variables.items():
            values[:] = state[name]
        for name, pathway in pathways.items():
            self._loop.set_waiting(pathway, np.asarray(state[name]))
        self.set_step(int(state["step"][0]))

    def _step(self) -> int:
        return round(self.network.t_ / self._dt)

    def _variables(self) -> Iterator[tuple[str, Any]]:
        for obj, label in labels(self.network).items():
            for name, values in internals.changing_arrays(obj):
                yield f"{label}.{name}", values

    def _pathways(self) -> Iterator[tuple[str, b2.BrianObject]]:
        for obj, label in labels(self.network).items():
            if internals.is_pathway(obj):
                yield f"{label}.in_flight", obj


def _loop(
    network: b2.Network,
    objects: Sequence[b2.BrianObject],
    namespace: Mapping[str, Any],
    seed: int,
    backend: Backend,
    progress: Progress,
) -> Loop | Reference:
    compiled = target(backend) == "kernels"
    kernels = prepare(network, objects, namespace, seed, compiled, progress)
    return Loop(network, kernels, seed) if compiled else Reference(network, seed)
