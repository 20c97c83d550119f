"""All that the engine needs of Brian2 beyond its public interface.

Brian2 does the thinking: it resolves names, checks units, applies the integration method and simplifies. The
engine takes the resulting statements as a ``Recipe``, at the point where Brian2 would turn them into code.
"""

import gc
import inspect
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import brian2 as b2
import numpy as np
from brian2.codegen.generators.base import CodeGenerator
from brian2.core.functions import DEFAULT_FUNCTIONS
from brian2.core.variables import ArrayVariable, Constant
from brian2.devices.device import RuntimeDevice
from brian2.groups.neurongroup import Thresholder
from brian2.input.timedarray import _find_K
from brian2.synapses.synapses import SynapticPathway

from neuromodel._util.arrays import Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel.engine.recipes import Block, Builtin, Recipe, Statement, Stored

MONITORS = (b2.EventMonitor, b2.StateMonitor, b2.PopulationRateMonitor)


def connect(synapses: b2.Synapses, i: Ints, j: Ints) -> None:
    """What ``synapses.connect(i=i, j=j)`` does, without its generated code and many copies of the indices."""
    i, j = np.broadcast_arrays(np.atleast_1d(i), j)
    synapses._resize(len(i))
    for end, group, indices in (("pre", synapses.source, i), ("post", synapses.target, j)):
        if len(indices) and not 0 <= indices.min() <= indices.max() < len(group):
            raise IndexError(f"'{synapses.name}' joins cells that '{group.name}' does not have.")
        synapses.variables[f"_synaptic_{end}"].resize(len(indices))
        np.add(indices, group.start, out=array(synapses, f"_synaptic_{end}"))
    synapses._update_synapse_numbers(0)
    synapses._connect_called = True


def discard(network: b2.Network) -> None:
    """Say that a network will never run, or else Brian2 warns of each object in it that went unused."""
    for obj in network.sorted_objects:
        obj._network = obj._network or network.id


def array(group: b2.Group, name: str) -> Any:
    """The live array behind a variable, in SI units: far cheaper to write than the attribute."""
    return group.variables[name].get_value()


def locate(group: b2.Group, name: str, cells: Ints) -> tuple[Any, Ints]:
    """A variable's live array, and where these cells are in it. They differ for subgroups and links."""
    if not isinstance(group.variables.get(name), ArrayVariable):
        raise ValueError(f"'{group.name}' stores no variable '{name}'.")
    places, index = np.arange(len(group))[cells], group.variables.indices[name]
    if index != "_idx":
        places = 0 * places if index == "0" else array(group, index)[places]
    return array(group, name), places.astype(np.int64)


def spike_space(group: b2.Group) -> Ints:
    """The cells that fire in this step, in order. The last entry is their number."""
    return array(group, "_spikespace")


def event_space(obj: b2.BrianObject) -> Ints | None:
    """The space that an object fills with events, if it does."""
    if isinstance(obj, Thresholder):
        return array(obj.group, f"_{obj.event}space")
    return spike_space(obj) if isinstance(obj, b2.SpikeGeneratorGroup) else None


def changing_arrays(obj: b2.BrianObject) -> Iterator[tuple[str, Any]]:
    """The variables of its own that a run can change. A monitor's are results, and are left out."""
    if isinstance(obj, b2.Group) and not isinstance(obj, MONITORS):
        for name, variable in obj.variables.items():
            own = isinstance(variable, ArrayVariable) and (variable.owner.name, variable.name) == (
                obj.name,
                name,
            )
            if own and not variable.constant and (not variable.read_only or name == "_lastindex"):
                yield name, variable.get_value()


def resizable(obj: b2.BrianObject) -> Any:
    """A variable whose ``size`` changes whenever the object's arrays move, if they can."""
    if isinstance(obj, b2.Synapses):
        return obj.variables["_synaptic_pre"]
    return obj.variables["neuron_index"] if isinstance(obj, b2.SpikeGeneratorGroup) else None


def clock_times(clock: Any) -> Any:
    """The times of a clock that has no fixed step, as ``run_at`` makes. The last is infinite."""
    return array(clock, "times") if "times" in clock.variables else None


def append(monitor: Any, names: Sequence[str], columns: Sequence[Any], count: int) -> None:
    """Add records to a monitor."""
    held = array(monitor, "N")
    first = int(held[0])
    monitor.resize(first + count)
    held[0] = first + count
    for name, values in zip(names, columns, strict=True):
        array(monitor, name)[first:] = values


# ---- Spikes in flight


def is_pathway(obj: b2.BrianObject) -> bool:
    return isinstance(obj, SynapticPathway)


def queued(pathway: SynapticPathway) -> Ints:
    """A row for each synapse that a spike has yet to reach, in order: the steps to wait, and the synapse."""
    offset, slots = pathway.queue._full_state()
    slots = slots[offset:] + slots[:offset]
    waits = np.repeat(np.arange(len(slots)), [len(slot) for slot in slots])
    return np.column_stack([waits, np.concatenate(slots)]).astype(np.int64)


def set_queued(pathway: SynapticPathway, waiting: Ints) -> None:
    """The reverse of ``queued``."""
    waits, synapses = waiting.reshape(-1, 2).T
    length = max(len(pathway.queue._full_state()[1]), waits.max(initial=0) + 1)
    slots = np.split(synapses, np.searchsorted(waits, np.arange(1, length)))
    pathway.queue._restore_from_full_state((0, [slot.tolist() for slot in slots]))


# ---- Running


def check_device() -> None:
    if not isinstance(b2.get_device(), RuntimeDevice):
        raise NeuromodelError(
            "Brian2 is set to a standalone device, on which a network cannot be stepped. The engine compiles "
            "the network itself: remove the call to set_device, or call set_device('runtime') first."
        )


def check_network(network: b2.Network) -> None:
    """What ``Network.run`` checks of the network as a whole, and no object's preparation."""
    if isinstance(network, b2.MagicNetwork):
        raise NeuromodelError("Give the engine an explicit network, such as Network(collect()).")
    objects = {obj: obj.active for obj in network.sorted_objects}
    network._clocks = {obj.clock for obj in objects}
    for clock in network._clocks:
        clock.set_interval(network.t, network.t)
    try:
        for obj in objects:
            obj._active = False
        network.before_run({})
    finally:
        for obj, active in objects.items():
            obj._active = active


def needs_running(obj: b2.BrianObject) -> bool:
    return bool(obj.code_objects) or type(obj).run is not b2.BrianObject.run


def stop_asked(network: b2.Network) -> bool:
    """Whether ``stop`` has been called since this was last asked."""
    asked = network._stopped or b2.Network._globally_stopped
    if asked:
        network._stopped = b2.Network._globally_stopped = False
    return asked


def finish(obj: b2.BrianObject) -> None:
    """What ``Network.run`` does to an object when it ends."""
    if isinstance(obj, Thresholder):
        array(obj.group, f"_{obj.event}space")[-1] = 0
    if isinstance(obj, b2.Group):
        with np.errstate(over="ignore"):  # It compares single precision with 1e50.
            obj._check_for_invalid_states()
    obj.after_run()


class PreparedNetwork(b2.Network):
    """Another network's objects, for ``Network.run`` in many short stretches that add up to one long one.

    Brian2 would generate all code anew for each, and forget the last step's spikes.
    """

    def __init__(self, network: b2.Network) -> None:
        self._original, now = network, network.t_
        super().__init__()
        self.objects, self.schedule, self.t_ = set(network.objects), network.schedule, now

    def add_operation(self, function: Any, clock: b2.Clock, first: bool) -> None:
        """Call a function before or after everything else in each step."""
        when, order = (
            (f"before_{self.schedule[0]}", -(2**62)) if first else (f"after_{self.schedule[-1]}", 2**62)
        )
        operation = b2.NetworkOperation(function, clock=clock, when=when, order=order)
        operation._network = self.id
        self.objects.add(operation)

    def before_run(self, run_namespace: Mapping[str, Any]) -> None:
        stop_asked(self._original)

    def after_run(self) -> None:
        for obj in self.sorted_objects:
            if isinstance(obj, MONITORS):
                obj.after_run()

    @property
    def t_(self) -> float:
        """A network operation knows only the original: it reads that one's time, and stops that one."""
        return self._original.t_

    @t_.setter
    def t_(self, t: float) -> None:
        self._original.t_ = t

    _stopped = property(lambda self: self._original._stopped, lambda self, stopped: None)

    def advance(self, seconds: float) -> None:
        about_nan = logging.getLogger("brian2.groups.group.invalid_values")  # NaN is how cells are silenced.
        gc.freeze()  # Or each stretch would begin by collecting all garbage, which takes longer than it does.
        about_nan.disabled = True
        try:
            with np.errstate(over="ignore"):  # As in ``finish``.
                self.run(seconds * b2.second, namespace={})
        finally:
            about_nan.disabled = b2.Network._globally_running = False
            gc.unfreeze()


# ---- Recipes


@dataclass
class NotAKernel(Exception):
    """The object can only run on Brian2's own code. ``compiled`` says whether that can be Cython."""

    compiled: bool


def recipe(obj: b2.BrianObject, namespace: Mapping[str, Any]) -> Recipe | None:
    """Prepare an object for a run, and return what it would have compiled, if that can be a kernel."""
    if not isinstance(obj, b2.CodeRunner):
        obj.before_run(namespace)
        return None
    by_gsl = "gsl" in str(getattr(obj, "method_choice", "")).lower()  # Its statements call a library.
    if by_gsl or obj.template not in _PARTS or type(obj).run is not b2.BrianObject.run:
        raise NotAKernel(compiled=True)
    with _requests() as requests:
        try:
            if isinstance(obj, SynapticPathway):
                obj.create_default_code_object(namespace)
            else:
                obj.before_run(namespace)
        finally:
            obj.codeobj, obj.code_objects[:] = None, []
    if not requests:
        return None
    made = _recipe(obj, requests[-1])
    if isinstance(obj, b2.StateMonitor):
        obj.before_run(namespace)  # Its own code too, for ``record_single_timestep``.
    if isinstance(obj, SynapticPathway):
        steps = {group.clock.dt_ for group in (obj.source, obj.synapses, obj.target)}
        if not len(obj.synapses) or len(steps) > 1:
            obj.initialise_queue()  # Refuses synapses that were never connected, and warns of unequal clocks.
        # Brian2's queue only holds spikes between runs: it needs the time step, and none of its tables.
        obj.queue.prepare(np.zeros(1), obj.source.clock.dt_, np.empty(0, np.int32))
    return made


class _Request(dict):
    """The arguments of ``Device.code_object``, which stand in for its result."""

    def before_run(self) -> None:
        pass


@contextmanager
def _requests() -> Iterator[list[_Request]]:
    device, requests = b2.get_device(), []
    stock = device.code_object

    def code_object(**arguments: Any) -> Any:
        if arguments["template_name"] not in _PARTS:
            return stock(**arguments)
        requests.append(_Request(arguments))
        return requests[-1]

    device.code_object = code_object
    try:
        yield requests
    finally:
        del device.code_object


class _Statements(CodeGenerator):
    """Brian2's code generator, as far as the statements."""

    def translate_one_statement_sequence(self, statements: Any, scalar: bool = False) -> Block:
        _, written, _, conditions = self.arrays_helper(statements)

        def plain(line: Any) -> Statement:
            cases = line.boolean_simplified_expressions if np.dtype(line.dtype).kind == "f" else None
            return Statement(
                line.var,
                line.op,
                cases or {(): str(line.expr)},
                np.dtype(line.dtype),
                conditions.get(line.var),
            )

        return Block([plain(line) for line in statements], sorted(written))


def _recipe(runner: b2.CodeRunner, request: _Request) -> Recipe:
    variables, indices, template = request["variables"], request["variable_indices"], request["template_name"]
    live = cache(lambda variable: variable.get_value())  # One array for a variable, whatever its names.
    functions = {name: value for name, value in variables.items() if isinstance(value, b2.Function)}
    names: dict[str, Any] = {name: _builtin(value, request["owner"]) for name, value in functions.items()}
    if own := [functions[name] for name, builtin in names.items() if builtin is None]:
        raise NotAKernel(all(b2.CythonCodeObject in function.implementations for function in own))
    for name, variable in variables.items():
        if isinstance(variable, Constant):
            names[name] = np.array(variable.value)[()]
        elif isinstance(variable, ArrayVariable):
            index = {"_idx": None, "0": 0}.get(indices[name], indices[name])
            names[name] = Stored(live(variable), index, variable.constant)
    generator = _Statements(
        variables,
        indices,
        request["owner"],
        iterate_all=(),
        codeobj_class=request["codeobj_class"],
        name=runner.name,
        template_name=template,
        override_conditional_write=request["override_conditional_write"],
        allows_scalar_write=template == "stateupdate",
    )
    scalar, vector, _ = generator.translate(request["abstract_code"], b2.prefs.core.default_float_dtype)
    parts = _PARTS[template](runner, lambda name: live(variables[name]), request["template_kwds"] or {}, live)
    parts["t"] = live(runner.clock.variables["t"])
    return Recipe(template, names, scalar[None], vector[None], parts)


def _builtin(function: b2.Function, owner: b2.Group) -> Builtin | None:
    if type(function) is b2.TimedArray:
        values = np.ascontiguousarray(function.values.reshape(len(function.values), -1))
        return Builtin(
            "timed", (values, *values.shape, function.dt, float(_find_K(owner.clock.dt_, function.dt)))
        )
    if type(function) is b2.BinomialFunction:
        given = inspect.getclosurevars(function.implementations["numpy"].get_code(owner)).nonlocals
        if "loc" in given:
            return Builtin("normal", (float(given["loc"]), float(given["scale"])), random=True)
        return Builtin.binomial(int(given["n"]), float(given["p"]))
    name = next((name for name, default in DEFAULT_FUNCTIONS.items() if default is function), None)
    return Builtin(name, random=function.auto_vectorise) if name else None


# What each of the engine's templates needs besides the statements. The functions are given the object, its
# code's variables by name, the options of Brian2's own template, and the way from a variable to its array.


def _update(runner: Any, named: Any, options: Any, live: Any) -> dict[str, Any]:
    return {"size": np.asarray(named("N")).item(), "group": runner.group}


def _threshold(runner: Any, named: Any, options: Any, live: Any) -> dict[str, Any]:
    parts = {"size": named("N"), "space": live(options["eventspace_variable"]), "condition": "_cond"}
    if options["_uses_refractory"]:
        parts |= {name: named(name) for name in ("not_refractory", "lastspike")}
    return parts | {"refractory": options["_uses_refractory"], "group": runner.group}


def _reset(runner: Any, named: Any, options: Any, live: Any) -> dict[str, Any]:
    return {"space": live(options["eventspace_variable"])}


def _pathway(runner: Any, named: Any, options: Any, live: Any) -> dict[str, Any]:
    return {
        "space": array(runner.source, runner.eventspace_name),
        "start": runner.source.start,
        "stop": runner.source.stop,
        "sources": live(runner.synapse_sources),
        "targets": live(runner.synapse_targets),
        "delays": runner._delays.get_value(),
    }


def _summed(runner: Any, named: Any, options: Any, live: Any) -> dict[str, Any]:
    start, cells = options["_target_start"], live(options["_index_var"])
    stop = start + np.asarray(named(options["_target_size_name"])).item()
    sums = live(options["_target_var"])
    return {
        "start": start,
        "stop": stop,
        "cells": cells,
        "size": len(cells),
        "sums": sums,
        "term": "_synaptic_var",
    }


def _generator(runner: Any, named: Any, options: Any, live: Any) -> dict[str, Any]:
    names = {"space": "_spikespace", "cells": "neuron_index", "steps": "_timebins", "period": "_period_bins"}
    names |= {"reached": "_lastindex", "step": "t_in_timesteps"}
    return {part: named(name) for part, name in names.items()}


def _event_monitor(runner: Any, named: Any, options: Any, live: Any) -> dict[str, Any]:
    kept = sorted(runner.record_variables)
    return {
        "space": live(options["eventspace_variable"]),
        "start": named("_source_start"),
        "stop": named("_source_stop"),
        "counts": named("count"),
        "kept": kept,
        "recorded": [f"_to_record_{name}" for name in kept],
    }


def _state_monitor(runner: Any, named: Any, options: Any, live: Any) -> dict[str, Any]:
    kept = sorted(runner.record_variables)
    return {
        "cells": named("_indices"),
        "kept": ["t", *kept],
        "recorded": [f"_to_record_{name}" for name in kept],
    }


def _rate_monitor(runner: Any, named: Any, options: Any, live: Any) -> dict[str, Any]:
    parts = {"space": named("_spikespace"), "start": named("_source_start"), "stop": named("_source_stop")}
    return parts | {"dt": runner.clock.dt_, "kept": ["t", "rate"]}


_PARTS = {
    "stateupdate": _update,
    "threshold": _threshold,
    "reset": _reset,
    "synapses": _pathway,
    "summed_variable": _summed,
    "spikegenerator": _generator,
    "spikemonitor": _event_monitor,
    "statemonitor": _state_monitor,
    "ratemonitor": _rate_monitor,
}
