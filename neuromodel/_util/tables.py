"""Reads named columns from text tables, as people and spreadsheets save them, and from NPZ files."""

import csv
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import read_text

MAX_BYTES = 1_000_000_000
HEADER_WITHIN = 50
SEPARATORS = (",", ";", "\t", "|", " ")
MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-")
UNITS = {
    "s": {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3},
    "m": {"m": 1.0, "metres": 1.0, "meters": 1.0, "cm": 1e-2, "mm": 1e-3},
    "raw": dict.fromkeys(("raw", "px", "pixels", "samples", "frames"), 1.0),
}


def read_columns(path: Path, wanted: Mapping[str, str]) -> dict[str, NDArray[Any]]:
    """The named columns in their SI units, as in ``{"time": "s", "x": "m"}``. Empty cells become NaN.

    A heading may state another unit, as in ``x (cm)`` or ``x_cm``. Other columns and rows above the header
    are ignored. Ask for "text" to get labels, and for "raw" to get numbers that the caller will scale.
    """
    line, separator, rows = find_header(path, list(wanted))
    return read_below(path, line, separator, [_heading(cell) for cell in rows[0]], wanted)


def read_below(
    path: Path, line: int, separator: str, headings: Sequence[tuple[str, str]], wanted: Mapping[str, str]
) -> dict[str, NDArray[Any]]:
    """As ``read_columns``, for the rows after ``line``, given each column's name and stated unit."""
    try:
        table = pd.read_csv(
            path,
            encoding="utf-8-sig",
            compression=None,
            sep=r"\s+" if separator == " " else separator,
            header=None,
            names=range(len(headings) + 1),
            index_col=False,
            skiprows=line + 1,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            dtype={index: str for index, (name, _) in enumerate(headings) if wanted.get(name) == "text"},
        )
    except pd.errors.ParserError as error:
        raise NeuromodelError(f"{path} has rows that do not match its header: {error}") from None
    table.index += line + 2
    if (surplus := table[len(headings)].first_valid_index()) is not None:
        raise NeuromodelError(
            f"{path}, line {surplus}: there are more values than headings. "
            "If commas mark decimals, separate the columns with semicolons."
        )
    columns = {}
    for name, si_unit in wanted.items():
        matches = [index for index, (heading, _) in enumerate(headings) if heading == name]
        if len(matches) > 1:
            raise NeuromodelError(f"{path} has {len(matches)} columns named '{name}'. Keep one.")
        if si_unit == "text":
            columns[name] = table[matches[0]].fillna("").str.strip().to_numpy(str)
            continue
        unit = headings[matches[0]][1] or si_unit
        if si_unit == "raw" and unit not in UNITS["raw"]:
            raise NeuromodelError(f"{path}: '{name}' is in '{unit}', and a scale is given too. Remove one.")
        if unit not in UNITS[si_unit]:
            raise NeuromodelError(
                f"{path}: '{name}' is in '{unit}'. Convert it to: {', '.join(UNITS[si_unit])}."
            )
        columns[name] = _numbers(path, name, table[matches[0]], separator) * UNITS[si_unit][unit]
    return columns


def read_arrays(path: Path, wanted: Collection[str]) -> dict[str, Any]:
    """Every name in an NPZ file, with its array if it is wanted. Their size is checked before unpacking."""
    with np.load(path, allow_pickle=False) as arrays:
        for member in arrays.zip.infolist():
            if member.filename.removesuffix(".npy") in wanted and member.file_size > MAX_BYTES:
                raise NeuromodelError(
                    f"{path}: {member.filename} unpacks to {member.file_size / 1e6:,.0f} MB; the limit is "
                    f"{MAX_BYTES / 1e6:,.0f} MB. Save a shorter or less densely sampled part."
                )
        return {name: arrays[name] if name in wanted else None for name in arrays.files}


def find_header(path: Path, names: Sequence[str]) -> tuple[int, str, list[list[str]]]:
    """The index of the first line with these headings, its separator, and its cells with the next line's."""
    lines = [
        line.strip("#") for line in read_text(path, MAX_BYTES)[:1_000_000].split("\n", HEADER_WITHIN + 1)
    ]
    for number in range(min(len(lines), HEADER_WITHIN)):
        for separator in SEPARATORS:
            rows = [
                next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
                for line in lines[number : number + 2]
            ]
            if {_heading(cell)[0] for cell in rows[0]} >= set(names):
                return number, separator, rows
    remedy = "Add one, or name its own columns in a description."
    if lines[0].lower().startswith("scorer"):
        remedy = 'For DeepLabCut tracking, set format = "deeplabcut" in a description.'
    raise NeuromodelError(
        f"{path} has no header with the columns {', '.join(names)} in its first "
        f"{HEADER_WITHIN} lines. {remedy}"
    )


def column_name(heading: str) -> str:
    """The name by which to ask for the column with this heading."""
    return _heading(heading)[0]


def _heading(cell: str) -> tuple[str, str]:
    """A heading's name and the unit that it states, if any."""
    cell = cell.strip().lower()
    match = re.fullmatch(r"(\w+?)\s*[(\[]\s*(.*?)\s*[)\]]", cell) or re.fullmatch(
        r"([a-z]+)[_ ](s|ms|m|cm|mm|px)", cell
    )
    return (match[1], match[2]) if match else (cell, "")


def _numbers(path: Path, name: str, column: pd.Series, separator: str) -> Floats:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float)
    cells = column.fillna("").astype(str).str.strip().str.replace("−", "-")
    # A comma marks decimals unless the column also has points, in which case one of the two groups thousands.
    # Nor does it if every one could group thousands, as in 1,250. Semicolons settle that for decimals.
    commas = cells[cells.str.contains(",", regex=False)]
    grouping = separator != ";" and commas.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").all()
    if not (grouping or cells.str.contains(".", regex=False).any()):
        cells = cells.str.replace(",", ".")
    values = pd.to_numeric(cells, errors="coerce")
    if (bad := values.isna() & ~cells.str.lower().isin(MISSING)).any():
        line = bad.idxmax()
        raise NeuromodelError(
            f"{path}, line {line}: '{name}' is {column[line]!r}. Give a plain number, with no unit "
            "or thousands mark. If commas mark decimals, separate the columns with semicolons."
        )
    return np.asarray(values, dtype=float)
