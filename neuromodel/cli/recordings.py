"""The commands that analyse recordings. Each imports what it needs, so that the others start at once."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from neuromodel._util.errors import NeuromodelError
from neuromodel.cli.options import Force, Json
from neuromodel.cli.pages import FigureFormat, Figures, Page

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


def inspect(
    recording: Source,
    output: Page,
    changes: Changes = None,
    figures: Figures = None,
    figure_format: FigureFormat = None,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Show what was read from a recording, and check its clock, before any shuffle."""
    from neuromodel._util.files import check_free
    from neuromodel.report.inspection import SETTINGS, as_text, inspect_recording

    check_free(output, force, [recording])
    sessions = _read(recording, changes)
    if idle := [key for key in _settings(changes) if key not in SETTINGS]:
        raise NeuromodelError(
            f"'{idle[0]}' has no effect on 'inspect', which uses only: {', '.join(SETTINGS)}."
        )
    found = inspect_recording(sessions, output, figures=figures, figure_format=figure_format, overwrite=force)
    whole = found[0] if len(found) == 1 else {"fit": all(own["fit"] for own in found), "sessions": found}
    print(json.dumps(whole) if as_json else "\n\n".join([*map(as_text, found), _open(output)]))


def replay(
    recording: Source,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", help="The HDF5 file to write, with a CSV beside it. Sessions are numbered."
        ),
    ],
    changes: Changes = None,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Find replay in a recording, with a measured false-positive rate."""
    from neuromodel._util.progress import progress_bars
    from neuromodel.measures.replay.animals import across_animals
    from neuromodel.measures.replay.detection import find_replay
    from neuromodel.measures.replay.output import as_text, check_outputs, save_events, summary

    check_outputs(output, True, [recording])
    sessions = _read(recording, changes)
    if several := len(sessions) > 1:
        digits = len(str(len(sessions)))
        files = [output.with_stem(f"{output.stem}-{n + 1:0{digits}}") for n in range(len(sessions))]
    else:
        sessions, files = list(sessions), [output]
    # All are read first, so that a fault in the last shows at once and no result replaces a later one's
    # input. Several are then read again one by one, since they might not fit in memory together.
    inputs = [file for session in sessions for file in session.files]
    for file in files:
        check_outputs(file, force, inputs)
    summaries, texts = [], []
    for session, file in zip(sessions, files, strict=True):
        heading = f"{session.animal}, {session.name}: " * several
        try:
            with progress_bars() as progress:
                found = find_replay(session, progress)
        except NeuromodelError as error:
            raise NeuromodelError(f"{heading}{error}") from None
        save_events(found, file, force)
        summaries.append(summary(found))
        texts.append(heading + as_text(found))
    whole, text = summaries[0], texts[0]
    if several:
        animals = across_animals(summaries)
        whole, text = animals.summary() | {"results": summaries}, "\n\n".join([*texts, str(animals)])
    report = shlex.join(["neuromodel", "report", *map(str, files), "-o", str(output.with_suffix(".html"))])
    print(json.dumps(whole) if as_json else f"{text}\nTo browse the events: {report}")


def compare(
    recording: Source,
    output: Folder,
    changes: Changes = None,
    circuit: Circuit = True,
    figures: Figures = None,
    figure_format: FigureFormat = None,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Set a recording's replay beside what the theory predicts, in one report."""
    from neuromodel.compare import animals, comparison
    from neuromodel.compare.folder import check_folder

    check_folder(output, force)
    sessions = _read(recording, changes)
    options: dict[str, Any] = {"overwrite": force, "figures": figures, "figure_format": figure_format}
    result = (
        animals.compare_sessions(sessions, output, circuit=circuit, **options)
        if len(sessions) > 1
        else comparison.compare(sessions[0], output, circuit=circuit, **options)
    )
    print(json.dumps(result.summary()) if as_json else f"{result}\n{_open(output / 'report.html')}")


def tmaze(
    output: Folder,
    mirror: Annotated[str | None, typer.Option(help="Another address that serves the same files.")] = None,
    changes: Changes = None,
    circuit: Circuit = True,
    figures: Figures = None,
    figure_format: FigureFormat = None,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Download a public T-maze recording from the van der Meer lab (6 MB), and compare it."""
    from neuromodel._util.progress import progress_bars
    from neuromodel.compare.download import ADDRESS, fetch_tmaze
    from neuromodel.compare.folder import check_folder
    from neuromodel.report.gallery import check_figures

    check_folder(output, force)
    check_figures(figures, figure_format)
    with progress_bars() as progress:
        description = fetch_tmaze(mirror or ADDRESS, progress)
    compare(description, output, changes, circuit, figures, figure_format, as_json, force)


def _read(source: Path, changes: list[str] | None) -> Sequence[Recording]:
    from neuromodel.io.readers import read_sessions

    return read_sessions(source, _settings(changes))


def _settings(changes: list[str] | None) -> dict[str, Any]:
    from neuromodel.settings.loading import parse_assignment

    return {key.removeprefix("analysis."): value for key, value in map(parse_assignment, changes or [])}


def _open(page: Path) -> str:
    return f"Open {page} in a browser."
