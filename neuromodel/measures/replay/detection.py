"""From a recording to its replay events."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.limits import cores
from neuromodel._util.progress import Progress, silent
from neuromodel._util.seeds import stream
from neuromodel._util.spans import intersection
from neuromodel.io.recording import Recording
from neuromodel.measures.intervals import Estimate, proportion
from neuromodel.measures.lfp.sweeps import Sweeps, theta_sweeps
from neuromodel.measures.replay import paths
from neuromodel.measures.replay.bursts import Burst
from neuromodel.measures.replay.candidates import Candidates, find_candidates, overlapping
from neuromodel.measures.replay.cells import Quality, held_out
from neuromodel.measures.replay.clock import Clock, clock_curve
from neuromodel.measures.replay.curves import Curves
from neuromodel.measures.replay.diffusion import Diffusion, diffusion_exponent
from neuromodel.measures.replay.directional import LEAST_ACCURACY, TrackMaps
from neuromodel.measures.replay.epochs import epoch_table, named
from neuromodel.measures.replay.kinds import event_kinds
from neuromodel.measures.replay.lines import Lines
from neuromodel.measures.replay.reactivation import ExplainedVariance, explained_variance
from neuromodel.measures.replay.sequences import Scorer, Sequence, judge
from neuromodel.measures.replay.surrogates import SURROGATES
from neuromodel.world.trajectory import Trajectory

SIZES = {"start_s": float, "stop_s": float, "duration_s": float, "spikes": int, "cells": int}
MOST_THREADS = 8
"""Beyond this, threads mostly wait for the interpreter."""


@dataclass(frozen=True)
class Count:
    """How many candidates pass a test, and what share of each kind of surrogate does."""

    found: int
    candidates: int
    surrogates: Mapping[str, Estimate]

    @property
    def false_positive_rate(self) -> Estimate:
        """That of the kind of surrogate that passes more often."""
        return max(self.surrogates.values(), key=lambda rate: rate.value)

    @property
    def above_chance(self) -> bool:
        """Whether the interval of the share found lies wholly above that of the false-positive rate."""
        return proportion(self.found, self.candidates).low > self.false_positive_rate.high

    def __str__(self) -> str:
        if not self.candidates:
            return "none, as there is no candidate"
        rate = self.false_positive_rate
        return (
            f"{self.found:,} of {self.candidates:,} candidates ({self.found / self.candidates:.1%}); "
            f"false-positive rate {rate:.1%}, or about {rate.value * self.candidates:.0f} by chance"
            f"{'' if self.above_chance else '. That is not clearly above chance'}"
        )


@dataclass(frozen=True, eq=False)
class Replays(Candidates):
    """What `find_replay` found. Lists have an entry for each candidate."""

    quality: Quality
    clock: Clock
    track: TrackMaps | None
    """None in an open field."""
    scorer: Scorer
    sequences: list[Sequence]
    """The fitted path and the null distributions."""
    paths: list[Trajectory]
    """The longest continuous stretch of the decoded path."""
    events: pd.DataFrame
    """One row for each candidate."""
    counts: Mapping[str, Count]
    """By column of ``events``: "replay" and "trajectory"; on a track also "replay_correlation",
    "replay_line_fit", and "replay_NAME" for each named track."""
    epochs: pd.DataFrame
    """One row for each epoch."""
    diffusion: Diffusion
    """Of the replays' paths."""
    reactivation: Mapping[str, ExplainedVariance]
    """For each epoch after the task, if there is a rest before it."""
    sweeps: Sweeps | None
    """The theta sweeps of running, if there is theta."""

    def __repr__(self) -> str:
        return f"<Replays of '{self.recording.name}': {self.counts['replay']}. {self.quality.verdict}>"

    @property
    def is_replay(self) -> Bools:
        return self.events["replay"].to_numpy(bool)


def find_replay(recording: Recording, progress: Progress = silent) -> Replays:
    """Find the events of one session that are replay, and how often the same method errs.

    Events are scored on all cores, with the same results on any number of them.

    Parameters
    ----------
    recording
        The session, with the settings of its analysis.
    progress
        Called with the name of a task, the amount done and the amount expected.
    """
    found = find_candidates(recording)
    settings, motion, cells, bursts = recording.analysis, found.motion, found.cells, found.bursts
    track = TrackMaps.of(recording, motion, cells.spikes)
    scorer: Scorer = Lines(track, settings.line_reach, recording.tracks) if track else Curves.of(cells)
    decoder = track.decoder if track else cells.decoder
    if track and not track.direction_accuracy >= LEAST_ACCURACY:
        note = (
            f"Direction is decoded in only {track.direction_accuracy:.0%} of held-out running, "
            "so no event is called forward or reverse."
        )
        found = replace(found, notes=(*found.notes, note))

    def assess(kind: str, index: int, burst: Burst) -> tuple[dict[str, Any], Sequence, Trajectory]:
        rng = stream(settings.seed, kind, index)
        burst = SURROGATES[kind](burst, decoder, rng) if kind in SURROGATES else burst
        stretch = paths.continuous(path := paths.decode(burst, decoder), settings)
        row = _sizes(burst) | paths.describe(stretch) | {"trajectory": paths.is_trajectory(path, settings)}
        sequence = judge(burst, scorer, paths.moves(row, settings), settings, rng)
        return row | sequence.fit.columns, sequence, stretch

    rounds = settings.surrogates if bursts else 0
    models = [bursts[index * len(bursts) // rounds] for index in range(rounds)]
    groups = {"candidates": bursts} | dict.fromkeys(SURROGATES, models)
    results: dict[str, list[Any]] = {kind: [] for kind in groups}
    pool = ThreadPoolExecutor(min(MOST_THREADS, cores()))
    try:
        checks = pool.submit(clock_curve, recording, motion), pool.submit(held_out, recording, motion, cells)
        kinds = pool.submit(_kinds, found, scorer, track)
        jobs = [(kind, pool.submit(assess, kind, *job)) for kind in groups for job in enumerate(groups[kind])]
        for done, (kind, job) in enumerate(jobs, 1):
            results[kind].append(job.result())
            progress("Sequences", done, len(jobs))
        clock, quality = checks[0].result(), checks[1].result()
        kinds.result()
    finally:
        pool.shutdown(cancel_futures=True)
    types = {**SIZES, **scorer.columns, "trajectory": bool, **paths.COLUMNS}
    tables = {
        kind: pd.DataFrame([row for row, _, _ in own], columns=list(types)).astype(types)
        for kind, own in results.items()
    }
    events = _in_context(tables.pop("candidates"), found).join(kinds.result())
    counts = {
        column: Count(
            int(events[column].sum()),
            len(events),
            {kind: proportion(table[column].sum(), rounds) for kind, table in tables.items()},
        )
        for column, own in types.items()
        if own is bool
    }
    stretches = [stretch for _, _, stretch in results["candidates"]]
    theta = found.theta.theta
    sweeps = theta_sweeps(cells.spikes, cells.decoder, motion.path, motion.running, theta) if theta else None
    return Replays(
        **vars(found),
        quality=replace(quality, faults=(clock.advice,) * int(clock.wrong) + quality.faults),
        clock=clock,
        track=track,
        scorer=scorer,
        sequences=[sequence for _, sequence, _ in results["candidates"]],
        paths=stretches,
        events=events,
        counts=counts,
        epochs=epoch_table(recording, found.quiet, found.ripples, events, tables),
        diffusion=diffusion_exponent([stretches[event] for event in np.flatnonzero(events["replay"])]),
        reactivation=_reactivation(found),
        sweeps=sweeps,
    )


def _sizes(burst: Burst) -> dict[str, Any]:
    values = burst.start, burst.stop, burst.stop - burst.start, len(burst.rows), len(burst.active[0])
    return dict(zip(SIZES, values, strict=True))


def _in_context(events: pd.DataFrame, found: Candidates) -> pd.DataFrame:
    """With where the animal was, in which epoch and state, and whether there was a ripple."""
    animal, middles = found.animal, found.spans.mean(axis=1)
    events = events.assign(
        animal_x_m=animal[:, 0],
        animal_y_m=animal[:, 1],
        start_from_animal_m=np.linalg.norm(events[["start_x_m", "start_y_m"]] - animal, axis=1),
        epoch=pd.Series(named(middles, found.recording.epochs), dtype=str),
        state=pd.Series(named(middles, found.states), dtype=str),
    )
    if found.ripples is not None:
        events["ripple"] = overlapping(found.spans, found.ripples.spans)
    return events


def _kinds(found: Candidates, scorer: Scorer, track: TrackMaps | None) -> pd.DataFrame:
    """The state-space decoder's view of each candidate, from the cells that were observed in it."""
    distances: Floats | None = None
    if track:
        bins = scorer.decoder.bins % len(track.track.edge)
        distances = track.track.distances[np.ix_(bins, bins)]
    sets: dict[bytes, list[int]] = {} if found.bursts else {b"": []}
    for event, burst in enumerate(found.bursts):
        sets.setdefault(burst.pool(0).tobytes(), []).append(event)
    tables = []
    for members in sets.values():
        own = [found.bursts[event] for event in members]
        decoder = scorer.decoder.among(own[0].observed if own else None)
        tables.append(
            event_kinds(own, decoder, found.recording.analysis.kinds, distances).table.set_axis(members)
        )
    return pd.concat(tables)


def _reactivation(found: Candidates) -> dict[str, ExplainedVariance]:
    recording, running = found.recording, found.motion.running
    if recording.baseline is None:
        return {}
    quiet = found.quiet
    before = intersection(recording.epochs[recording.baseline], quiet)
    return {
        name: explained_variance(
            found.cells.spikes,
            before,
            intersection(running, [-np.inf, spans[0, 0]]),
            intersection(spans, quiet),
        )
        for name, spans in recording.epochs.items()
        if len(spans) and spans[0, 0] > running[0, 0] and not len(intersection(spans, running))
    }
