"""One small session, written in every format, reads back the same."""

import os
from pathlib import Path

import numpy as np
import pytest

from neuromodel import NeuromodelError, from_arrays, from_pynapple, read_recording
from neuromodel.io.readers import raw

from .lab import (
    FORMATS,
    PIXELS,
    SPIKES,
    TIMES,
    TRAINS,
    UNITS,
    XY,
    assert_same,
    deeplabcut_from_a_spreadsheet,
    mat,
    mclust_and_neuralynx,
    phy,
    read,
    spreadsheet,
    trodes,
)


@pytest.mark.quick
@pytest.mark.parametrize("write", [*FORMATS, deeplabcut_from_a_spreadsheet, spreadsheet])
def test_each_format_gives_the_same_session(write):
    assert_same(read(**write()))


def test_a_folder_and_pynapple_objects_give_the_same_session():
    assert_same(read_recording("."))
    nap = pytest.importorskip("pynapple")
    units = nap.TsGroup({index: nap.Ts(train) for index, train in enumerate(TRAINS)})
    assert_same(from_pynapple(units, nap.TsdFrame(TIMES, PIXELS), units_per_metre=100))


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
    for part in ("Dropped 100 ", "a gap", "1 silent units", "1 repeated spikes", "1 spikes with no time"):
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
    Path("events.csv").write_text("start,stop\n1,2\n")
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
