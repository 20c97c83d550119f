"""Tells a tracker's faults from the animal's own path, for recordings and trajectory files alike."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.spans import difference, runs, total
from neuromodel.settings.phases import MAX_DURATION
from neuromodel.settings.world import MAX_SIDE
from neuromodel.world.trajectory import Trajectory

FASTEST_RAT = 5.0
"""A step faster than this, in m/s, is a tracking fault,"""
JUMP = 0.1
"""if it also covers this many metres, and so is not jitter."""
DASH = 5
"""A step onto a marker is also a fault at this many times the speed that nine steps in ten stay under."""
MARKERS = (0, -1, -1e-2, -1e-3)
"""What trackers most often write as both x and y for a lost frame. The last two are -1 cm and -1 mm."""
BRIDGED = 0.5
"""Seconds across which a path is interpolated. A longer gap is left out."""
FROZEN, SUSPECT = 1.0, 60.0
"""Seconds of one value after which a jump marks it as lost, and after which it is reported anyway."""
STRAY = 1.0
"""Seconds for which a tracker may follow a reflection."""
WAYPOINTS = 100
"""Up to this many samples, if ``BRIDGED`` or more apart, were typed and not filmed. They have no gaps."""


class Remedies(NamedTuple):
    """What to tell a user whose lengths, or whose times, seem to be in another unit."""

    length: str
    time: str


def clean_tracking(
    times: Floats, positions: Floats, units_per_metre: ArrayLike, remedies: Remedies, least: int = 2
) -> Trajectory:
    """Sort the frames, and drop those that are empty, repeated, marked as lost, frozen or stray.

    Parameters
    ----------
    times, positions
        Seconds, and the file's own units with shape (n, 2) or (n, 1), in any order.
    units_per_metre
        One number, or one for x and one for y.
    remedies
        The advice that ends a refusal.
    least
        With fewer good frames than this, the tracking is refused.
    """
    notes, given = [], len(times)
    known = np.isfinite(times) & np.isfinite(positions).all(axis=1)
    times, positions = times[known], positions[known]
    if (np.diff(times) < 0).any():
        notes.append("Tracking times were out of order, and were sorted with their positions.")
    usual = [(positions == marker).all(axis=1) for marker in MARKERS]
    positions = positions / np.asarray(units_per_metre)
    unique, first, inverse = np.unique(times, return_index=True, return_inverse=True)
    clashes = times[np.linalg.norm(positions - positions[first][inverse], axis=1) > JUMP]
    repeats, times, positions = len(times) - len(unique), unique, positions[first]

    marked = _marked(times, positions, [mask[first] for mask in usual])
    times, positions = times[~marked], positions[~marked]
    if len(times) < least or repeats > 2 * len(unique):
        raise NeuromodelError(
            f"Only {len(times)} of {given} frames have a position and a time of their own. "
            "Check the file, and that its times are not rounded."
        )
    frozen, unmoved = _frozen(times, positions)
    good = ~frozen
    good[good] = ~(stray := _stray(times[good], positions[good]))
    sound = stray.mean() <= 0.5 and good.sum() >= least
    _check_units(times, positions[good] if sound else positions, remedies)
    if len(clashes) > 0.01 * given:
        raise NeuromodelError(
            f"There are positions over {100 * JUMP:g} cm apart for time {clashes[0]:g}. "
            "Keep one animal and one session in a file, and check that times are not rounded."
        )
    if not sound:
        raise NeuromodelError(
            f"Most frames are frozen or move faster than {FASTEST_RAT:g} m/s. If the positions are not "
            f"metres: {remedies.length} If the times are not seconds: {remedies.time}"
        )
    times, positions = times[good], positions[good]
    tracked = times[runs(~_pauses(times) & ~_jumps(times, positions))]

    dropped = {
        "lost frames (empty, or at a tracker's marker value)": (~known).sum() + marked.sum(),
        "frames that repeat a time": repeats,
        "frames in which the position was frozen, and then jumped": frozen.sum(),
        "frames that jump away and back": stray.sum(),
    }
    notes += [f"Dropped {count:,} {what}." for what, count in dropped.items() if count]
    if unmoved:
        notes.append(f"For {unmoved:,.0f} s the position never changes. It may be lost, but counts as rest.")
    if len(gaps := difference(times[[0, -1]], tracked)):
        notes.append(left_out(gaps, "the tracking"))
    return Trajectory(times, positions, gaps, tuple(notes))


def left_out(gaps: Floats, where: str) -> str:
    """The note that reports gaps."""
    if len(gaps) == 1:
        return f"Left out a gap in {where}, from {gaps[0, 0]:.1f} to {gaps[0, 1]:.1f} s."
    return f"Left out {len(gaps):,} gaps in {where}, {total(gaps):,.1f} s in all."


def tracked_in(path: Trajectory) -> Floats:
    """The intervals in which the position is known."""
    return difference(path.times[[0, -1]], path.gaps)


def _steps(positions: Floats) -> Floats:
    return np.asarray(np.linalg.norm(np.diff(positions, axis=0), axis=1))


def _jumps(times: Floats, positions: Floats) -> Bools:
    return np.asarray(_steps(positions) > np.maximum(JUMP, FASTEST_RAT * np.diff(times)))


def _pauses(times: Floats) -> Bools:
    """Which steps last too long to be interpolated."""
    lengths = np.diff(times)
    usual = float(np.median(lengths)) if len(lengths) else 0.0
    typed = len(times) <= WAYPOINTS and usual >= BRIDGED
    return lengths > (np.inf if typed else max(BRIDGED, 1.5 * usual))


def _marked(times: Floats, positions: Floats, usual: list[Bools]) -> Bools:
    """Which frames hold a marker: a value that the animal leaps to and from, where it would have to walk.

    One leap is enough to condemn a usual marker. Another value is one if most steps to and from it leap.
    """
    lost = np.zeros(len(times), bool)
    steps = _steps(positions)
    speeds, plain = steps / np.diff(times), ~np.any(usual, axis=0)
    own = speeds[plain[1:] & plain[:-1] & (steps > 0)]
    limit = min(FASTEST_RAT, DASH * np.percentile(own, 90) if len(own) else np.inf)
    for marked in usual:
        if (speeds[marked[1:] != marked[:-1]] > limit).any():
            lost |= marked
    if len(own) < 10 or not (leaps := np.flatnonzero((speeds > limit) & (steps > JUMP))).size:
        return lost
    ends, counts = np.unique(positions[np.append(leaps, leaps + 1)], axis=0, return_counts=True)
    suspects = [(positions == ends[row]).all(axis=1) for row in np.argsort(-counts)[:5] if counts[row] > 2]
    # A marker may stand in one coordinate alone, and then lies beyond all real values.
    suspects += [axis == extreme for axis in positions.T for extreme in (axis.min(), axis.max())]
    for marked in suspects:
        left = np.flatnonzero(~lost)
        edges = np.flatnonzero(np.diff(marked[left]))
        before, after = left[edges], left[edges + 1]
        lengths = np.linalg.norm(positions[after] - positions[before], axis=1)
        leapt = lengths > np.maximum(JUMP, limit * (times[after] - times[before]))
        if leapt.sum() > len(leapt) / 2:
            lost |= marked
    return lost


def _frozen(times: Floats, positions: Floats) -> tuple[Bools, float]:
    """The frames in which a tracker repeats its last value, and the seconds in which it may be doing so.

    Such a tracker jumps when it finds the animal again. A resting animal does not.
    """
    frozen, jumps = np.zeros(len(times), bool), np.append(_jumps(times, positions), False)
    held = runs(_steps(positions) == 0)
    lengths, lost = np.diff(times[held])[:, 0], jumps[held[:, 1]]
    for first, last in held[lost & (lengths >= FROZEN)]:
        frozen[first + 1 : last + 1] = True
    return frozen, float(lengths[~lost & (lengths >= SUSPECT)].sum())


def _stray(times: Floats, positions: Floats) -> Bools:
    """The frames of brief stretches that a jump cuts off at one end, and a jump or a gap at the other.

    The shortest go first, which joins the good stretches on either side of them.
    """
    left, longest = np.arange(len(times)), 1
    while longest < 1000 and (jumps := _jumps(times[left], positions[left])).any():
        cuts = np.flatnonzero(np.pad(jumps | _pauses(times[left]), 1, constant_values=True))
        jumped, sizes = np.pad(jumps, 1)[cuts], np.diff(cuts)
        brief = (sizes <= longest) & (times[left[cuts[1:] - 1]] - times[left[cuts[:-1]]] < STRAY)
        left, longest = left[~np.repeat(brief & (jumped[1:] | jumped[:-1]), sizes)], 2 * longest
    return np.isin(np.arange(len(times)), left, invert=True, kind="table")


def _check_units(times: Floats, positions: Floats, remedies: Remedies) -> None:
    span = np.ptp(np.percentile(positions, [0.1, 99.9], axis=0, method="nearest"), axis=0).max()
    if span > MAX_SIDE:
        raise NeuromodelError(
            f"The positions span {span:.3g} m; the limit is {MAX_SIDE:g} m. {remedies.length}"
        )
    interval = np.median(np.diff(times))
    if np.ptp(times) > MAX_DURATION or interval < 1e-4 or (len(times) > WAYPOINTS and interval > 2):
        raise NeuromodelError(
            f"The tracking lasts {np.ptp(times):g} s, with {interval:g} s between frames; the limits are "
            f"{MAX_DURATION:g} s, and 0.0001 to 2 s. {remedies.time}"
        )
