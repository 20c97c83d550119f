"""Rate maps along a track, one for each direction of running."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.spans import always, intersection, runs, total
from neuromodel.io.recording import Recording, Spikes
from neuromodel.measures.bayes import NEIGHBOURHOOD, Decoder
from neuromodel.measures.intervals import proportion
from neuromodel.measures.rate_maps import over_time, tally
from neuromodel.measures.replay.cells import WINDOW, firing, folds
from neuromodel.measures.replay.motion import Motion
from neuromodel.measures.replay.tracks import Track, joined

WIDTH = 0.15
"""Metres from the track's line within which the animal is on it."""
LEAST_ACCURACY = 0.7
"""The share of held-out running whose direction must be decoded, for an event to be given one."""


@dataclass(frozen=True, eq=False)
class TrackMaps:
    """The cells on a track. Maps have a column for each of its states: a bin, run in one direction."""

    track: Track
    spikes: Spikes
    motion: Motion
    states: Ints
    """The animal's state at each sample of ``motion.path``."""
    running: Floats
    """The part of the running that is on the track."""
    smoothing: float

    @classmethod
    def of(cls, recording: Recording, motion: Motion, spikes: Spikes) -> Self | None:
        """None in an open field."""
        if not (recording.graph or recording.tracks):
            return None
        if taken := {"correlation", "line_fit"} & set(recording.tracks):
            raise NeuromodelError(
                f"'{min(taken)}' names a score. Give that track in 'world.tracks' another name."
            )
        track = Track.of(recording.graph or joined(recording.tracks), recording.analysis.bin_size)
        bins, gaps = track.locate(motion.path.positions)
        backward = (motion.velocity * track.headings[track.edge[bins]]).sum(axis=1) < 0
        running = intersection(motion.running, motion.path.times[runs((gaps < WIDTH)[:-1])])
        if total(running) < total(motion.running) / 5:
            raise NeuromodelError(
                f"Only {total(running):.0f} s of the animal's {total(motion.running):.0f} s of running lie "
                f"within {100 * WIDTH:.0f} cm of the track. Give its points in metres."
            )
        return cls(
            track, spikes, motion, bins + backward * len(track.edge), running, recording.analysis.smoothing
        )

    @cached_property
    def decoder(self) -> Decoder:
        """Its ``bins`` are states. Those that the animal did not run, such as the way back, are left out."""
        return self._decoder(always())

    def rates(self, spikes: Spikes, epochs: Floats | None = None) -> tuple[Floats, Floats]:
        """Hz, shape (cells, states), and the seconds in each state."""
        running = self.running if epochs is None else intersection(self.running, epochs)
        counts, exposure, occupancy = tally(
            spikes, self.motion.path.times, running, self._state_at, 2 * len(self.track.edge)
        )
        kernel = self._kernel(self.smoothing)
        return over_time(counts @ kernel, exposure @ kernel), occupancy

    @cached_property
    def direction_accuracy(self) -> float:
        """The share of held-out running for which most of the posterior has the right direction."""
        right, size = [np.zeros(0, bool)], len(self.track.edge)
        gaps = np.minimum(np.minimum(self.track.ahead, self.track.ahead.T), 1e3)
        for times, others in folds(self.running):
            decoder = self._decoder(others)
            # 1 where a decoded state lies nearer to the true one than to its opposite, and −1 where farther.
            agrees = np.sign(np.roll(gaps, size, axis=0) - gaps)[:, decoder.bins]
            for own, counts, rows in firing(self.spikes, times):
                posterior = decoder.among(rows).posterior(counts, WINDOW)
                right.append((posterior * agrees[self._state_at(own)]).sum(axis=1) > 0)
        return proportion(sum(own.sum() for own in right), sum(map(len, right))).value

    def _state_at(self, times: Floats) -> Ints:
        return self.states[np.minimum(np.searchsorted(self.motion.path.times, times), len(self.states) - 1)]

    def _kernel(self, spread: float) -> Floats:
        """A Gaussian of distance in one direction of travel, which reaches through junctions."""
        ahead = self.track.ahead
        weights = np.exp(-np.square(np.minimum(ahead, ahead.T) / max(spread, 1e-6)) / 2)
        return np.asarray(weights / weights.sum(axis=0))

    def _decoder(self, epochs: Floats) -> Decoder:
        rates, occupancy = self.rates(self.spikes, epochs)
        points = np.tile(self.track.centres, (2, 1))
        return Decoder.of_bins(points, rates, occupancy, occupancy @ self._kernel(NEIGHBOURHOOD))
