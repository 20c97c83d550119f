"""Times each preset and each command, and checks the speed targets.

python benchmarks/run.py [NAME ...] runs the cases whose names start so, or all of them.

Each figure is the CPU time and the peak memory of a process of its own, with its children. This one imports
nothing large, because a child's peak starts from its parent's size.
"""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

HERE = Path(__file__).resolve().parent
SEED = 200
SIZES = ("small", "large")
LEAST_SPEEDS = {"shortcut": 5, "detour": 2}
# Each command's arguments, and the function of api.py that does the same.
COMMANDS = {
    "init": ("init shortcut", "init"),
    "info": ("info {run}", "info"),
    "report": ("report {run} -o {out}.html", "report"),
    "export-nwb": ("export {run} -o {out}.nwb", "export"),
    "export-npz": ("export {run} -o {out}.npz", "export"),
    "export-tables": ("export {run} -o {out}", "export"),
    "replay": ("replay {recording} -o {out}.h5", "replay"),
    "compare": ("compare {recording} -o {out} --no-circuit", "compare"),
    "compare-circuit": ("compare {recording} -o {out}", "compare"),
    "sweep": ("sweep {sweep} -o {out} --workers 1", "sweep"),
    "demo": (f"demo -o {{out}} --seed {SEED}", "demo"),
}
ONE_SIZE = ("init", "demo", "compare-circuit")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    output: str

    def __getitem__(self, key: str) -> float:
        return json.loads(self.output)[key]

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def python(*arguments: object, **environment: str) -> Cost:
    line = [sys.executable, *map(str, arguments)]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"} | environment
    with Path("errors.txt").open("w+") as errors:
        child = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=errors, text=True, env=environment)
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{shlex.join(line)} failed:\n{Path('errors.txt').read_text()}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(usage.ru_utime + usage.ru_stime, peak / 1e6, output)


def call(name: str, *arguments: object, **environment: str) -> Cost:
    """Run "module.function" of this folder. What it returns can be looked up in the cost."""
    module = name.partition(".")[0]
    script = f"import sys, json; sys.path.insert(0, {str(HERE)!r}); import {module}\n"
    return python("-c", f"{script}print(json.dumps({name}(*{arguments!r})))", **environment)


def command(line: str) -> Cost:
    return python("-m", "neuromodel", *line.split())


@cache
def made(kind: str, *arguments: str) -> str:
    return call(f"inputs.{kind}", *arguments, SEED)["path"]


def against(figure: float, unit: str, least: float = 0, most: float = float("inf")) -> str:
    target = f"at least {least}" if least else f"at most {most}"
    return f"{figure:.3g} {unit} ({target}: {'met' if least <= figure <= most else 'MISSED'})"


def preset(name: str) -> Iterator[str]:
    call("api.start", name)  # Fills the cache.
    for size in SIZES:
        file = made("experiment", name, size)
        line, api = command(f"simulate {file} -o run.h5 --force"), call("api.simulate", file, "run.h5")
        speed = api["duration"] / line.seconds
        least = LEAST_SPEEDS.get(name) if size == "large" else None
        rate = against(speed, "simulated s/s", least) if least else f"{speed:.3g} simulated s/s"
        yield f"{size}, {api['duration']:.0f} s: command {line}; Python {api}; {rate}"
    yield f"estimated {api['estimated_seconds']:.0f} s, {api['estimated_megabytes']:,.0f} MB"
    start = call("api.start", name)
    yield f"start {against(start['seconds'], 's', most=3)}, {start.megabytes:,.0f} MB"


def subcommand(name: str) -> Iterator[str]:
    template, function = COMMANDS[name]
    for size in SIZES[: 1 if name in ONE_SIZE else 2]:
        files = {
            kind: made(kind, size) for kind in ("run", "recording", "sweep") if f"{{{kind}}}" in template
        }
        lines = [template.format(out=f"{Path(mkdtemp(dir='.')).name}/out", **files) for _ in range(2)]
        line = command(lines[0])
        api = call(f"api.{function}", *(word for word in lines[1].split()[1:] if word != "-o"))
        check = f"; {against(line.seconds, 's', most=1)}" * (name == "info")
        yield f"{size}: command {line}; Python {api}{check}"
        if name == "replay":
            yield from _tenfold("recording's spikes", api)


_smaller: dict[str, Cost] = {}


def _tenfold(what: str, cost: Cost) -> Iterator[str]:
    """Given the small case and then the large, the growth in time without start-up, for exactly ten times."""
    if (small := _smaller.setdefault(what, cost)) is not cost:
        growth = 10 * (cost["seconds"] / small["seconds"]) / (cost["size"] / small["size"])
        sizes = f"{small['size']:,.0f} to {cost['size']:,.0f}"
        yield f"ten times the {what} ({sizes}): {against(growth, 'times the time', most=12)}"


def help_text() -> Iterator[str]:
    cost = command("--help")
    yield f"{against(cost.seconds, 's', most=0.5)}, {cost.megabytes:,.0f} MB"


def first_run() -> Iterator[str]:
    cost = call("api.start", "shortcut", NEUROMODEL_CACHE=mkdtemp(dir=Path.cwd()))
    compiling = against(cost["seconds"] - cost["calibrating"], "s", most=60)
    yield f"{cost}: start and compilation {compiling}; calibration {cost['calibrating']:.1f} s"


def plain_brian2() -> Iterator[str]:
    for network, least in (("default", 2), ("sheet", 5)):
        cost = call("circuit.against_brian2", network)
        speeds = ", ".join(f"{key} {speed:.3g}" for key, speed in json.loads(cost.output).items())
        gain = against(cost["ours"] / cost["explicit"], "times", least)
        yield f"{network}, simulated s/s: {speeds}; {gain}"


def scaling() -> Iterator[str]:
    for size in SIZES:
        yield from _tenfold("cells", call("circuit.stepping", size))
    call("api.start", "forage")
    for size in SIZES:
        yield from _tenfold("duration", call("api.simulate", made("foraging", size), "run.h5"))


def no_compiler() -> Iterator[str]:
    without = {"CC": "false", "CXX": "false", "NEUROMODEL_CACHE": mkdtemp(dir=Path.cwd())}
    ours, slow = call("circuit.stepping", "small"), call("circuit.stepping", "small", **without)
    yield f"NumPy target: {slow['seconds'] / ours['seconds']:.0f} times the time"


def cases() -> dict[str, Callable[[], Iterator[str]]]:
    presets = python("-c", "from neuromodel.settings.loading import PRESETS; print(*PRESETS)").output.split()
    return {
        "help": help_text,
        "first-run": first_run,
        **{f"preset-{name}": partial(preset, name) for name in presets},
        **{name: partial(subcommand, name) for name in COMMANDS},
        "plain-brian2": plain_brian2,
        "scaling": scaling,
        "no-compiler": no_compiler,
    }


def main(wanted: list[str]) -> None:
    known = cases()
    for word in wanted:
        if not any(name.startswith(word) for name in known):
            sys.exit(f"No case starts with '{word}'. The cases are {', '.join(known)}.")
    for name, case in known.items():
        if name.startswith(tuple(wanted) or ""):
            for row in case():
                print(f"{name:<24}{row}", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        main(sys.argv[1:])
