"""From a recording to its replay events."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.progress import Progress, silent
from neuromodel._util.seeds import stream
from neuromodel.io.recording import Recording
from neuromodel.measures.inference import share
from neuromodel.measures.intervals import Estimate
from neuromodel.measures.rate_maps import within
from neuromodel.measures.replay import paths
from neuromodel.measures.replay.bursts import Burst, candidates, find_bursts
from neuromodel.measures.replay.cells import Cells, Quality, held_out, place_cells
from neuromodel.measures.replay.motion import Motion
from neuromodel.measures.replay.sequences import Sequence, judge
from neuromodel.measures.replay.surrogates import SURROGATES
from neuromodel.measures.replay.tracks import along_track
from neuromodel.settings.analysis import Analysis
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

    @property
    def above_chance(self) -> bool:
        """Whether the interval of the share found lies wholly above that of the false-positive rate."""
        return share(self.found, self.candidates).low > self.false_positive_rate.high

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
class Candidates:
    recording: Recording
    motion: Motion
    cells: Cells
    bursts: list[Burst]
    notes: tuple[str, ...]

    @property
    def spans(self) -> Floats:
        return np.reshape([(burst.start, burst.stop) for burst in self.bursts], (-1, 2))

    @property
    def animal(self) -> Floats:
        """Where the animal is in each event, or NaN if it is not tracked."""
        middles = self.spans.mean(axis=1)
        return np.where(
            within(middles, self.recording.tracked)[:, None], self.motion.path.at(middles), np.nan
        )


@dataclass(frozen=True, eq=False)
class Replays(Candidates):
    quality: Quality
    paths: list[Trajectory]
    """For each candidate, the longest continuous stretch of its decoded path."""
    events: pd.DataFrame
    """One row for each candidate."""
    counts: Mapping[str, Count]
    """By column of ``events``: "replay", "trajectory", and "replay_NAME" for each track."""

    @property
    def is_replay(self) -> Bools:
        return self.events["replay"].to_numpy(bool)


def find_candidates(recording: Recording) -> Candidates:
    settings, motion, given = recording.analysis, Motion.of(recording), recording.events
    cells = place_cells(recording, motion)
    spans = find_bursts(cells.spikes, motion.still, settings) if given is None else given
    bursts = candidates(cells.spikes, spans, settings)
    used, units = cells.spikes.cell_count, recording.cells_of("place").cell_count
    capped = ", a sample as large as 'most_cells' allows" * (used == settings.most_cells < units)
    notes = [f"Included {used:,} of {units:,} units{capped}."]
    if dropped := len(spans) - len(bursts):
        notes.append(f"Dropped {dropped:,} of {len(spans):,} events as too short, too long or too sparse.")
    return Candidates(recording, motion, cells, bursts, (*recording.notes, *notes))


def find_replay(recording: Recording, progress: Progress = silent) -> Replays:
    found = find_candidates(recording)
    settings, motion, cells, bursts = recording.analysis, found.motion, found.cells, found.bursts
    tracks = {name: along_track(recording, motion, cells, name) for name in recording.tracks}

    def stretch(burst: Burst) -> Trajectory:
        return paths.continuous(paths.decode(burst, cells.decoder), settings)

    def sequences(task: str, own: Cells, degree: int) -> tuple[list[Sequence], Count]:
        seen = [Burst.of(own.spikes, burst.start, burst.stop) for burst in bursts]
        test = partial(judge, decoder=own.decoder, degree=degree, settings=settings)
        return _counted(task, test, seen, own, settings, progress)

    def trajectory(burst: Burst, rng: np.random.Generator) -> bool:
        return paths.is_trajectory(stretch(burst), settings)

    counts: dict[str, Count] = {}
    judged, counts["replay"] = sequences("Sequences", cells, 2)
    passed, counts["trajectory"] = _counted("Trajectories", trajectory, bursts, cells, settings, progress)
    stretches = [stretch(burst) for burst in bursts]
    rows = [
        _row(burst, path, animal) | asdict(sequence) | {"trajectory": flag}
        for burst, path, animal, sequence, flag in zip(
            bursts, stretches, found.animal, judged, passed, strict=True
        )
    ]
    events = pd.DataFrame(rows, columns=COLUMNS.split(), dtype=None if rows else float)
    for number, (name, own) in enumerate(tracks.items(), 1):
        judged, counts[f"replay_{name}"] = sequences(f"Track {number}", own, 1)
        events[f"score_{name}"] = [sequence.score for sequence in judged]
        events[f"replay_{name}"] = [sequence.replay for sequence in judged]
    quality = held_out(recording, motion, cells)
    return Replays(recording, motion, cells, bursts, found.notes, quality, stretches, events, counts)


def _counted(
    task: str,
    test: Callable[..., Any],
    bursts: list[Burst],
    cells: Cells,
    settings: Analysis,
    progress: Progress,
) -> tuple[list[Any], Count]:
    """A test's result for each candidate, and how often it passes them and their surrogates."""
    rounds = settings.surrogates if bursts else 0
    jobs = [("", burst) for burst in bursts]
    jobs += [(kind, bursts[index * len(bursts) // rounds]) for kind in SURROGATES for index in range(rounds)]
    results: dict[str, list[Any]] = {kind: [] for kind in ("", *SURROGATES)}
    for index, (kind, burst) in enumerate(jobs):
        rng = stream(settings.seed, task, index)
        results[kind].append(test(SURROGATES[kind](burst, cells.decoder, rng) if kind else burst, rng=rng))
        progress(task, index + 1, len(jobs))
    passed = {kind: sum(map(bool, own)) for kind, own in results.items()}
    return results[""], Count(
        passed[""], len(bursts), {kind: share(passed[kind], rounds) for kind in SURROGATES}
    )


def _row(burst: Burst, stretch: Trajectory, animal: Floats) -> dict[str, Any]:
    return {
        "start_s": burst.start,
        "stop_s": burst.stop,
        "duration_s": burst.stop - burst.start,
        "spikes": len(burst.rows),
        "cells": len(np.unique(burst.rows)),
    } | paths.describe(stretch, animal)
