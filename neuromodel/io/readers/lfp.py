"""The local field potential in NWB, flat binary, Neuralynx, NPY and MAT files."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel.io.readers import nwb
from neuromodel.io.readers.matlab import shapes
from neuromodel.io.readers.raw import MAX_BYTES, check_rate, extra, reading
from neuromodel.io.readers.sampling import Signal, of_array, stamped, unbroken
from neuromodel.io.readers.sorters import neurosuite_setting
from neuromodel.io.readers.trackers import NEURALYNX_HEADER
from neuromodel.io.readers.variables import Variables
from neuromodel.settings.description import LfpSource

NCS_RECORD = np.dtype(
    [("time", "<u8"), ("channel", "<u4"), ("rate", "<u4"), ("count", "<u4"), ("samples", "<i2", 512)]
)
RATES = ("fs", "sr", "srate", "rate", "samplingrate", "sampling_rate", "sample_rate")
TIMES = ("timestamps", "time", "times", "t", "tvec")
"""The names under which a MAT file may keep a signal's rate or times beside it."""


@contextmanager
def binary(path: Path, source: LfpSource) -> Iterator[Signal]:
    """Interleaved 16-bit integers. NeuroSuite's XML file of the same name may give their layout."""
    with reading(path, "a flat binary signal", np.inf):
        with path.open("rb") as file:
            if file.read(10) == b"trial_date":
                raise NeuromodelError(
                    f"{path} is an Axona file, with a header. Save its samples as NPY or MAT."
                )
        settings = path.with_suffix(".xml")
        files = (settings,) if settings.is_file() else ()

        def setting(name: str) -> float | None:
            return neurosuite_setting(settings, name) if files else None

        filtered = path.suffix.lower() in (".lfp", ".eeg")
        stated = setting("fieldPotentials/lfpSamplingRate" if filtered else "acquisitionSystem/samplingRate")
        if not (channels := int(source.channel_count or setting("acquisitionSystem/nChannels") or 0)):
            raise NeuromodelError(f"Set 'lfp.channel_count' for {path}, or put {settings.name} beside it.")
        kind = np.dtype("<i4" if setting("acquisitionSystem/nBits") == 32 else "<i2")
        count, left = divmod(path.stat().st_size, channels * kind.itemsize)
        if left:
            raise NeuromodelError(
                f"{path} does not divide into {channels} channels of {8 * kind.itemsize} bits. "
                "Check 'lfp.channel_count', and that the file is whole."
            )

        def read(first: int, after: int, chosen: list[int]) -> NDArray[Any]:
            values = np.fromfile(
                path, kind, (after - first) * channels, offset=first * channels * kind.itemsize
            )
            return values.reshape(-1, channels)[:, chosen]

        yield Signal(read, channels, unbroken(count, _rate(source.rate or stated, path)), files=files)


@contextmanager
def npy(path: Path, source: LfpSource) -> Iterator[Signal]:
    with reading(path, "a NumPy array", np.inf):
        rate = _rate(source.rate, path)
        yield of_array(lambda: np.load(path, mmap_mode="r", allow_pickle=False), lambda n: unbroken(n, rate))


@contextmanager
def ncs(path: Path, source: LfpSource) -> Iterator[Signal]:
    """One channel, in volts. Each record has a time in microseconds, and up to 512 samples."""
    with reading(path, "a Neuralynx signal", np.inf):
        with path.open("rb") as file:
            header = file.read(NEURALYNX_HEADER).decode(errors="replace")
        if not header.startswith("######## Neuralynx"):
            raise ValueError("it has no Neuralynx header")
        volts = re.search(r"-ADBitVolts\s+(\S+)", header)
        gain = (float(volts[1]) if volts else 1) * (-1 if re.search(r"-InputInverted\s+True", header) else 1)

        def records(first: int, count: int) -> NDArray[Any]:
            return np.fromfile(path, NCS_RECORD, count, offset=NEURALYNX_HEADER + first * NCS_RECORD.itemsize)

        total = (path.stat().st_size - NEURALYNX_HEADER) // NCS_RECORD.itemsize
        if total < 2:
            raise ValueError("it holds no signal")
        pieces = (records(first, min(8192, total - first)) for first in range(0, total, 8192))
        times, counts = np.hstack(
            [[piece["time"] / 1e6, np.minimum(piece["count"], 512)] for piece in pieces]
        )
        edges, used = np.cumsum([0, *counts], dtype=np.int64), counts > 0

        def read(first: int, after: int, chosen: list[int]) -> NDArray[Any]:
            low, high = int(np.searchsorted(edges, first, "right")) - 1, int(np.searchsorted(edges, after))
            values = records(low, high - low)["samples"][np.arange(512) < counts[low:high, None]]
            return np.asarray(values[first - edges[low] : after - edges[low], None] * np.float32(gain))

        signal = Signal(read, 1, stamped(times[used], edges[np.append(used, True)]))
        check_rate(source.rate, signal.rate, "lfp.rate", path, 0.01)
        yield signal


@contextmanager
def mat(path: Path, source: LfpSource) -> Iterator[Signal]:
    """A variable or a struct's field, with any rate or times beside it. Version 7.3 is read in pieces."""
    pieces = h5py.is_hdf5(path)
    with reading(path, "a MAT file", np.inf if pieces else MAX_BYTES), ExitStack() as stack:
        name = source.series or _signal_name(path)
        home, _, last = name.rpartition(".")
        if pieces:
            node = stack.enter_context(h5py.File(path)).get(home.replace(".", "/") or "/", {})
            names, value = list(node), node.__getitem__
        else:
            variables = Variables(path, matlab=True)
            names = list(variables[home]) if home else variables.names
            value = (variables[home] if home else variables).__getitem__
        if last not in names:
            raise NeuromodelError(f"{path} has no variable '{name}'. Set 'lfp.series' to one of: {names}.")
        values = value(last)
        if isinstance(values, dict | h5py.Group):  # buzcode and others keep it in a struct.
            names, value = list(values), values.__getitem__
            if "data" not in names:
                raise NeuromodelError(
                    f"Set 'lfp.series' to a field of '{name}' in {path}: {', '.join(names)}."
                )
            values = value("data")
        beside = {name.lower(): name for name in names}

        def stretches(count: int) -> Floats:
            for key in (beside[key] for key in TIMES if key in beside):
                if np.size(value(key)) == count:
                    return stamped(np.ravel(value(key)))
            stated = [float(np.ravel(value(beside[key]))[0]) for key in RATES if key in beside]
            return unbroken(count, _rate(stated[0] if stated else source.rate, path))

        signal = of_array(lambda: values, stretches)
        check_rate(source.rate, signal.rate, "lfp.rate", path, 0.01)
        yield signal


@contextmanager
def nwb_signal(path: Path, source: LfpSource) -> Iterator[Signal]:
    with nwb.opened(path) as file:
        every = nwb.of_type(file, extra("pynwb").TimeSeries)
        found = every if source.series else lfp_series(file) or _electrical(file)
        if not found:
            raise NeuromodelError(
                f"{path} has no ElectricalSeries. Set 'lfp.series' to the series with the LFP."
            )
        signal = series_signal(file, nwb.one_of(found, source.series, "lfp.series", path))
        check_rate(source.rate, signal.rate, "lfp.rate", path, 0.01)
        yield signal


def lfp_series(file: Any) -> dict[str, Any]:
    """The electrical series that are filed or named as LFP."""
    return {
        place: series
        for place, series in _electrical(file).items()
        if "lfp" in place.lower() or isinstance(series.parent, extra("pynwb").ecephys.LFP)
    }


def series_signal(file: Any, series: Any) -> Signal:
    """In volts, with the series' conversion factors and offset applied."""
    if series.timestamps is None:
        stretches = unbroken(len(series.data), series.rate, series.starting_time or 0.0)
    else:
        stretches = stamped(series.timestamps)
    signal = of_array(lambda: series.data, lambda _: stretches)
    factors = getattr(series, "channel_conversion", None)
    gains = series.conversion * (np.ones(signal.channels) if factors is None else factors[:])

    def read(first: int, after: int, chosen: list[int]) -> NDArray[Any]:
        return np.asarray(signal.read(first, after, chosen) * gains[chosen] + series.offset)

    return replace(signal, read=read, valid=nwb.valid_times(file, type(series)))


def _electrical(file: Any) -> dict[str, Any]:
    ecephys = extra("pynwb").ecephys
    found = nwb.of_type(file, ecephys.ElectricalSeries)
    return {
        place: series for place, series in found.items() if not isinstance(series, ecephys.SpikeEventSeries)
    }


def _rate(rate: float | None, path: Path) -> float:
    if not rate or rate < 0:
        raise NeuromodelError(f"{path} does not state its rate. Set 'lfp.rate', in samples a second.")
    return rate


def _signal_name(path: Path) -> str:
    """The one variable that could be the signal."""
    known = {name: shape for name, shape in shapes(path).items() if name.lower() not in (*RATES, *TIMES)}
    found = [name for name, shape in known.items() if np.prod(shape) >= 1000] or list(known)
    if len(found) != 1:
        raise NeuromodelError(f"Set 'lfp.series' to the variable of {path} with the LFP: {', '.join(found)}.")
    return found[0]
