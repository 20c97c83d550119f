"""How Brian2 turns the equations into machine code."""

import platform
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import brian2 as b2
from brian2.codegen.runtime.cython_rt import CythonCodeObject
from brian2.groups.group import CodeRunner

from neuromodel.cache import cache_folder
from neuromodel.errors import NeuromodelError
from neuromodel.progress import Progress

# GCC takes a loop that follows Cython's many error checks for one that never runs, and leaves it
# unvectorised.
X86_FLAGS = [
    "-O2",
    "-g0",
    "-ftree-vectorize",
    "-fno-guess-branch-probability",
    "--param=vect-max-version-for-alias-checks=64",
    "-mprefer-vector-width=512",
]


class FastCython(CythonCodeObject):
    """Brian2's Cython target, with the two loops in ``templates/`` and less work before each loop starts."""

    templater = CythonCodeObject.templater.derive("neuromodel.circuit")

    def compile_block(self, block: str) -> Any:
        if block == "run":
            # Validating each array's buffer, and looking up names that are never used, took half of every
            # step.
            code = re.sub(r"(ndarray)\[[^]]*\]( _buf_)", r"\1\2", self.code.run)
            self.code.run = re.sub(
                r"(?m)^ *(?:cdef size_t )?(_var_\w+|_num_array\w+) = .*\n",
                lambda line: line[0] if re.search(rf"\b{line[1]}\b", code.replace(line[0], "")) else "",
                code,
            )
        return super().compile_block(block)


@contextmanager
def preferences(target: str) -> Iterator[None]:
    """Brian2's preferences are global: set ours for a moment, and leave the caller's as they were."""
    flags = "codegen.cpp.extra_compile_args_gcc"
    ours = {
        "codegen.target": target,
        "codegen.runtime.cython.cache_dir": str(cache_folder() / "cython"),
        flags: b2.prefs[flags] + X86_FLAGS * (sys.platform == "linux" and platform.machine() == "x86_64"),
    }
    theirs = {name: b2.prefs[name] for name in ours}
    b2.prefs.update(ours)
    try:
        yield
    finally:
        b2.prefs.update(theirs)


@cache
def target() -> str:
    """``"cython"`` where there is a C++ compiler, or else ``"numpy"``."""
    with preferences("cython"):
        if CythonCodeObject.is_available():
            return "cython"
    warnings.warn(
        "No working C++ compiler was found, so Brian2 runs on its NumPy target, some 20 times "
        "slower. Install "
        "one: 'apt install g++' on Debian, 'xcode-select --install' on macOS, or Microsoft's "
        "C++ Build Tools.",
        stacklevel=2,
    )
    return "numpy"


def compile_network(network: b2.Network, progress: Progress) -> None:
    """Generate and compile the code of every object, or load it from the cache."""
    objects = network.sorted_objects
    with preferences(target()):
        for done, obj in enumerate(objects):
            progress("Compiling", done, len(objects))
            if target() == "cython" and isinstance(obj, CodeRunner):
                obj.codeobj_class = FastCython
            try:
                obj.before_run({})
            except (KeyError, SyntaxError, ValueError, TypeError) as error:
                hint = " Check 'circuit.memory.rule'." * (obj.name == "memory_post")
                raise NeuromodelError(f"Brian2 cannot build '{obj.name}': {error}{hint}") from error
            obj._network = network.id  # As Network.run does, or Brian2 warns that the object went unused.
    progress("Compiling", len(objects), len(objects))
