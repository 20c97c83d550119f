"""The gates, time that was not observed, and that every setting does something."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pydantic import BaseModel

from neuromodel import NeuromodelError, find_replay
from neuromodel._util.spans import difference, within
from neuromodel.measures.replay.candidates import find_candidates
from neuromodel.measures.replay.cells import held_out, mapped
from neuromodel.measures.replay.output import summary
from neuromodel.measures.replay.planted import found_among
from neuromodel.measures.replay.planted_maze import T_MAZE, plant_maze
from neuromodel.settings.analysis import Analysis
from neuromodel.studies.analysis import rhythms
from neuromodel.studies.analysis.checks_replay import NO_GATE

QUICK = {"shuffles": 100, "surrogates": 20, "bin_size": 0.05}


@cache
def maze():
    """Twelve replays. The first eight have a ripple, and the last two lie in theta."""
    rng = np.random.default_rng(0)
    made = plant_maze(T_MAZE, 12, rng, cells=60, spikes=80, duration=100, **QUICK)
    lfp = rhythms.with_theta(rhythms.pink_noise(140, rng), np.array([[0, 100], [130, 140]]))
    lfp = rhythms.with_traces(lfp, [rhythms.ripple_trace(160)], made.events[:8].mean(axis=1), 10)
    return made, lfp


def changed(recording, **changes):
    return replace(recording, analysis=Analysis.model_validate(QUICK | changes))


def unobserved(recording, gap, cells=None):
    """With no record of these cells, or of any, during the gap."""
    spikes = recording.spikes
    kept = ~within(spikes.times, np.array([gap])) | (cells is not None and ~np.isin(spikes.cells, cells))
    spans = difference(spikes.observed, gap)
    marks = {"observed": spans} if cells is None else {"valid": dict.fromkeys(cells, spans)}
    return replace(
        recording, spikes=replace(spikes, times=spikes.times[kept], cells=spikes.cells[kept], **marks)
    )


def test_windows_of_running_are_never_replay_and_a_note_says_why():
    session = rhythms.theta_session(np.random.default_rng(0), sweep=0.5, cells=300, seconds=100)
    given = replace(session, events=np.arange(10, 90, 2)[:, None] + [0, 0.12], lfp=None)
    assert find_replay(changed(given, **NO_GATE)).is_replay.sum() >= 4
    for recording, reason in (
        (changed(given), "running"),
        (changed(given, still_speed=1), "theta"),
        (changed(replace(given, lfp=session.lfp), still_speed=1), "theta"),
    ):
        found = find_candidates(recording)
        count = (found.rejected["reason"] == reason).sum()
        assert not found.bursts
        assert count >= 30
        assert any(f"{count} in {reason}" in note for note in found.notes)


def test_a_given_event_needs_a_known_speed_and_a_record_of_spikes():
    recording = maze()[0].recording
    blind = replace(recording, tracked=difference(recording.tracked, [20, 25]))
    given = replace(unobserved(blind, [40, 45]), events=np.array([[22, 22.2], [42, 42.2]]))
    assert find_candidates(given).rejected["reason"].tolist() == ["untracked", "unobserved"]


def test_with_an_lfp_a_burst_needs_a_ripple_and_no_theta():
    made, lfp = maze()
    found = find_replay(replace(made.recording, lfp=lfp))
    assert found_among(made.events[:8], found.spans[found.is_replay]) == len(found.events) == 8
    assert summary(found)["n_ripples"] == found.epochs["ripples"].sum() == len(found.ripples)
    assert found_among(made.events, found.ripples.spans) == 8
    assert summary(found)["rejected"] == {"no ripple": 2, "theta": 2}
    bursts = find_replay(changed(found.recording, candidates="bursts"))
    assert bursts.events["ripple"].tolist() == [True] * 8 + [False] * 2
    ripples = find_candidates(changed(found.recording, candidates="ripples")).spans
    assert len(ripples) == 8
    assert np.isin(ripples, found.ripples.spans).all()
    with pytest.raises(NeuromodelError, match="no LFP"):
        find_candidates(changed(made.recording, candidates="ripples"))


def test_bursts_stand_where_the_lfp_has_a_gap():
    made, lfp = maze()
    found = find_candidates(replace(made.recording, lfp=replace(lfp, valid=np.array([[0, 123.0]]))))
    assert found_among(made.events, found.spans) == 12


@pytest.mark.parametrize("cells", [None, range(0, 60, 2)])
def test_time_that_was_not_observed_lowers_no_rate(cells):
    whole = find_candidates(maze()[0].recording)
    part = find_candidates(unobserved(whole.recording, [25, 75], cells))
    again = mapped(part.recording, part.motion, part.recording.spikes).maps
    ratios = again.peaks / mapped(whole.recording, whole.motion, whole.recording.spikes).maps.peaks
    assert np.median(ratios[::2]) == pytest.approx(1, abs=0.15)
    quality = held_out(part.recording, part.motion, part.cells)
    assert quality.running == pytest.approx(100 if cells else 50, abs=1)
    assert not quality.faults


def test_events_are_found_and_shuffled_among_the_cells_that_were_observed():
    made = maze()[0]
    found = find_replay(unobserved(made.recording, [118, 140], range(0, 60, 2)))
    assert found_among(made.events, found.spans) == len(found.bursts) == 12
    ids = found.cells.spikes.population.cells["id"]
    assert found.bursts[0].observed is None
    assert ids[found.bursts[-1].observed].tolist() == ids[ids % 2 == 1].tolist()
    assert found.is_replay[6:].sum() >= 4


CHANGES = {
    **{"bin_size": 0.08, "smoothing": 0.08, "running_speed": 0.3, "still_speed": 1, "least_peak": 7},
    **{"most_rate": 0.6, "least_information": 2.5, "most_cells": 30, "burst_threshold": 8, "shortest": 0.21},
    **{"longest": 0.1, "longest_dip": 0.5, "least_cells": 25, "candidates": "bursts", "shuffles": 150},
    **{"surrogates": 30, "alpha": 0.2, "least_spread": 1, "least_travel": 2, "line_reach": 0.3},
    **{"largest_jump": 0.05, "least_steps": 100, "least_distance": 3, "seed": 1},
    **{"ripples.band": (200, 300), "ripples.smoothing": 0.03, "ripples.threshold": 20},
    **{"ripples.shortest": 0.2, "ripples.longest": 0.05},
    **{"theta.band": (10, 14), "theta.ratio": 100, "theta.shortest": 30},
    **{"kinds.step": 0.005, "kinds.persistence": 0.5, "kinds.movement": 0.2, "kinds.certainty": 0.999},
}
ELSEWHERE = {"goal_radius", "model_time", "room", "theta.spike_ratio"}
"""Two for `compare`, one for the reader of runs, and one that the test of running's windows changes."""


def results(**changes):
    made, lfp = maze()
    # A second burst shortly after the first, for a dip to join.
    spikes, start = made.recording.spikes, made.events[0, 0]
    times = np.where(np.abs(spikes.times - start - 0.15) < 0.05, spikes.times + 0.15, spikes.times)
    spikes = replace(spikes, times=np.sort(times), cells=spikes.cells[np.argsort(times)])
    found = find_replay(changed(replace(made.recording, lfp=lfp, spikes=spikes), **changes))
    return found.events.to_csv(), found.rejected.to_csv(), found.ripples.table().to_csv(), repr(found.counts)


unchanged = cache(results)


def test_no_setting_is_left_untried():
    keys = set()
    for name, value in Analysis():
        keys |= {f"{name}.{key}" for key, _ in value} if isinstance(value, BaseModel) else {name}
    assert keys == set(CHANGES) | ELSEWHERE


@pytest.mark.parametrize("key", CHANGES)
def test_each_setting_changes_the_result(key):
    table, _, name = key.rpartition(".")
    assert results(**{table: {name: CHANGES[key]}} if table else {name: CHANGES[key]}) != unchanged()


def test_a_setting_that_a_session_gives_no_use_is_named():
    made = maze()[0]
    given = replace(made.recording, events=made.events, graph=None)
    changes = {"burst_threshold": 2, "line_reach": 0.3, "ripples": {"threshold": 5}}
    notes = [note for note in find_candidates(changed(given, **changes)).notes if "no effect" in note]
    assert [note.split("'")[1] for note in notes] == ["burst_threshold", "ripples", "line_reach"]
    assert not any("no effect" in note for note in find_candidates(given).notes)
    assert not find_candidates(changed(given, longest=0.1)).bursts
