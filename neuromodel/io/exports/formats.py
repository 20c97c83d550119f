"""Chooses the format by the name of the output."""

from pathlib import Path
from typing import Any
from warnings import warn

from pydantic import ValidationError

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_not_input, writing
from neuromodel.io.exports.binned import DEFAULT_WIDTH, write_binned
from neuromodel.io.exports.sample import Thinning, draw_sample
from neuromodel.io.exports.tables import check_folder, write_tables
from neuromodel.io.runs.run import Run
from neuromodel.settings.loading import explained


def export_run(
    run: Run | str | Path,
    output: str | Path,
    *,
    bin_width: float | None = None,
    overwrite: bool = False,
    **thinning: Any,
) -> Path:
    """Write a run in a form that other programs read.

    Parameters
    ----------
    run
        A run, or its file.
    output
        FILE.nwb; FILE.npz for binned counts; or a folder, with no dot in its name, for CSV tables.
    bin_width
        Seconds in a bin of FILE.npz; 0.05 by default.
    overwrite
        Replace an earlier export. The run itself is never replaced.
    **thinning
        What to leave out, so that it looks like a recording: ``populations``, ``min_rate``, ``cells``,
        ``keep_spikes``, ``tracking_rate``, ``tracking_noise`` and the ``seed`` of the draws.
    """
    run, output = run if isinstance(run, Run) else Run(run), Path(output)
    suffix = output.suffix.lower()
    try:
        thin = Thinning(**thinning)
    except ValidationError as error:
        raise explained(error, list(Thinning.model_fields)) from None
    if suffix not in (".nwb", ".npz", ""):
        raise NeuromodelError(
            f"{output} names no format. Give FILE.nwb, FILE.npz for binned counts, "
            "or for CSV tables a folder with no dot in its name."
        )
    _refuse_idle(run, suffix, thin, {*thin.model_fields_set, *["bin"] * (bin_width is not None)})
    if run.world.rooms > 1:
        warn("All rooms have the same coordinates. Select by 'room' before making rate maps.", stacklevel=2)
    if run.health:
        warn(f"The run was unhealthy, and the export says so: {' '.join(run.health)}", stacklevel=2)
    if not suffix:
        check_not_input(output, [run.path])
        check_folder(output, overwrite)
        write_tables(draw_sample(run, thin), output, overwrite)
        return output
    with writing(output, overwrite, inputs=[run.path]) as draft:
        if suffix == ".npz":
            write_binned(draw_sample(run, thin), draft, DEFAULT_WIDTH if bin_width is None else bin_width)
        else:
            from neuromodel.io.exports.nwb import write_nwb  # Needs an extra.

            write_nwb(draw_sample(run, thin), draft)
    return output


def _refuse_idle(run: Run, suffix: str, thin: Thinning, given: set[str]) -> None:
    """No option is accepted and then ignored."""
    drawn = thin.cells or thin.keep_spikes < 1 or thin.tracking_noise
    for options, idle, reason in (
        ({"bin"}, suffix != ".npz", "applies only to binned counts. End the output's name in .npz"),
        ({"min_rate", "cells", "keep_spikes"}, not run.populations, f"thins spikes, and {run.path} has none"),
        ({"seed"}, not drawn, "has nothing to draw without --cells, --keep-spikes or --tracking-noise"),
    ):
        for option in sorted(options & given) if idle else ():
            raise NeuromodelError(f"--{option.replace('_', '-')} {reason}.")
