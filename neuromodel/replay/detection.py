"""From a recording to its replay events."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from neuromodel.arrays import Bools, Floats
from neuromodel.measures.bayes import Decoder
from neuromodel.measures.inference import share
from neuromodel.measures.intervals import Estimate
from neuromodel.measures.rate_maps import within
from neuromodel.progress import Progress, silent
from neuromodel.recording import Recording
from neuromodel.replay import paths
from neuromodel.replay.bursts import Burst, candidates, find_bursts
from neuromodel.replay.cells import Cells, Quality, held_out, place_cells
from neuromodel.replay.motion import Motion
from neuromodel.replay.sequences import judge
from neuromodel.replay.surrogates import SURROGATES
from neuromodel.replay.tracks import along_track
from neuromodel.seeds import stream
from neuromodel.world.trajectory import Trajectory

COLUMNS = (
    "start_s stop_s duration_s spikes cells score residual_m spread_m p_order p_identity replay trajectory "
    "steps length_m distance_m speed_m_per_s direction_rad start_x_m start_y_m animal_x_m animal_y_m "
    "start_from_animal_m"
)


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

    def __str__(self) -> str:
        if not self.candidates:
            return "none, as there is no candidate"
        rate = self.false_positive_rate
        return (
            f"{self.found:,} of {self.candidates:,} candidates ({self.found / self.candidates:.1%}); "
            f"false-positive rate {rate:.1%}, or about {rate.value * self.candidates:.0f} by chance"
        )


@dataclass(frozen=True, eq=False)
class Replays:
    recording: Recording
    motion: Motion
    cells: Cells
    quality: Quality
    bursts: list[Burst]
    paths: list[Trajectory]
    """For each candidate, the longest continuous stretch of its decoded path."""
    events: pd.DataFrame
    """One row for each candidate."""
    counts: Mapping[str, Count]
    """By column of ``events``: "replay", "trajectory", and "replay_NAME" for each track."""
    notes: tuple[str, ...]

    @property
    def is_replay(self) -> Bools:
        return self.events["replay"].to_numpy(bool)

    @property
    def spans(self) -> Floats:
        """The start and stop of each candidate."""
        return self.events[["start_s", "stop_s"]].to_numpy(float)


def find_replay(recording: Recording, progress: Progress = silent) -> Replays:
    settings, motion = recording.analysis, Motion.of(recording)
    cells = place_cells(recording, motion)
    tracks = {name: along_track(recording, motion, cells, name).decoder for name in recording.tracks}
    given = recording.events
    spans = find_bursts(cells.spikes, motion.still, settings) if given is None else given
    bursts = candidates(cells.spikes, spans, settings)
    notes = [f"Included {cells.spikes.cell_count:,} of {recording.cells_of('place').cell_count:,} units."]
    if dropped := len(spans) - len(bursts):
        notes.append(
            f"Dropped {dropped:,} of {len(spans):,} events as too short, too long or of too few cells."
        )

    def stretch(burst: Burst) -> Trajectory:
        return paths.continuous(paths.decode(burst, cells.decoder), settings)

    def count(task: str, decoder: Decoder, test: Callable[[Burst, np.random.Generator], Any]) -> Any:
        """The test's results for the candidates, and how it does on surrogates."""
        rounds = settings.surrogates if bursts else 0
        jobs = [("", burst) for burst in bursts]
        jobs += [
            (kind, bursts[index * len(bursts) // rounds]) for kind in SURROGATES for index in range(rounds)
        ]
        results: dict[str, list[Any]] = {kind: [] for kind in ("", *SURROGATES)}
        for index, (kind, burst) in enumerate(jobs):
            rng = stream(settings.seed, task, index)
            results[kind].append(test(SURROGATES[kind](burst, decoder, rng) if kind else burst, rng))
            progress(task, index + 1, len(jobs))
        passed = {kind: sum(map(bool, own)) for kind, own in results.items()}
        rates = {kind: share(passed[kind], rounds) for kind in SURROGATES}
        return results[""], Count(passed[""], len(bursts), rates)

    def sequences(task: str, decoder: Decoder, degree: int) -> Any:
        return count(task, decoder, lambda burst, rng: judge(burst, decoder, degree, settings, rng))

    counts: dict[str, Count] = {}
    judged, counts["replay"] = sequences("Sequences", cells.decoder, 2)
    trajectories, counts["trajectory"] = count(
        "Trajectories", cells.decoder, lambda burst, _: paths.is_trajectory(stretch(burst), settings)
    )
    stretches = [stretch(burst) for burst in bursts]
    rows = [
        _row(recording, burst, path) | asdict(sequence) | {"trajectory": trajectory}
        for burst, path, sequence, trajectory in zip(bursts, stretches, judged, trajectories, strict=True)
    ]
    events = pd.DataFrame(rows, columns=COLUMNS.split(), dtype=None if rows else float)
    for number, (name, decoder) in enumerate(tracks.items(), 1):
        judged, counts[f"replay_{name}"] = sequences(f"Track {number}", decoder, 1)
        events[f"score_{name}"] = [sequence.score for sequence in judged]
        events[f"replay_{name}"] = [sequence.replay for sequence in judged]
    quality = held_out(recording, motion, cells)
    return Replays(
        recording, motion, cells, quality, bursts, stretches, events, counts, (*recording.notes, *notes)
    )


def _row(recording: Recording, burst: Burst, stretch: Trajectory) -> dict[str, Any]:
    middle = np.array([(burst.start + burst.stop) / 2])
    animal = np.where(within(middle, recording.tracked), recording.tracking.at(middle)[0], np.nan)
    return {
        "start_s": burst.start,
        "stop_s": burst.stop,
        "duration_s": burst.stop - burst.start,
        "spikes": len(burst.rows),
        "cells": len(np.unique(burst.rows)),
    } | paths.describe(stretch, animal)
