"""When the brain is in theta. A sequence then is a theta sweep, and no replay."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.spans import difference, intersection, never, runs, total, within
from neuromodel.io.recording import Lfp, Recording
from neuromodel.measures.lfp.filters import analytic, bridged, lasting, stretches
from neuromodel.measures.lfp.theta import Theta, theta_rhythm
from neuromodel.settings.signals import ThetaSettings

DELTA = (1.0, 4.0)
LFP_WINDOW, DELTA_WINDOW, SPIKE_WINDOW = 0.25, 2.0, 3.0
"""Seconds over which power is averaged. Spikes are a far noisier signal."""
LEAST_AMPLITUDE = 0.4
"""The share of its median in running that the LFP's theta must reach."""
HALF_WIDTH = 1.5
"""The rhythm of spikes is measured within this many Hz of its peak, against as wide bands beside it."""
LEAST_NOW = 0.2
"""The share of the window's rhythm that must be there at its middle. It keeps theta's edges sharp."""
LEAST_PAUSE = 1.0
"""A shorter pause has too few spikes to judge, and goes with the running around it."""
LAPSE = 0.5
"""Stretches of theta less than this many seconds apart are joined."""


@dataclass(frozen=True, eq=False)
class ThetaGate:
    """The intervals in theta, and how they were found."""

    spans: Floats
    theta: Theta | None
    note: str

    @property
    def source(self) -> str:
        """Where the rhythm was found: "lfp", "spikes" or "none"."""
        return self.theta.source if self.theta else "none"


def theta_gate(
    recording: Recording, running: Floats, still: Floats, settings: ThetaSettings | None = None
) -> ThetaGate:
    """Find the stretches of theta, by the LFP's theta-to-delta ratio or else by the rhythm of the spikes.

    Parameters
    ----------
    recording
        Its LFP is used if that has a theta peak in running.
    running
        The intervals in which theta is expected, and its frequency and amplitude are measured.
    still
        The intervals of stillness. The note says how much of them is in theta.
    settings
        The band, the ratios and the least duration.
    """
    settings = settings or ThetaSettings()
    theta = theta_rhythm(recording, running, settings)
    if theta is None:
        where = (
            "Neither the LFP nor the spikes show"
            if recording.lfp
            else "There is no LFP, and the spikes show no"
        )
        return ThetaGate(
            never(), None, f"{where} theta rhythm in running, so events are gated by speed alone."
        )
    signal = theta.signal
    if theta.source == "lfp":
        high, how = _above_delta(theta, running, settings.ratio), "the LFP's theta-to-delta ratio"
    else:
        high, how = (
            _rhythmic(theta, still, settings.spike_ratio),
            "the rhythm of the spikes, which misses some",
        )
    spans = lasting(signal.start + runs(high) / signal.rate, settings.shortest)
    spans = intersection(bridged(spans, LAPSE), stretches(signal))
    shares = [total(intersection(spans, part)) / max(total(part), 1e-9) for part in (running, still)]
    note = (
        f"Theta peaks at {theta.frequency:.1f} Hz. By {how}, it fills {shares[0]:.0%} of running and "
        f"{shares[1]:.0%} of stillness."
    )
    if recording.lfp and theta.source == "spikes":
        note += " The LFP's first channel has no theta peak in running."
    elif (blind := total(difference(intersection(still, recording.observed), stretches(signal)))) > 1:
        note += f" For {blind:.0f} s of stillness there is no signal to tell by."
    return ThetaGate(spans, theta, note)


def power(signal: Lfp, band: tuple[float, float], window: float) -> Floats:
    """At each sample, the power in a band, averaged over ``window`` seconds."""
    squares = np.square(np.abs(analytic(signal, band)), dtype=float)
    return np.asarray(uniform_filter1d(squares, round(window * signal.rate)))


def _above_delta(theta: Theta, running: Floats, ratio: float) -> Bools:
    own, delta = power(theta.signal, theta.band, LFP_WINDOW), power(theta.signal, DELTA, DELTA_WINDOW)
    usual = np.median(own[within(theta.signal.times, intersection(running, stretches(theta.signal)))])
    return (own > ratio * delta) & (own > LEAST_AMPLITUDE**2 * usual)


def _rhythmic(theta: Theta, still: Floats, ratio: float) -> Bools:
    """A pause is judged by its own spikes, or the strong rhythm of running would spill into it."""
    edges = np.maximum(theta.frequency + HALF_WIDTH * np.array([-3.5, -1.5, -1, 1, 1.5, 3.5]), DELTA[0])
    bands = list(zip(edges[::2], edges[1::2], strict=True))
    pauses, high = lasting(still, LEAST_PAUSE), np.zeros(len(theta.signal.samples), bool)
    for spans in (intersection(theta.signal.observed, pauses), difference(theta.signal.observed, pauses)):
        part = replace(theta.signal, valid=spans)
        delta, below, own, above = (power(part, band, SPIKE_WINDOW) for band in (DELTA, *bands))
        # A train of bursts has power at theta's frequency too, but more in delta.
        rhythmic = (own > ratio * (below + above) / 2 + 1e-9) & (own > delta)
        high |= rhythmic & (power(part, bands[1], LAPSE) > LEAST_NOW * own) & within(part.times, spans)
    return high
