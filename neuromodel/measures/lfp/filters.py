"""Filtering that never reaches across a gap, and holds only a minute of the signal at a time."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.fft import next_fast_len

from neuromodel._util.arrays import Floats
from neuromodel._util.spans import union
from neuromodel.io.recording import Lfp

BLOCK, MARGIN = 2**16, 2.0
"""Samples that are filtered at once, and the seconds around them in which a filter settles."""
LEAST_STRETCH = 0.5
"""Seconds of unbroken signal, below which it is not used."""


def lasting(spans: Floats, least: float) -> Floats:
    """The intervals of at least so many seconds."""
    return spans[np.diff(spans)[:, 0] >= least]


def bridged(spans: Floats, gap: float) -> Floats:
    """The intervals, joined across gaps of under so many seconds."""
    margin = np.array([-gap, gap]) / 2
    return union(spans + margin) - margin


def stretches(signal: Lfp) -> Floats:
    """The observed intervals that are long enough to filter."""
    return lasting(signal.observed, LEAST_STRETCH)


def blockwise(
    signal: Lfp, function: Callable[[Floats], NDArray[Any]], dtype: DTypeLike = np.float32
) -> NDArray[Any]:
    """One value for each sample, from a function of samples by channels. It is 0 outside ``stretches``."""
    result, margin = np.zeros(len(signal.samples), dtype), round(MARGIN * signal.rate)
    for start, stop in stretches(signal):
        part = signal.between(start, stop)
        offset, count = round((part.start - signal.start) * signal.rate), len(part.samples)
        for first in range(0, count, BLOCK):
            before, size = min(first, margin), min(BLOCK, count - first)
            values = function(part.samples[first - before : first + size + margin].astype(float))
            result[offset + first : offset + first + size] = values[before : before + size]
    return result


@lru_cache
def _butterworth(band: tuple[float, float], rate: float) -> Floats:
    from scipy.signal import butter  # Slow to import.

    return np.asarray(butter(3, band, "bandpass", fs=rate, output="sos"))


def band_pass(samples: Floats, band: tuple[float, float], rate: float) -> Floats:
    """A Butterworth filter along the first axis, run both ways so that it shifts no phase."""
    from scipy.signal import sosfiltfilt

    padding = min(len(samples) - 1, round(3 * rate / band[0]))
    return np.asarray(sosfiltfilt(_butterworth(band, rate), samples, axis=0, padlen=padding))


def analytic(signal: Lfp, band: tuple[float, float]) -> NDArray[np.complex64]:
    """One band of the first channel as complex numbers, with its amplitude and phase (0 at a peak)."""
    from scipy.signal import hilbert

    def transform(samples: Floats) -> NDArray[Any]:
        return np.asarray(hilbert(band_pass(samples[:, 0], band, signal.rate), next_fast_len(len(samples))))

    return blockwise(signal, transform, np.complex64)
