"""Writes the page of a saved result, whichever kind it is."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import h5py

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import writing
from neuromodel.io.runs.run import Run
from neuromodel.measures.replay import events_file
from neuromodel.plots.views import as_run
from neuromodel.report.gallery import gallery
from neuromodel.report.run import run_page


def write_report(
    run: Run | str | Path | Iterable[str | Path],
    output: str | Path,
    *,
    maps: Run | str | Path | None = None,
    figures: str | Path | None = None,
    figure_format: str | None = None,
    overwrite: bool = False,
) -> Path:
    """Draw a run, or the replay that was found in a recording, as one self-contained page.

    Parameters
    ----------
    run
        A run or its file; or an events file; or a list of the events files of several sessions.
    output
        The HTML file to write.
    maps
        For a run: a longer one to take the rate maps from.
    figures
        A folder in which to save each of the page's figures as well.
    figure_format
        "svg", the default, "pdf" or "png".
    overwrite
        Whether to replace files that exist. An input is never replaced.
    """
    sources = [run] if isinstance(run, Run | str | Path) else list(run)
    paths = [source.path if isinstance(source, Run) else Path(source) for source in sources]
    others = [path for path in paths if not _holds_events(path)]
    if len(paths) == 1 and others:
        first = as_run(sources[0])
        mapped = first if maps is None else as_run(maps)
        page, inputs = partial(run_page, first, mapped), [first.path, mapped.path]
    elif others or not paths:
        named = f"{others[0]} is not an events file" if others else "There is no file to draw"
        raise NeuromodelError(f"{named}. A report draws one run, or the events files of any sessions.")
    elif maps is not None:
        raise NeuromodelError(f"'maps' is for a run, and {paths[0]} is an events file. Leave it out.")
    elif len({path.resolve() for path in paths}) < len(paths):
        raise NeuromodelError(
            "An events file is given twice, and its session would count twice. Give it once."
        )
    else:
        from neuromodel.report.events import events_page  # Slow to import.

        page = partial(events_page, [events_file.read_events(path) for path in paths])
        inputs = [*paths, *(path.with_suffix(".csv") for path in paths)]
    with (
        writing(Path(output), overwrite, inputs=inputs) as draft,
        gallery(figures, figure_format, overwrite, inputs) as kept,
    ):
        draft.write_text(page(kept), encoding="utf-8")
    return Path(output)


def _holds_events(path: Path) -> bool:
    try:
        with h5py.File(path, locking=False) as file:
            return str(file.attrs.get("format")) == events_file.FORMAT
    except OSError:
        return False  # Opening it as a run says what is wrong with it.
