import numpy as np
import pytest

from neuromodel._util.errors import NeuromodelError
from neuromodel.world.trajectory_files import read_trajectory

CLEAN = "time,x,y\n0,0.1,0.2\n0.5,0.15,0.25\n1,0.2,0.35\n"
POSITIONS = [[0.1, 0.2], [0.15, 0.25], [0.2, 0.35]]


def read(tmp_path, text):
    (tmp_path / "path.csv").write_bytes(text.encode())
    return read_trajectory(tmp_path / "path.csv")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ", ").upper(),
        "Rat 7, day 2\n\n" + CLEAN.replace("\n0.5", "\n,,\n\n0.5") + ",,\n",
        "y,note,time,x\n0.35,c,101,0.2\n0.2,a,100,0.1\n0.25,b,100.5,0.15\n0.25,b,100.5,0.15\n",
        "Time (ms),X [cm],y_cm\n0,10,20\n500,15,25\n1000,20,35\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    path = read(tmp_path, text)
    np.testing.assert_allclose(path.times, [0, 0.5, 1])
    np.testing.assert_allclose(path.positions, POSITIONS)


@pytest.mark.parametrize("lost", ["NaN,NaN", ",", "0,0", "-1,-1"])
def test_lost_frames_are_left_out_and_counted(tmp_path, lost):
    path = read(tmp_path, CLEAN + f"0.52,{lost}\n")
    assert "Dropped 1 lost frames" in path.notes[-1]
    np.testing.assert_allclose(path.positions, POSITIONS)


def test_a_path_may_really_pass_through_the_origin(tmp_path):
    assert len(read(tmp_path, CLEAN + "3,0,0\n").times) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("a,b,c\n1,2,3\n", "no header"),
        ("time,x,y\n", "Only 0 of 0 frames"),
        (CLEAN + "2,left,0.1\n", "line 5: 'x' is 'left'"),
        (CLEAN + "1,0.9,0.9\n", "for time 1"),
        ("time,x,y\n0,10,20\n1,80,90\n", "centimetres"),
        ("time,x (px),y (px)\n0,1,2\n1,2,3\n", "'x' is in 'px'"),
        ("time,x,y,x\n0,1,2,3\n1,2,3,4\n", "2 columns named 'x'"),
        ("time,x,y\n0,0,1,0,2\n1,0,2,0,3\n", "values than headings|do not match"),
        ("time,x,y\n" + "".join(f"{20 * i},0.1,0.2\n" for i in range(200)), "times to seconds"),
    ],
)
def test_an_ambiguous_table_gets_its_cause(tmp_path, text, message):
    with pytest.raises(NeuromodelError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"t": [0, 1]}, "'t' and 'pos'"),
        ({"t": [0, 1, 2], "pos": np.zeros((2, 3))}, r"must be \(3, 2\)"),
        ({"t": [0, 1], "pos": np.array([{}, {}])}, "'t' and 'pos'"),
    ],
)
def test_a_wrong_npz_gets_its_cause(tmp_path, arrays, message):
    np.savez(tmp_path / "path.npz", **arrays)
    with pytest.raises(NeuromodelError, match=message):
        read_trajectory(tmp_path / "path.npz")
