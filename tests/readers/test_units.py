"""Units are told apart, labelled and selected as their files mean them to be."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from neuromodel import NeuromodelError

from .lab import SPIKES, TIMES, TRAINS, UNITS, XY, assert_same, phy, read, save_mat73

SORTER = "cluster_id\tKSLabel\n2\tgood\n3\tgood\n4\tmua\n9\tgood\n"


def labels(recording):
    return recording.spikes.population.cells["label"].tolist()


@pytest.mark.parametrize(
    ("files", "groups", "kept"),
    [
        (
            {"info.tsv": "cluster_id\tKSLabel\tgroup\n2\tmua\tgood\n3\tmua\tgood\n4\tgood\t\n9\t\tnoise\n"},
            None,
            "23",
        ),
        ({"info.tsv": "id\tKSLabel\tgroup\n2\tgood\t\n3\tmua\t\n4\tgood\t\n9\tmua\t\n"}, None, "24"),
        (
            {"groups.csv": "cluster_id\tgroup\n2\tgood\n3\tmua\n4\tunsorted\n9\tnoise\n"},
            ["good", "mua"],
            "23",
        ),
        ({"group.tsv": SORTER}, None, "239"),
        ({"group.tsv": "cluster_id\tgroup\n2\tunsorted\n", "KSLabel.tsv": SORTER}, None, "239"),
        ({"group.tsv": "cluster_id\tgroup\n2\tunsorted\n", "KSLabel.tsv": SORTER}, "unsorted", "2349"),
        ({"group.tsv": "cluster_id\tgroup\n", "KSLabel.tsv": SORTER}, None, "239"),
        ({"group.tsv": SORTER, "info.tsv": "cluster_id\tgroup\n4\tgood\n"}, None, "4"),
        ({"group.tsv": "cluster_id\tgroup\r\n2\tgood\r\n9\tnoise\r\n", "KSLabel.tsv": SORTER}, None, "2"),
        ({"group.tsv": "cluster_id\tgroup\n2\tgood\n9\tnoise\n"}, ["good", "unsorted"], "234"),
    ],
)
def test_every_label_file_of_phy_and_kilosort_is_read(files, groups, kept):
    spikes = phy()["spikes"] | ({"groups": groups} if groups else {})
    Path("phy/cluster_group.tsv").unlink()
    for name, text in files.items():
        Path(f"phy/cluster_{name}").write_bytes(text.encode())
    assert labels(read(spikes=spikes)) == list(kept)


def test_phys_parameters_may_hold_a_path_in_another_encoding():
    description = phy()
    Path("phy/params.py").write_bytes("dat_path = 'C:/Jürgen/a.bin'\nsample_rate = 2e4\n".encode("cp1252"))
    assert_same(read(**description))


def test_two_probes_are_labelled_by_their_folders():
    for probe in ("imec0", "imec1"):
        phy()
        Path(probe).mkdir()
        Path("phy").rename(f"{probe}/ks")
    with pytest.raises(NeuromodelError, match="the same spikes"):
        read(spikes={"file": "imec?/ks"})
    np.save(times := "imec1/ks/spike_times.npy", np.load(times) + 7)
    recording = read(spikes={"file": "imec?/ks"})
    assert labels(recording) == [f"imec{probe}/ks.{unit}" for probe in (0, 1) for unit in (2, 3, 4)]
    assert recording.spikes.population.cells["group"].tolist() == 3 * ["imec0/ks"] + 3 * ["imec1/ks"]


def test_files_that_continue_one_another_are_not_taken_for_different_cells():
    for name, part in pd.read_csv("spikes.csv").groupby(SPIKES > 10):
        part.to_csv(f"part{name}.csv", index=False)
    with pytest.raises(NeuromodelError, match="follow one another"):
        read(spikes={"file": "part*.csv"})


@pytest.mark.parametrize("site", ["tetrode", "Shank", "probe_id", "TT"])
def test_numbers_that_recur_on_each_tetrode_are_different_units(site):
    columns = {site: UNITS // 4, "cluster": UNITS % 2, "time": SPIKES}
    pd.DataFrame(columns).to_csv("spikes.csv", index=False)
    np.savez("s.npz", **{name.lower(): column for name, column in columns.items()})
    for spikes in ({"file": "spikes.csv"}, {"file": "s.npz", "times": "time", "units": "cluster"}):
        assert_same(recording := read(spikes=spikes))
        assert labels(recording) == ["0.0", "0.1", "1.0"]
        assert recording.spikes.population.cells["group"].tolist() == ["0", "0", "1"]


def test_a_unit_on_several_channels_is_a_question():
    pd.DataFrame({"channel": UNITS // 4, "unit": UNITS % 2, "time": SPIKES}).to_csv("spikes.csv", index=False)
    with pytest.raises(NeuromodelError, match="several values of 'channel'"):
        read()
    assert_same(read(spikes={"file": "spikes.csv", "units": ["channel", "unit"]}))
    assert labels(read(spikes={"file": "spikes.csv", "units": ["unit"]})) == ["0", "1"]


@pytest.mark.parametrize(
    "names", [["NA", "None", "nan"], ["01", "1", "1.0"], ["1.1", "1.10", "2.0"], ["False", "Total", "null"]]
)
def test_a_label_is_text_whatever_it_spells(names):
    pd.DataFrame({"unit": np.array(names)[UNITS - 2], "time": SPIKES}).to_csv("spikes.csv", index=False)
    assert_same(recording := read())
    assert labels(recording) == names


def test_a_table_may_hold_verdicts():
    pd.read_csv("spikes.csv").assign(quality=np.where(UNITS == 3, "noise", "good")).to_csv("spikes.csv")
    assert labels(read()) == ["2", "4"]
    with pytest.raises(NeuromodelError, match="Did you mean 'good'"):
        read(spikes={"file": "spikes.csv", "groups": "godo"})


@pytest.mark.parametrize("save", [save_mat73, lambda name, **variables: savemat(name, variables)])
@pytest.mark.parametrize("field", ["", ".t"])
def test_a_cell_of_two_dimensions_is_labelled_by_row_and_column(save, field):
    cells = np.empty((2, 3), object)
    for row, column in np.ndindex(2, 3):
        train = TRAINS[column] + 0.01 * row
        cells[row, column] = {"t": train} if field else train
    save("s.mat", S=cells)
    recording = read(spikes={"file": "s.mat", "times": f"S{field}"})
    assert labels(recording) == ["1.1", "1.2", "1.3", "2.1", "2.2", "2.3"]
    np.testing.assert_allclose(recording.spikes.select(np.array([3])).times, TRAINS[0] + 0.01)


def test_a_struct_array_of_two_dimensions_loses_no_unit():
    savemat("s.mat", {"S": np.array([[(TRAINS[0],), (TRAINS[1],)], [(TRAINS[2],), ([],)]], [("t", object)])})
    assert_same(read(spikes={"file": "s.mat", "times": "S.t"}))


def test_each_unit_may_have_a_file_of_its_own():
    for index, train in enumerate(TRAINS):
        savemat(f"T1C{index}.mat", {"cellTS": train})
    assert_same(recording := read(spikes={"file": "T*.mat", "times": "cellTS"}))
    assert labels(recording) == ["T1C0", "T1C1", "T1C2"]
    with pytest.raises(NeuromodelError, match="holds one spike train"):
        read(spikes={"file": "T1C0.mat", "times": "cellTS"})


@pytest.mark.parametrize(
    "keys",
    [{"times": "m"}, {"times": "m(:, 2)", "units": "m(:,1)"}, {"times": "m[:, 1]", "units": "m[:, 0]"}],
)
def test_spikes_may_be_the_columns_of_a_matrix(keys):
    savemat("s.mat", {"m": np.column_stack([UNITS, np.round(1000 * SPIKES)])})
    assert_same(read(spikes={"file": "s.mat", "rate": 1000, **keys}))


@pytest.mark.parametrize(
    ("ending", "kind", "start"), [("t64", ">u8", 1.6e9), ("t", ">u8", 1.6e9), ("t32", ">u4", 0)]
)
def test_mclust_counts_in_the_bits_that_its_ending_says(ending, kind, start):
    for index, train in enumerate(TRAINS):
        ticks = np.round((start + train) * 1e4).astype(kind)
        Path(f"TT{index}.{ending}").write_bytes(b"%%ENDHEADER\n" + ticks.tobytes())
    pd.DataFrame({"time": start + TIMES, "x": XY[:, 0], "y": XY[:, 1]}).to_csv("position.csv", index=False)
    np.testing.assert_allclose(read(spikes={"file": "TT*"}).spikes.times - start, np.sort(SPIKES), atol=1e-6)
