"""Reads named columns from text tables, as people and spreadsheets save them, and from NPZ files."""

import csv
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_readable

MAX_BYTES = 1_000_000_000
HEADER_WITHIN = 50
SEPARATORS = (",", ";", "\t", "|")
MISSING = ("", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-")
SUMMARY = r"((grand |sub)?totals?( .*)?|sum|mean|average|count|min|max|median|sd|std):?"
"""How a row of totals is labelled."""


def _spelt(sizes: dict[str, float]) -> dict[str, float]:
    return {name: size for names, size in sizes.items() for name in names.split()}


UNITS = {
    "s": _spelt(
        {
            "s sec secs second seconds": 1.0,
            "ms msec msecs millisecond milliseconds": 1e-3,
            "us µs μs usec µsec μsec microsecond microseconds": 1e-6,
            "ns nsec nanosecond nanoseconds": 1e-9,
            "min mins minute minutes": 60.0,
            "h hr hrs hour hours": 3600.0,
        }
    ),
    "m": _spelt(
        {
            "m metre metres meter meters": 1.0,
            "dm": 0.1,
            "cm centimetre centimetres centimeter centimeters": 1e-2,
            "mm millimetre millimetres millimeter millimeters": 1e-3,
            "um µm μm micron microns micrometre micrometres micrometer micrometers": 1e-6,
            "in inch inches": 0.0254,
            "ft foot feet": 0.3048,
        }
    ),
}
COUNTS = ("px", "pix", "pixel", "pixels", "samples", "frames", "ticks")
"""Units whose size a file does not give."""
Quantity = Literal["s", "m"]


@dataclass(frozen=True, eq=False)
class Header:
    """Where a table begins. Rows above it, such as a title, are ignored."""

    path: Path
    line: int
    """Counted from 0."""
    separator: str
    rows: list[list[str]]
    """The cells of this line and of the next few."""

    @classmethod
    def find(cls, path: Path, *wanted: Sequence[str]) -> Self:
        """The first line that has, of each of these sets of names, one as a heading."""
        check_readable(path, MAX_BYTES)
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(1_000_000)
        lines = [line[:100_000].strip("#%") for line in text.split("\n", HEADER_WITHIN + 3)]
        numbers = range(min(len(lines), HEADER_WITHIN))
        # Spaces come last, and from the bottom, since the words of a title could pass for headings.
        for number, separator in [*product(numbers, SEPARATORS), *product(numbers[::-1], " ")]:
            cells = _cells(lines[number], separator)
            if all(any(_named(cells, name) for name in names) for names in wanted):
                return cls(path, number, separator, [_cells(line, separator) for line in lines[number:][:3]])
        remedy = "Add one, or name its own columns in a description."
        if lines[0].lower().startswith("scorer"):
            remedy = 'For DeepLabCut tracking, set format = "deeplabcut" in a description.'
        elif "\0" in text:
            remedy = "It is not UTF-8 text. Save it as CSV UTF-8."
        raise NeuromodelError(
            f"{path} has no header with the columns {', '.join(names[0] for names in wanted)} in its first "
            f"{HEADER_WITHIN} lines. {remedy}"
        )

    def first(self, names: Iterable[str]) -> str | None:
        """The first of these names that a column has."""
        return next((name for name in names if _named(self.rows[0], name)), None)

    def index(self, name: str) -> int:
        if len(matches := _named(self.rows[0], name)) != 1:
            raise NeuromodelError(
                f"{self.path} has {len(matches)} columns named '{name}', among: {', '.join(self.rows[0])}. "
                "Name exactly one."
            )
        return matches[0]


class Table:
    """The rows below a header, less empty ones, a row of units at the top and rows of totals at the foot.

    Parameters
    ----------
    header
        Where the table begins.
    labels
        The columns that hold text, which stays text whatever it spells.
    """

    def __init__(self, header: Header, labels: Iterable[str] = ()) -> None:
        self.header, self.path = header, header.path
        self.notes: tuple[str, ...] = ()
        headings, below = header.rows[0], [*header.rows, []][1]
        self._units = [_heading(cell)[1] for cell in headings]
        stated = [cell.lower().strip("()[]") for cell in below]
        has_units = any(_is_unit(cell) or cell == "-" for cell in stated) and not re.search(
            r"\d", "".join(stated)
        )
        if has_units:
            self._units = [
                own or unit.strip("-") for own, unit in zip(self._units, stated + self._units, strict=False)
            ]
        text = {header.index(name) for name in labels}
        self._rows = _read_rows(header, header.line + 1 + has_units, text)
        self._drop_totals()

    def labels(self, name: str) -> pd.Categorical:
        """A column of text that holds each label once, however many rows there are."""
        cells, spellings = pd.factorize(self._rows[self.header.index(name)])
        # An empty cell has the code -1.
        labels, codes = np.unique(np.char.strip(np.array([*spellings, ""], str)), return_inverse=True)
        if damaged := [str(label) for label in labels if "\ufffd" in label]:
            raise NeuromodelError(f"{self.path}: '{damaged[0]}' is not UTF-8 text. Save it as CSV UTF-8.")
        return pd.Categorical.from_codes(codes[cells], labels.tolist())

    def text(self, name: str) -> NDArray[np.str_]:
        return np.array(self.labels(name), str)

    def numbers(self, name: str, quantity: Quantity, scaled: bool = False) -> Floats:
        """A column in seconds or metres, from the unit in its heading. Empty cells become NaN.

        If the caller has a scale of its own (``scaled``), the numbers come as they are.
        """
        index = self.header.index(name)
        unit, sizes = self._units[index], UNITS[quantity]
        if scaled and unit in sizes:
            raise NeuromodelError(
                f"{self.path}: '{name}' is in '{unit}', and a scale is given too. Remove one."
            )
        if not scaled and unit and unit not in sizes:
            example, key = ("ms", "rate") if quantity == "s" else ("cm", "units_per_metre")
            raise NeuromodelError(
                f"{self.path}: '{name}' is in '{unit}'. Convert it to {quantity} or {example}, "
                f"or set '{key}' in a recording's description."
            )
        return _numbers(self.path, name, self._rows[index], self.header.separator) * sizes.get(unit, 1.0)

    def _drop_totals(self) -> None:
        while len(self._rows) > 2 and _is_total(self._rows):
            self.notes += (f"Left out line {self._rows.index[-1]} of {self.path.name}, a row of totals.",)
            self._rows = self._rows.iloc[:-1]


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


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":  # A unit in brackets belongs to the heading before it.
        return [c.strip('"') for c in re.findall(r'"[^"]*"|\S+(?:\s+[(\[][^()\[\]]*[)\]])?', line)]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _is_unit(word: str) -> bool:
    return word in UNITS["s"] or word in UNITS["m"] or word in COUNTS


def _plain(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name.lower()).strip()


@lru_cache(4096)
def _heading(cell: str) -> tuple[str, str]:
    """A heading's name and the unit that it states, if any, as in ``x (cm)``, ``x_cm`` or ``time in ms``."""
    cell = _plain(cell)
    if match := re.fullmatch(r"([^(\[]+)[(\[]([^()\[\]]*)[)\]]", cell):
        return match[1].strip(), match[2].strip().removeprefix("in ").removesuffix(".")
    if (match := re.fullmatch(r"(.+?)(?: in | ?[/,] ?|[ .-])(\w+)", cell[:200])) and _is_unit(match[2]):
        return match[1], match[2]
    return cell, ""


def _named(cells: list[str], name: str) -> list[int]:
    """The columns with just this heading or, if there is none, with this name and any unit."""
    exact = [index for index, cell in enumerate(cells) if _plain(cell) == _plain(name)]
    wanted, unit = _heading(name)
    return exact or [
        index for index, (own, its) in enumerate(map(_heading, cells)) if own == wanted and unit in ("", its)
    ]


def _read_rows(header: Header, skipped: int, text: set[int]) -> pd.DataFrame:
    """Columns by number, and rows by their line in the file."""
    path, count = header.path, len(header.rows[0])
    try:
        rows = pd.read_csv(
            path,
            encoding="utf-8-sig",
            encoding_errors="replace",
            compression=None,
            sep=r"\s+" if header.separator == " " else header.separator,
            header=None,
            names=range(count + 1),
            index_col=False,
            skiprows=skipped,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            dtype=dict.fromkeys(text, object),
            keep_default_na=False,
            na_values={i: [""] if i in text else ["", "nan", "NaN", "NA"] for i in range(count + 1)},
        )
    except pd.errors.ParserError as error:
        raise NeuromodelError(f"{path} has rows that do not match its header: {error}") from None
    rows.index += skipped + 1
    if (surplus := rows.pop(count).first_valid_index()) is not None:
        raise NeuromodelError(
            f"{path}, line {surplus}: there are more values than headings. "
            "If commas mark decimals, separate the columns with semicolons."
        )
    if header.separator == " " and 0 < len([*header.rows, []][1]) < count and rows[count - 1].isna().all():
        raise NeuromodelError(
            f"{path} has more headings than values: {', '.join(header.rows[0])}. "
            "If a heading has a space in it, separate the columns with commas or tabs."
        )
    return rows.dropna(how="all")


def _is_total(rows: pd.DataFrame) -> bool:
    """Whether the last row has a label such as "Total" that no other has, or sums those above."""
    last, above = rows.iloc[-1].dropna(), rows.iloc[:-1]
    for name, cell in last.items():
        if re.fullmatch(SUMMARY, str(cell).strip(), re.I) and not (above[name] == cell).any():
            return True
    return len(above) >= 10 and any(
        abs(last[name]) > 3 * column.abs().max() and np.isclose(last[name], column.sum(), rtol=1e-3)
        for name, column in above[last.index].select_dtypes("number").items()
    )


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
