"""Which events may be replay. The same gates hold for bursts, for ripples and for a lab's own events."""

from collections.abc import Mapping
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
import pandas as pd

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.spans import difference, never, union, within
from neuromodel.io.recording import Recording
from neuromodel.measures.lfp.gate import ThetaGate, theta_gate
from neuromodel.measures.lfp.ripples import Ripples, find_ripples, ripple_fault
from neuromodel.measures.lfp.sleep import sleep_states
from neuromodel.measures.replay.bursts import Burst, bursts_in, find_bursts
from neuromodel.measures.replay.cells import Cells, NoPlaceCells, eligible, entorhinal, place_cells
from neuromodel.measures.replay.clock import clock_curve
from neuromodel.measures.replay.epochs import named
from neuromodel.measures.replay.motion import Motion
from neuromodel.settings.analysis import Analysis

LONGEST_GIVEN = 2.0
"""Seconds beyond which a ripple, or one of a lab's own events, is no candidate, unless 'longest' is set."""
REASONS = {
    "unobserved": "where no spikes were recorded",
    "running": "in running, where a sequence is the animal's own path or a theta sweep, and no replay",
    "theta": "in theta, where a sequence is a theta sweep, and no replay",
    "untracked": "where tracking is lost and the animal may run (if it rests, say so in 'epochs.rest')",
    "too short": "too short",
    "too long": "too long",
    "too few cells": "with too few cells",
    "no ripple": 'with no ripple (candidates = "bursts" keeps those)',
}
"""Why an event is no candidate. It is given the first that holds."""


@dataclass(frozen=True, eq=False)
class Candidates:
    """The events of a recording that may be replay, and all that was used to choose them."""

    recording: Recording
    motion: Motion
    cells: Cells
    bursts: list[Burst]
    notes: tuple[str, ...]
    rejected: pd.DataFrame
    """The events that are no candidates: ``start_s``, ``stop_s``, ``epoch`` and ``reason``."""
    ripples: Ripples | None
    """None without an LFP that can show them."""
    theta: ThetaGate
    states: Mapping[str, Floats]
    """The intervals of each state of sleep, if they were given or could be scored."""

    def __repr__(self) -> str:
        return f"<Candidates of '{self.recording.name}': {len(self.bursts):,}>"

    @property
    def spans(self) -> Floats:
        return np.reshape([(burst.start, burst.stop) for burst in self.bursts], (-1, 2))

    @property
    def quiet(self) -> Floats:
        """The intervals in which a candidate can lie: observed, still and not in theta."""
        return difference(self.motion.still, self.theta.spans)

    @property
    def animal(self) -> Floats:
        """Where the animal is in each event, or NaN if it is not tracked."""
        middles = self.spans.mean(axis=1)
        return np.where(
            within(middles, self.recording.tracked)[:, None], self.motion.path.at(middles), np.nan
        )


def find_candidates(recording: Recording) -> Candidates:
    """Choose the cells and the events, with no shuffle.

    Parameters
    ----------
    recording
        The session. Its own ``events``, if it has any, take the place of bursts and ripples.
    """
    settings, motion = recording.analysis, Motion.of(recording)
    cells, gate = (
        _included(recording, motion),
        theta_gate(recording, motion.running, motion.still, settings.theta),
    )
    used, units = cells.spikes.cell_count, eligible(recording).cell_count
    capped = ", a sample as large as 'most_cells' allows" * (used == settings.most_cells < units)
    notes = [*recording.notes, f"Included {used:,} of {units:,} units{capped}.", gate.note]
    ripples = _ripples(recording, motion, notes)
    spans, searched = _events(recording, motion, cells, ripples)
    bursts, middles, lengths = (
        bursts_in(cells.spikes, spans),
        spans.mean(axis=1),
        np.diff(spans)[:, 0].round(6),
    )
    known = union(np.vstack([recording.tracked, recording.rest]))
    faults = {
        "unobserved": ~within(middles, recording.observed),
        "running": motion.speed_in(spans) >= settings.still_speed,
        "theta": within(middles, gate.spans),
        "untracked": ~within(middles, known) & within(middles, recording.tracking.times[[0, -1]]),
        "too short": lengths < settings.shortest,
        "too long": lengths
        > (settings.longest if searched or "longest" in settings.model_fields_set else LONGEST_GIVEN),
        "too few cells": np.array([len(burst.active[0]) < settings.least_cells for burst in bursts], bool),
        "no ripple": np.zeros(len(spans), bool),
    }
    if searched and ripples is not None and settings.candidates == "both":
        faults["no ripple"] = within(middles, ripples.searched) & ~overlapping(spans, ripples.spans)
    notes += _idle_settings(recording, ripples, gate)
    reasons = np.select([faults[reason] for reason in REASONS], list(REASONS), "")
    out = reasons != ""
    if out.any():
        parts = [
            f"{count:,} {why}" for reason, why in REASONS.items() if (count := (reasons == reason).sum())
        ]
        notes.append(f"Left out {out.sum():,} of {len(spans):,} events: {'; '.join(parts)}.")
    rejected = pd.DataFrame(spans[out], columns=["start_s", "stop_s"])
    rejected = rejected.assign(epoch=named(middles[out], recording.epochs), reason=reasons[out])
    kept = [burst for burst, dropped in zip(bursts, out, strict=True) if not dropped]
    states = sleep_states(recording, motion.still, gate)
    return Candidates(recording, motion, cells, kept, tuple(notes), rejected, ripples, gate, states)


def overlapping(spans: Floats, others: Floats) -> Bools:
    """Whether each interval overlaps one of the others."""
    edges = np.searchsorted(union(others).ravel(), spans)
    return np.asarray((edges[:, 0] != edges[:, 1]) | (edges[:, 0] % 2 == 1))


def _idle_settings(recording: Recording, ripples: Ripples | None, gate: ThetaGate) -> list[str]:
    """A note for each setting that was changed, and that nothing in this session is subject to.

    They are not refused, since sessions with and without an LFP or a track can share their settings.
    """
    settings, given = recording.analysis, recording.events is not None
    idle = {
        "the events are given": ["burst_threshold", "longest_dip", "candidates"] * given,
        "the candidates are ripples": ["burst_threshold", "longest_dip"] * (settings.candidates == "ripples"),
        "no LFP shows ripples": ["candidates", "ripples"] * (ripples is None),
        "there is no track": ["line_reach"] * (not (recording.graph or recording.tracks)),
        "no LFP shows theta": ["theta.ratio"] * (gate.source != "lfp"),
        "theta is not found from spikes": ["theta.spike_ratio"] * (gate.source != "spikes"),
    }
    reasons = {key: reason for reason, keys in idle.items() for key in keys}
    return [
        f"The setting '{key}' has no effect here, since {reason}."
        for key, reason in reasons.items()
        if attrgetter(key)(settings) != attrgetter(key)(Analysis())
    ]


def _included(recording: Recording, motion: Motion) -> Cells:
    try:
        return place_cells(recording, motion)
    except NoPlaceCells as fault:
        clock = clock_curve(recording, motion)
        advice = "" if clock.wrong else " Check the tracking, and the inclusion rule in [analysis]."
        raise NoPlaceCells(f"{fault} {clock.advice}{advice}") from None


def _ripples(recording: Recording, motion: Motion, notes: list[str]) -> Ripples | None:
    if not recording.lfp:
        return None
    if fault := ripple_fault(recording.lfp, recording.analysis.ripples):
        notes.append(fault)
        return None
    ripples = find_ripples(recording.lfp, motion.still, recording.analysis.ripples)
    if ripples.artefacts:
        notes.append(f"Took {ripples.artefacts:,} events in the ripple band for artefacts.")
    return ripples


def _events(
    recording: Recording, motion: Motion, cells: Cells, ripples: Ripples | None
) -> tuple[Floats, bool]:
    """The events before any gate, and whether they are bursts."""
    if entorhinal(recording):
        return never(), False
    if recording.events is not None:
        return recording.events, False
    if recording.analysis.candidates != "ripples":
        return find_bursts(cells.spikes, motion.still, recording.analysis), True
    if ripples is None:
        raise NeuromodelError(
            "'analysis.candidates' is \"ripples\", and there is no LFP that can show them. Add an "
            "[lfp] table, or leave that setting out."
        )
    return ripples.spans, False
