"""The commands that analyse recordings. Each imports what it needs, so that the others start at once."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from neuromodel.recording import Recording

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
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Force = Annotated[bool, typer.Option("--force", help="Replace results that already exist.")]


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
    from neuromodel.errors import NeuromodelError
    from neuromodel.progress import progress_bars
    from neuromodel.replay.detection import find_replay
    from neuromodel.replay.output import as_text, check_outputs, save_events, summary

    if output.resolve() == recording.resolve():
        raise NeuromodelError(f"{output} is the recording itself. Give the events another name.")
    check_outputs(output, force)
    loaded = _read(recording, changes)
    with progress_bars() as progress:
        found = find_replay(loaded, progress)
    save_events(found, output, force)
    print(json.dumps(summary(found)) if as_json else as_text(found))


def _read(source: Path, changes: list[str] | None) -> "Recording":
    from neuromodel.readers import read_recording
    from neuromodel.settings.loading import parse_assignment

    pairs = map(parse_assignment, changes or [])
    return read_recording(source, {key.removeprefix("analysis."): value for key, value in pairs})
