"""Which units there are, what they are called, and which of them are kept."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.spans import always, intersection, union
from neuromodel.io.readers.raw import RawSpikes, as_labels, check_count
from neuromodel.io.recording import Population, Spikes
from neuromodel.settings.description import SpikeSource, Units

MAX_UNITS = 100_000
OTHER_KINDS = ("grid", "vector", "interneuron")
MODEL_KINDS = ("attractor", "recall", "motor", "sensory", "anchor", "novelty", "ring", "choice", "policy")
"""These come from exported runs. A unit of a kind in neither list may be a place cell."""
VERDICTS = ("good", "mua", "noise", "unsorted")
NOISE = ("noise", "artifact", "artefact")
QUALITY = (
    "quality",
    "cluster_quality",
    "unit_quality",
    "quality_label",
    "cluster_group",
    "group",
    "label",
    "kslabel",
)
"""The names of columns that may hold verdicts, with a curator's before a sorter's."""
SITES = [
    name + ending
    for name in ("tetrode", "tet", "tt", "ntrode", "shank", "probe", "electrode_group", "channel_group")
    for ending in ("", "_id", "_num", "_number", "s")
]
"""The names of columns within whose values units may be numbered."""
CHANNELS = ("channel", "channel_id", "chan", "ch", "electrode", "electrode_id", "group")
"""The same, but a unit's spikes may also peak on several of these."""


def numbered(
    times: Floats, names: Sequence[str], others: Sequence[str], column: Callable[[str], Any]
) -> RawSpikes:
    """Spikes whose units are told apart by the named columns, and by a tetrode's if numbers recur in it.

    ``others`` are the file's columns among ``SITES`` and ``CHANNELS``.
    """
    spikes, sites = RawSpikes.of_columns(times, *map(column, names)), list[str]()
    for other in others:
        finer = RawSpikes.of_columns(times, *map(column, [*sites, other, *names]))
        if len(finer.units) > len(spikes.units):
            if other in CHANNELS:
                raise NeuromodelError(
                    f"One '{names[0]}' occurs with several values of '{other}'. For different cells, "
                    f'set \'spikes.units\' to ["{other}", "{names[0]}"], and for one cell to ["{names[0]}"].'
                )
            spikes, sites = finer, [*sites, other]
    if groups := [other for other in others if other in SITES] or names[:-1]:
        firsts = spikes.firsts
        parts = zip(*(as_labels(column(name)[firsts]) for name in groups), strict=True)
        spikes = spikes.described(group=map(".".join, parts))
    return spikes


def verdict_column(columns: Mapping[str, ArrayLike], source: SpikeSource) -> str | None:
    """Of columns with a value for each unit, the one that holds a sorter's or a curator's verdicts."""
    if named := source.quality:
        if named not in columns:
            raise NeuromodelError(
                f"'spikes.quality' names no column '{named}'. {suggest(named, columns) if columns else ''}"
            )
        return named
    usual = [name for wanted in QUALITY for name in columns if name.lower() == wanted]
    known = [*VERDICTS, *NOISE, *(group.lower() for group in source.groups or ())]
    for name in [*usual, *(name for name in columns if np.asarray(columns[name]).dtype.kind in "OSU")]:
        if np.isin(np.char.lower(as_labels(columns[name])), known).any():
            return name
    if source.groups:
        raise NeuromodelError("No column has the labels in 'spikes.groups'. Name it in 'spikes.quality'.")
    return None


def kept(spikes: RawSpikes, verdicts: ArrayLike, source: SpikeSource, where: str) -> RawSpikes:
    """The units with a verdict in ``groups``: by default "good" or, in other schemes, all but noise."""
    labels = np.char.lower(np.char.strip(as_labels(verdicts)))
    labels = np.where(np.isin(labels, ["", "nan"]), "unsorted", labels)
    present = sorted(map(str, set(labels)))
    if source.groups:
        groups = [group.lower() for group in source.groups]
    elif "good" in present or set(present) <= set(VERDICTS):
        groups = ["good"]
    else:
        groups = [label for label in present if label not in NOISE]
    for group in groups:
        if group not in (*present, *VERDICTS):
            raise NeuromodelError(f"{where} labels no unit '{group}'. {suggest(group, present)}")
    keep = np.isin(labels, groups)
    note = f"Dropped {(~keep).sum()} units that {where} does not label {' or '.join(groups)}."
    if not keep.any():
        raise NeuromodelError(f"{note} None is left. Set 'spikes.groups' to some of: {', '.join(present)}.")
    return spikes if keep.all() else spikes.select(keep, note)


def joined(parts: Mapping[Path, RawSpikes]) -> RawSpikes:
    """The units of several files. Where two files use one label, each label begins with its file's name."""
    root = os.path.commonpath([path.absolute().parent for path in parts])
    spans = defaultdict(list)
    for path, part in parts.items():
        span = [part.times.min(initial=np.inf), part.times.max(initial=-np.inf)]
        for label in {unit.label or path.stem for unit in part.units}:
            spans[label].append(span)
    shared = [np.array(own) for own in spans.values() if len(own) > 1]
    if shared and all(own[:, 0].max() > own[:, 1].min() for own in shared):
        raise NeuromodelError(
            "The spike files follow one another in time and use the same labels. For the same cells, "
            "join the files into one. Otherwise describe them as separate [[sessions]]."
        )
    if any(len(np.unique(own, axis=0)) < len(own) for own in shared):
        raise NeuromodelError("Two of the spike files hold the same spikes. Name each once in 'spikes.file'.")
    units = []
    for path, part in parts.items():
        name = (path if path.is_dir() else path.with_suffix("")).absolute().relative_to(root).as_posix()
        probe = name if path.is_dir() and len(parts) > 1 else ""
        for unit in part.units:
            label = _dotted(name, unit.label) if shared else unit.label or path.stem
            valid = unit.valid
            if len(parts) > 1 and np.isfinite(part.observed).any():
                valid = intersection(part.observed, always() if valid is None else valid)
            units.append(replace(unit, label=label, group=_dotted(probe, unit.group), valid=valid))
    starts = np.cumsum([0, *(len(part.units) for part in parts.values())])
    return RawSpikes(
        units,
        np.concatenate([part.times for part in parts.values()]),
        np.concatenate([part.rows + start for part, start in zip(parts.values(), starts, strict=False)]),
        tuple(note for part in parts.values() for note in part.notes),
        union(np.vstack([part.observed for part in parts.values()])),
        tuple(file for path, part in parts.items() for file in (path, *part.files)),
    )


def as_described(spikes: RawSpikes, known: Units) -> RawSpikes:
    """With the kinds and valid intervals that the user gives, which replace the file's."""
    units = {unit.label: unit for unit in spikes.units}
    if len(units) < len(spikes.units):
        raise NeuromodelError("Two units have the same label. Give each unit, or its file, its own name.")
    kinds: dict[str, str] = {}
    for key in (*OTHER_KINDS, "valid"):
        for label in getattr(known, key):
            if label not in units:
                raise NeuromodelError(f"'spikes.{key}' names no unit '{label}'. {suggest(label, units)}")
            if key == "valid":
                units[label] = replace(units[label], valid=union(known.valid[label]))
            elif kinds.setdefault(label, key) != key:
                raise NeuromodelError(
                    f"'{label}' is in 'spikes.{kinds[label]}' and 'spikes.{key}'. Keep one."
                )
            else:
                units[label] = replace(units[label], kind=key)
    return replace(spikes, units=list(units.values()))


def clean_spikes(raw: RawSpikes, notes: list[str]) -> Spikes:
    """In order of time, without repeats, silent units, or spikes outside their unit's valid intervals."""
    if len(raw.units) > MAX_UNITS:
        raise NeuromodelError(
            f"There are {len(raw.units):,} units; the limit is {MAX_UNITS:,}. Are units and times exchanged?"
        )
    check_count(len(raw.times), "spikes")
    known = np.isfinite(raw.times)
    if not known.any():
        raise NeuromodelError("There are no spikes. Check the spike files and the names in [spikes].")
    valid = known & _held(raw)
    if not valid.any():
        raise NeuromodelError(
            "No spike falls in the time that is marked as valid. Check that it is in seconds."
        )
    # Complex numbers sort by time and then by unit, and a stable sort is quick on trains that are in order.
    pairs = (raw.times + 1j * raw.rows)[valid]
    pairs.sort(kind="stable")
    times, rows = pairs.real, pairs.imag.astype(np.intp)
    new = np.append(True, pairs[1:] != pairs[:-1])
    if new.mean() < 0.8:
        raise NeuromodelError(
            f"{1 - new.mean():.0%} of spikes repeat a time of their unit. Check that times are not rounded "
            "and that no spikes are listed twice."
        )
    fired = np.bincount(rows, minlength=len(raw.units)) > 0
    units = [raw.units[row] for row in np.flatnonzero(fired).tolist()]
    dropped = {
        "spikes with no time": (~known).sum(),
        "spikes in time that is not marked as valid": (known & ~valid).sum(),
        "repeated spikes": (~new).sum(),
        "silent units": (~fired).sum(),
    }
    notes += [f"Dropped {count:,} {what}." for what, count in dropped.items() if count]
    cells = {
        "id": np.arange(len(units)),
        "label": np.array([unit.label for unit in units]),
        "kind": np.array([u.kind if u.kind in OTHER_KINDS + MODEL_KINDS else "place" for u in units]),
        "group": np.array([unit.group for unit in units]),
    }
    own = {cell: intersection(u.valid, raw.observed) for cell, u in enumerate(units) if u.valid is not None}
    observed = union(np.vstack(list(own.values()))) if len(own) == len(units) else raw.observed
    own = {cell: spans for cell, spans in own.items() if not np.array_equal(spans, observed)}
    population = Population("units", "recorded", len(units), cells)
    return Spikes(population, times[new], (np.cumsum(fired) - 1)[rows[new]], observed, own)


def _dotted(*parts: str) -> str:
    return ".".join(filter(None, parts))


def _held(raw: RawSpikes) -> NDArray[np.bool_]:
    """Which spikes fall in their unit's valid intervals, both ends included."""

    def inside(times: Floats, spans: Floats) -> NDArray[np.bool_]:
        return np.asarray(np.searchsorted(spans[:, 0], times, "right") > np.searchsorted(spans[:, 1], times))

    held = inside(raw.times, raw.observed)
    if partial := [(row, unit.valid) for row, unit in enumerate(raw.units) if unit.valid is not None]:
        by_unit = np.argsort(raw.rows, kind="stable")
        ends = np.searchsorted(raw.rows[by_unit], np.arange(len(raw.units) + 1))
        for row, spans in partial:
            own = by_unit[ends[row] : ends[row + 1]]
            held[own] &= inside(raw.times[own], spans)
    return held
