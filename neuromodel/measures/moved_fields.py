"""What becomes of conjunctive cells' fields when their object moves."""

from dataclasses import dataclass

import numpy as np

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.spans import within
from neuromodel.io.recording import Spikes
from neuromodel.io.runs.run import Run
from neuromodel.measures.co_replay import CONJUNCTIVE_LAG, WINDOW, bursting, grid_position
from neuromodel.measures.fields import MEMORY_RATE, Fields, strong_fields, with_bursts
from neuromodel.measures.populations import as_recording

STRETCH = 1.0
SAME_FIELD = 0.1
"""Metres within which two centres are those of one field."""
LEAST_WALK = 20.0
"""Seconds of walking on either side of the move, below which fields are not mapped."""


@dataclass(frozen=True, eq=False)
class MovedFields:
    """Rows are the cells of ``spikes``."""

    spikes: Spikes
    time: float
    old: Floats
    new: Floats
    """Where the object was before that time, and after."""
    before: Fields
    after: Fields
    replayed: Floats
    """The place, decoded from grid cells, of each cell's first burst in a replay after the move; or NaN. Once
    a cell has stored something, the cue makes it burst at other places too."""

    @property
    def gained(self) -> Bools:
        """The cells with a field where they had been too quiet for one, and apart from any old field."""
        centres = self.after.centres
        stayed = np.linalg.norm(centres - self.before.centres, axis=1) < SAME_FIELD
        return np.isfinite(centres[:, 0]) & (self.before.rates_at(centres) < MEMORY_RATE) & ~stayed

    @property
    def kept(self) -> Bools:
        """For each old field whose place was walked again, whether the cell still recalls there."""
        rates = self.after.rates_at(self.before.centres)
        return rates[np.isfinite(self.before.centres[:, 0]) & np.isfinite(rates)] > MEMORY_RATE

    @property
    def from_replay(self) -> Floats:
        """Metres from each new field to its cell's first burst in replay; infinite if it had none."""
        distances = np.linalg.norm(self.after.centres - self.replayed, axis=1)[self.gained]
        return np.nan_to_num(distances, nan=np.inf)

    @property
    def vectors(self) -> Floats:
        """From field to object before and after, shape (2, cells, 2), for cells with an old and a new one."""
        both = self.gained & np.isfinite(self.before.centres[:, 0])
        return np.array([self.old - self.before.centres[both], self.new - self.after.centres[both]])


def moved_fields(run: Run, name: str = "goal") -> MovedFields | None:
    """About the object's last move. None unless, on both sides of it, the agent explores with the object's
    vector cells silent: only then is a field one of memory."""
    placed = run.arrays("world/objects", time="time", id="id", position="position")
    own = placed["id"] == run.world.object_names.index(name)
    times, places = placed["time"][own], placed["position"][own]
    if len(times) < 2 or np.isnan(places[-2:]).any() or run.world.rooms > 1:
        return None
    quiet = _quiet_walking(run, name)
    before = quiet[(quiet[:, 0] >= times[-2]) & (quiet[:, 1] <= times[-1])]
    after = quiet[quiet[:, 0] >= times[-1]]
    if min(len(before), len(after)) * STRETCH < LEAST_WALK:
        return None
    spikes = with_bursts(run.spikes(f"{name}_conjunctive"), before, after)
    bursts = bursting(spikes)
    replaying = within(bursts.times, run.replays(name)) & (bursts.times > times[-1])
    replayed = np.full((spikes.cell_count, 2), np.nan)
    if replaying.any():
        rows, earliest = np.unique(bursts.rows[replaying], return_index=True)
        replayed[rows] = grid_position(run, bursts.times[replaying][earliest] - CONJUNCTIVE_LAG, WINDOW)
    old, new = places[-2:]
    first, second = (
        strong_fields(as_recording(run, spikes, epochs), MEMORY_RATE) for epochs in (before, after)
    )
    return MovedFields(spikes, times[-1], old, new, first, second, replayed)


def _quiet_walking(run: Run, name: str) -> Floats:
    starts = [np.arange(start, stop - STRETCH + 1e-6, STRETCH) for start, stop in run.epochs("explore")]
    stretches = np.add.outer(np.concatenate([np.zeros(0), *starts]), [0, STRETCH - 1e-6])
    first, last = np.searchsorted(run.spikes(f"{name}_vector").times, stretches.T)
    return stretches[first == last]
