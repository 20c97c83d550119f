"""Reads numeric columns from text tables as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from neuromodel.arrays import Floats
from neuromodel.errors import NeuromodelError
from neuromodel.files import read_text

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
    text = read_text(path, MAX_BYTES)
    line, separator, headings = _find_header(path, text, list(wanted))
    try:
        table = pd.read_csv(
            io.StringIO(text),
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
        columns[name] = _numbers(path, name, table[matches[0]]) * UNITS[si_unit][unit]
    return columns


def _find_header(path: Path, text: str, names: Sequence[str]) -> tuple[int, str, list[tuple[str, str]]]:
    for number, line in enumerate(islice(io.StringIO(text), HEADER_WITHIN)):
        for separator in SEPARATORS:
            cells = next(
                csv.reader([line.strip("#\n")[:10_000]], delimiter=separator, skipinitialspace=True), []
            )
            headings = [_heading(cell) for cell in cells]
            if {name for name, _ in headings} >= set(names):
                return number, separator, headings
    raise NeuromodelError(
        f"{path} has no header with the columns {', '.join(names)} in its first "
        f"{HEADER_WITHIN} lines. Add one."
    )


def _heading(cell: str) -> tuple[str, str]:
    """A heading's name and the unit that it states, if any."""
    cell = cell.strip().lower()
    match = re.fullmatch(r"(\w+?)\s*[(\[]\s*(.*?)\s*[)\]]", cell) or re.fullmatch(
        r"([a-z]+)[_ ](s|ms|m|cm|mm|px)", cell
    )
    return (match[1], match[2]) if match else (cell, "")


def _numbers(path: Path, name: str, column: pd.Series) -> Floats:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float)
    cells = column.fillna("").astype(str).str.strip().str.replace("−", "-")
    # A comma marks decimals unless the column also has points, in which case one of the two groups thousands.
    if not cells.str.contains(".", regex=False).any():
        cells = cells.str.replace(",", ".")
    values = pd.to_numeric(cells, errors="coerce")
    if (bad := values.isna() & ~cells.str.lower().isin(MISSING)).any():
        line = bad.idxmax()
        raise NeuromodelError(
            f"{path}, line {line}: '{name}' is {column[line]!r}. Give a plain number, with no unit "
            "or thousands mark."
        )
    return np.asarray(values, dtype=float)
