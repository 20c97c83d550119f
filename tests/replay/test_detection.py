import json
import subprocess
import sys
from dataclasses import replace

import h5py
import numpy as np
import pandas as pd
import pytest

from neuromodel._util.errors import NeuromodelError
from neuromodel.io.readers import from_arrays
from neuromodel.measures.replay.detection import find_replay
from neuromodel.measures.replay.output import save_events, summary
from neuromodel.measures.replay.planted import bumps, found_among, plant, poisson, scatter, stay, trains
from neuromodel.planners.momentum import momentum

QUICK = {"shuffles": 100, "surrogates": 20, "bin_size": 0.05}


def eastwards(request, rng):
    return np.linspace([0.1, 0.5], [0.9, 0.5], 21)


@pytest.fixture(scope="module")
def straight():
    return find_replay(plant(eastwards, 20, np.random.default_rng(0), spikes=150, **QUICK).recording)


def test_planted_replay_is_found():
    planted = plant(momentum, 60, np.random.default_rng(1), **QUICK)
    found = find_replay(planted.recording)
    assert found_among(planted.events, found.spans[found.is_replay]) >= 54
    assert found.quality.error < 0.06
    assert not found.quality.faults


@pytest.mark.parametrize(("planner", "clustered"), [(scatter, False), (stay, False), (stay, True)])
def test_bursts_without_order_pass_no_more_often_than_alpha(planner, clustered):
    planted = plant(planner, 300, np.random.default_rng(2), clustered=clustered, **QUICK)
    count = find_replay(replace(planted.recording, events=planted.events)).counts["replay"]
    assert count.candidates > 250
    assert count.found / count.candidates <= 0.07


def test_an_events_measures_are_those_planted(straight):
    typical = straight.events.median(numeric_only=True)
    assert typical["speed_m_per_s"] == pytest.approx(4, rel=0.2)
    # Window centres span 180 of the 200 ms.
    assert typical["distance_m"] == pytest.approx(0.8 * 180 / 200, rel=0.15)
    assert typical["duration_s"] == pytest.approx(0.2, rel=0.15)
    assert typical[["direction_rad", "start_x_m", "start_y_m"]].tolist() == pytest.approx(
        [0, 0.14, 0.5], abs=0.1
    )
    assert straight.counts["trajectory"].found >= 18
    assert straight.counts["trajectory"].false_positive_rate.value <= 0.05


def test_a_sequence_is_found_along_its_own_track_only():
    rng, times = np.random.default_rng(3), np.arange(0, 200, 0.02)
    along = np.abs(times * 0.4 % 8 - 4) - 2
    places = np.column_stack([np.maximum(along, 0), np.maximum(-along, 0)]) + 0.1
    centres = np.linspace(-2, 2, 80)
    running = poisson(times, 15 * bumps(along[:, None], centres[:, None], 0.08), rng)
    sweeps = [(start + np.linspace(0, 0.15, 38), np.arange(42, 80)) for start in range(202, 230, 3)]
    tracks = {"east": [[0.1, 0.1], [2.1, 0.1]], "north": [[0.1, 0.1], [0.1, 2.1]]}
    context = {"world": {"tracks": tracks}, "epochs": {"rest": [[200, 231]]}, "analysis": QUICK}
    found = find_replay(from_arrays(trains([running, *sweeps]), times, places, units_per_metre=1, **context))
    assert found.counts["replay_east"].found == 10
    assert found.counts["replay_north"].found <= 2
    assert found.events["score_east"].min() > 0.9


def test_spikes_on_a_wrong_clock_are_called_unfit(straight):
    recording = straight.recording
    late = replace(recording, spikes=replace(recording.spikes, times=recording.spikes.times + 17))
    assert "Unfit" in find_replay(late).quality.verdict


def test_events_are_saved_and_nothing_is_overwritten(straight, tmp_path):
    save_events(straight, tmp_path / "events.h5")
    with h5py.File(tmp_path / "events.h5") as file:
        np.testing.assert_allclose(file["events/start_s"], pd.read_csv(tmp_path / "events.csv")["start_s"])
        assert file["events/speed_m_per_s"].attrs["unit"] == "m/s"
        assert len(file["cells/label"]) == len(file["maps/rate_hz"]) == straight.quality.cells
        assert np.unique(file["paths/event"]).tolist() == list(range(20))
    (tmp_path / "events.h5").unlink()
    with pytest.raises(NeuromodelError, match=r"events\.csv already exists"):
        save_events(straight, tmp_path / "events.h5")


def test_a_session_with_no_candidate_has_no_rate(straight, tmp_path):
    found = find_replay(replace(straight.recording, events=np.zeros((0, 2))))
    save_events(found, tmp_path / "events.h5")
    assert json.loads(json.dumps(summary(found), allow_nan=False))["false_positive_rate"] is None


def test_the_command_prints_json_and_needs_no_brian2(straight, tmp_path):
    spikes, tracking = straight.recording.spikes, straight.recording.tracking
    pd.DataFrame({"unit": spikes.cells, "time": spikes.times}).to_csv(tmp_path / "spikes.csv")
    pd.DataFrame(tracking.positions, tracking.times, ["x", "y"]).to_csv(
        tmp_path / "position.csv", index_label="time"
    )
    script = (
        "import sys, typer; sys.modules['brian2'] = None\n"
        "from neuromodel.cli.recordings import replay; typer.run(replay)"
    )
    changes = [f"--set={key}={value}" for key, value in QUICK.items()]
    line = [sys.executable, "-c", script, ".", "-o", "events.h5", "--json", *changes]
    result = json.loads(subprocess.run(line, cwd=tmp_path, stdout=subprocess.PIPE, check=True).stdout)
    assert result["n_replays"] == straight.counts["replay"].found
    assert result["decoding_error_m"] == pytest.approx(straight.quality.error)
