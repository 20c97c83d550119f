"""``neuromodel sweep``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import neuromodel

SHOWN_FAILURES = 10


def sweep(
    file: Annotated[Path, typer.Argument(help="A TOML file with an experiment, seeds and a grid.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder to fill, or to bring up to date.")
    ],
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler that is already running.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="Run on this machine with so many workers. By default, one a core.")
    ] = None,
) -> None:
    """Run a grid of settings and seeds, and write a table and a report."""
    result = neuromodel.run_sweep(file, output, scheduler=scheduler, workers=workers)
    runs, failed = len(result.table), len(result.failures)
    print(
        f"{runs} runs: {runs - result.reused - failed} new, {result.reused} there already, {failed} failed."
    )
    print(f"Open {result.report} in a browser.")
    if failed:
        sys.exit("\n".join(f"Failed: {failure}" for failure in result.failures[:SHOWN_FAILURES]))
