"""MAT files of any version, as nested dicts (structs), lists (cells and struct arrays) and arrays."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy.io import loadmat, whosmat
from scipy.io.matlab import mat_struct


def shapes(path: Path) -> dict[str, tuple[int, ...]]:
    """Every variable's name and shape, without reading it."""
    if not h5py.is_hdf5(path):
        return {name: shape for name, shape, _ in whosmat(path)}
    with h5py.File(path) as file:
        return {name: getattr(file[name], "shape", (1, 1))[::-1] for name in file if name[0] != "#"}


def read_mat(path: Path, wanted: Collection[str]) -> dict[str, Any]:
    """Every variable's name, with its value if it is wanted. Dimensions of length one are dropped."""
    known = shapes(path)
    names = [name for name in known if name in wanted]
    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            return dict.fromkeys(known) | {name: _from_hdf5(file[name]) for name in names}
    values = loadmat(path, variable_names=names, squeeze_me=True, struct_as_record=False)
    return dict.fromkeys(known) | {name: _from_scipy(values[name]) for name in names}


def _from_scipy(node: Any) -> Any:
    if isinstance(node, mat_struct):
        return {name: _from_scipy(getattr(node, name)) for name in node._fieldnames}
    if isinstance(node, np.ndarray) and node.dtype == object:
        return [_from_scipy(item) for item in node] if node.ndim else _from_scipy(node.item())
    return node


def _from_hdf5(node: h5py.Group | h5py.Dataset) -> Any:
    """Version 7.3 transposes arrays, and stores a cell, or a struct array's field, as references."""
    if isinstance(node, h5py.Group):
        return {name: _from_hdf5(item) for name, item in node.items()}
    if "MATLAB_empty" in node.attrs:
        return np.zeros(0)
    values = np.squeeze(node[()]).T
    if node.attrs.get("MATLAB_class") == b"char":
        return "".join(map(chr, values.ravel()))

    def followed(references: Any) -> Any:
        if isinstance(references, np.ndarray):
            return [followed(item) for item in references] if references.ndim else followed(references.item())
        return _from_hdf5(node.file[references])

    return followed(values) if values.dtype == object else values
