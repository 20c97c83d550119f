"""Writes the page of a run."""

from pathlib import Path

from neuromodel._util.files import writing
from neuromodel.io.runs.run import Run
from neuromodel.report.gallery import gallery
from neuromodel.report.run import run_page


def write_report(
    run: Run | str | Path,
    output: str | Path,
    *,
    maps: Run | str | Path | None = None,
    figures: str | Path | None = None,
    figure_format: str | None = None,
    overwrite: bool = False,
) -> Path:
    """Draw a run as one self-contained page.

    Parameters
    ----------
    run
        A run, or its file.
    output
        The HTML file to write.
    maps
        A longer run to take the rate maps from.
    figures
        A folder in which to save each of the page's figures as well.
    figure_format
        "svg", the default, "pdf" or "png".
    overwrite
        Whether to replace files that exist. An input is never replaced.
    """
    run = run if isinstance(run, Run) else Run(run)
    mapped = run if maps is None else maps if isinstance(maps, Run) else Run(maps)
    inputs = [run.path, mapped.path]
    with (
        writing(Path(output), overwrite, inputs=inputs) as draft,
        gallery(figures, figure_format, overwrite, inputs) as kept,
    ):
        draft.write_text(run_page(run, mapped, kept), encoding="utf-8")
    return Path(output)
