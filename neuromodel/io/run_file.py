"""Opens a run's file, or says why it is not a finished run."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path

import h5py

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_readable

FORMAT = "neuromodel"
FORMAT_VERSION = 1
INCOMPLETE = (
    "is incomplete: its simulation is still going, or was interrupted. "
    "In that case, repeat the command with --resume."
)


def work_folder(output: Path) -> Path:
    """Where a run is kept until it is complete."""
    return output.with_name(f"{output.name}.partial")


@contextmanager
def open_run(path: Path) -> Iterator[h5py.File]:
    if not path.is_file() and path.name and (work_folder(path).is_dir() or (path / "journal").exists()):
        raise NeuromodelError(f"{path} {INCOMPLETE}")
    check_readable(path, inf)
    if not path.stat().st_size:
        raise NeuromodelError(f"{path} is empty: it was truncated, or never written. Copy it again.")
    if not h5py.is_hdf5(path):
        raise NeuromodelError(f"{path} is not an HDF5 file. Give a run that 'neuromodel simulate' wrote.")
    try:
        # A finished run never changes, and through a Python file HDF5 asks for no lock, which some drives
        # lack.
        with path.open("rb") as stream, h5py.File(stream) as file:
            if fault := _fault(file):
                raise NeuromodelError(f"{path} {fault}")
            yield file
    except (OSError, KeyError, RuntimeError) as error:
        if isinstance(error, PermissionError):
            raise NeuromodelError(f"{path} is protected: {error}") from None
        cause = "truncated" if "truncated" in str(error) else "damaged"
        raise NeuromodelError(f"{path} is {cause}. Copy it again, or run it again. ({error})") from None


def _fault(file: h5py.File) -> str | None:
    if str(file.attrs.get("format")) != FORMAT:
        return "is an HDF5 file, but not a run that 'neuromodel simulate' wrote."
    if (found := file.attrs["format_version"]) > FORMAT_VERSION:
        return (
            f"has the newer format version {found}; this neuromodel reads up to {FORMAT_VERSION}. Upgrade it."
        )
    return None if file.attrs["complete"] else INCOMPLETE
