"""A recording of one task, with the analyses that several findings share."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.io.recording import Lfp, Recording, Spikes
from neuromodel.measures.lfp.filters import lasting
from neuromodel.measures.lfp.ripples import Ripples, find_ripples, ripple_fault
from neuromodel.measures.replay.detection import Replays, find_replay
from neuromodel.measures.replay.motion import Motion
from neuromodel.measures.replay.physiology import active_cells
from neuromodel.settings.analysis import Analysis

ANALYSIS = Analysis(surrogates=20)
"""The defaults, but for few surrogates. Those only give the false-positive rate, which no finding uses."""
SETTLING = 1.5
"""Seconds of a stop in which no ripple is looked for."""


class Lacking(Exception):
    """The model has nothing of the kind that a finding is about."""


class Evidence:
    def __init__(self, recording: Recording) -> None:
        self.recording = replace(recording, analysis=ANALYSIS)

    def epoch(self, name: str) -> Floats:
        if not len(spans := self.recording.epochs.get(name, np.zeros((0, 2)))):
            raise Lacking
        return spans

    @property
    def lfp(self) -> Lfp:
        if not (lfp := self.recording.lfp) or ripple_fault(lfp, ANALYSIS.ripples):
            raise Lacking
        return lfp

    @cached_property
    def motion(self) -> Motion:
        return Motion.of(self.recording)

    @cached_property
    def quiet(self) -> Floats:
        """Each stop but for its start, where theta goes on, whose fast waves pass for ripples."""
        return lasting(self.motion.still + np.array([SETTLING, 0]), 1e-3)

    @cached_property
    def cells(self) -> Spikes:
        """The hippocampal cells that fire enough to count, with no other selection."""
        return active_cells(self.recording, "place")

    @cached_property
    def all_ripples(self) -> Ripples:
        return find_ripples(self.lfp, self.quiet)

    @property
    def ripples(self) -> Ripples:
        """Those of a model that has more than a few."""
        if len(self.all_ripples) < 5:
            raise Lacking
        return self.all_ripples

    @cached_property
    def analysed(self) -> Replays:
        return find_replay(self.recording)

    @property
    def replays(self) -> Replays:
        """Those of a model that has more than a few candidates."""
        if len(self.analysed.events) < 5:
            raise Lacking
        return self.analysed
