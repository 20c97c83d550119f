"""format-1.h5 must open in every later release. Never write it again."""

import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import neuromodel as nm
from neuromodel.io.runs.journal import CHUNK, Journal
from neuromodel.report.summary import summarise

VERSION_1 = Path(__file__).with_name("format-1.h5")
MANUAL = Path(__file__).parents[2] / "docs" / "dataset.md"


@pytest.mark.quick
def test_version_1_still_opens():
    run = nm.Run(VERSION_1)
    assert summarise(run)["format_version"] == 1
    assert run.duration == 6.72
    assert len(run.spikes("grid_0").times) == 578
    assert len(run.memory()["weight"]) == 10116
    assert len(run.epochs("replay")) == 3
    assert run.traces("motor").cells.tolist() == [3]
    assert nm.load_experiment(VERSION_1).seed == 21


def test_every_array_is_documented_and_needs_no_plug_in(small_run):
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", MANUAL.read_text(encoding="utf-8")))))
    arrays = {}
    with h5py.File(small_run.path) as file:
        file.visititems(lambda name, node: arrays.update({name: node} if hasattr(node, "dtype") else {}))
        assert set(file.attrs) <= words
        for name, array in arrays.items():
            column = name.rpartition("/")[2]
            assert column.removesuffix("_count") in words, name
            assert array.compression in ("gzip", None)
            assert array.dtype.kind != "f" or "unit" in array.attrs or column == "encoded", name
        assert file["populations/grid_0/spike_times"].compression == "gzip"
        np.testing.assert_allclose(file["truth/replays/start"], small_run.epochs("replay")[:, 0])
        speeds = file["truth/replays/length"][:] / np.diff(small_run.epochs("replay"))[:, 0]
        np.testing.assert_allclose(speeds, 6, rtol=0.15)


def edited(**attributes):
    def edit(path):
        with h5py.File(path, "r+") as file:
            file.attrs.update(attributes)

    return edit


def damage_spikes(path):
    with h5py.File(path) as file:
        offset = file["populations/grid_0/spike_times"].id.get_chunk_info(0).byte_offset
    with path.open("r+b") as file:
        file.seek(offset + 50)
        file.write(bytes(20))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (edited(format_version=2), "newer format version 2"),
        (edited(format="other"), "not a run"),
        (edited(complete=False), "is incomplete"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), "is truncated"),
        (lambda path: path.write_bytes(path.read_bytes()[:2000]), "is truncated"),
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_text("time,x,y"), "not an HDF5 file"),
        (damage_spikes, "is damaged"),
    ],
)
def test_a_bad_file_is_called_what_it_is(tmp_path, spoil, message):
    spoil(path := Path(shutil.copy(VERSION_1, tmp_path)))
    with pytest.raises(nm.NeuromodelError, match=message):
        nm.Run(path).spikes("grid_0")


def test_a_window_reads_only_its_own_chunks(small_run, tmp_path):
    whole = small_run.spikes("grid_0")
    assert len(whole.between(0, 1.0).times) < CHUNK < len(whole.times)
    with h5py.File(path := Path(shutil.copy(small_run.path, tmp_path)), "r+") as file:
        file["populations/grid_0/spike_cells"].id.write_direct_chunk((CHUNK,), b"unreadable")
    window = nm.Run(path).spikes("grid_0", 0.5, 1.0)
    np.testing.assert_array_equal(window.cells, whole.between(0.5, 1.0).cells)
    with pytest.raises(nm.NeuromodelError, match="damaged"):
        nm.Run(path).spikes("grid_0")


def test_a_run_that_was_replaced_is_not_mixed_with_its_successor(small_run, tmp_path):
    run = nm.Run(shutil.copy(VERSION_1, tmp_path / "run.h5"))
    shutil.copy(small_run.path, run.path)
    with pytest.raises(nm.NeuromodelError, match="replaced"):
        run.spikes("grid_0")


@pytest.mark.parametrize("length", [0, 1, CHUNK, 2 * CHUNK + 5])
def test_hdf5_reads_back_what_the_journal_encoded(tmp_path, length):
    rng = np.random.default_rng(0)
    arrays = {
        "spike_times": rng.random(length),
        "cells": rng.integers(99, size=length, dtype=np.int32),
        "wide": rng.random((3, length), np.float32).T,
    }
    with (tmp_path / "journal").open("w+b") as raw, h5py.File(tmp_path / "file.h5", "w") as file:
        journal = Journal(raw)
        for rows in np.array_split(np.arange(length), 7):
            journal.append({name: values[rows] for name, values in arrays.items()})
        journal.copy_to(file)
    with h5py.File(tmp_path / "file.h5") as file:
        for name, values in arrays.items():
            np.testing.assert_array_equal(file[name][:], values, strict=True)
