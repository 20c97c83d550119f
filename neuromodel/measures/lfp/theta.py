"""The theta rhythm's frequency and phase, from the LFP or else from the population's spikes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuromodel._util.arrays import Floats
from neuromodel._util.spans import intersection, within
from neuromodel.io.recording import Lfp, Recording, Spikes
from neuromodel.measures.lfp.filters import analytic, band_pass, blockwise, stretches
from neuromodel.settings.signals import ThetaSettings

RATE, BAND = 125.0, (0.3, 40.0)
"""Slow rhythms are measured at about this many samples a second, and within this band."""
WINDOW, RESOLUTION = 2.0, 0.05
"""Seconds of each window of the spectrum, and the Hz between its points."""
MOST_WINDOWS = 1000
FLANK = 2.5
"""A peak is set against the power this many Hz to either side."""
LEAST_PROMINENCE, CHANCE_PROMINENCE = 1.3, 6.0
"""A peak is real above the first, and above 1 plus the second over the root of the number of windows."""
FOLDS = 8


@dataclass(frozen=True, eq=False)
class Theta:
    """A theta rhythm that was found while the animal ran."""

    signal: Lfp
    """The first channel of the LFP, or the population's spike count, thinned to about 125 Hz."""
    band: tuple[float, float]
    frequency: float
    """The peak of the spectrum, Hz."""
    spectrum: tuple[Floats, Floats]
    """Frequencies, and the mean power at each."""
    population: Spikes | None = None
    """The spikes that ``signal`` counts, if it is not the LFP."""

    @property
    def source(self) -> str:
        return "lfp" if self.population is None else "spikes"

    @cached_property
    def wave(self) -> NDArray[np.complex64]:
        """The amplitude and phase at each sample of ``signal``."""
        return analytic(self.signal, self.band)

    def phase(self, times: Floats) -> Floats:
        """Radians from 0 to 2π, with 0 at a peak of the signal. NaN where there is no signal."""
        angles = np.angle(np.interp(times, self.signal.times, self.wave)) % (2 * np.pi)
        return np.where(within(times, stretches(self.signal)), angles, np.nan)

    def spike_phases(self, spikes: Spikes) -> Floats:
        """The phase of each spike. A rhythm of spikes is taken without the cell's own, or any cell would seem
        locked to it."""
        if (population := self.population) is None:
            return self.phase(spikes.times)
        phases = np.full(len(spikes.times), np.nan)
        for fold in range(FOLDS):
            others, own = population.times[population.cells % FOLDS != fold], spikes.cells % FOLDS == fold
            phases[own] = replace(self, signal=_counted(others, self.signal)).phase(spikes.times[own])
        return phases


def theta_rhythm(
    recording: Recording, running: Floats, settings: ThetaSettings | None = None
) -> Theta | None:
    """The rhythm of the LFP if it has a theta peak, else that of all units' spikes if they do, else None.

    Parameters
    ----------
    recording
        Of an LFP with several channels, the first is used.
    running
        The intervals in which to look for a peak in the spectrum.
    settings
        The band.
    """
    band, lfp, spikes = (settings or ThetaSettings()).band, recording.lfp, recording.spikes
    if lfp and lfp.rate > 2 * BAND[1] and (theta := _rhythm(_thinned(lfp), running, band)):
        return theta
    if not len(spikes.times):
        return None
    length = int(np.ptp(spikes.times[[0, -1]]) * RATE) + 2
    clock = Lfp(np.zeros((length, 1), np.float32), RATE, spikes.times[0], spikes.observed)
    theta = _rhythm(_counted(spikes.times, clock), running, band)
    return replace(theta, population=spikes) if theta else None


def _thinned(lfp: Lfp) -> Lfp:
    first, stride = replace(lfp, samples=lfp.samples[:, :1]), max(1, int(lfp.rate / RATE))
    slow = blockwise(first, lambda samples: band_pass(samples[:, 0], BAND, lfp.rate))
    return replace(lfp, samples=slow[::stride, None].copy(), rate=lfp.rate / stride)


def _counted(times: Floats, clock: Lfp) -> Lfp:
    """Spikes at each sample of a clock. The root keeps a burst from outweighing the seconds around it."""
    counts = np.bincount(
        np.round((times - clock.start) * clock.rate).astype(int), minlength=len(clock.samples)
    )
    return replace(clock, samples=np.sqrt(counts, dtype=np.float32)[:, None])


def _rhythm(signal: Lfp, running: Floats, band: tuple[float, float]) -> Theta | None:
    windows = _windows(signal, running)
    if not len(windows):
        return None
    size = round(signal.rate / RESOLUTION)
    tapered = (windows - windows.mean(axis=1, keepdims=True)) * np.hanning(windows.shape[1])
    frequencies = np.fft.rfftfreq(size, 1 / signal.rate)
    power = np.square(np.abs(np.fft.rfft(tapered, size))).mean(axis=0)
    inside = np.flatnonzero((frequencies >= band[0]) & (frequencies <= band[1]))
    top = inside[power[inside].argmax()]
    flanks = np.interp(frequencies[top] + [-FLANK, FLANK], frequencies, power)
    needed = max(LEAST_PROMINENCE, 1 + CHANCE_PROMINENCE / np.sqrt(len(windows)))
    if top in inside[[0, -1]] or power[top] <= needed * flanks.mean():
        return None
    shown = frequencies <= BAND[1]
    return Theta(signal, band, float(frequencies[top]), (frequencies[shown], power[shown]))


def _windows(signal: Lfp, running: Floats) -> NDArray[Any]:
    """Half-overlapping windows that have no gap, and whose middles are in running."""
    size = round(WINDOW * signal.rate)
    firsts = np.arange(0, len(signal.samples) - size, size // 2)
    whole = stretches(signal) + np.array([WINDOW, -WINDOW]) / 2
    usable = intersection(running, whole[whole[:, 0] < whole[:, 1]])
    firsts = firsts[within(signal.start + firsts / signal.rate + WINDOW / 2, usable)]
    return signal.samples[firsts[:: len(firsts) // MOST_WINDOWS + 1, None] + np.arange(size), 0]
