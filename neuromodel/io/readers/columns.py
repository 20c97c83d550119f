"""Spikes, positions and frame times in text tables."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.files import read_text
from neuromodel._util.tables import MAX_BYTES, Header, Table
from neuromodel.io.readers.raw import RawPosition, RawSpikes, as_labels, check_rate, level_pair, reading
from neuromodel.io.readers.units import CHANNELS, QUALITY, SITES, kept, numbered, verdict_column
from neuromodel.settings.description import PositionSource, SpikeSource

# The usual headings of each column, in order of preference.
TIME = ("time", "times", "timestamp", "timestamps", "t")
SPIKE_TIME = (*TIME, "spike_time", "spike_times")
FRAME = ("frame", "frame_idx", "frame_index")
UNIT = ("unit", "unit_id", "cluster", "cluster_id", "cell", "cell_id", "neuron", "neuron_id")
ALONG = ("x", "position", "pos", "linear_position")
INDIVIDUAL = ("track", "track_id", "individual", "identity", "animal", "animal_id", "subject", "id")
SECOND_AXIS = r"(?<![a-z])[yz](?![a-z])|^y(pos|co|cent|px|cm|m$)|(pos|position|coord|cent(er|re)|head)y"
"""Matches a heading that may be the y of a position that is not linear."""


def table_spikes(path: Path, source: SpikeSource) -> RawSpikes:
    times, given = [source.times] if source.times else SPIKE_TIME, source.units
    parts = [[name] for name in given] if isinstance(given, tuple) else [[given] if given else list(UNIT)]
    header = Header.find(path, *parts, times)
    names = [str(header.first(part)) for part in parts]

    def present(candidates: tuple[str, ...] | list[str]) -> list[str]:
        taken = set(map(header.index, names))
        return [name for name in candidates if header.first([name]) and header.index(name) not in taken]

    others = [] if isinstance(given, tuple) else present([*SITES, *CHANNELS])
    verdicts = present([source.quality] if source.quality else QUALITY)
    table = Table(header, [*names, *others, *verdicts])
    seconds = table.numbers(str(header.first(times)), "s", bool(source.rate)) / (source.rate or 1)
    text = cache(table.labels)
    named = text(names[-1]) != ""
    spikes = numbered(seconds[named], names, others, lambda name: text(name)[named])
    unnamed = int(np.isfinite(seconds[~named]).sum())
    spikes = replace(
        spikes, notes=table.notes + (f"Dropped {unnamed:,} spikes with no unit.",) * (unnamed > 0)
    )
    columns = {name: np.array(text(name)[named][spikes.firsts], str) for name in verdicts}
    name = verdict_column(columns, source)
    return kept(spikes, columns[name], source, f"the column '{name}'") if name else spikes


def table_position(path: Path, source: PositionSource) -> RawPosition:
    """With no column for y, nor one that might be it, the position is a distance along a track."""
    along = [source.x] if source.x else ALONG
    clock = [source.time] if source.time else [*TIME, *FRAME * bool(source.rate)]
    timed_apart = names_a_file(source.time)
    header = Header.find(path, *([along] if timed_apart else [clock, along]))
    axes = _axes(header, str(header.first(along)), source)
    if len(set(map(header.index, axes))) < len(axes):
        raise NeuromodelError(f"'position.x' and 'position.y' name the same column of {path}. Name two.")
    who = header.first(INDIVIDUAL)
    table = Table(header, [who] if who else [])
    if path.with_name("SIMULATED.txt").exists() and header.first(["room"]):
        raise NeuromodelError(
            f"{path} holds several rooms, each with its own maps. Give the run, and a 'room'."
        )
    scaled = bool(source.units_per_metre)
    values = np.column_stack([table.numbers(axis, "m", scaled) for axis in axes])
    positions, notes = level_pair(values, str(path), "Name those two in 'position.x' and 'position.y'.")
    if timed_apart:
        frame = header.first(FRAME)
        frames = table.numbers(frame, "s", scaled=True) if frame else np.arange(len(values), dtype=float)
        times, files = frame_times(frames, source, path)
    else:
        times, files = (
            table.numbers(str(header.first(clock)), "s", bool(source.rate)) / (source.rate or 1),
            (),
        )
    own = _one_animal(table, who, times, source) if who else np.ones(len(times), bool)
    return RawPosition(times[own], positions[own], not scaled, table.notes + notes, files=files)


def names_a_file(name: str | None) -> bool:
    return bool(name and re.search(r"\.(csv|tsv|txt|npy)$", name, re.I))


def frame_times(frames: Floats, source: PositionSource, path: Path) -> tuple[Floats, tuple[Path, ...]]:
    """The times of numbered frames, from the file that ``time`` names or else from ``rate``."""
    if not source.time:
        if not source.rate:
            raise NeuromodelError(
                f"{path} has no times. Set 'position.rate', in frames a second, or 'position.time'."
            )
        return frames / source.rate, ()
    if not names_a_file(source.time):
        raise NeuromodelError(f"For {path}, 'position.time' must name a CSV, TXT or NPY file of frame times.")
    times = _time_list(file := Path(source.time))
    known = np.isfinite(frames)
    if len(times) != (count := int(frames[known].max(initial=-1)) + 1) or frames[known].min() < 0:
        raise NeuromodelError(
            f"{file} has {len(times):,} times, but {path} has {count:,} frames. Give one time for each frame."
        )
    # Dropped frames are why such a file exists, so its usual step is what the nominal rate must match.
    check_rate(source.rate, 1 / max(float(np.nanmedian(np.diff(times))), 1e-9), "position.rate", file, 0.25)
    return np.where(known, times[np.where(known, frames, 0).astype(int)], np.nan), (file,)


def _time_list(path: Path) -> Floats:
    with reading(path, "a list of times", MAX_BYTES):
        if path.suffix.lower() == ".npy":
            return np.asarray(np.load(path, allow_pickle=False), float).ravel()
        try:
            header = Header.find(path, TIME)
        except NeuromodelError:
            return np.array(read_text(path, MAX_BYTES).split(), float)
        return Table(header).numbers(str(header.first(TIME)), "s")


def _axes(header: Header, x: str, source: PositionSource) -> list[str]:
    if source.linear:
        return [x]
    if source.y or header.first(["y"]):
        return [x, source.y] if source.y else [x, "y", *["z"] * bool(header.first(["z"]))]
    own = header.index(x)
    for index, cell in enumerate(header.rows[0]):
        if index != own and re.search(SECOND_AXIS, cell, re.I):
            raise NeuromodelError(
                f"{header.path} has no column 'y'. If it is '{cell}', set a description's 'position.y'. "
                "If the position is a distance along a track, set 'position.linear' to true."
            )
    return [x]


def _one_animal(table: Table, column: str, times: Floats, source: PositionSource) -> Bools:
    """The rows of the chosen animal. Tracks that take turns for long stretches are pieces of one animal's."""
    values, codes = np.unique(table.text(column), return_inverse=True)
    names = as_labels(values).tolist()
    if (chosen := source.individual) is None:
        order = np.argsort(times, kind="stable")
        switches = np.diff(codes[order]) != 0
        together = (switches & (np.diff(times[order]) == 0)).any() or switches.sum() > 0.2 * len(times)
        if not together or len(names) > len(times) / 10:
            return np.ones(len(times), bool)
    if chosen not in names:
        raise NeuromodelError(
            f"{table.path} tracks several animals in its column '{column}'. Set 'position.individual', in a "
            f"description, to one. {suggest(chosen or '', names[:20])}"
        )
    return np.asarray(codes == names.index(chosen))
