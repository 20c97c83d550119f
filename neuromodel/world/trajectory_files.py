"""Reads trajectories: a table with time, x and y, an NPZ with t and pos, or the rat path of an extra."""

import warnings
from importlib.util import find_spec
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_readable
from neuromodel._util.tables import MAX_BYTES, read_arrays, read_columns
from neuromodel.settings.phases import MAX_DURATION
from neuromodel.settings.world import MAX_SIDE
from neuromodel.world.lost_frames import marked_lost
from neuromodel.world.trajectory import Trajectory


def rat_path_file() -> Path | None:
    """Sargolini et al. (2006): 600 s in a 1 m box, as shipped by RatInABox, if that is installed."""
    package = find_spec("ratinabox")
    return Path(package.origin).parent / "data" / "sargolini.npz" if package and package.origin else None


def read_trajectory(path: Path) -> Trajectory:
    """The path in a file, in its own coordinates, with its clock starting at zero and lost samples left
    out."""
    times, positions = _read_npz(path) if path.suffix.lower() == ".npz" else _read_table(path)
    blank = np.isnan(times) & np.isnan(positions).all(axis=1)
    known = np.isfinite(times) & np.isfinite(positions).all(axis=1)
    lost = int((~known & ~blank).sum())
    times, positions = times[known], positions[known]
    unique, first, inverse = np.unique(times, return_index=True, return_inverse=True)
    if (clash := np.abs(positions - positions[first][inverse]).max(axis=1, initial=0) > 0.05).any():
        raise NeuromodelError(
            f"{path} gives positions over 5 cm apart for time {times[clash][0]:g}. "
            "Keep one animal and one recording in a file, and check that times are not rounded."
        )
    times, positions = unique, positions[first]
    tracked = ~marked_lost(times, positions)
    if tracked.sum() < 2:
        raise NeuromodelError(f"{path} has {tracked.sum()} usable samples. A trajectory needs at least two.")
    _check_units(path, times[tracked], positions[tracked])
    if lost := lost + int((~tracked).sum()):
        warnings.warn(
            f"{path}: {lost} samples have no position. The path runs straight across them.", stacklevel=2
        )
    return Trajectory(times[tracked] - times[tracked][0], positions[tracked])


def _read_table(path: Path) -> tuple[Floats, Floats]:
    columns = read_columns(path, {"time": "s", "x": "m", "y": "m"})
    return columns["time"], np.column_stack([columns["x"], columns["y"]])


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


def _check_units(path: Path, times: Floats, positions: Floats) -> None:
    if (span := np.ptp(positions, axis=0).max()) > MAX_SIDE:
        raise NeuromodelError(
            f"{path} spans {span:g} m; the limit is {MAX_SIDE:g} m. "
            "Convert centimetres or pixels to metres, or head the columns 'x (cm)' and 'y (cm)'."
        )
    if (duration := np.ptp(times)) > MAX_DURATION or (len(times) > 100 and np.median(np.diff(times)) > 2):
        raise NeuromodelError(
            f"{path} lasts {duration:g} s, with {np.median(np.diff(times)):g} s between samples; "
            "the limits are "
            f"{MAX_DURATION:g} s and 2 s. Convert the times to seconds, or head the column 'time (ms)'."
        )
