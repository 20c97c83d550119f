"""When, in each theta cycle, the circuit's grid and vector cells stand for the animal's own place."""

import numpy as np
from scipy.signal import find_peaks

from neuromodel._util.arrays import Floats
from neuromodel._util.spans import within
from neuromodel.io.runs.run import Run
from neuromodel.measures.lfp.filters import band_pass

ANCHORED = 0.04
"""Seconds of each cycle in which they do. For the rest they sweep ahead, or come back."""
AFTER_PEAK = 0.22
"""Cycles from a peak of the LFP to the middle of that time."""


def anchored_times(run: Run, spans: Floats) -> Floats:
    """The middle of that time in each cycle within the spans, by the LFP. A run with no LFP has no sweeps,
    and gets one time a cycle."""
    cycle = 1 / run.settings["circuit"]["theta"]
    if lfp := run.lfp(spans.min() - 1, spans.max() + 1):
        theta = band_pass(lfp.samples[:, 0], (0.7 / cycle, 1.3 / cycle), lfp.rate)
        times = lfp.times[find_peaks(theta)[0]] + AFTER_PEAK * cycle
    else:
        times = np.arange(spans.min(), spans.max(), cycle)
    return times[within(times - cycle / 2, spans) & within(times + cycle / 2, spans)]
