"""Data flows one way, so imports go only against it. Imports inside functions count too."""

import ast
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "neuromodel"
PLUMBING = ["arrays", "cache", "extras", "files", "limits", "pages", "progress", "seeds", "torus"]
# A part may import the parts listed for it, and whatever those may import.
UPSTREAM = {
    "errors": [],
    **{name: ["errors"] for name in PLUMBING},
    "torus": ["arrays"],
    "lost_frames": PLUMBING,
    "tables": PLUMBING,
    "run_file": PLUMBING,
    "settings": ["run_file"],
    "world": ["settings", "tables", "lost_frames"],
    "recording": ["world"],
    "planners": ["world"],
    "policy": ["world"],
    "experiment": ["planners", "policy", "recording"],
    "abstract": ["experiment"],
    "circuit": ["experiment"],
    "dataset": ["experiment"],
    "simulation": ["dataset"],  # It loads an agent by name, and only when one is to run.
    "measures": ["dataset"],
    "readers": ["measures"],
    "replay": ["readers"],
    "report": ["measures"],
    "summary": ["measures"],
    "export": ["dataset"],
    "paper": ["abstract", "measures"],
    "compare": ["simulation", "replay", "report"],
    "sweep": ["simulation", "report", "export"],
    "validation": ["simulation", "paper", "report"],
    "demo": ["simulation", "report"],
    "__init__": ["sweep", "compare"],
    "commands": ["__init__"],
    "cli": ["commands", "demo", "summary"],
    "__main__": ["cli"],
}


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
            if module == "neuromodel":
                yield from (f"{module}.{alias.name}" for alias in node.names)
            else:
                yield module


def faults(file, source):
    own = Path(file.parts[0]).stem
    assert own in UPSTREAM, f"Give '{own}' its place in UPSTREAM."
    for module in imports(file, source):
        library, part, *_ = *module.split("."), "__init__"
        backwards = library == "neuromodel" and (part if part in UPSTREAM else "__init__") not in allowed(own)
        if backwards or (library == "brian2" and own != "circuit"):
            yield f"{file.as_posix()} imports {module}"


def test_imports_go_one_way_and_only_the_circuit_imports_brian2():
    sources = {file.relative_to(PACKAGE): file.read_text(encoding="utf-8") for file in PACKAGE.rglob("*.py")}
    assert {fault for file, source in sources.items() for fault in faults(file, source)} == set()


def test_no_other_part_can_bring_in_brian2_through_the_circuit():
    assert [part for part in UPSTREAM if "circuit" in allowed(part)] == ["circuit"]


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("measures/new.py", "from brian2.units import ms"),
        ("report/new.py", "def draw():\n    import neuromodel.simulation"),
        ("circuit/new.py", "from neuromodel import dataset"),
        ("world/new.py", "from ..experiment.scene import Scene"),
        ("settings/new.py", "import neuromodel as nm"),
        ("measures/new.py", "from neuromodel import simulate"),
    ],
)
def test_a_wrong_import_is_found(file, source):
    assert len(list(faults(Path(file), source))) == 1
