"""The command that draws a saved result, and the options of every command that writes a page."""

from pathlib import Path
from typing import Annotated

import typer

from neuromodel.cli.options import Force

Page = Annotated[Path, typer.Option("--output", "-o", help="The HTML file to write.")]
Figures = Annotated[Path | None, typer.Option(help="A folder in which to save each figure as well.")]
FigureFormat = Annotated[
    str | None, typer.Option("--format", metavar="svg|pdf|png", help="Of those figures. By default, svg.")
]


def report(
    files: Annotated[list[Path], typer.Argument(help="A run, or the events files that 'replay' wrote.")],
    output: Page,
    maps: Annotated[Path | None, typer.Option(help="A longer run to take the rate maps from.")] = None,
    figures: Figures = None,
    figure_format: FigureFormat = None,
    force: Force = False,
) -> None:
    """Draw a run, or a recording's replay, as one self-contained page."""
    from neuromodel.report.page import write_report

    print(
        write_report(files, output, maps=maps, figures=figures, figure_format=figure_format, overwrite=force)
    )
