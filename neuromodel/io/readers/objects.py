"""Recordings from what is already in memory."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.spans import always, union
from neuromodel.io.readers.assembly import assemble
from neuromodel.io.readers.description import validated
from neuromodel.io.readers.raw import RawPosition, RawSpikes, as_labels, by_name, check_rate, level_pair
from neuromodel.io.readers.sampling import of_array, sampled, stamped, unbroken
from neuromodel.io.readers.units import SITES
from neuromodel.io.recording import Lfp, Recording
from neuromodel.settings.description import InMemory, Sampling


def from_arrays(
    trains: Mapping[Any, ArrayLike],
    times: ArrayLike,
    positions: ArrayLike,
    *,
    units_per_metre: float | tuple[float, float],
    lfp: Any = None,
    **tables: Any,
) -> Recording:
    """A recording from arrays on one clock, cleaned as files are.

    Parameters
    ----------
    trains
        Each unit's spike times in seconds, by its label.
    times
        The time of each frame, in seconds.
    positions
        Shape (n, 2), or (n,) for a distance along a track.
    units_per_metre
        1 for metres, 100 for centimetres, or the pixels in a metre; or one number for x and one for y.
    lfp
        A dict with ``samples``, of shape (n,) or (n, channels), and their ``rate`` or ``times``. It may also
        have ``offset`` and ``channels``. Or a pynapple ``Tsd`` or ``TsdFrame``.
    **tables
        The other keys of a description, as in ``world={"goals": [(0.2, 0.5)]}``, and those of its
        ``[spikes]`` that describe units: ``grid``, ``vector``, ``interneuron``, ``observed`` and ``valid``.
    """
    return _assembled(RawSpikes.of_trains(trains), _position(times, positions), units_per_metre, lfp, tables)


def from_pynapple(
    units: Any, position: Any, *, units_per_metre: float | tuple[float, float], lfp: Any = None, **tables: Any
) -> Recording:
    """A recording from pynapple's objects. Time outside an object's ``time_support`` was not observed.

    Parameters
    ----------
    units
        A ``TsGroup``.
    position
        A ``TsdFrame``, whose columns are x and y by name or else in that order, or a ``Tsd`` along a track.
    units_per_metre, lfp, **tables
        As for ``from_arrays``. An ``IntervalSet`` may stand for any list of intervals.
    """
    spikes = RawSpikes.of_trains({key: units[key].t for key in units})
    spikes = spikes.described(valid=[_support(units[key]) for key in units])
    for name in (name for name in units.metadata_columns if name in (*SITES, "group")):
        spikes = spikes.described(group=as_labels(units.get_info(name)).tolist())
    values = by_name(position.values, getattr(position, "columns", ()))
    raw = _position(position.t, values)
    return _assembled(
        replace(spikes, observed=union(units.time_support.values)),
        replace(raw, valid=union(position.time_support.values)),
        units_per_metre,
        lfp,
        tables,
    )


def _support(train: Any) -> Floats | None:
    """A unit's time support, unless it is the default: from the unit's first spike to its last."""
    spans = union(train.time_support.values)
    return None if not len(spans) or spans.tolist() == [[*train.t[:1], *train.t[-1:]]] else spans


def _position(times: ArrayLike, positions: ArrayLike) -> RawPosition:
    values, notes = np.asarray(positions, dtype=float), tuple[str, ...]()
    values = values[:, None] if values.ndim == 1 else values
    if values.ndim == 2 and values.shape[1] == 3:
        values, notes = level_pair(values, "The position", "Give only those two.")
    return RawPosition(np.asarray(times, dtype=float).ravel(), values, False, notes)


def _assembled(
    spikes: RawSpikes, position: RawPosition, scale: Any, lfp: Any, tables: dict[str, Any]
) -> Recording:
    given = validated(InMemory, _plain(tables | {"units_per_metre": scale}))
    signal = None if lfp is None else _lfp(lfp)
    return assemble(spikes, given, position, given.units_per_metre, given, signal)


def _lfp(given: Any) -> Lfp:
    valid = always()
    if hasattr(given, "time_support"):
        given, valid = {"samples": given.values, "times": given.t}, union(given.time_support.values)
    if not isinstance(given, Mapping) or "samples" not in given or not {"rate", "times"} & set(given):
        raise NeuromodelError("Give 'lfp' as a dict with 'samples', and their 'rate' or 'times'.")
    table = dict(given)
    samples, times = np.asarray(table.pop("samples")), table.pop("times", None)
    sampling = validated(Sampling, _plain(table))

    def stretches(count: int) -> Floats:
        if times is None:
            return unbroken(count, sampling.rate or 0)
        if len(times) != count:
            raise NeuromodelError(f"The LFP has {count} samples but {len(times)} times. Give one each.")
        return stamped(np.asarray(times))

    signal = replace(of_array(lambda: samples, stretches), valid=valid)
    check_rate(sampling.rate, signal.rate, "lfp.rate", "'lfp.times'", 0.01)
    return sampled(signal, sampling, "The LFP")


def _plain(value: Any) -> Any:
    """With lists in place of arrays and of pynapple's intervals."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | range):
        return [_plain(item) for item in value]
    return np.asarray(value).tolist() if hasattr(value, "__array__") else value
