"""Recordings from what is already in memory."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuromodel.io.readers.cleaning import assemble, with_kinds
from neuromodel.io.readers.description import validated
from neuromodel.io.readers.raw import RawPosition, RawSpikes
from neuromodel.io.recording import Recording
from neuromodel.settings.description import Context


def from_arrays(
    trains: Mapping[Any, ArrayLike],
    times: ArrayLike,
    positions: ArrayLike,
    *,
    units_per_metre: float | tuple[float, float],
    grid: tuple[Any, ...] = (),
    vector: tuple[Any, ...] = (),
    **context: Any,
) -> Recording:
    """Spike times by unit, and positions of shape (n, 2), on one clock in seconds.

    Further keywords are the tables of a description, as in ``world={"goals": [(0.2, 0.5)]}``.
    """
    spikes = with_kinds(
        RawSpikes.of_trains(trains), grid=tuple(map(str, grid)), vector=tuple(map(str, vector))
    )
    position = RawPosition(np.asarray(times, dtype=float), np.asarray(positions, dtype=float), metres=False)
    return assemble(spikes, position, validated(Context, context), units_per_metre)


def from_pynapple(units: Any, position: Any, **options: Any) -> Recording:
    """A ``TsGroup``, and a ``TsdFrame`` whose columns are x and y. Options are those of ``from_arrays``."""
    return from_arrays({key: units[key].t for key in units}, position.t, position.values, **options)
