"""Reads trajectories: a table with time, x and y, an NPZ with t and pos, or the rat path of an extra."""

from importlib.util import find_spec
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_readable
from neuromodel._util.tables import MAX_BYTES, Header, Table, read_arrays
from neuromodel.world.tracking import Remedies, clean_tracking
from neuromodel.world.trajectory import Trajectory

REMEDIES = Remedies(
    "Convert centimetres or pixels to metres, or head the columns 'x (cm)' and 'y (cm)'.",
    "Convert the times to seconds, or head the column 'time (ms)'.",
)


def rat_path_file() -> Path | None:
    """Sargolini et al. (2006): 600 s in a 1 m box, as shipped by RatInABox, if that is installed."""
    package = find_spec("ratinabox")
    return Path(package.origin).parent / "data" / "sargolini.npz" if package and package.origin else None


def read_trajectory(path: Path) -> Trajectory:
    """The path in a file, cleaned as a recording's is, in its own coordinates and on a clock from zero."""
    notes: tuple[str, ...] = ()
    if path.suffix.lower() == ".npz":
        times, positions = _read_npz(path)
    else:
        table = Table(Header.find(path, ["time"], ["x"], ["y"]))
        times, notes = table.numbers("time", "s"), table.notes
        positions = np.column_stack([table.numbers(axis, "m") for axis in "xy"])
    try:
        clean = clean_tracking(times, positions, 1, REMEDIES)
    except NeuromodelError as error:
        raise NeuromodelError(f"{path}: {error}") from None
    start = clean.times[0]
    return Trajectory(clean.times - start, clean.positions, clean.gaps - start, notes + clean.notes)


def _read_npz(path: Path) -> tuple[Floats, Floats]:
    check_readable(path, MAX_BYTES)
    try:
        arrays = read_arrays(path, ("t", "pos"))
        times, positions = arrays["t"].astype(float).ravel(), arrays["pos"].astype(float)
    except (KeyError, ValueError, TypeError, EOFError, BadZipFile) as error:
        raise NeuromodelError(
            f"{path} must be an NPZ with the numeric arrays 't' and 'pos': {error}"
        ) from None
    if positions.shape != (len(times), 2):
        raise NeuromodelError(f"{path}: 'pos' has shape {positions.shape}. It must be ({len(times)}, 2).")
    return times, positions
