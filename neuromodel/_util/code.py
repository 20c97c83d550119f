"""A user's own code: importing it by name, and telling when it or the package has changed."""

import hashlib
import inspect
import re
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from neuromodel._util.errors import NeuromodelError

PACKAGE = Path(__file__).parents[1]


def imported(name: str, setting: str) -> Any:
    """The function or class that a setting names as ``module:name``."""
    try:
        found = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise NeuromodelError(
            f"'{setting}' is '{name}', which cannot be imported: {error}. Put its folder on PYTHONPATH."
        ) from None
    if not callable(found):
        raise NeuromodelError(
            f"'{setting}' is '{name}', which is not a function or class. Write module:name."
        )
    return found


def source_files(name: str) -> list[Path]:
    """The file of the module in ``module:name``, and those of the user's other modules that it draws on."""
    libraries = [PACKAGE, *(Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib", "platlib"))]
    first = resolve_name(name.partition(":")[0])
    files, waiting = set(), [first, inspect.getmodule(resolve_name(name))]
    while waiting:
        file = Path(getattr(module := waiting.pop(), "__file__", None) or "")
        if (
            file.is_file()
            and file not in files
            and (module is first or not any(map(file.is_relative_to, libraries)))
        ):
            files.add(file)
            waiting += {inspect.getmodule(value) for value in vars(module).values()}
            waiting += [m for n in _imports(file) if (m := sys.modules.get(n))]
    return sorted(files)


def _imports(file: Path) -> list[str]:
    """The modules that a file names. A constant that it imports leaves no other trace of its home."""
    return re.findall(
        r"(?m)^\s*(?:from|import)\s+([\w.]+)", file.read_text(encoding="utf-8", errors="replace")
    )


def class_source(kind: type) -> str:
    """Its text, or only its name where Python has not kept that."""
    try:
        return inspect.getsource(kind)
    except OSError, TypeError:
        return kind.__qualname__


def digest(files: Iterable[Path]) -> str:
    """Of the files' contents, in order."""
    return hashlib.sha256(b"".join(hashlib.sha256(file.read_bytes()).digest() for file in files)).hexdigest()
