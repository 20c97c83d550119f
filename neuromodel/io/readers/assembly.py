"""Puts spikes, tracking, epochs and LFP together on one clock, and refuses what is implausible."""

from dataclasses import replace

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.spans import difference, intersection, total, within
from neuromodel.io.readers.epochs import protocol_of
from neuromodel.io.readers.gaps import without_gaps
from neuromodel.io.readers.raw import RawPosition, RawSpikes, check_count
from neuromodel.io.readers.units import as_described, clean_spikes
from neuromodel.io.recording import Lfp, Recording, TrackGraph
from neuromodel.settings.description import Apparatus, Context, Scale, Units
from neuromodel.settings.phases import MAX_DURATION
from neuromodel.world.arena import Arena
from neuromodel.world.tracking import Remedies, clean_tracking, left_out, tracked_in
from neuromodel.world.trajectory import Trajectory

LEAST_SIDE = 0.1
REMEDIES = Remedies(
    "Set 'position.units_per_metre' in a TOML description, or head a table's columns 'x (cm)', 'y (cm)'.",
    "Set 'position.rate' in a TOML description, or head a table's column 'time (ms)'.",
)


def assemble(
    raw: RawSpikes,
    known: Units,
    position: RawPosition,
    scale: Scale | None,
    context: Context,
    lfp: Lfp | None,
) -> Recording:
    if context.analysis.room is not None:
        raise NeuromodelError("'analysis.room' would have no effect: only a run has rooms. Remove it.")
    notes = [*raw.notes, *position.notes]
    if stated := known.observed:
        raw = replace(raw, observed=intersection(raw.observed, stated))
    spikes = clean_spikes(as_described(raw, known), notes)
    tracking = _tracking(position, scale)
    notes += tracking.notes
    _check_clocks(spikes.times, tracking.times, notes)
    if total(invalid := difference(tracking.times[[0, -1]], spikes.observed)) >= 0.05:
        notes.append(
            f"Left out {total(invalid):,.1f} s of the session in which spikes are not marked as valid."
        )
    if spikes.valid:
        notes.append(f"{len(spikes.valid):,} units were held for only part of the session.")
    if not stated:
        spikes = without_gaps(spikes, tracking, notes)
    observed, tracked, world = spikes.observed, tracked_in(tracking), context.world
    protocol = protocol_of(context.epochs, observed, tracked, notes)
    if not len(protocol.task):
        raise NeuromodelError(
            f"No tracking falls in 'epochs.task' while spikes are recorded. Tracking runs from "
            f"{tracking.times[0]:g} to {tracking.times[-1]:g} s; give the epochs in seconds on that clock."
        )
    if outside := int((~within(spikes.times, tracked)).sum()):
        notes.append(f"Spikes with no position, left out of rate maps: {outside:,}.")
    if lfp is not None:
        _check_lfp(lfp, observed, notes)
    linear, arena = position.positions.shape[1] == 1, _arena(tracking, protocol.task, context)
    if linear:
        notes.append("The position has one coordinate, so it is a distance along a track.")
    return Recording(
        context.name,
        spikes,
        tracking,
        tracked,
        protocol.task,
        arena,
        rest=protocol.rest,
        goals=np.reshape(world.goals, (-1, 2)),
        tracks={name: np.array(points) for name, points in world.tracks.items()},
        events=protocol.events,
        move=world.move,
        doors=world.doors,
        analysis=context.analysis,
        credit=context.credit,
        notes=tuple(dict.fromkeys(notes)),
        epochs=protocol.named,
        baseline=protocol.baseline,
        states=protocol.states,
        lfp=lfp,
        graph=_graph(world, arena, linear),
        linear=linear,
        animal=context.animal,
    )


def _tracking(raw: RawPosition, scale: Scale | None) -> Trajectory:
    if raw.positions.shape not in ((len(raw.times), 1), (len(raw.times), 2)):
        raise NeuromodelError(
            f"There are {len(raw.times)} tracking times, but positions of shape {raw.positions.shape}. "
            "Give one x and one y for each time."
        )
    if not (raw.metres or scale):
        raise NeuromodelError(
            "The position's unit is unknown. Set 'position.units_per_metre' in a TOML description: "
            "1 for metres, 100 for centimetres, or the pixels in a metre."
        )
    if raw.positions.shape[1] < np.size(scale or 1):
        raise NeuromodelError("The position is linear, so give one number in 'position.units_per_metre'.")
    check_count(len(raw.times), "frames")
    invalid = difference([-np.inf, np.inf], raw.valid)
    used = ~within(raw.times, invalid) | np.isin(raw.times, raw.valid)
    clean = clean_tracking(raw.times[used], raw.positions[used], scale or 1, REMEDIES, least=10)
    span = np.ptp(np.percentile(clean.positions, [0.1, 99.9], axis=0), axis=0).max()
    if span < LEAST_SIDE:
        raise NeuromodelError(f"The positions span only {span:.3g} m. {REMEDIES.length}")
    if (interval := np.median(np.diff(clean.times))) >= 1:
        raise NeuromodelError(f"Frames are {interval:g} s apart, and must be under 1 s. {REMEDIES.time}")
    notes = (f"Dropped {(~used).sum():,} frames in time that is not marked as valid.",) * (not used.all())
    positions = np.pad(clean.positions, [(0, 0), (0, 2 - clean.positions.shape[1])])
    gaps = difference(clean.times[[0, -1]], difference(tracked_in(clean), invalid))
    return Trajectory(clean.times, positions, gaps, notes + clean.notes)


def _check_clocks(spikes: Floats, frames: Floats, notes: list[str]) -> None:
    spans = f"Spikes run from {spikes[0]:g} to {spikes[-1]:g} s, "
    spans += f"and tracking from {frames[0]:g} to {frames[-1]:g} s"
    shared = min(spikes[-1], frames[-1]) - max(spikes[0], frames[0])
    lengths = sorted([np.ptp(spikes), np.ptp(frames)])
    if lengths[1] > min(100 * lengths[0], MAX_DURATION):
        if len(spikes) > 2 and np.ptp(spikes[:-1]) < np.ptp(spikes) / 10:
            raise NeuromodelError(
                f"The last spike is at {spikes[-1]:g} s, and the one before it at {spikes[-2]:g} s. "
                "If that is a row of totals, remove it."
            )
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


def _check_lfp(lfp: Lfp, observed: Floats, notes: list[str]) -> None:
    first, last = observed[0, 0], observed[-1, 1]
    spans = f"The LFP runs from {lfp.start:g} to {lfp.stop:g} s, and spikes from {first:g} to {last:g} s"
    shared, lengths = (
        min(last, lfp.stop) - max(first, lfp.start),
        sorted([last - first, lfp.stop - lfp.start]),
    )
    if shared <= 0.1 * lengths[0]:
        raise NeuromodelError(f"{spans}. Set 'lfp.offset' to put them on one clock.")
    if shared < 0.9 * lengths[1]:
        notes.append(f"{spans}. Check its 'rate', 'offset' and number of channels.")
    if len(gaps := difference([lfp.start, lfp.stop], lfp.valid)):
        notes.append(left_out(gaps, "the LFP"))


def _graph(world: Apparatus, arena: Arena, linear: bool) -> TrackGraph | None:
    if world.graph:
        return TrackGraph(
            {name: np.array(point) for name, point in world.graph.nodes.items()}, world.graph.pairs
        )
    if linear and not world.tracks:
        ends = {"start": np.array([arena.low[0], 0]), "end": np.array([arena.high[0], 0])}
        return TrackGraph(ends, (("start", "end"),))
    return None


def _arena(tracking: Trajectory, task: Floats, context: Context) -> Arena:
    world = context.world
    visited = tracking.positions[within(tracking.times, task)]
    low, high = visited.min(axis=0, initial=np.inf), visited.max(axis=0, initial=-np.inf)
    reach = Arena(tracking.positions.min(axis=0) - 1, tracking.positions.max(axis=0) + 1)
    lines = [*world.walls, *world.tracks.values()]
    points = [*world.goals, *(point for line in lines for point in line)]
    points += world.doors.positions if world.doors else []
    points += world.graph.nodes.values() if world.graph else []
    points += [world.move.old, world.move.new] if world.move else []
    for point in points:
        if not reach.contains(np.array(point)):
            raise NeuromodelError(
                f"[world] has the point {list(point)}, over a metre from the tracking, which runs from "
                f"{low.round(2).tolist()} to {high.round(2).tolist()} m. Give it in metres."
            )
    if any(len(set(line)) < 2 for line in lines):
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
