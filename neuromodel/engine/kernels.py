"""A Brian2 target whose code objects are plain C functions.

Brian2's Cython generator writes the statements. Its own target wraps each object's in a module, which takes
seconds to compile and looks up every array by name at each step. A kernel is handed their addresses instead.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib.resources import files
from types import ModuleType
from typing import Any

import numpy as np
from brian2.codegen.codeobject import CodeObject
from brian2.codegen.generators.cython_generator import CythonCodeGenerator, get_cpp_dtype
from brian2.codegen.runtime.cython_rt import CythonCodeObject
from brian2.core.functions import DEFAULT_FUNCTIONS, Function
from brian2.core.variables import ArrayVariable, Constant
from brian2.synapses.synapses import SynapticPathway

from neuromodel.engine.extensions import digest, modules_for
from neuromodel.engine.internals import array

TEMPLATES = ("stateupdate", "threshold", "reset", "synapses", "summed_variable")
FUNCTION = """
cdef int _{name}(void** _arguments) except -1:
{body}
{name} = <size_t> &_{name}
"""


class NotAKernel(Exception):
    """The code needs Python while it runs, and so Brian2's own target."""


class Kernel(CodeObject):
    templater = CythonCodeObject.templater.derive("neuromodel.engine")
    generator_class = CythonCodeGenerator
    class_name = "cython"

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._values: dict[str, Any] = {}
        self.support: list[str] = []
        for name, variable in self.variables.items():
            if isinstance(variable, Function):
                if variable is not DEFAULT_FUNCTIONS.get(name) or not variable.stateless:
                    raise NotAKernel
                self.support.append(variable.implementations[Kernel].get_code(None) or "")
            elif isinstance(variable, Constant):
                self._values[name] = np.array(variable.value)
            elif isinstance(variable, ArrayVariable):
                if getattr(variable, "needs_reference_update", False):
                    raise NotAKernel
                pointer, values = self.generator_class.get_array_name(variable), variable.get_value()
                self._values |= {pointer: values, f"_num{pointer}": np.array(len(values))}
                if variable.scalar and variable.constant:
                    self._values[name] = np.array(values[0])

    def follow(self, pathway: SynapticPathway) -> None:
        """Give the synapses' template its way from a spike to the synapses that it reaches."""
        spikes, sources = array(pathway.source, pathway.eventspace_name), pathway.synapse_sources.get_value()
        counts = array(pathway.synapses, "N_outgoing" if pathway.prepost == "pre" else "N_incoming")
        starts = np.cumsum(np.pad(counts, (1, len(spikes) - 1 - len(counts))), dtype=np.int32)
        reordered = (sources[1:] < sources[:-1]).any()
        order, ranks = np.empty(len(sources) * reordered, np.int32), starts.copy()
        runtime().sort(sources.ctypes.data, len(order), ranks.ctypes.data, order.ctypes.data)
        self._values |= {"_spikes": spikes, "_starts": starts, "_order": order}
        self._values |= {"_cells": np.array(len(spikes) - 1), "_reordered": np.array(int(reordered))}

    def function(self) -> str:
        """The function's body. Constants are arguments too, so a changed setting compiles nothing."""
        used = set(re.findall(r"\w+", self.code.body))
        self._values = {name: self._values[name] for name in sorted(used & set(self._values))}
        lines = [
            line[0]
            for line in re.finditer(r"(?m)^cdef \w+ (\w+)$", self.code.declarations)
            if line[1] in used
        ]
        for slot, (name, value) in enumerate(self._values.items()):
            kind = get_cpp_dtype(value.dtype)
            pointer = f"<{kind}*> _arguments[{slot}]"
            lines.append(
                f"cdef {kind}* {name} = {pointer}" if value.ndim else f"cdef {kind} {name} = ({pointer})[0]"
            )
        return "".join(f"    {line}\n" for line in lines) + self.code.body

    def bind(self, address: int) -> None:
        self._arguments = np.array([value.ctypes.data for value in self._values.values()], np.uintp)
        self.entry = (address, self._arguments.ctypes.data)
        self._run = in_turn([self])

    def compile_block(self, block: str) -> None:
        """Left to ``compile_kernels``."""

    def run_block(self, block: str) -> None:
        """A kernel has nothing to do before or after a run."""

    def __call__(self) -> None:
        self._run()


def compile_kernels(kernels: Sequence[Kernel]) -> None:
    header, functions = _header(), [kernel.function() for kernel in kernels]
    names = [f"kernel_{digest(header, function)}" for function in functions]
    bodies = dict(zip(names, functions, strict=True))

    def source(new: list[str]) -> str:
        support = sorted({code for kernel in kernels for code in kernel.support})
        definitions = [FUNCTION.format(name=name, body=bodies[name]) for name in new]
        return "".join([header, *support, *definitions])

    modules = modules_for(bodies, source)
    for kernel, name in zip(kernels, names, strict=True):
        kernel.bind(getattr(modules[name], name))


def in_turn(kernels: Sequence[Kernel]) -> Callable[[], None]:
    """One call that runs the kernels in order."""
    table = np.array([kernel.entry for kernel in kernels], np.uintp)
    run = partial(runtime().run, table.ctypes.data, len(table))
    run.table = table  # type: ignore[attr-defined]  # Keeps the address valid.
    return run


@cache
def runtime() -> ModuleType:
    source = (files(__package__) / "templates" / "runtime.pyx").read_text(encoding="utf-8")
    name = f"runtime_{digest(source)}"
    return modules_for([name], lambda _: source)[name]


@cache
def _header() -> str:
    """Brian2's directives and imports. Its functions cannot fail, and unchecked calls to them vectorise."""
    brian = CythonCodeObject.templater.env.get_template("common_group.pyx").module
    return f"#cython: legacy_implicit_noexcept=True\n{brian.cython_directives()}{brian.imports()}"
