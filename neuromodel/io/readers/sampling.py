"""Brings a signal of any rate and length onto one even grid, a piece at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.signal import resample_poly

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.limits import check_memory
from neuromodel._util.spans import always, difference, intersection, runs, total, union
from neuromodel.io.recording import Lfp
from neuromodel.settings.description import Sampling
from neuromodel.settings.phases import MAX_DURATION

RATE = 1250
"""A signal of twice this rate or more is decimated by a whole factor, to no less than this, Hz."""
MOST_CHANNELS = 16
PIECE = 2**22
"""Values of the file that are read at a time."""
REACH = 10
"""Half the length of the decimating filter, in samples of its output."""
SLACK = 1.5e-3
"""Seconds by which a time stamp may be early or late without breaking a stretch."""
FLAT = 0.25
"""Seconds for which no channel changes, after which the signal counts as missing."""


@dataclass(frozen=True, eq=False)
class Signal:
    """Samples that are still in their file."""

    read: Callable[[int, int, list[int]], NDArray[Any]]
    """Gives the samples from one index up to another, of some channels, with shape (n, channels)."""
    channels: int
    stretches: Floats
    """For each unbroken stretch: its first sample, the one after its last, and the times of those two."""
    valid: Floats = field(default_factory=always)
    files: tuple[Path, ...] = ()
    """Those that were read besides the one named."""

    @property
    def rate(self) -> float:
        first, after, start, stop = self.stretches[np.diff(self.stretches[:, :2]).argmax()]
        return round(float((after - first) / (stop - start)), 6)


def unbroken(count: int, rate: float, start: float = 0.0) -> Floats:
    if count < 2:
        raise NeuromodelError(f"The LFP has {count} samples. Check its file.")
    return np.array([[0, count, start, start + count / rate]])


def of_array(load: Callable[[], Any], stretches: Callable[[int], Floats]) -> Signal:
    """A vector, or a matrix whose longer side is time. Loading it anew for each piece frees a mapped file."""
    shape = load().shape
    if not 1 <= len(shape) <= 2 or load().dtype.kind not in "fiu":
        raise NeuromodelError(f"The LFP must be numbers of shape (samples, channels), not of shape {shape}.")

    def read(first: int, after: int, channels: list[int]) -> NDArray[Any]:
        if len(shape) == 1:
            return np.asarray(load()[first:after])[:, None]
        ascending, order = np.unique(channels, return_inverse=True)  # HDF5 takes them only in order.
        piece = load()[ascending, first:after].T if shape[0] < shape[1] else load()[first:after, ascending]
        return np.asarray(piece[:, order])

    return Signal(read, min(shape) if len(shape) == 2 else 1, stretches(max(shape)))


def stamped(times: Any, samples: Ints | None = None) -> Floats:
    """The stretches of a signal from the times of its samples, which may still be on disk.

    If only some have a time, ``samples`` holds their indices and then the total.
    """
    count = len(times)
    if count < 2:
        raise NeuromodelError(f"The LFP has {count} time stamps. Check its file.")
    sizes = np.ones(1) if samples is None else np.diff(samples)
    head = np.asarray(times[: 2**16], float)
    steps = np.diff(head) / sizes[: len(head) - 1]
    usual, firsts = float(np.percentile(steps, 50, method="lower")), [0]
    slack = max(0.5 * usual, SLACK)
    # A mean, since times may be rounded more coarsely than the signal is sampled.
    period = float(steps[np.abs(steps - usual) * sizes.max() <= slack].mean())
    for low in range(0, count - 1, PIECE):
        steps = np.diff(np.asarray(times[low : low + PIECE + 1], float))
        late = steps - period * (sizes if samples is None else sizes[low : low + len(steps)])
        if not (period > 0 and (steps >= 0).all()):
            raise NeuromodelError("The LFP's times are missing or go backwards. Give one session's signal.")
        firsts += (low + 1 + np.flatnonzero(np.abs(late) > slack)).tolist()
    if len(firsts) > max(1000, count // 100):
        raise NeuromodelError(
            f"The LFP has {len(firsts):,} breaks in its times. Give an evenly sampled signal."
        )
    rows = []
    for first, after in zip(firsts, [*firsts[1:], count], strict=True):
        low, last, high = (first, after - 1, after) if samples is None else samples[[first, after - 1, after]]
        start = float(times[first])
        own = (float(times[after - 1]) - start) / (last - low) if last - low > 1 / period else period
        rows.append([low, high, start, start + own * (high - low)])
    return np.array(rows, float)


def sampled(signal: Signal, source: Sampling, what: str) -> Lfp:
    """The chosen channels. Empty and flat stretches, and the time between stretches, are gaps."""
    channels = _channels(signal.channels, source.channels, what)
    factor = max(int(signal.rate / RATE + 1e-3), 1)
    rate, start, stop = signal.rate / factor, signal.stretches[0, 2], signal.stretches[-1, 3]
    if stop - start > MAX_DURATION or rate < 50:
        raise NeuromodelError(
            f"{what} would last {stop - start:g} s, at {signal.rate:g} samples a second; the limits are "
            f"{MAX_DURATION:g} s and at least 50. Check 'lfp.rate', and that its times are seconds."
        )
    count = int(np.ceil((stop - start) * rate - 1e-3))
    check_memory(8 * count * len(channels), what, "Choose fewer 'lfp.channels'.")
    samples, filled, missing = np.zeros((count, len(channels)), np.float32), [], []
    step = max(PIECE // (signal.channels * factor), int(10 * FLAT * rate))
    for first, after, begin, end in signal.stretches:
        low, high = (min(int(np.ceil((time - start) * rate - 0.5)), count) for time in (begin, end))
        high = count if end == stop else high
        filled.append([low, high])
        # The nearest sample, so that a clock that drifts by one costs no more than a step.
        pace = (after - first) / (end - begin) / signal.rate
        for at in range(low, high, step):
            wanted = np.round((np.arange(at, min(at + step, high)) - low) * pace).astype(np.int64)
            values, lost = _piece(signal, channels, int(first), int(after), wanted, factor)
            samples[at : at + len(values)] = values
            missing.append(at + runs(lost))
    gaps = union(np.vstack([difference([0, count], filled), *missing]))
    if total(gaps) == count:
        raise NeuromodelError(f"{what} is flat or empty throughout, or one channel is. Set 'lfp.channels'.")
    for low, high in gaps.astype(int):
        samples[low:high] = 0
    gaps = np.select([gaps == 0, gaps == count], [-np.inf, np.inf], start + gaps / rate)
    return Lfp(samples, rate, start + source.offset, difference(signal.valid, gaps) + source.offset)


def side_by_side(parts: Sequence[Lfp]) -> Lfp:
    """The channels of several files, over the time that they share."""
    if len(parts) == 1:
        return parts[0]
    start, stop = max(part.start for part in parts), min(part.stop for part in parts)
    rates = np.array([part.rate for part in parts])
    if stop <= start or np.ptp(rates) / rates[0] * (stop - start) > 5e-3:
        raise NeuromodelError("The files in 'lfp.file' differ in rate, or share no time. Give one of them.")
    parts = [part.between(start - 0.5 / part.rate, stop) for part in parts]
    count, valid = min(len(part.samples) for part in parts), always()
    for part in parts:
        valid = intersection(valid, part.valid)
    return replace(parts[0], samples=np.hstack([part.samples[:count] for part in parts]), valid=valid)


def _channels(count: int, chosen: Sequence[int], what: str) -> list[int]:
    if max(chosen, default=0) >= count or len(set(chosen)) < len(chosen):
        raise NeuromodelError(
            f"{what} has channels 0 to {count - 1}. Name each in 'lfp.channels' at most once."
        )
    if len(chosen or range(count)) > MOST_CHANNELS:
        raise NeuromodelError(
            f"{what} has {count} channels. Set 'lfp.channels', counted from 0, to at most {MOST_CHANNELS} in "
            "the pyramidal layer."
        )
    return list(chosen or range(count))


def _piece(
    signal: Signal, channels: list[int], first: int, after: int, wanted: Ints, factor: int
) -> tuple[Floats, NDArray[np.bool_]]:
    """Some decimated samples of a stretch, and which of them are missing."""
    least_flat = int(FLAT * signal.rate / factor)
    low = max(int(wanted[0]) - least_flat - 2 * REACH, 0)
    low = min(low, (after - first - 1) // factor)
    high = min(first + (int(wanted[-1]) + least_flat + 2 * REACH) * factor, after)
    values = np.asarray(signal.read(first + low * factor, high, channels), np.float32)
    starts = np.arange(0, len(values), factor)
    lost = np.logical_or.reduceat(~np.isfinite(values).all(axis=1), starts)
    steady = np.logical_and.reduceat(np.append((values[1:] == values[:-1]).all(axis=1), False), starts)
    for begin, end in (flat := runs(steady))[np.diff(flat)[:, 0] >= least_flat]:
        lost[begin : end + 1] = True
    values = np.nan_to_num(values, nan=0, posinf=0, neginf=0)
    if factor > 1:
        values = resample_poly(values, 1, factor, axis=0, padtype="edge")
        lost = np.convolve(lost, np.ones(2 * REACH + 1))[REACH:-REACH] > 0
    rows = np.minimum(wanted - low, len(values) - 1)
    return values[rows], lost[rows]
