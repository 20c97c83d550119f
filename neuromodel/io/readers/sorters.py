"""The output of spike sorters: Phy and Kilosort, NeuroSuite, MClust."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import read_text
from neuromodel._util.tables import MAX_BYTES
from neuromodel.io.readers.raw import RawSpikes, check_count, needed, reading
from neuromodel.settings.description import SpikeSource

MCLUST_RATE = 10_000


def phy(folder: Path, source: SpikeSource) -> RawSpikes:
    """``params.py`` is searched for the sampling rate, and never executed."""
    rate = source.rate
    if not rate and (folder / "params.py").is_file():
        found = re.search(r"^sample_rate\s*=\s*([\d.e+]+)", read_text(folder / "params.py", MAX_BYTES), re.M)
        rate = float(found[1]) if found else None
    columns = []
    # A folder that Phy has not opened may hold only Kilosort's templates.
    uncurated = (folder / "spike_templates.npy").is_file() and not (folder / "spike_clusters.npy").is_file()
    for name in ("spike_times.npy", "spike_templates.npy" if uncurated else "spike_clusters.npy"):
        with reading(folder / name, "a NumPy array"):
            columns.append(np.load(folder / name, mmap_mode="r", allow_pickle=False).ravel())
        check_count(len(columns[-1]), "spikes")
    times, clusters = columns[0] / needed(rate, "spikes.rate", folder), columns[1]
    tables = [path for name in ("group", "KSLabel") if (path := folder / f"cluster_{name}.tsv").is_file()]
    if not tables:
        return RawSpikes.of_columns(times, clusters, ("The clusters have no labels, so all were kept.",))
    with reading(tables[0], "cluster labels"):
        ids, labels = pd.read_csv(tables[0], sep="\t").to_numpy().T[:2]
        kept = np.isin(clusters, ids[np.isin(labels, source.groups)].astype(int))
        times, dropped, clusters = times[kept], len(np.unique(clusters[~kept])), clusters[kept]
    note = f"Dropped {dropped} clusters that {tables[0].name} does not label {' or '.join(source.groups)}."
    if not kept.any():
        raise NeuromodelError(f"{note} None is left. Set 'spikes.groups' to the labels to keep.")
    return RawSpikes.of_columns(times, clusters, (note,) if dropped else ())


def neurosuite(path: Path, source: SpikeSource) -> RawSpikes:
    """One shank: BASE.res.N with BASE.clu.N, whose first line is the number of clusters."""
    parts = re.fullmatch(r"(.*)\.(?:res|clu)\.(\d+)", path.name)
    if not parts:
        raise NeuromodelError(f"{path} is not named as NeuroSuite does it. Give files such as 'BASE.res.*'.")
    base, shank = parts.groups()
    rate = source.rate
    if not rate and (settings := path.with_name(f"{base}.xml")).is_file():
        with reading(settings, "NeuroSuite parameters"):
            rate = float(ElementTree.parse(settings).findtext("acquisitionSystem/samplingRate", ""))
    columns = []
    for file in (path.with_name(f"{base}.{ending}.{shank}") for ending in ("res", "clu")):
        with reading(file, "one integer a line"):
            columns.append(np.array(read_text(file, MAX_BYTES).split(), dtype=np.int64))
    times, clusters = columns[0] / needed(rate, "spikes.rate", path), columns[1][1:]
    if len(times) != len(clusters):
        raise NeuromodelError(
            f"{path}: shank {shank} has {len(times)} times but {len(clusters)} clusters. Export it again."
        )
    trains = {
        f"{shank}.{cluster}": times[clusters == cluster] for cluster in np.unique(clusters[clusters > 1])
    }
    return RawSpikes.of_trains(trains, ("Dropped clusters 0 and 1, which hold artefacts and noise.",))


def mclust(path: Path, source: SpikeSource) -> RawSpikes:
    """One unit: a text header, then big-endian integers that count tenths of a millisecond."""
    with reading(path, "an MClust file", MAX_BYTES):
        parts = re.split(rb"%%ENDHEADER\r?\n", path.read_bytes(), maxsplit=1)
        if len(parts) < 2:
            raise ValueError("it has no %%ENDHEADER line")
        ticks = np.frombuffer(parts[1], ">u4")
        # Some versions write 64 bits under the same ending. Their upper halves are zero for five days.
        if len(ticks) and len(ticks) % 2 == 0 and not ticks[::2].any():
            ticks = ticks[1::2]
    return RawSpikes.of_trains({path.stem: ticks / (source.rate or MCLUST_RATE)})
