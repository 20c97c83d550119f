"""The two ways to advance a prepared network: the compiled loop, and Brian2's own as the reference for it."""

import ctypes
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel.engine import compiler, internals
from neuromodel.engine.kernels import Call, Kernel
from neuromodel.engine.preparation import preferences
from neuromodel.engine.recorders import Samples, Spikes

# As in runtime.cpp.
FINISHED, PAUSED, STARTING = -1, -2, -3
CLOCK = np.dtype("uintp, uintp, uintp, int64, float64, int64", align=True)
TASK = np.dtype("uintp, uintp, int64", align=True)
SAME_TIME = 1e-4
"""As in Brian2, clocks tick together if they are within this share of the shortest time step."""


class _Arguments(ctypes.Structure):
    _fields_ = (
        ("clocks", ctypes.c_void_p),
        ("clock_count", ctypes.c_int64),
        ("tasks", ctypes.c_void_p),
        ("task_count", ctypes.c_int64),
        ("tolerance", ctypes.c_double),
        ("start", ctypes.c_double),
        ("stop", ctypes.c_double),
    )


class Reference:
    """``Network.run`` on Brian2's own code objects."""

    def __init__(self, network: b2.Network, seed: int) -> None:
        self._network, self._stock, self._seed = network, internals.PreparedNetwork(network), seed

    def add(self, recorder: Spikes | Samples) -> None:
        self._stock.add_operation(recorder.record, recorder.clock, recorder.first)

    def replan(self) -> None:
        """``Network.run`` looks at each object's ``active`` itself."""

    def advance(self, stop: float) -> None:
        start = self._network.t_
        with preferences({"core.stop_on_keyboard_interrupt": False}), _seeded(self._seed, start):
            self._stock.advance(stop - start)
        if not internals.stop_asked(self._network):
            self._network.t_ = stop

    def waiting(self, pathway: b2.BrianObject) -> Ints:
        return internals.queued(pathway)

    def set_waiting(self, pathway: b2.BrianObject, waiting: Ints) -> None:
        internals.set_queued(pathway, waiting)

    def release(self) -> None:
        """Brian2 holds everything already."""


class Loop:
    """Runs kernels in Brian2's order, and comes back to Python only for the objects that have none."""

    def __init__(self, network: b2.Network, kernels: Mapping[b2.BrianObject, Kernel], seed: int) -> None:
        self._network, self._kernels, self._seed = network, kernels, seed
        objects = network.sorted_objects
        self._schedule: list[tuple[Any, Call | None]] = [
            (obj, kernels.get(obj)) for obj in objects if obj in kernels or internals.needs_running(obj)
        ]
        self._switches = [obj for obj, _ in self._schedule]
        self._monitors = [kernel for kernel in kernels.values() if kernel.records]
        self._resizable = [variable for variable in map(internals.resizable, objects) if variable is not None]
        self._sizes = [variable.size for variable in self._resizable]
        self._advance = compiler.runtime().advance
        self._advance.argtypes, self._advance.restype = [ctypes.c_void_p, ctypes.c_int64], ctypes.c_int64
        self._arguments = _Arguments()
        self._lay_out()

    def add(self, recorder: Spikes | Samples) -> None:
        self._schedule.insert(0 if recorder.first else len(self._schedule), (recorder, recorder.call()))
        self._lay_out()

    def _lay_out(self) -> None:
        clocks = [obj.clock for obj in self._network.sorted_objects] + [
            obj.clock for obj, _ in self._schedule
        ]
        self._clocks = list({clock.name: clock for clock in clocks}.values())
        self._clock_table = np.array([_clock_row(clock) for clock in self._clocks], CLOCK)
        steps = [clock.dt_ for clock in self._clocks if internals.clock_times(clock) is None]
        self._arguments.clocks, self._arguments.clock_count = self._clock_table.ctypes.data, len(self._clocks)
        self._arguments.tolerance = SAME_TIME * min(steps, default=1e-10)
        self._plans: dict[tuple[bool, ...], tuple[list[tuple[Any, Call | None]], np.ndarray, bool]] = {}
        self.replan()

    def replan(self) -> None:
        active = tuple([obj.active for obj in self._switches])
        if active not in self._plans:
            numbers = {clock.name: number for number, clock in enumerate(self._clocks)}
            plan = [(obj, call) for obj, call in self._schedule if getattr(obj, "active", True)]
            tasks = [
                (*((call.address, call.pointers.ctypes.data) if call else (0, 0)), numbers[obj.clock.name])
                for obj, call in plan
            ]
            self._plans[active] = plan, np.array(tasks, TASK), not all(call for _, call in plan)
        self._plan, table, self._has_python = self._plans[active]
        self._arguments.tasks, self._arguments.task_count = table.ctypes.data, len(table)

    def advance(self, stop: float) -> None:
        network, arguments, place = self._network, self._arguments, STARTING
        arguments.start, arguments.stop = network.t_, stop
        self._check_sizes()
        try:
            with _seeded(self._seed, network.t_) if self._has_python else nullcontext():
                while (place := self._advance(ctypes.addressof(arguments), place)) != FINISHED:
                    if place == PAUSED:
                        self._hand_over()
                        continue
                    obj, call = self._plan[place]
                    if call and call.table is not None:
                        call.table.grow()
                    else:
                        self._run_in_python(obj)
                        place += 1
        finally:
            self._hand_over()
            network.t_ = stop if place == FINISHED and arguments.stop == stop else self._next_time()

    def _run_in_python(self, obj: b2.BrianObject) -> None:
        self._hand_over()
        self._network.t_ = float(internals.array(obj.clock, "t")[0])
        obj.run()
        self._check_sizes()
        if internals.stop_asked(self._network):
            self._arguments.stop = -np.inf

    def _next_time(self) -> float:
        return min(float(internals.array(clock, "t")[0]) for clock in self._clocks)

    def _hand_over(self) -> None:
        for monitor in self._monitors:
            monitor.hand_over()

    def _check_sizes(self) -> None:
        if [variable.size for variable in self._resizable] != self._sizes:
            raise NeuromodelError(
                "Synapses or a generator's spikes were added while the engine was running the network. "
                "Add them between calls of 'run', or call 'Engine.refresh' afterwards."
            )

    def waiting(self, pathway: b2.BrianObject) -> Ints:
        kernel = self._kernels.get(pathway)
        return kernel.route.waiting() if kernel and kernel.route else internals.queued(pathway)

    def set_waiting(self, pathway: b2.BrianObject, waiting: Ints) -> None:
        if (kernel := self._kernels.get(pathway)) and kernel.route:
            kernel.route.set_waiting(waiting)
        else:
            internals.set_queued(pathway, waiting)

    def release(self) -> None:
        """Leave the spikes in flight with Brian2, for whatever runs the network next."""
        for obj, kernel in self._kernels.items():
            if kernel.route and kernel.route.flights is not None:
                internals.set_queued(obj, kernel.route.waiting())


def _clock_row(clock: Any) -> Sequence[float]:
    step, t = (internals.array(clock, name).ctypes.data for name in ("timestep", "t"))
    times = internals.clock_times(clock)
    return (step, t, 0, 0, clock.dt_, 0) if times is None else (step, t, times.ctypes.data, len(times), 0, 0)


@contextmanager
def _seeded(seed: int, time: float) -> Iterator[None]:
    """Make NumPy's global stream, on which Brian2's own code draws, follow from the seed and the time."""
    theirs = np.random.get_state()  # noqa: NPY002
    b2.seed(int(compiler.digest(int(seed), f"{time:.9f}")[:8], 16))
    try:
        yield
    finally:
        b2.seed(0)  # Empties Brian2's buffers.
        np.random.set_state(theirs)  # noqa: NPY002
