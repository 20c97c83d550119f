"""Positions keep their axes, units, times and animal."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from neuromodel import NeuromodelError, from_arrays, from_pynapple

from .lab import PIXELS, TIMES, TRAINS, XY, assert_same, deeplabcut, neurosuite, read

ROWS = np.column_stack([TIMES, XY])
TABLE = {"file": "position.csv"}


def write(header, rows=ROWS, separator=",", footer=""):
    np.savetxt("position.csv", rows, delimiter=separator, header=header, footer=footer, comments="")


@pytest.mark.parametrize(
    ("header", "sizes", "keys"),
    [
        ("time,X center (cm),Y center (cm)", (1, 0.01), {"x": "X center (cm)", "y": "y center"}),
        ("Time [µs],x (Inches),y (in)", (1e-6, 0.0254), {}),
        ("time (min),x_mm,y_mm", (60, 1e-3), {}),
        ("Time in msec,x/um,y/um", (1e-3, 1e-6), {}),
        ("timestamp_ns,head_x_ft,head_y_ft", (1e-9, 0.3048), {"x": "head_x_ft", "y": "head_y"}),
        ("time,x,y\nms,cm,cm", (1e-3, 0.01), {}),
        ("time (ticks),x (a.u.),y (a.u.)", (1e-3, 0.01), {"rate": 1000, "units_per_metre": 100}),
    ],
)
def test_the_unit_comes_from_the_heading(header, sizes, keys):
    write(header, ROWS / np.repeat(sizes, [1, 2]))
    assert_same(read(position=TABLE | keys))


def test_spaces_may_separate_headings_that_have_units():
    write("Position over time\ntime (s) x (m) y (m) x2 (m) y2 (m)", np.hstack([ROWS, XY / 2]), " ")
    assert_same(read())
    write("time stamp x y speed", np.hstack([ROWS, XY[:, :1]]), " ")
    with pytest.raises(NeuromodelError, match="more headings than values"):
        read()


def test_a_stray_byte_in_an_unused_heading_is_harmless():
    write("time,x,y,angle", np.hstack([ROWS, XY[:, :1]]))
    Path("position.csv").write_bytes(Path("position.csv").read_bytes().replace(b"angle", b"angle (\xb0)"))
    assert_same(read())


@pytest.mark.parametrize(
    "footer",
    ["Total,300,300", "500,300,Total", ",".join(map(str, ROWS.sum(axis=0))), "Sum:,1,1\nMean,1,1\n,,"],
)
def test_rows_of_totals_are_left_out(footer):
    write("time,x,y", footer=footer)
    with Path("spikes.csv").open("a") as file:
        file.write("Total,1850.3\n")
    assert_same(recording := read())
    assert sum("a row of totals" in note for note in recording.notes) >= 2


def test_one_coordinate_is_a_distance_along_a_track():
    write("time,x,speed", ROWS)
    for recording in (read(), from_arrays(dict(enumerate(TRAINS)), TIMES, XY[:, 0], units_per_metre=1)):
        assert recording.linear
        np.testing.assert_allclose(recording.tracking.positions, XY * [1, 0])
        np.testing.assert_allclose(recording.graph.segments, [[[0.2, 0], [1, 0]]])


@pytest.mark.parametrize("heading", ["Y pos", "posY", "z"])
def test_a_misnamed_y_does_not_make_a_position_linear(heading):
    write(f"time,x,{heading}")
    with pytest.raises(NeuromodelError, match=f"If it is '{heading}'"):
        read()
    assert read(position=TABLE | {"linear": True}).linear


def test_a_table_whose_y_is_the_height_takes_z():
    write("time,x,y,z", np.insert(ROWS, 2, 0.05, axis=1))
    assert_same(read())


@pytest.mark.parametrize("shift", [0, 0.02], ids=["same frames", "alternate frames"])
def test_two_animals_in_a_table_are_never_mixed(shift):
    own = pd.DataFrame(ROWS, columns=["time", "x", "y"])
    other = own[::2].assign(track="b", time=own.time + shift, x=own.x + 0.03)
    pd.concat([other, own.assign(track="a")]).to_csv("position.csv", index=False)
    with pytest.raises(NeuromodelError, match="Choose from: a, b"):
        read()
    assert_same(read(position=TABLE | {"individual": "a"}))


def test_tracks_that_take_turns_are_one_animal_and_unlabelled_animals_are_refused():
    pd.read_csv("position.csv").assign(track=TIMES // 5 % 2).to_csv("position.csv", index=False)
    assert_same(read())
    write("time,x,y", np.vstack([ROWS, (ROWS + np.array([0, 0.3, 0]))[:100]]))
    with pytest.raises(NeuromodelError, match="Keep one animal"):
        read()


def test_a_key_picks_deeplabcuts_animal():
    levels = [["net"], ["rat1", "rat2"], ["head"], ["x", "y", "likelihood"]]
    columns = pd.MultiIndex.from_product(levels, names=["scorer", "individuals", "bodyparts", "coords"])
    sure = np.ones((500, 1))
    pd.DataFrame(np.hstack([PIXELS[::-1], sure, PIXELS, sure]), columns=columns).to_csv("dlc.csv")
    position = {"file": "dlc.csv", "format": "deeplabcut", "rate": 25, "units_per_metre": 100}
    with pytest.raises(NeuromodelError, match="Choose from: rat1, rat2"):
        read(position=position)
    assert_same(read(position=position | {"individual": "rat2"}))
    with pytest.raises(NeuromodelError, match="export the tracking as CSV"):
        read(position=position | {"file": "dlc.h5"})


@pytest.mark.parametrize("format_", [deeplabcut, neurosuite])
@pytest.mark.parametrize("header", ["", "time"])
def test_frame_times_come_from_the_file_that_is_named(format_, header):
    position, times = (
        format_()["position"] | {"time": "frames.txt"},
        np.delete(np.arange(511), slice(50, 60)) / 25,
    )
    np.savetxt("frames.txt", times, header=header)
    np.testing.assert_allclose(read(position=position).tracking.times, times[:500])
    with pytest.raises(NeuromodelError, match=r"'position\.rate' is 50"):
        read(position=position | {"rate": 50})
    np.savetxt("frames.txt", times[1:], header=header)
    with pytest.raises(NeuromodelError, match="one time for each frame"):
        read(position=position)


@pytest.mark.parametrize(
    "keys",
    [
        {"time": "txy", "xy": "txy"},
        {"time": "txy(:, 1)", "x": "txy(:, 2)", "y": "txy(:, 3)"},
        {"time": "leds", "xy": "leds", "columns": [4, 5]},
        {"xy": "xy", "rate": 25},
    ],
)
def test_positions_may_be_the_columns_of_a_matrix(keys):
    savemat("p.mat", {"txy": ROWS, "xy": XY, "leds": np.hstack([ROWS / [1, 2, 2], XY])})
    assert_same(read(position={"file": "p.mat", "units_per_metre": 1, **keys}))


def test_a_column_of_times_is_not_taken_for_x():
    savemat("p.mat", {"txy": ROWS})
    with pytest.raises(NeuromodelError, match="only grows"):
        read(position={"file": "p.mat", "units_per_metre": 10, "xy": "txy", "rate": 25})


def test_trodes_clock_may_start_again():
    first = 2**32 - 300_000
    header = b"clockrate: 30000\nFields: <time uint32><xloc uint16><yloc uint16>\n<End settings>\n"
    records = np.rec.fromarrays(
        [(first + np.round(TIMES * 30_000)) % 2**32, *PIXELS.T], formats="<u4,<u2,<u2"
    )
    Path("s.videoPositionTracking").write_bytes(header + records.tobytes())
    position = {"file": "s.videoPositionTracking", "units_per_metre": 100, "offset": -first / 30_000}
    np.testing.assert_allclose(read(position=position).tracking.times, TIMES, atol=1e-9)


def test_pynapples_columns_go_by_name():
    nap = pytest.importorskip("pynapple")
    units = nap.TsGroup({index: nap.Ts(train) for index, train in enumerate(TRAINS)})
    frame = nap.TsdFrame(TIMES, np.column_stack([XY[:, ::-1], TIMES]), columns=["y", "x", "speed"])
    assert_same(from_pynapple(units, frame, units_per_metre=1))
    frame.save("p.npz")
    assert_same(
        read(position={"file": "p.npz", "time": "t", "xy": "d", "units_per_metre": 1, "columns": [2, 1]})
    )
