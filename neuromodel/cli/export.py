"""``neuromodel export``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import neuromodel
from neuromodel.cli.options import Force, RunFile


def _thinning(meaning: str, *names: str) -> Any:
    return typer.Option(*names, help=meaning, rich_help_panel="Thinning, to look like a recording")


def export(
    file: RunFile,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="FILE.nwb, FILE.npz for binned counts, or a FOLDER for tables."),
    ],
    width: Annotated[float | None, typer.Option("--bin", help="Seconds in a bin; 0.05 by default.")] = None,
    populations: Annotated[
        list[str] | None, _thinning("A name or a kind, such as grid. Repeat for more.", "--population")
    ] = None,
    min_rate: Annotated[float | None, _thinning("Leave out cells with a lower mean rate, Hz.")] = None,
    cells: Annotated[int | None, _thinning("Draw this many cells from each population.")] = None,
    keep_spikes: Annotated[float | None, _thinning("The chance that a spike is detected.")] = None,
    tracking_rate: Annotated[float | None, _thinning("Frames a second.")] = None,
    tracking_noise: Annotated[float | None, _thinning("SD of the error in position, m.")] = None,
    seed: Annotated[int | None, _thinning("Another seed makes other draws.")] = None,
    force: Force = False,
) -> None:
    """Write a run as NWB, as binned counts or as plain tables."""
    thinning = {
        "populations": [name for names in populations for name in names.split(",")] if populations else None,
        "min_rate": min_rate,
        "cells": cells,
        "keep_spikes": keep_spikes,
        "tracking_rate": tracking_rate,
        "tracking_noise": tracking_noise,
        "seed": seed,
    }
    given = {name: value for name, value in thinning.items() if value is not None}
    print(neuromodel.export_run(file, output, bin_width=width, overwrite=force, **given))
