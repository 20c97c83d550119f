import json
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from neuromodel._util.errors import NeuromodelError
from neuromodel.io.readers import from_arrays
from neuromodel.measures.replay.candidates import find_candidates
from neuromodel.measures.replay.detection import find_replay
from neuromodel.measures.replay.events_file import read_events
from neuromodel.measures.replay.output import as_text, save_events, summary
from neuromodel.measures.replay.planted import bumps, found_among, plant, poisson, scatter, stay, trains
from neuromodel.planners.momentum import momentum
from neuromodel.studies.analysis.checks_replay import drawn_by_rare, early
from neuromodel.world.arena import Arena
from neuromodel.world.foraging import forage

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


def test_an_event_that_barely_moves_is_no_replay_however_orderly():
    def creeping(request, rng):
        return np.linspace([0.4, 0.5], [0.55, 0.5], 21)

    events = find_replay(plant(creeping, 10, np.random.default_rng(0), spikes=400, **QUICK).recording).events
    assert (events[["p_order", "p_identity"]] <= 0.05).all(axis=1).sum() >= 8
    assert not events["replay"].any()


def test_results_are_the_same_on_any_number_of_cores(straight, monkeypatch):
    for count in (1, 3):
        monkeypatch.setattr("neuromodel.measures.replay.detection.cores", lambda count=count: count)
        again = find_replay(straight.recording)
        pd.testing.assert_frame_equal(again.events, straight.events, check_exact=True)
        assert again.counts == straight.counts


@pytest.mark.parametrize("offset", [0.5, -1.3, 17])
def test_a_wrong_clock_is_unfit_and_its_offset_is_named(straight, offset):
    assert not straight.clock.wrong
    verdict = find_replay(early(straight.recording, offset)).quality.verdict
    assert verdict.startswith("Unfit")
    assert float(re.search(r"adding (\S+) s", verdict)[1]) == pytest.approx(offset, abs=0.15)


def test_the_offset_is_named_even_if_it_leaves_no_place_cell(straight):
    strict = straight.recording.analysis.model_copy(update={"least_information": 1.5})
    with pytest.raises(NeuromodelError, match=r"adding (39\.9|40\.[01])"):
        find_replay(replace(early(straight.recording, 40), analysis=strict))


def test_rarely_visited_bins_draw_no_more_than_their_share():
    found = find_candidates(plant(scatter, 100, np.random.default_rng(0), spikes=30, duration=200).recording)
    assert drawn_by_rare(found) <= 0.1 < drawn_by_rare(found, flat=True)


def test_grid_cells_alone_get_maps_and_gridness(tmp_path):
    rng = np.random.default_rng(0)
    route, angles = forage(Arena(), 400, rng), np.radians([0, 60, 120])
    waves = 4 * np.pi / (np.sqrt(3) * 0.35) * np.array([np.cos(angles), np.sin(angles)])
    rates = np.exp(np.cos((route.positions[:, None] - rng.random((4, 2))) @ waves).sum(axis=2))
    cells = trains([poisson(route.times, rates, rng)])
    found = find_replay(
        from_arrays(cells, route.times, route.positions, units_per_metre=1, grid=(0, 1, 2, 3))
    )
    assert "gridness" in found.quality.verdict
    assert "clock" not in as_text(found)
    save_events(found, tmp_path / "events.h5")
    assert (read_events(tmp_path / "events.h5").cells["gridness"] > 0.8).tolist() == [True] * 4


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
