"""The output of video trackers: Neuralynx, Trodes, NeuroSuite, DeepLabCut. All are in pixels."""

import io
import re
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from neuromodel._util import tables
from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.files import read_text
from neuromodel.io.readers.columns import frame_times
from neuromodel.io.readers.raw import MAX_BYTES, RawPosition, needed, reading
from neuromodel.settings.description import PositionSource

DLC_COLUMNS = ("frame", "x", "y", "likelihood")
NEURALYNX_HEADER = 16_384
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
        records, notes = _records(data, NEURALYNX_HEADER, NVT_RECORD)
    return RawPosition(records["time"] / (source.rate or 1e6), records["xy"].astype(float), False, notes)


def trodes(path: Path, source: PositionSource) -> RawPosition:
    """The first LED of a .videoPositionTracking file, whose header lists the fields of a record."""
    with reading(path, "Trodes tracking"):
        data = path.read_bytes()
        if not (end := re.search(rb"<End settings>\r?\n", data)):
            raise ValueError("it has no <End settings> line")
        header = data[: end.start()].decode(errors="replace")
        fields = [(name, np.dtype(kind).newbyteorder("<")) for name, kind in _trodes_fields(header)]
        records, notes = _records(data, end.end(), np.dtype(fields))
        clock = re.search(r"clockrate:\s*(\d+)", header, re.I)
        rate = needed(source.rate or (float(clock[1]) if clock else None), "position.rate", path)
        positions = np.column_stack([records["xloc"], records["yloc"]]).astype(float)
        # A 32-bit clock at 30 kHz starts again after 40 hours.
        ticks = np.unwrap(records["time"].astype(float), period=2.0 ** (8 * records["time"].itemsize))
        return RawPosition(ticks / rate, positions, False, notes)


def whl(path: Path, source: PositionSource) -> RawPosition:
    """The first LED. A row is a frame, and -1 marks a lost one."""
    with reading(path, "a .whl table"):
        positions = np.loadtxt(io.StringIO(read_text(path, tables.MAX_BYTES)), usecols=(0, 1), ndmin=2)
    times, files = frame_times(np.arange(len(positions), dtype=float), source, path)
    return RawPosition(times, np.where(positions == -1, np.nan, positions), False, files=files)


def deeplabcut(path: Path, source: PositionSource) -> RawPosition:
    """One body part of one animal. Rows of individuals, body parts and coordinates head the columns."""
    header = tables.Header.find(path, ["individuals", "bodyparts"])
    rows = {row[0].lower(): row[1:] for row in header.rows if row}
    several = "individuals" in rows
    parts, coords = rows.get("bodyparts", []), rows.get("coords", [])
    animals = rows.get("individuals", [""] * len(parts))
    if not len(animals) == len(parts) == len(coords) > 0:
        raise NeuromodelError(
            f"{path}, line {header.line + 2}: the rows 'bodyparts' and 'coords' must match."
        )
    # DeepLabCut files the parts that belong to no animal, such as the arena's corners, under "single".
    animal = (
        _one(source.individual, [a for a in animals if a != "single"], "individual", path) if several else ""
    )
    own = [name if owner == animal else "" for owner, name in zip(animals, parts, strict=True)]
    part = _one(", ".join(source.series), own, "series", path)
    names = ["frame", *(coord if name == part else "" for name, coord in zip(own, coords, strict=True))]
    if sorted(filter(None, names)) != sorted(DLC_COLUMNS):
        raise NeuromodelError(f"{path} must have one x, y and likelihood for '{part}'. Give tracking in 2D.")
    table = tables.Table(replace(header, line=header.line + 1 + several, rows=[names]))
    frames, x, y, likelihood = (table.numbers(name, "m", scaled=True) for name in DLC_COLUMNS)
    times, files = frame_times(frames, source, path)
    unsure = ~(likelihood >= source.least_likelihood)
    note = f"{unsure.sum():,} of {len(unsure):,} frames have a likelihood under {source.least_likelihood:g}."
    positions = np.where(unsure[:, None], np.nan, np.column_stack([x, y]))
    return RawPosition(times, positions, False, (*table.notes, note), files=files)


def _one(chosen: str | None, names: list[str], key: str, path: Path) -> str:
    known = list(dict.fromkeys(filter(None, names)))
    chosen = chosen or (known[0] if len(known) == 1 else "")
    if chosen not in known:
        what = "a body part" if key == "series" else "an animal"
        raise NeuromodelError(f"Set 'position.{key}' to {what} of {path}. {suggest(chosen, known)}")
    return chosen


def _trodes_fields(header: str) -> list[tuple[str, str]]:
    return re.findall(r"<(\w+) (\w+)>", header.partition("Fields:")[2])


def _records(data: bytes, offset: int, record: np.dtype) -> tuple[np.ndarray, tuple[str, ...]]:
    count, left = divmod(len(data) - offset, record.itemsize)
    notes = ("The tracking file ends in the middle of a frame, which was dropped.",) if left else ()
    return np.frombuffer(data, record, count, offset), notes
