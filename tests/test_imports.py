"""Data flows one way, so imports go only against it. Imports inside functions count too."""

import ast
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "neuromodel"
# A part may import the parts listed for it, and whatever those may import. A module belongs to the longest
# name that begins its own.
UPSTREAM = {
    "_util": [],
    "io": [],
    "io.run_file": ["_util"],
    "engine": ["_util"],
    "settings": ["io.run_file"],
    "world": ["settings"],
    "io.recording": ["world"],
    "planners": ["world"],
    "policy": ["world"],
    "experiment": ["planners", "policy", "io.recording"],
    "abstract": ["experiment"],
    "circuit": ["experiment", "engine"],
    "io.runs": ["experiment"],
    "simulation": ["io.runs"],  # It loads an agent by name, and only when one is to run.
    "session": ["simulation"],
    "measures": ["io.runs"],
    "io.readers": ["measures"],
    "measures.replay": ["io.readers"],
    "io.exports": ["measures"],
    "plots": ["measures.replay"],
    "report": ["plots"],
    "compare": ["simulation", "report"],
    "sweep": ["simulation", "report", "io.exports"],
    "studies": ["abstract", "compare", "sweep"],
    "__init__": ["studies", "session"],
    "cli": ["__init__"],
    "__main__": ["cli"],
}


def part_of(module):
    return max((part for part in UPSTREAM if f"{module}.".startswith(f"{part}.")), key=len, default=None)


@cache
def allowed(part):
    return {part}.union(*map(allowed, UPSTREAM[part]))


def imports(file, source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            home = ".".join(("neuromodel", *file.parent.parts))
            module = resolve_name("." * node.level + (node.module or ""), home)
            yield from {f"{module}.{alias.name}" for alias in node.names}


def faults(file, source):
    own = part_of(".".join(file.with_suffix("").parts))
    assert own, f"Give '{file}' its place in UPSTREAM."
    for module in imports(file, source):
        library, _, rest = module.partition(".")
        backwards = library == "neuromodel" and (part_of(rest) or "__init__") not in allowed(own)
        if backwards or (library == "brian2" and own not in ("circuit", "engine")):
            yield f"{file.as_posix()} imports {module}"


def test_imports_go_one_way_and_only_the_circuit_and_engine_import_brian2():
    sources = {file.relative_to(PACKAGE): file.read_text(encoding="utf-8") for file in PACKAGE.rglob("*.py")}
    assert {fault for file, source in sources.items() for fault in faults(file, source)} == set()


def test_no_other_part_can_bring_in_brian2_through_the_circuit():
    assert [part for part in UPSTREAM if {"circuit", "engine"} & allowed(part)] == ["engine", "circuit"]


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("measures/new.py", "from brian2.units import ms"),
        ("report/new.py", "def draw():\n    import neuromodel.simulation"),
        ("circuit/new.py", "from neuromodel.io import runs"),
        ("world/new.py", "from ..experiment.protocol import Protocol"),
        ("settings/new.py", "import neuromodel as nm"),
        ("measures/new.py", "from neuromodel import simulate"),
    ],
)
def test_a_wrong_import_is_found(file, source):
    assert len(list(faults(Path(file), source))) == 1
