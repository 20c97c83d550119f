"""Whether spikes and tracking share a clock: the decoding error as the spikes are moved in time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.spatial.distance import cdist
from scipy.special import softmax

from neuromodel._util.arrays import Floats
from neuromodel._util.seeds import stream
from neuromodel._util.spans import within
from neuromodel.io.recording import Recording, Spikes
from neuromodel.measures.bayes import FLOOR
from neuromodel.measures.decoding import window_counts
from neuromodel.measures.replay.cells import FOLDS, WINDOW, check_running, eligible, windows_in
from neuromodel.measures.replay.motion import Motion

MOST_CELLS, MOST_WINDOWS, MOST_POINTS = 150, 1500, 300
WIDE, COARSE, FINE = 3.0, 0.25, 0.05
"""Offsets are tried this far each way in coarse steps, and then in fine ones around the best, s."""
HARMLESS = 0.3
"""Place cells lead or lag the body by up to about this many seconds, so a smaller offset is no fault."""
LEAST_GAIN, LEAST_SCORE, BLOCK = 0.03, 4.0, 8
"""An offset is clearly better if it lowers the error by this share, and by this many standard errors, which
take so many successive windows as one."""
SEARCH_STEP, SEARCH_CELLS, REGIONS = 0.5, 40, 16


@dataclass(frozen=True, eq=False)
class Clock:
    """Decoding error against the seconds that are added to every spike time."""

    offsets: Floats
    errors: Floats
    """The mean distance of the posterior from the animal, on held-out running, m."""
    chance: float
    """The same, for a posterior that only knows where the animal usually is."""
    best: float
    wrong: bool
    """Whether ``best`` is clearly better than no offset."""

    @property
    def advice(self) -> str:
        if not self.wrong:
            return "No other clock offset decodes clearly better."
        now, then = 100 * np.interp([0, self.best], self.offsets, self.errors)
        return (
            f"Spikes and tracking seem to be on different clocks: adding {self.best:.2f} s to "
            f"'spikes.offset' takes the mean decoding error from {now:.1f} to {then:.1f} cm."
        )


def clock_curve(recording: Recording, motion: Motion | None = None) -> Clock:
    """Decode held-out running with the spikes moved by each of many offsets, and new maps for each.

    Offsets up to 3 s are always tried. A larger one is found by cross-correlation, and then tried as well.
    Cells are taken with no regard to their fields, which a wrong clock would hide.

    Parameters
    ----------
    recording
        The session.
    motion
        Its running and stillness, if they have been found already.
    """
    motion = motion or Motion.of(recording)
    check_running(recording, motion)
    spikes = eligible(recording)
    counts = np.bincount(spikes.rows, minlength=spikes.cell_count)
    rows = stream(recording.analysis.seed, "clock").permutation(np.flatnonzero(counts))
    spikes = spikes.select(rows[:MOST_CELLS])
    errors, chance = _decoding(spikes, motion, recording.analysis.smoothing)
    tried: dict[float, Floats] = {}

    def best_of(centre: float, reach: float, step: float) -> float:
        for offset in np.round(centre + np.arange(-reach, reach + step / 2, step), 2).tolist():
            if offset not in tried and (np.isfinite(own := errors(offset)).mean() > 0.2 or not offset):
                tried[offset] = own
        return min(tried, key=lambda offset: (np.nanmean(tried[offset]), abs(offset)))

    best = best_of(0, WIDE, COARSE)
    if abs(far := _by_correlation(spikes, motion)) > WIDE - 1:
        # Laps that repeat exactly fit as well a lap later, and then the nearer offset stands.
        near, beyond = best, best_of(far, 1, COARSE)
        best = beyond if _clearly_lower(tried[beyond], tried[near]) else near
    best_of(best, 2 * COARSE, FINE)
    offsets = np.array(sorted(tried))
    means = np.array([np.nanmean(tried[offset]) for offset in offsets])
    best = _lowest(offsets[close := np.abs(offsets - best) <= 2 * COARSE + 1e-6], means[close])
    wrong = abs(best) > HARMLESS and _clearly_lower(tried[best], tried[0])
    return Clock(offsets, means, chance, best, bool(wrong and np.nanmean(tried[best]) < 0.9 * chance))


def _decoding(spikes: Spikes, motion: Motion, smoothing: float) -> tuple[Callable[[float], Floats], float]:
    """A function from an offset to the error in each window, NaN where nothing was observed; and chance."""
    times = windows_in(motion.running)
    times = times[:: -(-len(times) // MOST_WINDOWS)]
    places, side = motion.path.at(times), 0.03
    while len(squares := np.unique(places // side, axis=0)) > MOST_POINTS:
        side *= 1.2
    gaps = cdist(places, side * (squares + 0.5)).astype(np.float32)
    weights = np.exp(-np.minimum(np.square(gaps / np.float32(max(smoothing, side / 2))) / 2, 30))
    parts = [slice(part[0], part[-1] + 1) for part in np.array_split(np.arange(len(times)), FOLDS)]

    def errors(offset: float) -> Floats:
        counts = window_counts(spikes, times - offset, WINDOW).toarray().astype(np.float32)
        seen = spikes.observed_at(times - offset).astype(np.float32)
        seen = seen if spikes.valid else seen[:, :1]
        sums = [(counts[part].T @ weights[part], WINDOW * seen[part].T @ weights[part]) for part in parts]
        result = np.empty(len(times))
        for part, own in zip(parts, sums, strict=True):
            fired, seconds = (
                np.sum(side, axis=0) for side in zip(*(s for s in sums if s is not own), strict=True)
            )
            # A tenth of a second at each cell's mean rate is added everywhere, for places little visited.
            usual = fired.sum(axis=1, keepdims=True) / (seconds.sum(axis=1, keepdims=True) + 1e-9)
            rates = (fired + 0.1 * usual) / (seconds + 0.1) + FLOOR
            expected = seen[part] @ (rates if spikes.valid else rates.sum(axis=0, keepdims=True))
            scores = counts[part] @ np.log(rates) - WINDOW * expected
            scores = np.maximum(scores - scores.max(axis=1, keepdims=True), -30)
            result[part] = (softmax(scores, axis=1) * gaps[part]).sum(axis=1)
        return np.where(seen.any(axis=1), result, np.nan)

    return errors, float(cdist(places, places[::10]).mean())


def _by_correlation(spikes: Spikes, motion: Motion) -> float:
    """The offset, of any size, at which cells' firing best follows which region the animal is running in."""
    start = min(spikes.times[0], motion.running[0, 0])
    times = np.arange(start, max(spikes.times[-1], motion.running[-1, 1]), SEARCH_STEP)
    running, places = within(times, motion.running), motion.path.at(times)
    if not running.any():
        return 0.0
    centres = places[running][stream(0, "regions").integers(running.sum(), size=REGIONS)]
    regions = (cdist(centres, places).argmin(axis=0) == np.arange(REGIONS)[:, None]).astype(np.float32)
    regions = (regions - regions[:, running].mean(axis=1, keepdims=True)) * running
    size, power = fft.next_fast_len(2 * len(times), real=True), 0
    spectra = fft.rfft(regions, size)
    for row in np.argsort(-np.bincount(spikes.rows))[:SEARCH_CELLS]:
        own = spikes.times[spikes.cells == spikes.population.cells["id"][row]]
        counts = np.sqrt(np.bincount(np.rint((own - start) / SEARCH_STEP).astype(int)), dtype=np.float32)
        counts = (counts - counts.mean()) / (counts.std() + np.float32(1e-6))
        power += np.square(fft.irfft(spectra * fft.rfft(counts, size).conj(), size)).sum(axis=0)
    return float(SEARCH_STEP * ((np.argmax(power) + size // 2) % size - size // 2))


def _lowest(offsets: Floats, errors: Floats) -> float:
    """Where the errors are lowest once smoothed over a tenth of a second."""
    weights = np.exp(-np.square((offsets[:, None] - offsets) / 0.1) / 2)
    return float(offsets[np.argmin(weights @ errors / weights.sum(axis=1))])


def _clearly_lower(errors: Floats, others: Floats) -> bool:
    """By the logarithm of the ratio, so that a few windows decoded far away do not decide."""
    gains = np.log((others + 0.01) / (errors + 0.01))[np.isfinite(others - errors)]
    blocks = gains[: len(gains) // BLOCK * BLOCK].reshape(-1, BLOCK).mean(axis=1)
    if len(blocks) < 5:
        return False
    return bool(blocks.mean() > max(LEAST_SCORE * blocks.std(ddof=1) / np.sqrt(len(blocks)), LEAST_GAIN))
