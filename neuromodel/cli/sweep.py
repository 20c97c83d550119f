"""``neuromodel sweep``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import neuromodel
from neuromodel.cli.options import Assignments, assigned

SHOWN_FAILURES = 10
Folder = Annotated[Path, typer.Option("--output", "-o", help="The folder to fill, or to bring up to date.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler that is already running.")
]
WorkerCount = Annotated[
    int | None, typer.Option(help="Run on this machine with so many workers. By default, one a core.")
]


def sweep(
    source: Annotated[
        str, typer.Argument(help="A sweep's TOML file. With --seeds, also a preset or an experiment file.")
    ],
    output: Folder,
    seeds: Annotated[
        str | None, typer.Option(help="A range such as 100-119, or a count. It replaces the file's seeds.")
    ] = None,
    assignments: Assignments = None,
    nwb: Annotated[bool, typer.Option("--nwb", help="Write each run as NWB too.")] = False,
    scheduler: Scheduler = None,
    workers: WorkerCount = None,
) -> None:
    """Run a grid of settings and seeds, and write a table and a report."""
    result = neuromodel.run_sweep(
        source,
        output,
        seeds=seeds,
        settings=assigned(assignments),
        nwb=nwb,
        scheduler=scheduler,
        workers=workers,
    )
    runs, failed = len(result.table), len(result.failures)
    print(
        f"{runs} runs: {runs - result.reused - failed} new, {result.reused} there already, {failed} failed."
    )
    if unhealthy := result.table["health"].count():
        print(f"{unhealthy} of them report a problem with their health.")
    print(f"Open {result.report} in a browser.")
    if failed:
        sys.exit("\n".join(f"Failed: {failure}" for failure in result.failures[:SHOWN_FAILURES]))
