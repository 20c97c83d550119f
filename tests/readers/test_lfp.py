"""One signal, written in every format, reads back the same."""

import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from neuromodel import NeuromodelError, from_arrays, read_recording
from neuromodel._util.spans import within
from neuromodel.settings.description import LfpSource

from .lab import TIMES, TRAINS, XY, nwb_file, read, save_mat73

XML = """<p><acquisitionSystem><nBits>16</nBits><nChannels>3</nChannels><samplingRate>20000</samplingRate>
</acquisitionSystem><fieldPotentials><lfpSamplingRate>1250</lfpSamplingRate></fieldPotentials></p>"""


def wave(times):
    return 1000 * np.sin(2 * np.pi * 8 * times) + 300 * np.sin(2 * np.pi * 170 * times)


def channels(rate):
    """The signal is channel 1. At a wide-band rate it has a tone that would alias into the ripple band."""
    times = np.arange(20 * rate) / rate
    tone = 500 * np.sin(2 * np.pi * 2700 * times) * (rate > 10_000)
    return np.round(np.column_stack([-wave(times), wave(times) + tone, 0.5 * wave(times)])).astype("<i2")


def assert_wave(lfp, observed=((0, 20),), tolerance=3):
    np.testing.assert_allclose(lfp.observed, observed, atol=0.02)
    inside = within(lfp.times, lfp.observed + np.array([0.02, -0.02]))
    assert lfp.samples.shape[1] == 1
    assert lfp.samples.dtype == np.float32
    np.testing.assert_allclose(lfp.samples[inside, 0], wave(lfp.times[inside]), atol=tolerance)


def npy():
    np.save("s.npy", channels(1250)[:, 1])
    return {"file": "s.npy", "rate": 1250}


def npy_across():
    np.save("s.npy", channels(1500).T)
    return {"file": "s.npy", "rate": 1500, "channels": 1}


def neurosuite():
    channels(1250).tofile("s.lfp")
    Path("s.xml").write_text(XML)
    return {"file": "s.lfp", "channels": [1]}


def wide_band():
    channels(20_000).tofile("s.dat")
    Path("s.xml").write_text(XML)
    return {"file": "s.dat", "channels": [1]}


def bare_binary():
    channels(1250).tofile("s.eeg")
    return {"file": "s.eeg", "rate": 1250, "channel_count": 3, "channels": [1]}


def mat():
    savemat("s.mat", {"EEG": channels(1000)[:, 1], "Fs": 1000})
    return {"file": "s.mat"}


def mat_struct():
    savemat("s.mat", {"lfp": {"data": channels(1250), "timestamps": np.arange(25_000) / 1250}})
    return {"file": "s.mat", "channels": 1}


def mat73():
    save_mat73("s.mat", csc={"volts": channels(1250), "samplingRate": 1250.0})
    return {"file": "s.mat", "series": "csc.volts", "channels": 1}


def ncs(rate=2000, dropped=(), name="s.ncs"):
    """Neuralynx inverts its input, and states a rate that is not quite its clock's."""
    kind = [("time", "<u8"), ("channel", "<u4"), ("rate", "<u4"), ("count", "<u4"), ("samples", "<i2", 512)]
    records = np.zeros(int(np.ceil(20 * rate / 512)), kind)
    times = np.arange(512 * len(records)).reshape(-1, 512) / rate
    records["time"], records["samples"] = np.round(1e6 * times[:, 0]), np.round(-2 * wave(times))
    records["rate"], records["count"] = round(rate, -3), (times < 20).sum(axis=1)
    for record in dropped[:1]:
        records["count"][record - 1] = 256
    header = (
        b"######## Neuralynx Data File Header\r\n-ADBitVolts 0.5\r\n-InputInverted True\r\n-DspDelay_\xb5s 0"
    )
    Path(name).write_bytes(header.ljust(16_384, b"\0") + np.delete(records, list(dropped)).tobytes())
    return {"file": name}


def nwb(data=None, **clock):
    pynwb = pytest.importorskip("pynwb")
    data = channels(1250) if data is None else data
    with nwb_file() as file:
        group = file.create_electrode_group("shank", "", "CA1", file.create_device("probe"))
        for _ in range(data.shape[1]):
            file.add_electrode(group=group, location="CA1")
        region = file.create_electrode_table_region(list(range(data.shape[1])), "all")
        file.create_processing_module("ecephys", "").add(container := pynwb.ecephys.LFP())
        gains = {"conversion": 0.25, "channel_conversion": np.full(data.shape[1], 2.0)}
        container.create_electrical_series("ca1", 2 * data, region, **gains, **(clock or {"rate": 1250.0}))
    return {"file": "s.nwb", "channels": 1}


FORMATS = [npy, npy_across, neurosuite, wide_band, bare_binary, mat, mat_struct, mat73, ncs, nwb]


@pytest.mark.parametrize("write", FORMATS)
def test_each_format_gives_the_same_signal(write, monkeypatch):
    monkeypatch.setattr("neuromodel.io.readers.sampling.PIECE", 10_000)
    recording = read(lfp=(table := write()))
    assert_wave(recording.lfp)
    assert Path(table["file"]).absolute() in recording.files


@pytest.mark.parametrize("write", [npy, neurosuite, mat, ncs, nwb])
def test_no_key_is_ignored(write):
    probes = {"file": "none", "format": "mat" if write is npy else "npy", "rate": 1111, "offset": 1.0}
    probes |= {"channels": [2], "series": "none", "channel_count": 6}
    assert set(probes) == set(LfpSource.model_fields)
    plain = read(lfp=(table := write())).lfp
    for key, value in probes.items():
        with suppress(NeuromodelError):
            lfp = read(lfp=table | {key: value}).lfp
            assert (lfp.rate, lfp.start) != (plain.rate, plain.start) or not np.array_equal(
                lfp.samples, plain.samples
            ), key


@pytest.mark.parametrize(("rate", "dropped"), [(2000, range(30, 40)), (32_552.083, range(600, 700))])
def test_gaps_between_neuralynx_records_shift_nothing(rate, dropped):
    lfp = read(lfp=ncs(rate, dropped)).lfp
    gap = np.array([dropped[0] - 0.5, dropped[-1] + 1]) * 512 / rate
    # After a gap, a sample is placed to within half a step.
    assert_wave(lfp, [[0, gap[0]], [gap[1], 20]], tolerance=3 if rate == 2000 else 160)


def test_files_lie_side_by_side_and_share_their_gaps():
    ncs(name="CSC1.ncs", dropped=range(1, 2))
    ncs(name="CSC2.ncs", dropped=range(30, 40))
    lfp = read(lfp={"file": "CSC*.ncs"}).lfp
    assert len(lfp.observed) == 3
    np.testing.assert_array_equal(*lfp.samples[within(lfp.times, lfp.observed)].T)


@pytest.mark.parametrize("lost", [np.nan, 0, 32_767])
@pytest.mark.parametrize("rate", [1250, 20_000])
def test_empty_and_flat_stretches_are_gaps(lost, rate):
    samples = channels(rate)[:, 1].astype(float)
    samples[5 * rate : 6 * rate] = lost
    recording = from_arrays(
        dict(enumerate(TRAINS)), TIMES, XY, units_per_metre=1, lfp={"samples": samples, "rate": rate}
    )
    assert_wave(recording.lfp, [[0, 5], [6, 20]])
    assert "Left out a gap in the LFP, from 5.0 to 6.0 s." in recording.notes


def test_an_nwb_files_own_lfp_comes_with_its_spikes():
    kept = np.r_[1250:10_000, 12_500:25_000]
    nwb(channels(1250)[kept, 1:2], timestamps=kept / 1250)
    assert_wave(read_recording("s.nwb").lfp, [[1, 8], [10, 20]])
    assert read(spikes={"file": "s.nwb"}, lfp=False).lfp is None
    nwb(np.tile(channels(1250), 6))
    recording = read_recording("s.nwb")
    assert recording.lfp is None
    assert "'lfp.channels'" in recording.notes[0]


def test_a_wide_band_file_is_read_in_little_memory():
    np.random.default_rng(0).integers(-999, 999, (400_000, 64), dtype="<i2").tofile("s.dat")
    table = {"file": "s.dat", "rate": 20_000, "channel_count": 64, "channels": [5, 3]}
    tracemalloc.start()
    lfp = read(lfp=table).lfp
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert lfp.samples.shape == (25_000, 2)
    assert peak < Path("s.dat").stat().st_size / 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"channel_count": 7}, "does not divide into 7 channels"),
        ({"channel_count": None}, "lfp.channel_count"),
        ({"rate": None}, "does not state its rate"),
        ({"channels": [3]}, "has channels 0 to 2"),
        ({"channel_count": 30, "channels": None}, "has 30 channels"),
        ({"offset": 500}, "lfp.offset"),
    ],
)
def test_a_wrong_layout_names_its_key(changes, message):
    with pytest.raises(NeuromodelError, match=message):
        read(lfp={key: value for key, value in (bare_binary() | changes).items() if value is not None})
