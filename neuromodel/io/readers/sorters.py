"""The output of spike sorters: Phy and Kilosort, NeuroSuite, MClust."""

import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import read_text
from neuromodel._util.tables import MAX_BYTES, Header, Table
from neuromodel.io.readers.raw import RawSpikes, as_labels, check_count, needed, reading
from neuromodel.io.readers.units import kept
from neuromodel.settings.description import SpikeSource

MCLUST_RATE = 10_000
PHY_TABLES = [f"cluster_{n}.{e}" for n in ("group", "groups", "info", "KSLabel") for e in ("tsv", "csv")]
"""Where the versions of Phy and Kilosort keep labels, in order of authority."""


def phy(folder: Path, source: SpikeSource) -> RawSpikes:
    """``params.py`` is searched for the sampling rate, and never executed."""
    rate, files = source.rate, []
    if not rate and (params := folder / "params.py").is_file():
        with reading(params, "Phy's parameters", MAX_BYTES):
            text = params.read_text(encoding="utf-8-sig", errors="replace")
            found = re.search(r"^\s*sample_rate\s*=\s*(?:[\w.]+\()?([\d.e+_]+)", text, re.M)
            rate = float(found[1]) if found else None
        files.append(params)
    columns = []
    # A folder that Phy has not opened may hold only Kilosort's templates.
    uncurated = (folder / "spike_templates.npy").is_file() and not (folder / "spike_clusters.npy").is_file()
    for name in ("spike_times.npy", "spike_templates.npy" if uncurated else "spike_clusters.npy"):
        with reading(folder / name, "a NumPy array"):
            columns.append(np.load(folder / name, mmap_mode="r", allow_pickle=False).ravel())
        check_count(len(columns[-1]), "spikes")
        files.append(folder / name)
    spikes = RawSpikes.of_columns(columns[0] / needed(rate, "spikes.rate", folder), np.asarray(columns[1]))
    tables = [path for name in PHY_TABLES if (path := folder / name).is_file()]
    spikes = replace(spikes, files=(*files, *tables))
    if shanks := _phy_column(tables, "sh")[1]:
        spikes = spikes.described(group=[shanks.get(unit.label, "") for unit in spikes.units])
    # A curator's verdicts replace the sorter's. To Phy, a cluster that has none of them is unsorted.
    where, verdicts = _phy_column(tables, "group")
    curated = set(verdicts.values()) - {"", "unsorted", "nan"}
    if not (curated or (verdicts and "unsorted" in (source.groups or ()))):
        where, verdicts = _phy_column(tables, "KSLabel")
    if not (verdicts or source.groups):
        return replace(spikes, notes=("The clusters have no labels, so all were kept.",))
    return kept(spikes, [verdicts.get(unit.label, "") for unit in spikes.units], source, where or str(folder))


def neurosuite(path: Path, source: SpikeSource) -> RawSpikes:
    """One shank: BASE.res.N with BASE.clu.N, whose first line is the number of clusters."""
    parts = re.fullmatch(r"(.*)\.(?:res|clu)\.(\d+)", path.name)
    if not parts:
        raise NeuromodelError(f"{path} is not named as NeuroSuite does it. Give files such as 'BASE.res.*'.")
    base, shank = parts.groups()
    files, columns = [path.with_name(f"{base}.{ending}.{shank}") for ending in ("res", "clu")], []
    for file in files:
        with reading(file, "one integer a line"):
            columns.append(np.array(read_text(file, MAX_BYTES).split(), dtype=np.int64))
    if not (rate := source.rate) and (settings := path.with_name(f"{base}.xml")).is_file():
        rate = neurosuite_setting(settings, "acquisitionSystem/samplingRate")
        files.append(settings)
    times, clusters = columns[0] / needed(rate, "spikes.rate", path), columns[1][1:]
    if len(times) != len(clusters):
        raise NeuromodelError(
            f"{path}: shank {shank} has {len(times)} times but {len(clusters)} clusters. Export it again."
        )
    trains = {
        f"{shank}.{cluster}": times[clusters == cluster] for cluster in np.unique(clusters[clusters > 1])
    }
    spikes = RawSpikes.of_trains(trains, ("Dropped clusters 0 and 1, which hold artefacts and noise.",))
    return replace(spikes.described(group=[shank] * len(trains)), files=tuple(files))


def neurosuite_setting(path: Path, name: str) -> float | None:
    with reading(path, "NeuroSuite parameters", MAX_BYTES):
        text = ElementTree.parse(path).findtext(name)
        return float(text) if text else None


def mclust(path: Path, source: SpikeSource) -> RawSpikes:
    """One unit: a text header, then big-endian integers that count tenths of a millisecond."""
    with reading(path, "an MClust file", MAX_BYTES):
        parts = re.split(rb"%%ENDHEADER\r?\n", path.read_bytes(), maxsplit=1)
        if len(parts) < 2:
            raise ValueError("it has no %%ENDHEADER line")
        upper = np.frombuffer(parts[1], ">u4")[::2]
        # Some versions write 64 bits under the plain ending. The upper halves change once in five days.
        steady = len(upper) > 0 and (np.ptp(upper) <= 1 if len(upper) > 1 else upper[0] == 0)
        wide = path.suffix.endswith("64") or (steady and len(parts[1]) % 8 == 0 and "32" not in path.suffix)
        ticks = np.frombuffer(parts[1], ">u8" if wide else ">u4")
    return RawSpikes.of_trains({"": ticks / (source.rate or MCLUST_RATE)})


def _phy_column(tables: list[Path], name: str) -> tuple[str, dict[str, str]]:
    """The first of the tables that fills in this column, and the column by cluster."""
    for path in (path for path in tables if path.stat().st_size):
        header = Header.find(path, ids := ("cluster_id", "id"))
        if header.first([name]):
            table = Table(header, [key := str(header.first(ids)), name])
            if (values := np.char.lower(table.text(name))).size and (values != "").any():
                return path.name, dict(zip(as_labels(table.text(key)), as_labels(values), strict=True))
    return "", {}
