"""One row of measures for each cell."""

from typing import Any

import numpy as np
import pandas as pd

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.spans import never
from neuromodel.io.recording import Recording, Spikes
from neuromodel.measures.fields import Fields, find_fields
from neuromodel.measures.firing import CellFiring, cell_firing, participation
from neuromodel.measures.gridness import autocorrelogram, grid_score
from neuromodel.measures.lfp.locking import phase_precession, theta_locking
from neuromodel.measures.lfp.theta import Theta
from neuromodel.measures.rate_maps import RateMaps
from neuromodel.measures.replay.cells import Cells, mapped, passing
from neuromodel.measures.replay.motion import Motion
from neuromodel.measures.tuning import aligned_correlation

LEAST_SIDE = 10
"""Bins that a map must have each way for its gridness to be scored."""


def around(
    recording: Recording, motion: Motion, spikes: Spikes, time: float, gap: float = 0.0
) -> tuple[RateMaps, RateMaps]:
    """The maps from before a time, and from after it."""
    before, after = (np.array([span]) for span in ((-np.inf, time - gap), (time + gap, np.inf)))
    return mapped(recording, motion, spikes, before).maps, mapped(recording, motion, spikes, after).maps


def interneurons(recording: Recording, motion: Motion, firing: CellFiring) -> Bools:
    """The units that are labelled as interneurons, or that fire like one and fail the rule for place cells.

    Parameters
    ----------
    recording, motion
        The session, and when its animal runs.
    firing
        That of all its units.
    """
    kinds = recording.spikes.population.cells["kind"]
    suspects = (kinds == "place") & firing.like_interneuron
    if len(rows := np.flatnonzero(suspects)):
        suspects[rows[passing(recording, motion, recording.spikes.select(rows))]] = False
    return np.asarray(suspects | (kinds == "interneuron"))


def cell_table(
    recording: Recording,
    motion: Motion,
    included: Cells,
    events: Floats | None = None,
    theta: Theta | None = None,
) -> tuple[pd.DataFrame, RateMaps]:
    """The included cells, the interneurons, and the grid and object-vector cells, with their maps.

    Parameters
    ----------
    recording, motion
        The session, and when its animal runs and is still.
    included
        The cells that decode position.
    events
        The ripples, or else the candidate events, in which participation is counted.
    theta
        The rhythm for locking and precession. Without one, those columns are NaN.
    """
    everyone, firing = recording.spikes.population.cells, cell_firing(recording.spikes)
    decoding = np.isin(everyone["id"], included.spikes.population.cells["id"])
    inhibitory = interneurons(recording, motion, firing)
    rows = np.flatnonzero(decoding | inhibitory | np.isin(everyone["kind"], ["grid", "vector"]))
    spikes = recording.spikes.select(rows)
    maps = mapped(recording, motion, spikes).maps
    fields = find_fields(maps, recording.analysis.least_peak)
    taking_part = participation(spikes, never() if events is None else events, motion.still)
    columns = {
        "label": everyone["label"][rows],
        "kind": np.where(inhibitory, "interneuron", everyone["kind"])[rows],
        "included": decoding[rows],
        **_spatial(recording, motion, spikes, fields),
        "overall_rate_hz": firing.rate[rows],
        "cv2": firing.cv2[rows],
        "burst_share": firing.burst_share[rows],
        "mean_lag_s": firing.mean_lag[rows],
        "participation": taking_part.share,
        "spikes_per_event": taking_part.spikes,
        "event_gain": taking_part.gain,
        **_rhythmic(motion, spikes, fields, theta),
    }
    return pd.DataFrame(columns), maps


def _spatial(recording: Recording, motion: Motion, spikes: Spikes, fields: Fields) -> dict[str, Any]:
    maps, (gridness, spacing, vector_score) = fields.maps, np.full((3, spikes.cell_count), np.nan)
    if min(maps.occupancy.shape) >= LEAST_SIDE:
        for row, rates in enumerate(maps.rates):
            score = grid_score(autocorrelogram(rates))
            gridness[row], spacing[row] = score.gridness, score.spacing * maps.bin_size
    if move := recording.move:
        before, after = around(recording, motion, spikes, move.time)
        offset = np.subtract(move.new, move.old) / maps.bin_size
        vector_score = aligned_correlation(before.rates, after.rates, offset)
    return {
        "mean_rate_hz": maps.means,
        "peak_rate_hz": maps.peaks,
        "information_bits_per_spike": maps.information,
        "fields": fields.counts,
        "field_diameter_m": fields.diameters,
        "gridness": gridness,
        "grid_spacing_m": spacing,
        "object_vector_score": vector_score,
    }


def _rhythmic(motion: Motion, spikes: Spikes, fields: Fields, theta: Theta | None) -> dict[str, Floats]:
    names = "theta_phase_rad theta_locking p_locking precession_rad precession_r p_precession"
    if theta is None:
        return dict.fromkeys(names.split(), np.full(spikes.cell_count, np.nan))
    phases = theta.spike_phases(spikes)
    locking = theta_locking(spikes, phases, motion.running)
    precession = phase_precession(spikes, phases, fields, motion.path, motion.running)
    values = locking.phase, locking.strength, locking.p, precession.slope, precession.r, precession.p
    return dict(zip(names.split(), values, strict=True))
