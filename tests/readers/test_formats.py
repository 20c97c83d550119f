"""One small session, written in every format, reads back the same."""

import os
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import tomli_w
from scipy.io import savemat

from neuromodel import NeuromodelError, from_arrays, from_pynapple, read_recording
from neuromodel.io.readers import raw

TIMES = np.arange(500) / 25
XY = np.round(0.6 + 0.4 * np.column_stack([np.cos(TIMES), np.sin(0.7 * TIMES)]), 2)
PIXELS = np.round(100 * XY).astype(int)
TRAINS = [np.arange(0.1 * unit, 19.9, 0.25 + 0.05 * unit).round(3) for unit in (1, 2, 3)]
UNITS = np.repeat([2, 3, 4], [len(train) for train in TRAINS])
SPIKES = np.concatenate(TRAINS)
TICKS = np.round(SPIKES * 20_000).astype(np.int64)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"unit": UNITS, "time": SPIKES}).to_csv("spikes.csv", index=False)
    pd.DataFrame({"time": TIMES, "x": XY[:, 0], "y": XY[:, 1]}).to_csv("position.csv", index=False)


def read(**tables):
    plain = {"spikes": {"file": "spikes.csv"}, "position": {"file": "position.csv"}}
    Path("session.toml").write_text(tomli_w.dumps(plain | tables))
    return read_recording("session.toml")


def assert_same(recording):
    assert recording.spikes.cell_count == 3
    for cell, train in enumerate(TRAINS):
        np.testing.assert_allclose(recording.spikes.times[recording.spikes.cells == cell], train)
    np.testing.assert_allclose(recording.tracking.times, TIMES)
    np.testing.assert_allclose(recording.tracking.positions, XY)


def npz():
    np.savez("s.npz", t=TICKS, id=UNITS, frames=TIMES, pos=PIXELS.T)
    return {
        "spikes": {"file": "s.npz", "times": "t", "units": "id", "rate": 20_000},
        "position": {"file": "s.npz", "time": "frames", "xy": "pos", "units_per_metre": 100},
    }


def mat():
    cells = np.empty(2, object)
    cells[:] = [np.array([{"t": TRAINS[0]}, [], {"t": TRAINS[1]}], object), {"t": TRAINS[2]}]
    savemat("s.mat", {"tetrodes": cells, "track": {"time": TIMES, "x": XY[:, 0], "y": XY[:, 1]}})
    names = {name: f"track.{name}" for name in ("time", "x", "y")}
    return {
        "spikes": {"file": "s.mat", "times": "tetrodes.t"},
        "position": {"file": "s.mat", "units_per_metre": 1, **names},
    }


def mat73():
    with h5py.File("s.mat", "w", userblock_size=512) as file:
        for index, train in enumerate(TRAINS):
            file.create_dataset(f"#refs#/{index}", data=train[None]).attrs["MATLAB_class"] = np.bytes_(
                "double"
            )
        references = [[file[f"#refs#/{index}"].ref] for index in range(3)]
        cell = file.create_dataset("trains", data=references, dtype=h5py.ref_dtype)
        cell.attrs["MATLAB_class"] = np.bytes_("cell")
    with Path("s.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return {"spikes": {"file": "s.mat", "times": "trains"}}


def phy():
    Path("phy").mkdir()
    np.save("phy/spike_times.npy", np.append(TICKS, 5)[:, None].astype(np.uint64))
    np.save("phy/spike_clusters.npy", np.append(UNITS, 9))
    Path("phy/params.py").write_text("raise SystemExit\nsample_rate = 20000.\n")
    Path("phy/cluster_group.tsv").write_text("cluster_id\tgroup\n2\tgood\n3\tgood\n4\tgood\n9\tnoise\n")
    return {"spikes": {"file": "phy"}}


def neurosuite():
    np.savetxt("s.res.1", [7, 8, *TICKS], "%d")
    np.savetxt("s.clu.1", [5, 0, 1, *UNITS], "%d")
    Path("s.xml").write_text(
        "<p><acquisitionSystem><samplingRate>20000</samplingRate></acquisitionSystem></p>"
    )
    np.savetxt("s.whl", np.vstack([np.hstack([PIXELS, PIXELS]), [-1] * 4]), "%d")
    return {"spikes": {"file": "s.res.*"}, "position": {"file": "s.whl", "rate": 25, "units_per_metre": 100}}


def mclust_and_neuralynx():
    for index, (train, kind) in enumerate(zip(TRAINS, (">u4", ">u4", ">u8"), strict=True)):
        ticks = np.round(train * 1e4).astype(kind)
        Path(f"TT{index}.t").write_bytes(b"%%BEGINHEADER\n%%ENDHEADER\n" + ticks.tobytes())
    frames = b"".join(
        (bytes(6) + round(time * 1e6).to_bytes(8, "little")).ljust(1616, b"\0")
        + xy.astype("<i4").tobytes().ljust(212, b"\0")
        for time, xy in zip(TIMES, PIXELS * [1, 2], strict=True)
    )
    with zipfile.ZipFile("v.zip", "w") as archive:
        archive.writestr("VT1.nvt", b"######## Neuralynx".ljust(16_384) + frames + b"cut")
    position = {"file": "v.zip", "format": "neuralynx", "units_per_metre": [100, 200]}
    return {"spikes": {"file": "*.t"}, "position": position}


def trodes():
    header = b"<Start settings>\nclockrate: 30000\nFields: <time uint32><xloc uint16><yloc uint16>\n"
    records = np.rec.fromarrays([np.round(TIMES * 30_000), *PIXELS.T], formats="<u4,<u2,<u2")
    Path("s.videoPositionTracking").write_bytes(header + b"<End settings>\n" + records.tobytes())
    return {"position": {"file": "s.videoPositionTracking", "units_per_metre": 100}}


def deeplabcut():
    levels = [["net"], ["nose", "body"], ["x", "y", "likelihood"]]
    columns = pd.MultiIndex.from_product(levels, names=["scorer", "bodyparts", "coords"])
    rows = np.column_stack([np.ones((500, 3)), PIXELS, np.ones(500)])
    pd.DataFrame(np.vstack([rows, [1, 1, 1, 90, 90, 0.2]]), columns=columns).to_csv("dlc.csv")
    source = {"file": "dlc.csv", "format": "deeplabcut", "series": "body", "rate": 25, "units_per_metre": 100}
    return {"position": source}


def deeplabcut_from_a_spreadsheet():
    tables = deeplabcut()
    text = Path("dlc.csv").read_text().replace(",", "; ").replace(".", ",")
    Path("dlc.csv").write_text(f"Rat 7\n\n{text};;;;;;\n", encoding="utf-8-sig")
    return tables


def kilosort():
    tables = phy()
    Path("phy/spike_clusters.npy").rename("phy/spike_templates.npy")
    return tables


def spreadsheet():
    rows = [
        f"{1000 * t:.0f};{100 * x:.1f};{100 * y:.1f}".replace(".", ",")
        for t, (x, y) in zip(TIMES, XY, strict=True)
    ]
    text = "\r\n".join(["Rat 7;;", "Time (ms);X (cm);Y (cm)", *rows[::-1], rows[3], ";;"])
    Path("position.csv").write_text(text, encoding="utf-8-sig")
    labels = np.array(["1.1", "1.10", "TT2 a"])[UNITS - 2]
    pd.DataFrame({"Time": SPIKES - 50, "Unit": labels})[::-1].to_csv("spikes.csv", sep="\t", index=False)
    return {"spikes": {"file": "spikes.csv", "offset": 50}}


@pytest.mark.parametrize(
    "write",
    [
        npz,
        mat,
        mat73,
        phy,
        kilosort,
        neurosuite,
        mclust_and_neuralynx,
        trodes,
        deeplabcut,
        deeplabcut_from_a_spreadsheet,
        spreadsheet,
    ],
)
def test_each_format_gives_the_same_session(write):
    assert_same(read(**write()))


def test_a_folder_and_pynapple_objects_give_the_same_session():
    assert_same(read_recording("."))
    nap = pytest.importorskip("pynapple")
    units = nap.TsGroup({index: nap.Ts(train) for index, train in enumerate(TRAINS)})
    assert_same(from_pynapple(units, nap.TsdFrame(TIMES, PIXELS), units_per_metre=100))


def write_nwb(**series):
    pynwb = pytest.importorskip("pynwb")
    file = pynwb.NWBFile("session", "id", datetime(2020, 1, 1, tzinfo=UTC))
    for train in TRAINS:
        file.add_unit(spike_times=train)
    if series:
        file.add_acquisition(pynwb.behavior.SpatialSeries(name="head", reference_frame="corner", **series))
    with pynwb.NWBHDF5IO("s.nwb", "w") as io:
        io.write(file)
    return "s.nwb"


def test_nwb_conversion_and_offset_are_applied():
    assert_same(read_recording(write_nwb(data=PIXELS - 10, conversion=0.01, offset=0.1, rate=25.0)))


@pytest.mark.parametrize(
    ("series", "message"),
    [({}, "has no position"), ({"data": PIXELS, "unit": "pixels", "rate": 25.0}, "unit is unknown")],
)
@pytest.mark.filterwarnings("ignore:SpatialSeries")
def test_nwb_without_a_usable_position_is_refused(series, message):
    with pytest.raises(NeuromodelError, match=message):
        read_recording(write_nwb(**series))


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"position": {"file": "position.csv", "units_per_metre": 0.01}}, "span 78 m"),
        ({"position": {"file": "position.csv", "rate": 0.001}}, "position.rate"),
        ({"position": {"file": "position.csv", "offset": 500}}, "do not overlap"),
        ({"spikes": {"file": "spikes.csv", "rate": 0.001}}, "not in seconds"),
        ({"position": {"file": "position.csv", "format": "trodes"}}, "cannot be read as Trodes"),
        ({"position": {"file": "position.csv", "format": "whl"}}, "cannot be read as a .whl"),
        ({"position": {"file": "position.dat"}}, "position.format"),
        ({"position": {"file": "position.csv", "unit_per_meter": 1}}, "mean 'position.units_per_metre'"),
        ({"spikes": {"file": "*.t"}}, "No file"),
        ({"spikes": {"file": "spikes.csv", "grid": [7]}}, "no unit '7'"),
        ({"epochs": {"task": [[100, 200]]}}, "No tracking falls"),
        ({"epochs": {"events": [[5000, 5200]]}}, "No event starts"),
        ({"epochs": {"rest": [[2, 1]]}}, "start before it stops"),
        ({"world": {"goals": [[50, 50]]}}, "in metres"),
        ({"analysis": {"shuffles": 3}}, "analysis.shuffles"),
    ],
)
def test_a_bad_description_names_the_cause(tables, message):
    with pytest.raises(NeuromodelError, match=message):
        read(**tables)


def test_no_pickle_is_loaded():
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("unpickled",)

    np.savez("s.npz", spike_times=np.array([Trap(), Trap()]))
    with pytest.raises(NeuromodelError, match="cannot be read"):
        read(spikes={"file": "s.npz"})
    assert not Path("unpickled").exists()


def test_labels_and_own_events_come_through():
    Path("events.csv").write_text("start,stop\n5,5.2\n1,1.1\n,\n")
    recording = read(spikes={"file": "spikes.csv", "grid": [3]}, epochs={"events": "events.csv"})
    assert recording.cells_of("grid").population.cells["label"].tolist() == ["3"]
    assert recording.events.tolist() == [[1, 1.1], [5, 5.2]]


@pytest.mark.parametrize("lost", [np.nan, 0, -1, XY[99]], ids=["nan", "zero", "minus one", "frozen"])
def test_lost_tracking_becomes_a_reported_gap(lost):
    positions = XY.copy()
    positions[100:200] = lost
    trains = dict(enumerate([*TRAINS, [], [3.0, 3.0, np.nan]]))
    recording = from_arrays(trains, TIMES, positions, units_per_metre=1)
    np.testing.assert_allclose(recording.tracked, [[0, 3.96], [8, 19.96]])
    notes = " ".join(recording.notes)
    for part in ("Dropped 100 ", "1 gaps", "1 silent units", "1 repeated spikes", "1 spikes with no time"):
        assert part in notes


@pytest.mark.parametrize("lost", ["0,0", "-1,-1", "-1,-2"])
def test_markers_are_lost_in_centimetres_and_at_a_slow_frame_rate(lost):
    rows = [f"{t},{x},{y}" for t, (x, y) in zip(TIMES[:410] * 8, PIXELS[:410], strict=True)]
    rows[20:30] = [f"{t},{lost}" for t in TIMES[20:30] * 8]
    Path("position.csv").write_text("\n".join(["time,x (cm),y (cm)", *rows]))
    assert len(read().tracking.times) == 400


def test_a_rest_at_the_origin_of_a_track_is_kept():
    along = np.maximum(np.sin(TIMES), 0)
    recording = from_arrays(dict(enumerate(TRAINS)), TIMES, along[:, None] * [1, 0], units_per_metre=1)
    assert len(recording.tracking.times) == len(TIMES)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("events.csv", "start,stop\n1,2\n3,\n", r"event 2 is \[3.0, nan\]"),
        ("events.csv", "start,stop\n", "lists no event"),
        ("spikes.csv", 'unit,time (ms)\n1,950\n1,"1,250"\n', "line 3: 'time' is '1,250'"),
    ],
)
def test_an_ambiguous_table_names_the_place(name, text, message):
    Path(name).write_text(text)
    with pytest.raises(NeuromodelError, match=message):
        read(epochs={"events": "events.csv"})


@pytest.mark.parametrize(
    ("write", "what"),
    [(phy, "spikes"), (mclust_and_neuralynx, "spikes"), (mat, "spikes"), (trodes, "frames")],
)
def test_too_many_spikes_or_frames_are_refused(write, what, monkeypatch):
    monkeypatch.setitem(raw.MOST, what, 20)
    with pytest.raises(NeuromodelError, match=f"{what}; the limit is 20"):
        read(**write())


def test_an_npz_is_sized_before_it_is_unpacked_and_other_arrays_are_not_read(monkeypatch):
    monkeypatch.setattr("neuromodel._util.tables.MAX_BYTES", 100_000)
    np.savez_compressed("s.npz", t=SPIKES, id=UNITS, signal=np.zeros(100_000))
    assert_same(read(spikes={"file": "s.npz", "times": "t", "units": "id"}))
    with pytest.raises(NeuromodelError, match="unpacks to"):
        read(spikes={"file": "s.npz", "times": "signal", "units": "id"})
