"""The commands that analyse recordings. Each imports what it needs, so that the others start at once."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from neuromodel.cli.options import Force, Json

if TYPE_CHECKING:
    from neuromodel.io.recording import Recording

Source = Annotated[
    Path,
    typer.Argument(
        help="A run, an NWB file, a TOML description, or a folder with spikes.csv and position.csv."
    ),
]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of the analysis. Repeat for more."),
]
Folder = Annotated[
    Path, typer.Option("--output", "-o", help="The folder to write the report and its data to.")
]
Circuit = Annotated[bool, typer.Option(help="Run the spiking circuit on the animal's path.")]


def replay(
    recording: Source,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The HDF5 file to write, with a CSV beside it.")
    ],
    changes: Changes = None,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Find replay in a recording, with a measured false-positive rate."""
    from neuromodel._util.progress import progress_bars
    from neuromodel.measures.replay.detection import find_replay
    from neuromodel.measures.replay.output import as_text, check_outputs, save_events, summary

    _keep_apart(recording, output, output.with_suffix(".csv"))
    check_outputs(output, force)
    loaded = _read(recording, changes)
    with progress_bars() as progress:
        found = find_replay(loaded, progress)
    save_events(found, output, force)
    print(json.dumps(summary(found)) if as_json else as_text(found))


def compare(
    recording: Source,
    output: Folder,
    changes: Changes = None,
    circuit: Circuit = True,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Set a recording's replay beside what the theory predicts, in one report."""
    from neuromodel.compare import comparison

    _keep_apart(recording, *(output / name for name in comparison.FILES))
    comparison.check_folder(output, force)
    result = comparison.compare(_read(recording, changes), output, circuit=circuit, overwrite=force)
    print(
        json.dumps(result.summary()) if as_json else f"{result}\nOpen {output / 'report.html'} in a browser."
    )


def tmaze(
    output: Folder,
    mirror: Annotated[str | None, typer.Option(help="Another address that serves the same files.")] = None,
    changes: Changes = None,
    circuit: Circuit = True,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Download a public T-maze recording from the van der Meer lab (6 MB), and compare it."""
    from neuromodel._util.progress import progress_bars
    from neuromodel.compare.comparison import check_folder
    from neuromodel.compare.download import ADDRESS, fetch_tmaze

    check_folder(output, force)
    with progress_bars() as progress:
        description = fetch_tmaze(mirror or ADDRESS, progress)
    compare(description, output, changes, circuit, as_json, force)


def _keep_apart(source: Path, *outputs: Path) -> None:
    """Not even --force replaces what is being analysed."""
    from neuromodel._util.errors import NeuromodelError

    inputs = [source, source / "spikes.csv", source / "position.csv"]
    for path in {path.resolve() for path in inputs} & {path.resolve() for path in outputs}:
        raise NeuromodelError(f"{path} is the recording itself. Write the results elsewhere.")


def _read(source: Path, changes: list[str] | None) -> "Recording":
    from neuromodel.io.readers import read_recording
    from neuromodel.settings.loading import parse_assignment

    pairs = map(parse_assignment, changes or [])
    return read_recording(source, {key.removeprefix("analysis."): value for key, value in pairs})
