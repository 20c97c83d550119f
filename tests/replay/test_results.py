"""Epochs, animals and the events file."""

import json
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

from neuromodel import NeuromodelError, find_replay, save_events
from neuromodel.measures.replay.animals import across_animals
from neuromodel.measures.replay.epochs import more_replay
from neuromodel.measures.replay.events_file import read_events
from neuromodel.measures.replay.output import as_text, summary
from neuromodel.measures.replay.planted_maze import T_MAZE, plant_maze
from neuromodel.studies.analysis import rhythms

QUICK = {"shuffles": 100, "surrogates": 100, "bin_size": 0.05}


@pytest.fixture(scope="module")
def found():
    """Twenty events with their cells mixed up, in the baseline, and then twenty replays."""
    rng = np.random.default_rng(0)
    made = plant_maze(T_MAZE, 40, rng, duration=200, **QUICK)
    spikes = made.recording.spikes
    cells, early = spikes.cells.copy(), (spikes.times > 200) & (spikes.times < 260)
    cells[early] = rng.permutation(cells[early])
    epochs = {"task": [[0, 200]], "<pre>": [[200, 260]], "after": [[260, 320]]}
    return find_replay(
        replace(
            made.recording,
            spikes=replace(spikes, cells=cells),
            events=np.vstack([[[50, 50.2]], made.events]),
            epochs={name: np.array(spans, float) for name, spans in epochs.items()},
            baseline="<pre>",
            lfp=rhythms.pink_noise(320, rng),
        )
    )


def test_each_epoch_has_its_counts_rates_and_test(found):
    epochs = found.epochs.set_index("epoch")
    assert epochs["candidates"].tolist() == [0, 20, 20]
    assert found.events["epoch"].tolist() == ["<pre>"] * 20 + ["after"] * 20
    assert epochs.loc["<pre>", "replays"] <= 2
    assert epochs.loc["after", "replay_rate_hz"] == pytest.approx(20 / 60, rel=0.1)
    assert epochs.loc["after", "p_baseline"] < 1e-5
    assert epochs["p_baseline"].isna().tolist() == [True, True, False]
    assert "for more than in '<pre>'" in as_text(found)


def events_of(*groups):
    rows = [(cells, index < replays) for cells, replays, count in groups for index in range(count)]
    return pd.DataFrame(rows, columns=["spikes", "replay"])


def test_epochs_are_compared_among_events_of_like_size():
    expected = fisher_exact([[12, 38], [5, 75]], alternative="greater").pvalue
    assert more_replay(events_of((9, 12, 50)), events_of((9, 5, 80))) == pytest.approx(expected)
    # Large events pass ten times as often in both, and one epoch merely has more of them.
    assert more_replay(events_of((6, 1, 50), (30, 40, 200)), events_of((6, 4, 200), (30, 10, 50))) > 0.4


def session(animal, before, after, candidates=100, fit=True):
    counts = {"pre": round(before * candidates), "post": round(after * candidates)}
    rows = [
        {"epoch": name, "candidates": candidates, "replays": count, "false_positive_rate": 0.02}
        for name, count in counts.items()
    ]
    whole = {"n_candidates": 2 * candidates, "n_replays": sum(counts.values()), "false_positive_rate": 0.02}
    about = {"name": f"{animal} day", "animal": animal, "fit": fit, "decoding_error_m": 0.05}
    return about | whole | {"baseline": "pre", "epochs": rows}


def test_each_animal_counts_once_however_many_sessions_and_events_it_has():
    few = [session("a", 0.02, 0.12), session("b", 0.04, 0.18), session("c", 0.02, 0.14)]
    many = [*few, *[session("a", 0.02, 0.12, 10_000)] * 5, session("d", 0, 1, fit=False)]
    first, second = (across_animals(own).epochs.set_index("epoch").loc["post"] for own in (few, many))
    pd.testing.assert_series_equal(first, second)
    assert first[["animals", "over_baseline"]].tolist() == pytest.approx([3, 0.12])
    assert first["over_baseline_low"] == pytest.approx(0.12 - 4.303 * 0.02 / np.sqrt(3), abs=1e-4)
    assert "Left out as unfit: d day" in str(across_animals(many))
    alone = across_animals([session("a", 0.02, 0.12), session("a", 0.02, 0.2)])
    assert json.loads(json.dumps(alone.summary(), allow_nan=False))["epochs"][-1]["share_low"] is None
    assert "0 fit sessions" in str(across_animals(many[-1:]))


@pytest.mark.parametrize("graph", [T_MAZE, None])
def test_the_file_holds_what_each_event_was_judged_on(found, graph, tmp_path):
    found = found if graph else find_replay(replace(found.recording, graph=None))
    save_events(found, tmp_path / "events.h5")
    file, event = read_events(tmp_path / "events.h5"), int(found.events["score"].idxmax())
    pd.testing.assert_frame_equal(file.events, found.events)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "events.csv")["score"], found.events["score"])
    assert file.summary == json.loads(json.dumps(summary(found)))
    assert file.rejected["reason"].tolist() == ["running"]
    row, (edges, posterior), fit = file.events.loc[event], file.posterior(event), file.fit(event)
    assert edges[[0, -1]].tolist() == [row["start_s"], row["stop_s"]]
    np.testing.assert_allclose(posterior.sum(axis=1), 1, atol=1e-3)
    assert np.median(np.linalg.norm(posterior @ file.space["centre_m"] - fit[["x_m", "y_m"]], axis=1)) < 0.1
    column, null = file.nulls(event)["p_order"]
    assert null[50] < null[95] < row[column]
    spikes = file.spikes(event).query(f"{row['start_s']} <= time_s < {row['stop_s']}")
    assert len(spikes) == row["spikes"]
    ranks = spikes["cell"].map({cell: rank for rank, cell in enumerate(file.cell_order(event))})
    assert ranks.corr(spikes["time_s"]) > 0.6
    times, raw, _ = file.lfp(event)
    np.testing.assert_array_equal(raw, found.recording.lfp.between(times[0], times[-1] + 1e-5).samples[:, 0])
    with h5py.File(tmp_path / "events.h5") as plain:
        assert plain["events/speed_m_per_s"].attrs["unit"] == "m/s"


def test_no_result_replaces_an_earlier_one_unasked_or_an_input_ever(found, tmp_path):
    (given := tmp_path / "ripples.csv").write_text("start,stop")
    with pytest.raises(NeuromodelError, match=r"ripples\.csv already exists"):
        save_events(found, tmp_path / "ripples.h5")
    with pytest.raises(NeuromodelError, match="would replace the input"):
        save_events(
            replace(found, recording=replace(found.recording, files=(given,))), tmp_path / "ripples.h5", True
        )
    assert [file.read_text() for file in tmp_path.iterdir()] == ["start,stop"]


def test_a_file_of_version_1_opens_whole():
    file = read_events(path := Path(__file__).with_name("events-1.h5"))
    with h5py.File(path) as plain:
        assert plain.attrs["format_version"] == 1
        for name, group in plain.items():
            for column, values in group.items():
                stored = values.asstr()[()] if values.dtype == object else values[()]
                np.testing.assert_array_equal(getattr(file, name)[column], stored)
    assert file.summary["n_candidates"] == len(file.events) == 4
    assert (file.posterior(0), file.cell_order(0), file.epochs, file.nulls(0)) == (None, None, None, {})
    assert across_animals([file.summary]).summary()["n_candidates"] == 4


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"format": "neuromodel"}, "not an events file"),
        ({"format": "neuromodel-events", "format_version": 3}, "newer format 3"),
        ({"format": "neuromodel-events", "format_version": 2}, "cannot be read"),
    ],
)
def test_another_kind_of_file_is_refused(attributes, message, tmp_path):
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file.attrs.update(attributes)
    with pytest.raises(NeuromodelError, match=message):
        read_events(tmp_path / "other.h5")
