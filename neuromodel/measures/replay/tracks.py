"""Position as distance along a named route."""

from dataclasses import replace

import numpy as np
import shapely

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel.io.recording import Recording
from neuromodel.measures.replay.cells import Cells, mapped
from neuromodel.measures.replay.motion import Motion
from neuromodel.measures.spans import intersection, runs, total
from neuromodel.world.arena import Arena
from neuromodel.world.trajectory import Trajectory

WIDTH = 0.1
"""Metres from a track's line within which the animal is on it."""


def along_track(recording: Recording, motion: Motion, cells: Cells, name: str) -> Cells:
    """The cells that fire on the track, with maps that are one bin high and as long as the track."""
    line, points = shapely.LineString(recording.tracks[name]), shapely.points(motion.path.positions)
    first, after = runs(shapely.distance(line, points) < WIDTH).T
    running = intersection(motion.running, motion.path.times[np.column_stack([first, after - 1])])
    if total(running) < 1:
        raise NeuromodelError(f"The animal never runs along the track '{name}'. Give its points in metres.")
    along: Floats = shapely.line_locate_point(line, points)
    path = Trajectory(motion.path.times, np.column_stack([along, np.zeros(len(along))]))
    strip = replace(recording, arena=Arena(np.zeros(2), np.array([line.length, 1e-3])))
    on_track = Motion(path, running, motion.still)
    rows = np.flatnonzero(mapped(strip, on_track, cells.spikes).maps.peaks > recording.analysis.least_peak)
    if len(rows) < 2:
        raise NeuromodelError(f"{len(rows)} cells fire along the track '{name}'. Check it, or leave it out.")
    return mapped(strip, on_track, cells.spikes.select(rows))
