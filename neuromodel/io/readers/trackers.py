"""The output of video trackers: Neuralynx, Trodes, NeuroSuite, DeepLabCut. All are in pixels."""

import io
import re
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from neuromodel._util import tables
from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.files import read_text
from neuromodel.io.readers.raw import MAX_BYTES, RawPosition, needed, reading
from neuromodel.settings.description import PositionSource

DLC_COLUMNS = ("frame", "x", "y", "likelihood")
NVT_HEADER = 16_384
NVT_RECORD = np.dtype(
    {"names": ["time", "xy"], "formats": ["<u8", "2<i4"], "offsets": [6, 1616], "itemsize": 1828}
)


def neuralynx(path: Path, source: PositionSource) -> RawPosition:
    """An .nvt file, or a ZIP archive that holds one."""
    with reading(path, "Neuralynx tracking"):
        if path.suffix.lower() == ".zip":
            with ZipFile(path) as archive:
                members = [item for item in archive.infolist() if item.filename.lower().endswith(".nvt")]
                if len(members) != 1 or members[0].file_size > MAX_BYTES:
                    raise ValueError(f"it must hold one .nvt file of under {MAX_BYTES / 1e9:g} GB")
                data = archive.read(members[0])
        else:
            data = path.read_bytes()
        if not data.startswith(b"######## Neuralynx"):
            raise ValueError("it has no Neuralynx header")
        records, notes = _records(data, NVT_HEADER, NVT_RECORD)
    return RawPosition(records["time"] / (source.rate or 1e6), records["xy"].astype(float), False, notes)


def trodes(path: Path, source: PositionSource) -> RawPosition:
    """The first LED of a .videoPositionTracking file, whose header lists the fields of a record."""
    with reading(path, "Trodes tracking"):
        data = path.read_bytes()
        if not (end := re.search(rb"<End settings>\r?\n", data)):
            raise ValueError("it has no <End settings> line")
        header = data[: end.start()].decode()
        fields = [(name, np.dtype(kind).newbyteorder("<")) for name, kind in _trodes_fields(header)]
        records, notes = _records(data, end.end(), np.dtype(fields))
        clock = re.search(r"clockrate:\s*(\d+)", header, re.I)
        rate = needed(source.rate or (float(clock[1]) if clock else None), "position.rate", path)
        positions = np.column_stack([records["xloc"], records["yloc"]]).astype(float)
        return RawPosition(records["time"] / rate, positions, False, notes)


def whl(path: Path, source: PositionSource) -> RawPosition:
    """The first LED. A row is a frame, and -1 marks a lost one."""
    rate = needed(source.rate, "position.rate", path)
    with reading(path, "a .whl table"):
        positions = np.loadtxt(io.StringIO(read_text(path, tables.MAX_BYTES)), usecols=(0, 1), ndmin=2)
    return RawPosition(np.arange(len(positions)) / rate, np.where(positions == -1, np.nan, positions), False)


def deeplabcut(path: Path, source: PositionSource) -> RawPosition:
    """One body part of a single-animal CSV file."""
    rate = needed(source.rate, "position.rate", path)
    line, separator, rows = tables.find_header(path, ["bodyparts"])
    parts, coords = ([cell.strip() for cell in row] for row in [*rows, []][:2])
    if coords[:1] != ["coords"] or len(parts) != len(coords):
        raise NeuromodelError(f"{path}, line {line + 2}: a DeepLabCut table has the row 'coords' here.")
    known = list(dict.fromkeys(filter(None, parts[1:])))
    part = source.series or (known[0] if len(known) == 1 else "")
    if part not in known:
        raise NeuromodelError(f"Set 'position.series' to a body part of {path}. {suggest(part, known)}")
    names = [
        "frame",
        *(coord if own == part else "" for own, coord in zip(parts[1:], coords[1:], strict=True)),
    ]
    if sorted(filter(None, names)) != sorted(DLC_COLUMNS):
        raise NeuromodelError(
            f"{path} must have one x, y and likelihood for '{part}'. Keep one animal's columns, in 2D."
        )
    headings, wanted = [(name, "") for name in names], dict.fromkeys(DLC_COLUMNS, "raw")
    table = np.column_stack(list(tables.read_below(path, line + 1, separator, headings, wanted).values()))
    table = table[~np.isnan(table).all(axis=1)]
    unsure = ~(table[:, 3] >= source.least_likelihood)
    note = f"{unsure.sum():,} of {len(unsure):,} frames have a likelihood under {source.least_likelihood:g}."
    return RawPosition(table[:, 0] / rate, np.where(unsure[:, None], np.nan, table[:, 1:3]), False, (note,))


def _trodes_fields(header: str) -> list[tuple[str, str]]:
    return re.findall(r"<(\w+) (\w+)>", header.partition("Fields:")[2])


def _records(data: bytes, offset: int, record: np.dtype) -> tuple[np.ndarray, tuple[str, ...]]:
    count, left = divmod(len(data) - offset, record.itemsize)
    notes = ("The tracking file ends in the middle of a frame, which was dropped.",) if left else ()
    return np.frombuffer(data, record, count, offset), notes
