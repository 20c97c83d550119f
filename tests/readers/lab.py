"""One small session, and a function for each format that writes it and returns its description."""

import zipfile
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import tomli_w
from scipy.io import savemat

from neuromodel import read_recording

TIMES = np.arange(500) / 25
XY = np.round(0.6 + 0.4 * np.column_stack([np.cos(TIMES), np.sin(0.7 * TIMES)]), 2)
PIXELS = np.round(100 * XY).astype(int)
TRAINS = [np.arange(0.1 * unit, 19.9, 0.25 + 0.05 * unit).round(3) for unit in (1, 2, 3)]
UNITS = np.repeat([2, 3, 4], [len(train) for train in TRAINS])
SPIKES = np.concatenate(TRAINS)
TICKS = np.round(SPIKES * 20_000).astype(np.int64)


def tables():
    pd.DataFrame({"unit": UNITS, "time": SPIKES}).to_csv("spikes.csv", index=False)
    pd.DataFrame({"time": TIMES, "x": XY[:, 0], "y": XY[:, 1]}).to_csv("position.csv", index=False)
    return {"spikes": {"file": "spikes.csv"}, "position": {"file": "position.csv"}}


def read(**changes):
    plain = {"spikes": {"file": "spikes.csv"}, "position": {"file": "position.csv"}}
    Path("session.toml").write_text(tomli_w.dumps(plain | changes))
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
    save_mat73("s.mat", trains=np.array(TRAINS, object))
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
    description = deeplabcut()
    text = Path("dlc.csv").read_text().replace(",", "; ").replace(".", ",")
    Path("dlc.csv").write_text(f"Rat 7\n\n{text};;;;;;\n", encoding="utf-8-sig")
    return description


def kilosort():
    description = phy()
    Path("phy/spike_clusters.npy").rename("phy/spike_templates.npy")
    return description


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


@contextmanager
def nwb_file(units=True, position=True):
    """The session as `s.nwb`, with whatever else is added to the file."""
    pynwb = pytest.importorskip("pynwb")
    file = pynwb.NWBFile("session", "id", datetime(2020, 1, 1, tzinfo=UTC))
    for train in TRAINS if units else ():
        file.add_unit(spike_times=train)
    if position:
        file.add_acquisition(spatial())
    yield file
    with pynwb.NWBHDF5IO("s.nwb", "w") as io:
        io.write(file)


def spatial(name="head", data=XY, **options):
    options = options or {"rate": 25.0}
    return pytest.importorskip("pynwb").behavior.SpatialSeries(
        name=name, data=data, reference_frame="corner", **options
    )


def nwb():
    with nwb_file():
        return {"spikes": {"file": "s.nwb"}, "position": {"file": "s.nwb"}}


def save_mat73(name, **variables):
    """As MATLAB does: arrays transposed, cells as references, structs as groups."""

    def store(group, key, value):
        if isinstance(value, dict):
            node, kind = group.create_group(key), "struct"
            for field, item in value.items():
                store(node, field, item)
        elif (value := np.atleast_2d(value)).dtype == object:
            items = [store(file, f"#refs#/{key}{i}", item).ref for i, item in enumerate(value.T.flat)]
            node, kind = (
                group.create_dataset(key, data=np.reshape(items, value.T.shape), dtype=h5py.ref_dtype),
                "cell",
            )
        else:
            node, kind = group.create_dataset(key, data=value.T), "double"
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        return node

    with h5py.File(name, "w", userblock_size=512) as file:
        for key, value in variables.items():
            store(file, key, value)
    with Path(name).open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


FORMATS = [tables, nwb, npz, mat, mat73, phy, kilosort, neurosuite, mclust_and_neuralynx, trodes, deeplabcut]
