"""How Brian2 turns the equations into machine code."""

import platform
import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache

import brian2 as b2
from brian2.groups.group import CodeRunner
from brian2.synapses.synapses import SynapticPathway

from neuromodel._util.cache import cache_folder
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.progress import Progress
from neuromodel.engine.internals import array
from neuromodel.engine.kernels import TEMPLATES, Kernel, NotAKernel, compile_kernels, runtime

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


def wiring() -> AbstractContextManager[None]:
    """Build a network within this. Its set-up code runs once, which is quicker than compiling it."""
    return preferences("numpy")


class BuildError(NeuromodelError):
    """Brian2 refused the equations or code of the object called ``name``."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


@cache
def target(backend: str = "engine") -> str:
    """``"cython"`` where there is a C++ compiler, or else ``"numpy"``."""
    with preferences("cython"), suppress(NeuromodelError):
        runtime()
        return "cython"
    warnings.warn(
        "No working C++ compiler was found, so Brian2 runs on its NumPy target, whose steps take about 50 "
        "times as long. Install one: 'apt install g++' on Debian, 'xcode-select --install' on macOS, or "
        "Microsoft's C++ Build Tools.",
        stacklevel=2,
    )
    return "numpy"


def compile_network(network: b2.Network, progress: Progress) -> None:
    """Generate and compile the code of every object, or load it from the cache."""
    objects = network.sorted_objects
    with preferences(target()):
        for done, obj in enumerate(objects):
            progress("Compiling", done, len(objects) + 1)
            try:
                if not (target() == "cython" and _generate_kernel(obj)):
                    obj.before_run({})
            except (KeyError, SyntaxError, ValueError, TypeError, b2.DimensionMismatchError) as error:
                raise BuildError(f"Brian2 cannot build '{obj.name}': {error}", obj.name) from error
            obj._network = network.id  # As Network.run does, or Brian2 warns that the object went unused.
        compile_kernels([code for obj in objects for code in obj.code_objects if isinstance(code, Kernel)])
    progress("Compiling", len(objects) + 1, len(objects) + 1)


def _generate_kernel(obj: b2.BrianObject) -> bool:
    """Whether the object could be made a kernel. Monitors, delays and random numbers are left to Brian2."""
    pathway = isinstance(obj, SynapticPathway)
    if not (isinstance(obj, CodeRunner) and obj.template in TEMPLATES):
        return False
    if pathway and (array(obj, "delay").any() or not len(obj.synapses)):
        return False
    theirs, obj.codeobj_class = obj.codeobj_class, Kernel
    try:
        CodeRunner.create_code_objects(obj, {})  # A pathway's own method would add its queue.
    except NotAKernel:
        return False
    finally:
        obj.codeobj_class = theirs
    if pathway:
        obj.codeobj.follow(obj)
    return True
