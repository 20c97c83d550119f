"""Sharp-wave ripples, by the method of Kay et al. (2016) as the ``ripple_detection`` package has it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.extras import needs
from neuromodel._util.spans import intersection, total, within
from neuromodel.io.recording import Lfp
from neuromodel.measures.lfp.filters import band_pass, blockwise, stretches
from neuromodel.settings.signals import RippleSettings

OVERSAMPLING = 2.4
"""Samples that the band's fastest cycle needs."""
TRACE_RATE = 500.0
"""The smoothed amplitude is thinned to about this many samples a second."""
PIECE = 10_000
"""Samples that the package thresholds at once. Its time grows with the square of their number."""
CORE = 0.04
"""Seconds on each side of a ripple's peak from which its spectrum is taken."""
LEAST_CONTRAST = 2.5
"""A ripple's spectrum peaks this many times higher than it lies above the band. That of a click is flat."""
MAD_TO_SD = 1.4826


@dataclass(frozen=True, eq=False)
class Ripples:
    """Each array has a row for each ripple, in order of time."""

    spans: Floats
    """From where the amplitude leaves its median to where it returns, s."""
    peaks: Floats
    """The time of the greatest amplitude, s."""
    frequency: Floats
    """The peak of the spectrum, Hz."""
    strength: Floats
    """The greatest amplitude, in robust SDs above the median."""
    searched: Floats
    """The intervals in which ripples were looked for: the denominator of their rate."""
    artefacts: int = 0
    """Events that were dropped as too long, or as no stronger in the band than above it."""

    def __len__(self) -> int:
        return len(self.peaks)

    @property
    def duration(self) -> Floats:
        return np.diff(self.spans)[:, 0]

    def table(self) -> pd.DataFrame:
        columns = "start_s", "stop_s", "peak_s", "duration_s", "frequency_hz", "strength_sd"
        values = np.column_stack([self.spans, self.peaks, self.duration, self.frequency, self.strength])
        return pd.DataFrame(values, columns=columns)


def ripple_fault(lfp: Lfp, settings: RippleSettings) -> str | None:
    """Why ripples cannot be looked for in this LFP, as a note; None if they can."""
    low, high = settings.band
    if lfp.rate < OVERSAMPLING * high:
        return (
            f"The LFP has {lfp.rate:g} samples a second, too few for ripples of {low:g} to {high:g} Hz, "
            f"which need {OVERSAMPLING * high:g}. It is used for theta only."
        )
    if not np.ptp(lfp.samples, axis=0).any():
        return "The LFP is flat, so no ripples can be found in it. Choose another channel."
    return None


def find_ripples(lfp: Lfp, still: Floats, settings: RippleSettings | None = None) -> Ripples:
    """Find where the ripple band's amplitude, pooled over channels, stays above a threshold.

    The threshold is set by the median and the median deviation, so that neither many ripples nor a few large
    artefacts raise it.

    Parameters
    ----------
    lfp
        The signal. Nothing is filtered across its gaps.
    still
        The intervals to search, which also set the threshold. A ripple counts if it peaks in one.
    settings
        The band and the threshold.
    """
    settings = settings or RippleSettings()
    if fault := ripple_fault(lfp, settings):
        raise NeuromodelError(fault)
    searched = intersection(still, stretches(lfp))
    times, scores = _scores(lfp, searched, settings)
    bounds = _above(scores, times, settings)
    tops = np.array([first + scores[first : last + 1].argmax() for first, last in bounds], int)
    inside = within(times[tops], searched)
    spans, tops = times[bounds[inside]], tops[inside]
    frequency, contrast = np.reshape([_spectrum(lfp, peak, settings) for peak in times[tops]], (-1, 2)).T
    kept = (np.diff(spans)[:, 0] <= settings.longest) & (contrast >= LEAST_CONTRAST)
    tops = tops[kept]
    return Ripples(spans[kept], times[tops], frequency[kept], scores[tops], searched, int((~kept).sum()))


def ripple_band(lfp: Lfp, start: float, stop: float, settings: RippleSettings) -> Floats:
    """The samples of ``lfp.between(start, stop)``, filtered to the ripple band."""
    part, wider = lfp.between(start, stop), lfp.between(start - 2 * CORE, stop + 2 * CORE)
    if not len(part.samples):
        return part.samples
    first = round((part.start - wider.start) * lfp.rate)
    return band_pass(wider.samples, settings.band, lfp.rate)[first : first + len(part.samples)]


def _scores(lfp: Lfp, searched: Floats, settings: RippleSettings) -> tuple[Floats, Floats]:
    """Times, and the band's smoothed amplitude at each, in robust SDs from its median."""
    with needs("recordings"):
        from ripple_detection.detectors import get_Kay_ripple_consensus_trace

    def amplitude(samples: Floats) -> Floats:
        # The package's own filter is for 1,500 samples a second, and begins at 150 Hz, above half of ripples.
        filtered = band_pass(samples, settings.band, lfp.rate)
        return np.asarray(get_Kay_ripple_consensus_trace(filtered, lfp.rate, settings.smoothing))

    stride = max(1, int(lfp.rate / TRACE_RATE))
    trace = blockwise(lfp, amplitude)[::stride]
    times = lfp.start + np.arange(len(trace)) * (stride / lfp.rate)
    # A stretch that was filled with one value has no amplitude, and would pull the median down.
    baseline = trace[within(times, searched) & (trace > 1e-4 * trace.mean())]
    if total(searched) < 1 or not len(baseline):
        return times, np.full(len(trace), -1.0)
    median = np.median(baseline)
    return times, (trace - median) / (MAD_TO_SD * np.median(np.abs(baseline - median)))


def _above(scores: Floats, times: Floats, settings: RippleSettings) -> Ints:
    """The first and last sample of each event. Pieces are cut below the median, and so never through one."""
    from ripple_detection.core import threshold_by_zscore

    below = np.flatnonzero(scores < 0)
    cuts = np.unique([0, *below[:: PIECE // 2], len(scores)])
    spans = [
        span
        for piece in map(slice, cuts, cuts[1:], strict=False)
        for span in threshold_by_zscore(scores[piece], times[piece], settings.shortest, settings.threshold)
    ]
    return np.searchsorted(times, np.reshape(spans, (-1, 2)))


def _spectrum(lfp: Lfp, peak: float, settings: RippleSettings) -> tuple[float, float]:
    """The strongest frequency in the band, and its power over the mean of the octave above the band."""
    samples, size = lfp.between(peak - CORE, peak + CORE).samples.astype(float), round(lfp.rate)
    tapered = (samples - samples.mean(axis=0)) * np.hanning(len(samples))[:, None]
    power = np.square(np.abs(np.fft.rfft(tapered, size, axis=0))).sum(axis=1)  # About 1 Hz apart.
    low, high = round(settings.band[0]), round(settings.band[1])
    top = low + power[low : high + 1].argmax()
    return top * lfp.rate / size, power[top] / power[high : 2 * high].mean()
