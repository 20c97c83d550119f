"""Puts spikes and tracking in order, drops what is lost, and refuses what is implausible."""

from dataclasses import replace

import numpy as np

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel.io.readers.raw import RawPosition, RawSpikes, check_count
from neuromodel.io.recording import Population, Recording, Spikes
from neuromodel.measures.rate_maps import within
from neuromodel.measures.spans import intersection, runs, total, union
from neuromodel.settings.description import Context, Positive
from neuromodel.settings.phases import MAX_DURATION
from neuromodel.settings.world import MAX_SIDE
from neuromodel.world.arena import Arena
from neuromodel.world.lost_frames import FASTEST_RAT, marked_lost
from neuromodel.world.trajectory import Trajectory

LEAST_SIDE = 0.1
BRIDGED = 0.5
"""Seconds across which a path is interpolated. A longer gap is left out."""
JUMP = 0.1
"""Metres that a step must cover, besides being too fast, to be a fault and not jitter."""
FROZEN, SUSPECT = 1.0, 60.0
"""Seconds of one value after which a jump marks it as lost, and after which it is reported anyway."""
MAX_UNITS = 100_000
OTHER_KINDS = (
    "grid",
    "vector",
    "interneuron",
    "attractor",
    "recall",
    "motor",
    "sensory",
    "anchor",
    "novelty",
    "ring",
    "choice",
    "policy",
)
"""A unit of any other kind may be a place cell. All but the first three come from exported runs."""


def assemble(
    spikes: RawSpikes,
    position: RawPosition,
    context: Context,
    scale: Positive | tuple[Positive, Positive] | None = None,
) -> Recording:
    notes = [*spikes.notes, *position.notes]
    cells = clean_spikes(spikes, notes)
    tracking, tracked = clean_tracking(position, scale, notes)
    _check_clocks(cells.times, tracking.times, notes)
    world, epochs = context.world, context.epochs
    task = intersection(intersection(tracked, cells.times[[0, -1]]), epochs.task or tracked)
    if not len(task):
        raise NeuromodelError(
            f"No tracking falls in 'epochs.task'. Tracking runs from {tracking.times[0]:g} to "
            f"{tracking.times[-1]:g} s; give the epochs in seconds on that clock."
        )
    if outside := int((~within(cells.times, tracked)).sum()):
        notes.append(f"Spikes with no position, left out of rate maps: {outside:,}.")
    if isinstance(epochs.events, str):
        raise NeuromodelError("'epochs.events' names a file. Here, give the pairs of start and stop.")
    events = None if epochs.events is None else np.unique(np.reshape(epochs.events, (-1, 2)), axis=0)
    if events is not None and len(events) and not within(events[:, 0], cells.times[[0, -1]]).any():
        raise NeuromodelError(
            f"No event starts among the spikes, which run from {cells.times[0]:g} to {cells.times[-1]:g} s. "
            "Give 'epochs.events' in seconds on that clock."
        )
    return Recording(
        context.name,
        cells,
        tracking,
        tracked,
        task,
        _arena(tracking, task, context),
        rest=union(epochs.rest),
        goals=np.reshape(world.goals, (-1, 2)),
        tracks={name: np.array(points) for name, points in world.tracks.items()},
        events=events,
        move=world.move,
        doors=world.doors,
        analysis=context.analysis,
        credit=context.credit,
        notes=tuple(dict.fromkeys(notes)),
    )


def with_kinds(spikes: RawSpikes, **labels_by_kind: tuple[str, ...]) -> RawSpikes:
    kinds = dict(zip(spikes.labels, spikes.kinds or ["place"] * len(spikes.labels), strict=True))
    if len(kinds) < len(spikes.labels):
        raise NeuromodelError("Two units have the same label. Give each unit, or its file, its own name.")
    for kind, labels in labels_by_kind.items():
        for label in labels:
            if label not in kinds:
                raise NeuromodelError(f"'spikes.{kind}' names no unit '{label}'. {suggest(label, kinds)}")
            kinds[label] = kind
    return replace(spikes, kinds=list(kinds.values()))


def clean_spikes(raw: RawSpikes, notes: list[str]) -> Spikes:
    if len(raw.labels) > MAX_UNITS:
        raise NeuromodelError(
            f"There are {len(raw.labels):,} units; the limit is {MAX_UNITS:,}. Are units and times exchanged?"
        )
    check_count(len(raw.times), "spikes")
    known = np.isfinite(raw.times)
    order = np.lexsort([raw.rows[known], raw.times[known]])
    times, rows = raw.times[known][order], raw.rows[known][order]
    if not len(times):
        raise NeuromodelError("There are no spikes. Check the spike files and the names in [spikes].")
    new = np.append(True, (np.diff(times) != 0) | (np.diff(rows) != 0))
    if new.mean() < 0.8:
        raise NeuromodelError(
            f"{1 - new.mean():.0%} of spikes repeat a time of their unit. Check that times are not rounded "
            "and that no spikes are listed twice."
        )
    active, ids = np.unique(rows[new], return_inverse=True)
    _note(notes, (~known).sum(), "spikes with no time")
    _note(notes, (~new).sum(), "repeated spikes")
    _note(notes, len(raw.labels) - len(active), "silent units")
    kinds = np.array(raw.kinds or ["place"] * len(raw.labels))[active]
    cells = {
        "id": np.arange(len(active)),
        "label": np.array(raw.labels)[active],
        "kind": np.where(np.isin(kinds, OTHER_KINDS), kinds, "place"),
        "group": np.full(len(active), ""),
    }
    return Spikes(Population("units", "recorded", len(active), cells), times[new], ids)


def clean_tracking(
    raw: RawPosition, scale: float | tuple[float, float] | None, notes: list[str]
) -> tuple[Trajectory, Floats]:
    """The good samples, and the intervals that they cover."""
    if raw.positions.shape != (len(raw.times), 2):
        raise NeuromodelError(
            f"There are {len(raw.times)} tracking times, but positions of shape {raw.positions.shape}. "
            "Give one x and one y for each time."
        )
    if not (raw.metres or scale):
        raise NeuromodelError(
            "The position's unit is unknown. Set 'position.units_per_metre' in a TOML description: "
            "1 for metres, 100 for centimetres, or the pixels in a metre."
        )
    check_count(len(raw.times), "frames")
    known = np.isfinite(raw.times) & np.isfinite(raw.positions).all(axis=1)
    if (np.diff(raw.times[known]) < 0).any():
        notes.append("Tracking times were out of order, and were sorted with their positions.")
    times, first = np.unique(raw.times[known], return_index=True)
    positions = raw.positions[known][first]
    marked = marked_lost(times, positions, scale or 1)
    _note(notes, (~known).sum() + marked.sum(), "lost frames (empty, at (0, 0) or at -1)")
    _note(notes, known.sum() - len(times), "frames that repeat a time")
    if len(times) < known.sum() / 3 or (~marked).sum() < 10:
        raise NeuromodelError(
            f"Only {(~marked).sum()} of {len(known)} frames have a position and a time of their own. "
            "Check the tracking file, and that its times are not rounded."
        )
    times, positions = times[~marked], positions[~marked] / np.array(scale or 1)
    _check_units(times, positions)

    frozen = _frozen(times, positions, notes)
    _note(notes, frozen.sum(), "frames in which the position was frozen, and then jumped")
    times, positions = times[~frozen], positions[~frozen]
    jumps = np.pad(_jumps(times, positions), 1)
    stray = jumps[1:] & jumps[:-1]
    _note(notes, stray.sum(), "frames that jump away and back")
    if stray.mean() > 0.5 or len(times) < 10:
        raise NeuromodelError(
            f"Most frames are frozen or move faster than {FASTEST_RAT:g} m/s. "
            "Check 'position.units_per_metre' and 'position.rate'."
        )
    times, positions = times[~stray], positions[~stray]
    steps = np.diff(times)
    tracked = times[runs((steps <= max(BRIDGED, 1.5 * np.median(steps))) & ~_jumps(times, positions))]
    if len(tracked) > 1:
        lost = np.ptp(times) - total(tracked)
        notes.append(f"Left out {len(tracked) - 1:,} gaps in the tracking, {lost:,.1f} s in all.")
    return Trajectory(times, positions), tracked


def _note(notes: list[str], count: int | np.integer, what: str) -> None:
    if count:
        notes.append(f"Dropped {count:,} {what}.")


def _jumps(times: Floats, positions: Floats) -> Bools:
    steps = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    return np.asarray(steps > np.maximum(JUMP, FASTEST_RAT * np.diff(times)))


def _frozen(times: Floats, positions: Floats, notes: list[str]) -> Bools:
    """A tracker that repeats its last value jumps when it finds the animal again. A resting animal does
    not."""
    frozen, jumps = np.zeros(len(times), bool), np.append(_jumps(times, positions), False)
    held = runs((np.diff(positions, axis=0) == 0).all(axis=1))
    lengths, lost = np.diff(times[held])[:, 0], jumps[held[:, 1]]
    for first, last in held[lost & (lengths >= FROZEN)]:
        frozen[first + 1 : last + 1] = True
    if unmoved := lengths[~lost & (lengths >= SUSPECT)].sum():
        notes.append(f"For {unmoved:,.0f} s the position never changes. It may be lost, but counts as rest.")
    return frozen


def _check_units(times: Floats, positions: Floats) -> None:
    span = np.ptp(np.percentile(positions, [0.1, 99.9], axis=0), axis=0).max()
    if not LEAST_SIDE <= span <= MAX_SIDE:
        raise NeuromodelError(
            f"The positions span {span:.3g} m, outside the plausible {LEAST_SIDE:g} to {MAX_SIDE:g} m. Set "
            "'position.units_per_metre' in a TOML description, or head a table's columns 'x (cm)', 'y (cm)'."
        )
    interval = np.median(np.diff(times))
    if np.ptp(times) > MAX_DURATION or not 1e-4 <= interval < 1:
        raise NeuromodelError(
            f"The tracking lasts {np.ptp(times):g} s, with {interval:g} s between frames; the limits are "
            f"{MAX_DURATION:g} s, and 0.0001 to under 1 s. If its times are not seconds, set 'position.rate' "
            "in a TOML description, or head a table's column 'time (ms)'."
        )


def _check_clocks(spikes: Floats, frames: Floats, notes: list[str]) -> None:
    spans = f"Spikes run from {spikes[0]:g} to {spikes[-1]:g} s, "
    spans += f"and tracking from {frames[0]:g} to {frames[-1]:g} s"
    shared = min(spikes[-1], frames[-1]) - max(spikes[0], frames[0])
    lengths = sorted([np.ptp(spikes), np.ptp(frames)])
    if lengths[1] > min(100 * lengths[0], MAX_DURATION):
        raise NeuromodelError(
            f"{spans}, so one of them is not in seconds. Set its 'rate' in a TOML description, or head a "
            "table's column 'time (ms)'."
        )
    if shared <= 0.1 * lengths[0]:
        raise NeuromodelError(
            f"{spans}: the clocks {'hardly' if shared > 0 else 'do not'} overlap. Set 'spikes.offset' or "
            "'position.offset' in a TOML description."
        )
    if shared < 0.9 * lengths[1]:
        notes.append(f"{spans}. Check that they share a clock.")


def _arena(tracking: Trajectory, task: Floats, context: Context) -> Arena:
    world = context.world
    visited = tracking.positions[within(tracking.times, task)]
    low, high = visited.min(axis=0, initial=np.inf), visited.max(axis=0, initial=-np.inf)
    reach = Arena(tracking.positions.min(axis=0) - 1, tracking.positions.max(axis=0) + 1)
    lines = [*world.walls, *world.tracks.values(), world.doors.positions if world.doors else ()]
    for point in (*world.goals, *(point for line in lines for point in line)):
        if not reach.contains(np.array(point)):
            raise NeuromodelError(
                f"[world] has the point {list(point)}, over a metre from the tracking, which runs from "
                f"{low.round(2).tolist()} to {high.round(2).tolist()} m. Give it in metres."
            )
    if any(len(set(line)) < 2 for line in lines[:-1]):
        raise NeuromodelError("[world] has a wall or track of no length. Give it two different ends.")
    if world.bounds:
        low, high = (
            np.maximum(low, np.min(world.bounds, axis=0)),
            np.minimum(high, np.max(world.bounds, axis=0)),
        )
    if not Arena(low, high).contains(visited).any():
        raise NeuromodelError(
            "The animal is never inside 'world.bounds' during the task. Give them in metres."
        )
    margin = np.maximum(context.analysis.bin_size - (high - low), 0) / 2
    return Arena(low - margin, high + margin, np.reshape(world.walls, (-1, 2, 2)))
