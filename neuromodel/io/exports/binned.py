"""Spike counts with what the agent was doing in each bin, for machine learning."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import coo_array

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.limits import check_memory
from neuromodel.io.exports.protocol import replays
from neuromodel.io.exports.sample import THIN_MORE, Sample
from neuromodel.io.exports.tracking import before_jumps, label_at

DEFAULT_WIDTH = 0.05
WIDTHS = (0.001, 5.0)
"""The least and greatest width of a bin, s. The greatest keeps a count within 16 bits."""


def binned(sample: Sample, width: float) -> dict[str, Any]:
    """Bin i is [i, i + 1) x ``width``, with behaviour taken at its centre. A last, short bin is dropped."""
    run, units = sample.run, sample.units
    if not len(units):
        raise NeuromodelError(f"{run.path} holds no spikes to bin. Export it as tables or as NWB.")
    if not WIDTHS[0] <= width <= (widest := min(WIDTHS[1], run.duration)):
        raise NeuromodelError(f"--bin is {width:g}. Give it in seconds, from {WIDTHS[0]:g} to {widest:g}.")
    count = int(run.duration / width + 1e-6)
    check_memory(
        count * (2 * len(units) + 32 * len(run.world.objects) + 250),
        "This export",
        f"Widen --bin. Or: {THIN_MORE}",
    )
    # Spikes fall on whole time steps, and so on the edges of bins, where rounding must not decide.
    bins = (sample.times / width + 1e-6).astype(int)
    inside = bins < count
    ones = np.ones(inside.sum(), np.uint16)
    counts = coo_array((ones, (bins[inside], sample.spike_units[inside])), (count, len(units))).toarray()

    return {
        "counts": counts,
        "bin_width": width,
        **behaviour(sample, (np.arange(count) + 0.5) * width),
        "health": sample.health,
        "provenance": sample.provenance,
        **{f"unit_{name}": np.array(column.tolist()) for name, column in units.items()},
    }


def behaviour(sample: Sample, times: Floats) -> dict[str, Any]:
    """An object's vector is NaN while it is absent, or in another room."""
    run, path = sample.run, sample.tracking.path
    read, names = before_jumps(run, path, times), run.world.object_names
    position, labels = path.at(read), label_at(run, times)
    vectors = np.stack([run.object_position(name, read) - position for name in names], axis=1)
    imagined, replaying = np.full_like(position, np.nan), labels == "replay"
    if replaying.any():
        imagined[replaying] = run.imagined.at(times[replaying])
    events = replays(run)
    carried = np.array(["", *events["object"]])[replaying * events["start"].searchsorted(times, side="right")]
    return {
        "time": times,
        "position": position,
        "room": run.room(read),
        "goal_vector": vectors[:, 0],
        "object_names": np.array(names),
        "object_vectors": vectors,
        "epoch": labels,
        "truth_replay_position": imagined,
        "truth_replay_object": carried,
    }


def write_binned(sample: Sample, path: Path, width: float) -> None:
    with path.open("wb") as file:
        np.savez_compressed(file, **binned(sample, width))
