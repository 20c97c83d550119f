"""Compiled Cython modules, cached so that an entry can be found whichever module it was compiled in."""

import hashlib
import importlib.util
import os
import platform
import sys
import sysconfig
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from types import ModuleType

import brian2 as b2
import Cython
import numpy as np
from brian2.codegen.cpp_prefs import get_compiler_and_args
from brian2.codegen.runtime.cython_rt.extension_manager import cython_extension_manager
from filelock import FileLock

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import writing

PATHS = ("include_dirs", "library_dirs", "runtime_library_dirs", "libraries", "extra_link_args")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def modules_for(entries: Collection[str], source: Callable[[list[str]], str]) -> dict[str, ModuleType]:
    """A module for each entry. Those that no module holds yet are compiled together, from ``source``.

    Starting Cython and the compiler costs more than most entries do, and so one module is far quicker than
    one for each.
    """
    index = Path(b2.prefs.codegen.runtime.cython.cache_dir) / _toolchain()

    def missing() -> list[str]:
        return sorted(entry for entry in entries if not _indexed(index, entry))

    if missing():
        index.mkdir(parents=True, exist_ok=True)
        # Of runs that start together, one compiles and the rest read its result.
        with FileLock(index / "lock"):
            if new := missing():
                name = _compile(source(new))
                for entry in new:
                    with writing(index / entry, overwrite=True) as draft:
                        draft.write_text(name, encoding="utf-8")
    return {entry: _load(_indexed(index, entry)) for entry in entries}


def _toolchain() -> str:
    """Whatever changes the machine code, the processor included."""
    versions = sys.version, b2.__version__, Cython.__version__, np.__version__
    processor = platform.machine(), np.show_config(mode="dicts").get("SIMD Extensions")
    options = sorted(item for item in b2.prefs.items() if item[0].startswith("codegen.cpp."))
    return digest(versions, processor, options, os.environ.get("CC"), os.environ.get("CXX"))


def _indexed(index: Path, entry: str) -> Path | None:
    if not (index / entry).exists():
        return None
    name = (index / entry).read_text(encoding="utf-8")
    module = index.parent / (name + sysconfig.get_config_var("EXT_SUFFIX"))
    return module if module.exists() else None


def _compile(source: str) -> str:
    # The name is new each time, so that the half-written file of a killed run is never taken for this one.
    name = f"_neuromodel_{os.urandom(12).hex()}"
    try:
        compiler, flags = get_compiler_and_args()
        paths = {path: list(b2.prefs[f"codegen.cpp.{path}"]) for path in PATHS}
        if cython_extension_manager.create_extension(
            source, name=name, force=True, compiler=compiler, extra_compile_args=flags, **paths
        ):
            return name
        reason = "Cython refused the code."
    except Exception as error:  # Each compiler's wrapper has exceptions of its own.
        reason = str(error)
    for draft in Path(b2.prefs.codegen.runtime.cython.cache_dir).glob(f"{name}.*"):
        draft.unlink()
    raise NeuromodelError(f"The circuit could not be compiled. Check the C++ compiler. {reason}")


@cache
def _load(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(path.name.partition(".")[0], path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
