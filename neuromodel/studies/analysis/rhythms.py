"""Made-up LFPs and spikes, with ripples, theta, sweeps, sleep or reactivation written in or left out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.signal import hilbert, resample
from scipy.signal.windows import tukey

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.spans import always, within
from neuromodel.io.recording import Lfp, Population, Recording, Spikes
from neuromodel.measures.lfp.filters import band_pass
from neuromodel.settings.signals import RippleSettings
from neuromodel.world.arena import Arena
from neuromodel.world.foraging import SAMPLE, forage
from neuromodel.world.trajectory import Trajectory

RATE, THETA, BAND = 1250.0, 8.0, RippleSettings().band
TEMPLATE = 0.16
"""Seconds that a ripple's trace lasts."""
PEAK, WIDTH = 20.0, 0.08
"""The mean rate at a field's centre, Hz, and the field's SD, m."""


def pink_noise(seconds: float, rng: np.random.Generator, rate: float = RATE) -> Lfp:
    """Noise whose power falls as 1/f, scaled to an SD of 1 in the ripple band."""
    frequencies = np.fft.rfftfreq(count := round(seconds * rate), 1 / rate)
    samples = np.fft.irfft(np.fft.rfft(rng.normal(size=count)) / np.sqrt(np.maximum(frequencies, 0.1)), count)
    return Lfp((samples / band_pass(samples, BAND, rate).std()).astype(np.float32)[:, None], rate)


def ripple_trace(frequency: float, width: float = 0.02) -> Floats:
    """An oscillation under a Gaussian of SD ``width`` seconds, on a sharp wave three times as high."""
    times = np.arange(-TEMPLATE / 2, TEMPLATE / 2, 1 / RATE)
    return np.exp(-np.square(times / width) / 2) * (3 + np.cos(2 * np.pi * frequency * times))


def with_traces(lfp: Lfp, traces: Sequence[Floats], times: Floats, height: float = 5.0) -> Lfp:
    """Add the traces in turn, each centred on a time. Its amplitude in the band peaks at ``height``."""
    samples, size = lfp.samples.copy(), round(TEMPLATE * lfp.rate)
    shapes = [resample(trace, size) * tukey(size, 0.3) for trace in traces]
    shapes = [height * one / np.abs(hilbert(band_pass(one, BAND, lfp.rate))).max() for one in shapes]
    for index, first in enumerate(np.round((times - TEMPLATE / 2 - lfp.start) * lfp.rate).astype(int)):
        samples[first : first + size, 0] += shapes[index % len(shapes)]
    return replace(lfp, samples=samples)


def theta_phase(times: Floats) -> Floats:
    """That of a rhythm which wanders by half a hertz around 8 Hz."""
    return 2 * np.pi * THETA * times + 2.5 * np.sin(2 * np.pi * times / 4.7)


def with_theta(lfp: Lfp, spans: Floats, height: float = 5.0) -> Lfp:
    wave = height * np.cos(theta_phase(lfp.times)) * within(lfp.times, spans)
    return replace(lfp, samples=lfp.samples + wave.astype(np.float32)[:, None])


def with_delta(lfp: Lfp, spans: Floats, rng: np.random.Generator, height: float = 4.0) -> Lfp:
    waves = band_pass(rng.normal(size=len(lfp.samples)), (1.0, 4.0), lfp.rate)
    waves *= height / waves.std() * within(lfp.times, spans)
    return replace(lfp, samples=lfp.samples + waves.astype(np.float32)[:, None])


def as_spikes(times: Floats, cells: Ints, count: int) -> Spikes:
    ids, order = np.arange(count), np.argsort(times)
    table = {
        "id": ids,
        "label": ids.astype(str),
        "kind": np.full(count, "place"),
        "group": np.full(count, ""),
    }
    return Spikes(Population("units", "units", count, table), times[order], cells[order])


def laps(seconds: float) -> tuple[Arena, Trajectory]:
    """To and fro on a track of 2 m, at about 0.4 m/s. The laps keep no time with theta."""
    times = np.arange(0, seconds, SAMPLE)
    places = np.column_stack([np.abs(0.397 * times % 4 - 2), np.full(len(times), 0.05)])
    return Arena(high=np.array([2, 0.1])), Trajectory(times, places)


def theta_session(
    rng: np.random.Generator,
    *,
    track: bool = False,
    depth: float = 0.8,
    sweep: float = 0.2,
    angle: float = 0.0,
    cells: int = 60,
    seconds: float = 300.0,
) -> Recording:
    """Poisson place cells that fire most at theta's trough, by ``depth``, with an LFP.

    In each cycle they signal a place that runs from half of ``sweep`` metres behind the animal to as far
    ahead, ``angle`` radians to the left and right of its heading in turn. Precession follows from that.
    """
    arena, path = laps(seconds) if track else (Arena(), forage(Arena(), seconds, rng))
    plane, count = np.array([1, 1j]), rng.poisson(2 * PEAK * seconds * cells)
    centres = arena.uniform(rng, cells) @ plane
    times, rows = np.sort(rng.uniform(0, seconds, count)), rng.integers(cells, size=count)
    cycle, phase = np.divmod(theta_phase(times), 2 * np.pi)
    heading = np.angle((path.at(times + 0.1) - path.at(times - 0.1)) @ plane) + angle * (-1) ** cycle
    signalled = path.at(times) @ plane + sweep * (phase / (2 * np.pi) - 0.5) * np.exp(1j * heading)
    tuning = 0.005 + np.exp(-np.square(np.abs(signalled - centres[rows]) / WIDTH) / 2)
    fired = 2 * rng.random(count) < tuning * (1 - depth * np.cos(phase))
    whole, lfp = np.array([[0, seconds]]), with_theta(pink_noise(seconds, rng, 625), always())
    spikes = replace(as_spikes(times[fired], rows[fired], cells), observed=whole)
    return Recording("theta", spikes, path, whole, whole, arena, lfp=lfp)


def assemblies(
    rng: np.random.Generator, shared: Sequence[bool], cells: int = 60, each: float = 300
) -> Spikes:
    """Parts of ``each`` seconds, in which cells fire together in sixes. The ``shared`` parts use the same."""
    common, times, rows = rng.permutation(cells), [], []
    for part, same in enumerate(shared):
        groups = (common if same else rng.permutation(cells)).reshape(-1, 6)
        moments = rng.uniform(0, each - 0.05, round(2 * each))
        members = groups[rng.integers(len(groups), size=len(moments))]
        fired, alone = rng.random(members.shape) < 0.8, round(cells * each)
        together = (moments[:, None] + rng.uniform(0, 0.05, members.shape))[fired]
        times.append(part * each + np.append(together, rng.uniform(0, each, alone)))
        rows.append(np.append(members[fired], rng.integers(cells, size=alone)))
    return as_spikes(np.concatenate(times), np.concatenate(rows), cells)
