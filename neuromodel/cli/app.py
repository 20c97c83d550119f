"""The ``neuromodel`` command. Each command imports what it needs, so that the others start at once."""

import json
import signal
import sys
import warnings
from functools import cache
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated

import typer

import neuromodel
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_not_input
from neuromodel.cli.export import export
from neuromodel.cli.options import Assignments, Force, Json, RunFile, assigned
from neuromodel.cli.pages import report
from neuromodel.cli.recordings import compare, inspect, replay, tmaze
from neuromodel.cli.score import score
from neuromodel.cli.study import study
from neuromodel.cli.sweep import sweep

app = typer.Typer(
    help=neuromodel.__doc__, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"neuromodel {version('neuromodel')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Typer takes the options that come before a command from here."""


@app.command()
def demo(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Folder to write to. By default, a new one.")
    ] = None,
    seed: int = 0,
    force: Force = False,
) -> None:
    """Run the shortcut experiment and a foraging run, and write a report."""
    from neuromodel.cli.demo import run_demo, unused_folder
    from neuromodel.report.summary import outcome

    run, page = run_demo(output or unused_folder(), seed, force)
    print(f"{outcome(run)}\nOpen {page} in a browser.")


@app.command()
def init(preset: Annotated[str, typer.Argument(help="A preset, such as forage or shortcut.")]) -> None:
    """Print a commented experiment file to start from."""
    from neuromodel.settings.reference import commented

    sys.stdout.buffer.write(commented(neuromodel.load_experiment(preset)).encode())


@app.command()
def simulate(
    experiment: Annotated[
        str, typer.Argument(help="A TOML file, a preset such as forage or shortcut, or a run to repeat.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The HDF5 file to write.")],
    seed: Annotated[int | None, typer.Option(help="Replaces the experiment's seed.")] = None,
    assignments: Assignments = None,
    trajectory: Annotated[
        Path | None,
        typer.Option(help="The path to follow: a table with time, x and y, or an NPZ with t and pos."),
    ] = None,
    memory: Annotated[
        Path | None, typer.Option(help="A saved run whose memory the agent starts with.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the last checkpoint, if any.")] = False,
    force: Force = False,
) -> None:
    """Run an experiment and write its dataset."""
    from neuromodel.report.summary import outcome

    check_not_input(output, [Path(experiment)])
    settings = assigned(assignments)
    files = {"world.path": trajectory, "memory_from": memory}
    options = {key: str(file.absolute()) for key, file in files.items() if file} | (
        {} if seed is None else {"seed": seed}
    )
    for key in options.keys() & settings.keys():
        raise NeuromodelError(f"'{key}' is given both with --set and by an option of its own. Keep one.")
    settings |= options
    simulation = neuromodel.Simulation(neuromodel.load_experiment(experiment, settings))
    print(simulation.forecast, file=sys.stderr)
    print(outcome(simulation.run(output, overwrite=force, resume=resume)))


@app.command()
def info(file: RunFile, as_json: Json = False) -> None:
    """Say what a run holds."""
    from neuromodel.report.summary import as_text, summarise

    summary = summarise(neuromodel.Run(file))
    print(json.dumps(summary) if as_json else as_text(summary))


for command in (report, inspect, replay, compare, tmaze, export, sweep, study, score):
    app.command()(command)


def main() -> None:
    # As an exception, a termination tidies up on its way out.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, TextIOWrapper):  # A pipe's encoding may lack the letters of a name.
        sys.stdout.reconfigure(errors="backslashreplace")
    note_once = cache(lambda text: print(f"Note: {text}", file=sys.stderr))
    warnings.showwarning = lambda message, *_, **__: note_once(str(message))
    try:
        app()
    except (NeuromodelError, OSError) as error:
        sys.exit(f"Error: {error}")
