"""A session's results as the tables and arrays of its events file."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from neuromodel._util.arrays import Ints
from neuromodel.io.recording import Lfp
from neuromodel.measures.lfp.ripples import ripple_band
from neuromodel.measures.replay.cell_table import cell_table
from neuromodel.measures.replay.curves import Curves
from neuromodel.measures.replay.detection import Replays
from neuromodel.measures.replay.directional import TrackMaps
from neuromodel.measures.replay.sequences import QUANTILES, Windows

MARGIN = 0.1
"""Seconds of spikes and LFP that are kept on each side of an event."""
NEGLIGIBLE = 1e-6
"""A lower posterior is stored as 0, which takes next to no room."""


def contents(found: Replays) -> dict[str, Any]:
    """By the name of each group of the file, its columns."""
    recording, ripples = found.recording, found.ripples
    marked = found.spans if ripples is None else ripples.spans
    cells, maps = cell_table(recording, found.motion, found.cells, marked, found.theta.theta)
    labels, missing = pd.Index(cells["label"]), np.full(len(QUANTILES), np.nan, np.float32)
    paths = (
        {"time_s": path.times, "x_m": path.positions[:, 0], "y_m": path.positions[:, 1]}
        for path in found.paths
    )
    groups = {
        "events": found.events,
        "rejected": found.rejected,
        "epochs": found.epochs,
        "clock": {"offset_s": found.clock.offsets, "error_m": found.clock.errors},
        "cells": cells,
        "maps": {
            "rate_hz": maps.rates.astype(np.float32),
            "occupancy_s": maps.occupancy,
            "centre_m": maps.centres,
        },
        "paths": _stacked(paths, "time_s", "x_m", "y_m"),
        "spikes": _stacked(_spikes(found, labels.get_indexer(found.cells.spikes.population.cells["label"]))),
        "windows": _stacked(_windows(found)),
        "nulls": {
            name: np.reshape([own.nulls.get(name, missing) for own in found.sequences], (-1, len(missing)))
            for name in tested(found)
        },
    }
    if found.track:
        groups["space"] = _track(found, found.track, labels)
    elif isinstance(found.scorer, Curves):
        groups["space"] = {"centre_m": found.scorer.centres, "bin_size_m": found.scorer.bin_size}
    if ripples is not None:
        groups["ripples"] = ripples.table()
    if recording.lfp:
        groups["lfp"] = _stacked(_lfp(found, recording.lfp))
    return groups


def tested(found: Replays) -> dict[str, str]:
    """For each p-value among the events' columns, the score that it is about."""
    return {name: score for test in found.scorer.tests for score, name in (test.order, test.identity)}


def _stacked(parts: Iterable[dict[str, Any]], *columns: str) -> dict[str, Any]:
    """Each event's rows, one after another, with the event's number. ``columns`` are there even if empty."""
    events = list(parts)
    numbers = np.repeat(np.arange(len(events), dtype=np.int32), [len(own["time_s"]) for own in events])
    if not events:
        return {"event": numbers} | dict.fromkeys(columns, np.zeros(0))
    return {"event": numbers} | {name: np.concatenate([own[name] for own in events]) for name in events[0]}


def _spikes(found: Replays, rows: Ints) -> Iterable[dict[str, Any]]:
    for start, stop in found.spans:
        own = found.cells.spikes.between(start - MARGIN, stop + MARGIN)
        yield {"time_s": own.times, "cell": rows[own.rows].astype(np.int32)}


def _windows(found: Replays) -> Iterable[dict[str, Any]]:
    for burst, sequence in zip(found.bursts, found.sequences, strict=True):
        windows, fit = Windows.of(burst), sequence.fit
        posterior = found.scorer.posterior(burst, windows)
        yield {
            "start_s": windows.edges[:-1],
            "stop_s": windows.edges[1:],
            "time_s": windows.times,
            "posterior": posterior * (posterior >= NEGLIGIBLE),
            "x_m": fit.path[:, 0],
            "y_m": fit.path[:, 1],
        } | ({} if fit.linear is None else {"linear_m": fit.linear})


def _lfp(found: Replays, lfp: Lfp) -> Iterable[dict[str, Any]]:
    for start, stop in found.spans + np.array([-MARGIN, MARGIN]):
        own = lfp.between(start, stop)
        band = (
            own.samples * np.nan
            if found.ripples is None
            else ripple_band(lfp, start, stop, found.recording.analysis.ripples)
        )
        yield {"time_s": own.times, "raw": own.samples[:, 0], "filtered": band[:, 0].astype(np.float32)}


def _track(found: Replays, maps: TrackMaps, labels: pd.Index) -> dict[str, Any]:
    everyone, track = found.recording.spikes, maps.track
    shown = everyone.select(np.flatnonzero(np.isin(everyone.population.cells["label"], labels)))
    rates, occupancy = maps.rates(shown)
    rates = rates.reshape(len(labels), 2, -1).astype(np.float32)
    return {
        "centre_m": track.centres,
        "bin_size_m": track.widths.mean(),
        "linear_m": track.linear,
        "edge": track.edge,
        "edge_names": [" – ".join(ends) for ends in track.graph.edges],
        "rate_hz": np.fmax(rates[:, 0], rates[:, 1]),
        "directional_rate_hz": rates,
        "occupancy_s": occupancy.reshape(2, -1),
    }
