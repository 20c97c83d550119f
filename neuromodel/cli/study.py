"""``neuromodel study``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from neuromodel.cli.sweep import SHOWN_FAILURES, Folder, Scheduler, WorkerCount


def study(
    name: Annotated[str, typer.Argument(help="paper, circuit, claims, mazes, replay, signals or compare.")],
    output: Folder,
    only: Annotated[
        list[str] | None, typer.Option(metavar="SECTION", help="Run just this section. Repeat for more.")
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(metavar="N", help="Use only the first N seeds of each section.")
    ] = None,
    tables: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write each section's table there too, in Markdown.")
    ] = None,
    scheduler: Scheduler = None,
    workers: WorkerCount = None,
) -> None:
    """Measure the project's own results again. It fails if one misses its target."""
    from neuromodel.studies.runner import run_study

    result = run_study(
        name, output, only=only or (), seeds=seeds, tables=tables, scheduler=scheduler, workers=workers
    )
    judged = result.table["met"].count()
    print(f"{judged - len(result.missed)} of {judged} targets met.\nOpen {result.report} in a browser.")
    faults = [f"Failed: {failure}" for failure in result.failures[:SHOWN_FAILURES]]
    if faults := faults + [f"Missed: {miss}" for miss in result.missed]:
        sys.exit("\n".join(faults))
