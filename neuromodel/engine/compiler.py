"""Compiles C++ with GCC or Clang, and keeps the results in the cache."""

import ctypes
import hashlib
import os
import platform
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path

from neuromodel._util.cache import cached_file, cached_files
from neuromodel._util.errors import NeuromodelError

# Arithmetic may not be reordered or fused, so a result does not depend on how a loop was vectorised.
FLAGS = ["-std=c++17", "-O3", "-fPIC", "-fwrapv", "-fno-exceptions", "-w"]
FLAGS += ["-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off"]
X86_FLAGS, OTHER_FLAGS = ["-march=native", "-mprefer-vector-width=512"], ["-mcpu=native"]
IN_LIBRARY = "namespace of_{name} {{\n#define kernel {name}\n{definition}#undef kernel\n}}\n"


class CompilerError(NeuromodelError):
    """The C++ compiler is missing, or failed."""


def template(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@cache
def runtime() -> ctypes.CDLL:
    """The functions of ``runtime.cpp``."""
    source = template("common.hpp") + template("runtime.cpp")
    name = f"runtime_{digest(_toolchain(), source)}.so"
    return _load(cached_file("kernels", name, lambda path: _compile(source, path)))


def addresses(definitions: Sequence[str]) -> list[int]:
    """Where the function ``kernel`` of each definition is in memory.

    Starting the compiler costs more than most kernels do. So those that the cache lacks are compiled
    together, and the one library is filed under the name of each.
    """
    header = template("common.hpp") + template("functions.hpp")
    common = digest(_toolchain(), header)
    names = [f"kernel_{digest(common, definition)}" for definition in definitions]
    by_name = dict(zip(names, definitions, strict=True))

    def build(drafts: dict[str, Path]) -> None:
        first, *others = drafts.values()
        parts = [IN_LIBRARY.format(name=path.stem, definition=by_name[path.stem]) for path in drafts.values()]
        _compile(header + "".join(parts), first)
        for path in others:
            try:
                path.hardlink_to(first)
            except OSError:  # Some file systems have no links.
                shutil.copy(first, path)

    paths = cached_files("kernels", [f"{name}.so" for name in by_name], build)
    return [address(_load(paths[f"{name}.so"]), name) for name in names]


def address(library: ctypes.CDLL, name: str) -> int:
    return ctypes.cast(library[name], ctypes.c_void_p).value or 0


@cache
def _load(path: Path) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(path.absolute()))
    except OSError as error:
        raise CompilerError(
            f"{error}. Set NEUROMODEL_CACHE to a folder from which programs may run."
        ) from error


def _compile(source: str, path: Path) -> None:
    _compiler(source, "-shared", "-o", str(path))


@cache
def _toolchain() -> str:
    """Whatever changes the machine code. The compiler's macros give its version and what it targets."""
    return digest(_command(), sorted(_compiler("", "-dM", "-E").splitlines()), platform.libc_ver())


def _command() -> list[str]:
    """``$CXX`` may bring flags of its own, and a target in place of this machine's processor."""
    found = next(filter(shutil.which, ("c++", "g++", "clang++")), "c++")
    command = shlex.split(os.environ.get("CXX") or found)
    if any(flag.startswith(("-march", "-mcpu")) for flag in command):
        return command + FLAGS
    return command + FLAGS + (X86_FLAGS if platform.machine().lower() in ("x86_64", "amd64") else OTHER_FLAGS)


def _compiler(source: str, *options: str) -> str:
    command = [*_command(), *options, "-x", "c++", "-"]
    try:
        result = subprocess.run(
            command, input=source, capture_output=True, encoding="utf-8", errors="replace"
        )
    except OSError as error:
        raise CompilerError(
            f"The C++ compiler '{command[0]}' could not be started: {error.strerror}."
        ) from error
    if result.returncode:
        raise CompilerError(f"The C++ compiler '{command[0]}' failed. {result.stderr[:2000]}".strip())
    return result.stdout
