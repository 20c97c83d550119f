"""Chooses the format by the name of the output."""

from pathlib import Path
from typing import Any
from warnings import warn

from pydantic import ValidationError

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import writing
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
    """Write FILE.nwb, binned counts as FILE.npz, or a folder of tables. ``Thinning`` lists the keywords."""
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
    if bin_width is not None and suffix != ".npz":
        raise NeuromodelError("--bin applies only to binned counts. End the output's name in .npz.")
    if run.world.rooms > 1:
        warn("All rooms have the same coordinates. Select by 'room' before making rate maps.", stacklevel=2)
    if not suffix:
        check_folder(output, overwrite)
        write_tables(draw_sample(run, thin), output, overwrite)
        return output
    with writing(output, overwrite) as draft:
        if suffix == ".npz":
            write_binned(draw_sample(run, thin), draft, DEFAULT_WIDTH if bin_width is None else bin_width)
        else:
            from neuromodel.io.exports.nwb import write_nwb  # Needs an extra.

            write_nwb(draw_sample(run, thin), draft)
    return output
