"""An experiment's named arrays, and their HDF5 file."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import writing

Results = dict[str, Any]
FORMAT = "neuromodel-paper"


def flattened(results: Results, prefix: str = "") -> Results:
    """Nested results as one level, named ``outer/inner``."""
    flat: Results = {}
    for name, value in results.items():
        flat |= flattened(value, f"{prefix}{name}/") if isinstance(value, dict) else {prefix + name: value}
    return flat


def save(path: str | Path, results: Results, seed: int | None = None) -> None:
    """Write each array under its name, replacing any older file. Slashes and nesting make groups."""
    with writing(Path(path), overwrite=True) as draft, h5py.File(draft, "w") as file:
        file.attrs.update({"format": FORMAT} if seed is None else {"format": FORMAT, "seed": seed})
        for name, array in flattened(results).items():
            file[name] = np.asarray(array)


def load(path: str | Path) -> Results:
    if not Path(path).is_file():
        raise NeuromodelError(f"{path} does not exist. Run the figure's script in simulations/ first.")
    with h5py.File(path) as file:
        names: list[str] = []
        file.visit(names.append)
        return {name: file[name][()] for name in names if isinstance(file[name], h5py.Dataset)}
