"""Makes a network's objects ready to run: as kernels where they can be, or else as Brian2's own code."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal

import brian2 as b2

from neuromodel._util.cache import cache_folder
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.progress import Progress
from neuromodel.engine import compiler, internals
from neuromodel.engine.kernels import Kernel

Backend = Literal["engine", "brian2"]

DEFAULT_NAME = re.compile(
    r"(neurongroup|poissongroup|poissoninput|spatialneuron|spikegeneratorgroup|synapses)(_|$)"
)


class BuildError(NeuromodelError):
    """Brian2 refused the equations or code of the object called ``name``."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


@contextmanager
def preferences(values: Mapping[str, Any]) -> Iterator[None]:
    """Brian2's preferences are global: set some for a moment, and leave the caller's as they were."""
    theirs = {name: b2.prefs[name] for name in values}
    b2.prefs.update(values)
    try:
        yield
    finally:
        b2.prefs.update(theirs)


@contextmanager
def wiring() -> Iterator[None]:
    """Build a network within this. Its set-up code then runs in NumPy, sooner than it would compile."""
    internals.check_device()
    with preferences({"codegen.target": "numpy"}):
        yield


def target(backend: Backend = "engine") -> str:
    """What a network runs as: ``"kernels"``, or one of Brian2's targets, ``"cython"`` and ``"numpy"``.

    Parameters
    ----------
    backend
        As for ``Engine``. Without GCC or Clang, ``"engine"`` falls back on Brian2, with a warning.
    """
    if backend not in ("engine", "brian2"):
        raise ValueError(f"The backend is 'engine' or 'brian2', not {backend!r}.")
    if backend == "engine" and _has_compiler():
        return "kernels"
    internals.check_device()
    with _stock():
        return b2.get_device().code_object_class().class_name


@cache
def _has_compiler() -> bool:
    try:
        compiler.runtime()
    except compiler.CompilerError as error:
        warnings.warn(
            "No working C++ compiler was found, so the network runs on Brian2 itself, which takes "
            "10 to 50 times as long. Install GCC or Clang: 'apt install g++' on Debian, or "
            f"'xcode-select --install' on macOS. {error}",
            stacklevel=3,
        )
        return False
    return True


def _stock() -> Any:
    """Brian2's own choice of target, with its files in our cache unless the user has chosen a place."""
    place = "codegen.runtime.cython.cache_dir"
    return preferences({place: b2.prefs[place] or str(cache_folder() / "cython")})


def labels(network: b2.Network) -> dict[b2.BrianObject, str]:
    """A name for each object that is the same whenever the network is built.

    Brian2 numbers unnamed objects through the whole process. Here they are numbered within the network.
    """
    found, seen = {}, Counter[str]()
    for obj in sorted(network.sorted_objects, key=lambda obj: [int(n) for n in re.findall(r"\d+", obj.name)]):
        found[obj] = obj.name
        if DEFAULT_NAME.match(obj.name):
            stem = re.sub(r"_\d+(?=_|$)", "", obj.name)
            found[obj] = f"{stem}#{seen[stem]}"
            seen[stem] += 1
    return found


def prepare(
    network: b2.Network,
    objects: Sequence[b2.BrianObject],
    namespace: Mapping[str, Any],
    seed: int,
    compiled: bool,
    progress: Progress,
) -> dict[b2.BrianObject, Kernel]:
    """Prepare these objects of the network. Those that are given no kernel are run by their own ``run``."""
    internals.check_device()
    internals.check_network(network)
    names, kernels = labels(network), {}
    for done, obj in enumerate(objects):
        progress("Compiling", done, len(objects) + 1)
        try:
            if not compiled:
                with _stock():
                    obj.before_run(namespace)
            elif kernel := _kernel(obj, namespace, int(compiler.digest(int(seed), names[obj])[:16], 16)):
                kernels[obj] = kernel
        except Exception as error:  # Brian2 has a dozen kinds, from KeyError to its own.
            raise BuildError(f"Brian2 cannot build '{obj.name}': {error}", obj.name) from error
    if kernels:
        addresses = compiler.addresses([kernel.source for kernel in kernels.values()])
        for kernel, address in zip(kernels.values(), addresses, strict=True):
            kernel.address = address
    progress("Compiling", len(objects) + 1, len(objects) + 1)
    return kernels


def _kernel(obj: b2.BrianObject, namespace: Mapping[str, Any], key: int) -> Kernel | None:
    try:
        with wiring():
            recipe = internals.recipe(obj, namespace)
    except internals.NotAKernel as need:
        with _stock() if need.compiled else wiring():
            obj.before_run(namespace)
        return None
    return Kernel(obj, recipe, key) if recipe else None
