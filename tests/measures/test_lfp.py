"""Ripples, theta and sleep, on signals with planted rhythms."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.spans import always, difference, never, total, within
from neuromodel.measures.lfp.filters import band_pass, blockwise
from neuromodel.measures.lfp.gate import theta_gate
from neuromodel.measures.lfp.locking import theta_locking
from neuromodel.measures.lfp.ripples import find_ripples, ripple_band, ripple_fault
from neuromodel.measures.lfp.sleep import sleep_states
from neuromodel.measures.lfp.theta import theta_rhythm
from neuromodel.settings.signals import RippleSettings
from neuromodel.studies.analysis.rhythms import (
    as_spikes,
    pink_noise,
    ripple_trace,
    theta_phase,
    theta_session,
    with_delta,
    with_theta,
    with_traces,
)

TIMES = np.arange(3.0, 98, 2)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def rippling(rng, rate=1250, width=0.02):
    return with_traces(pink_noise(100, rng, rate), [ripple_trace(160, width)], TIMES, 8)


@pytest.fixture(scope="module")
def session():
    return theta_session(np.random.default_rng(1), sweep=0, seconds=100)


@pytest.mark.parametrize("rate", [600, 1000, 1017.25, 2500])
def test_ripples_are_found_at_any_rate_and_on_any_clock(rate, rng):
    lfp = rippling(rng, rate)
    found = find_ripples(replace(lfp, samples=1e-5 * lfp.samples + 1e-3, start=1.7e9), always())
    planted = found.strength > 8
    assert found.peaks[planted] - 1.7e9 == pytest.approx(TIMES, abs=0.02)
    assert np.median(found.frequency[planted]) == pytest.approx(160, abs=2)
    assert len(found.table()) <= len(TIMES) + 5


def test_a_longer_ripple_has_a_longer_duration(rng):
    short, long = (np.median(find_ripples(rippling(rng, width=w), always()).duration) for w in (0.01, 0.03))
    assert short + 0.04 < long < 0.2


def test_only_stillness_with_a_signal_is_searched(rng):
    lfp = rippling(rng)
    gap = within(lfp.times, np.array([[20, 60.0]]))[:, None]
    broken = replace(lfp, samples=np.where(gap, 0, lfp.samples + 500), valid=np.array([[0, 20], [60, 100.0]]))
    found = find_ripples(broken, np.array([[10, 90.0]]))
    assert total(found.searched) == 40
    assert within(found.peaks, found.searched).all()
    assert 20 <= len(found) <= 22
    assert not len(find_ripples(lfp, never()).table())


def test_blank_stretches_and_clicks_are_no_ripples(rng):
    lfp = pink_noise(100, rng)
    lfp.samples[:75_000] = 0
    lfp.samples[76_000::2500] += 300
    found = find_ripples(lfp, always())
    assert len(found) <= 3
    assert found.artefacts >= 20


def test_channels_are_pooled(rng):
    lfp = rippling(rng)
    both = replace(lfp, samples=np.hstack([pink_noise(100, rng).samples, lfp.samples]))
    assert within(TIMES, find_ripples(both, always()).spans).all()


def test_a_slow_or_flat_lfp_says_why_it_has_no_ripples(rng):
    lfp = pink_noise(10, rng)
    assert ripple_fault(lfp, RippleSettings()) is None
    assert "flat" in ripple_fault(replace(lfp, samples=0 * lfp.samples), RippleSettings())
    with pytest.raises(NeuromodelError, match="250 samples a second, too few"):
        find_ripples(replace(lfp, rate=250), always())
    with pytest.raises(ValidationError, match="upper edge"):
        RippleSettings(band=(250, 100))


def test_a_missing_package_is_named(rng, monkeypatch):
    monkeypatch.setitem(sys.modules, "ripple_detection.detectors", None)
    with pytest.raises(NeuromodelError, match=r"neuromodel\[recordings\]"):
        find_ripples(pink_noise(10, rng), always())


def test_blocks_and_snippets_are_filtered_like_the_whole(rng):
    lfp, settings = pink_noise(120, rng), RippleSettings()
    whole = band_pass(lfp.samples, settings.band, lfp.rate)
    blocks = blockwise(lfp, lambda samples: band_pass(samples[:, 0], settings.band, lfp.rate))
    np.testing.assert_allclose(blocks, whole[:, 0], atol=1e-4)
    np.testing.assert_allclose(ripple_band(lfp, 4, 4.2, settings), whole[5000:5250], atol=1e-3)
    assert not len(ripple_band(lfp, 200, 201, settings))


@pytest.mark.parametrize(("source", "shift"), [("lfp", 0), ("spikes", np.pi)])
def test_theta_has_its_frequency_and_phase(source, shift, session):
    theta = theta_rhythm(session if source == "lfp" else replace(session, lfp=None), always())
    assert theta.source == source
    assert theta.frequency == pytest.approx(8, abs=0.4)
    times = np.linspace(1, 99, 1000)
    agreement = np.exp(1j * (theta.phase(times) - theta_phase(times) - shift)).mean()
    assert abs(agreement) > 0.7
    assert np.angle(agreement) == pytest.approx(0, abs=0.1)
    assert np.isnan(theta.phase(np.array([-5.0, 105]))).all()


def test_with_no_rhythm_there_is_no_gate_and_no_sleep(rng):
    recording = replace(theta_session(rng, depth=0, sweep=0, seconds=100), lfp=pink_noise(100, rng))
    gate = theta_gate(recording, np.array([[0, 50.0]]), np.array([[50, 100.0]]))
    assert (gate.source, len(gate.spans)) == ("none", 0)
    assert "speed alone" in gate.note
    assert not sleep_states(recording, always(), gate)
    assert sleep_states(replace(recording, states={"rem": always()}), always(), gate).keys() == {"rem"}


def test_an_lfp_without_theta_gives_way_to_the_spikes(session, rng):
    gate = theta_gate(replace(session, lfp=pink_noise(100, rng)), np.array([[0, 100.0]]), never())
    assert gate.source == "spikes"
    assert "no theta peak" in gate.note


def test_the_rhythm_of_running_does_not_spill_into_short_pauses(rng):
    recording = theta_session(rng, sweep=0, cells=300, seconds=100)
    pauses, times = np.arange(5.0, 95, 5)[:, None] + [0, 1.5], recording.spikes.times.copy()
    running, paused = difference([0, 100], pauses), within(times, pauses)
    assert within(pauses.mean(axis=1), theta_gate(replace(recording, lfp=None), running, pauses).spans).all()
    times[paused] = times[paused] // 5 * 5 + rng.uniform(0, 1.5, paused.sum())
    quiet = replace(recording, lfp=None, spikes=as_spikes(times, recording.spikes.cells, 300))
    assert within(pauses.mean(axis=1), theta_gate(quiet, running, pauses).spans).mean() < 0.2


def test_a_gap_in_the_lfp_has_no_state(session, rng):
    lfp = replace(with_theta(pink_noise(100, rng), always()), valid=np.array([[0, 60], [80, 100.0]]))
    recording, still = replace(session, lfp=lfp), np.array([[50, 100.0]])
    gate = theta_gate(recording, np.array([[0, 50.0]]), still)
    assert total(gate.spans) == pytest.approx(80, abs=1)
    assert "For 20 s" in gate.note
    assert total(sleep_states(recording, still, gate)["wake"]) == 80


@pytest.mark.parametrize(("moving", "asleep"), [(0.05, True), (0.4, False)])
def test_an_animal_that_goes_in_stops_and_starts_is_awake(moving, asleep, session, rng):
    running, still = np.array([[0, 30.0]]), np.arange(30.0, 100)[:, None] + [moving, 1]
    lfp = with_delta(with_theta(pink_noise(100, rng), running), np.array([[30, 100.0]]), rng)
    recording = replace(session, lfp=lfp)
    states = sleep_states(recording, still, theta_gate(recording, running, still))
    assert (total(states["nrem"]) > 60) == asleep


def test_a_cell_is_not_locked_to_a_rhythm_by_its_own_spikes(session, rng):
    extra = rng.uniform(0, 100, 3000)
    spikes = as_spikes(
        np.append(session.spikes.times, extra), np.append(session.spikes.cells, [60] * 3000), 61
    )
    theta = theta_rhythm(replace(session, spikes=spikes, lfp=None), always())
    fair, circular = (
        theta_locking(spikes, phases, always())
        for phases in (theta.spike_phases(spikes), theta.phase(spikes.times))
    )
    assert circular.p[60] < 1e-6 < 0.05 < fair.p[60]
    assert np.nanmedian(fair.p[:60]) < 0.05
