"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

Force = Annotated[bool, typer.Option("--force", help="Replace files that already exist.")]
RunFile = Annotated[Path, typer.Argument(help="A run's HDF5 file.")]
