"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer

Force = Annotated[bool, typer.Option("--force", help="Replace files that already exist.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
RunFile = Annotated[Path, typer.Argument(help="A run's HDF5 file.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeat for more.")
]


def assigned(assignments: list[str] | None) -> dict[str, Any]:
    """The settings given with --set. The files that they name are looked for in the working folder."""
    from neuromodel.settings.loading import located, parse_assignment

    return {key: located(key, value, Path()) for key, value in map(parse_assignment, assignments or [])}
