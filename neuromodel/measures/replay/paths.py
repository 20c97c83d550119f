"""The path of an event, and whether it is a trajectory."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from scipy.special import softmax

from neuromodel._util.arrays import Floats
from neuromodel.measures.bayes import Decoder
from neuromodel.measures.co_replay import STEP, WINDOW
from neuromodel.measures.replay import kernels
from neuromodel.measures.replay.bursts import Burst
from neuromodel.settings.analysis import Analysis
from neuromodel.world.trajectory import Trajectory

STRAY = round(WINDOW / STEP)
"""The windows that one stray spike can throw off."""
DIFFUSION = 0.05
SMOOTHING = 2.0
"""SD, in steps, of the Gaussian that smooths a path, so that decoding noise does not add to its length."""
COLUMNS = {"steps": int} | dict.fromkeys(
    ("length_m", "distance_m", "extent_m", "speed_m_per_s", "direction_rad", "start_x_m", "start_y_m"), float
)


def window_times(burst: Burst) -> Floats:
    return np.arange(burst.start + WINDOW / 2, burst.stop - WINDOW / 2 + STEP, STEP)


def decode(burst: Burst, decoder: Decoder) -> Trajectory:
    """The most probable place in 20 ms windows, 5 ms apart. Windows with no spike are left out."""
    times, decoder = window_times(burst), decoder.among(burst.observed)
    spans = np.searchsorted(burst.times, times[:, None] + np.array([-1, 1]) * (WINDOW / 2 + 1e-9))
    fired, (active, own) = spans[:, 1] > spans[:, 0], burst.active
    best = kernels.most_probable(
        own, spans[fired], decoder.log_rates, active, decoder.log_prior, np.log(decoder.total_rate)
    )
    return Trajectory(times[fired], decoder.points[best])


def follow(burst: Burst, decoder: Decoder) -> Floats:
    """The posterior mean every 5 ms, for a position that diffuses by 5 cm a step (forward-backward).

    Continuity is assumed, so this describes a known replay, and is no evidence that an event is one.
    """
    decoder = decoder.among(burst.observed)
    steps = ((burst.times - burst.start) / STEP).astype(int)
    counts = sparse.csr_array(
        (np.ones(len(steps)), (steps, burst.rows)), (steps[-1] + 1, len(decoder.log_rates))
    )
    # Conditioned on the number of spikes, since a burst's rate is not that of running.
    scores = counts.astype(np.float32) @ decoder.log_rates - counts.sum(axis=1)[:, None] * np.log(
        decoder.total_rate
    )
    evidence = softmax(scores[steps[0] :], axis=1)
    tree = KDTree(decoder.points)
    pairs = tree.sparse_distance_matrix(tree, 3 * DIFFUSION, output_type="ndarray")
    kernel = sparse.csr_array((np.exp(-np.square(pairs["v"] / DIFFUSION) / 2), (pairs["i"], pairs["j"])))
    reach = kernel.sum(axis=1)
    sides = np.ones((2, *evidence.shape))
    for priors, seen in ((sides[0], evidence), (sides[1, ::-1], evidence[::-1])):
        for step in range(1, len(seen)):
            belief = priors[step - 1] * seen[step - 1]
            priors[step] = kernel @ (belief / belief.sum()) / reach + 1e-12
    posterior = sides[0] * sides[1] * evidence
    return np.asarray(posterior @ decoder.points / posterior.sum(axis=1, keepdims=True))


def continuous(path: Trajectory, settings: Analysis, skip: int = STRAY) -> Trajectory:
    """The longest stretch without a jump, if up to ``skip`` windows in a row may be left out."""
    kept = kernels.longest_chain(path.positions, settings.largest_jump, skip)
    return Trajectory(path.times[kept], path.positions[kept])


def is_trajectory(path: Trajectory, settings: Analysis) -> bool:
    """The criteria of Pfeiffer and Foster (2013), which leave no window out."""
    stretch = continuous(path, settings, skip=0)
    distance = np.linalg.norm(stretch.positions[-1] - stretch.positions[0])
    return bool(len(stretch.times) > settings.least_steps and distance >= settings.least_distance)


def moves(described: Mapping[str, float], settings: Analysis) -> bool:
    """Whether a stretch ends far enough from its start, or else went twice as far before it came back."""
    return max(described["distance_m"], described["extent_m"] / 2) >= settings.least_travel


def smoothed(stretch: Trajectory) -> Trajectory:
    """The ends are continued by point reflection, so that a straight path keeps its length."""
    return Trajectory(stretch.times, _smoother(len(stretch.times)) @ stretch.positions)


@lru_cache(128)
def _smoother(steps: int) -> Floats:
    pad = int(4 * SMOOTHING)
    padded = np.pad(np.eye(steps), ((pad, pad), (0, 0)), "reflect", reflect_type="odd")
    return np.asarray(gaussian_filter1d(padded, SMOOTHING, axis=0)[pad:-pad])


def describe(stretch: Trajectory) -> dict[str, float]:
    path = smoothed(stretch)
    start, travel = path.positions[0], path.positions[-1] - path.positions[0]
    length, lasting = path.length, np.ptp(path.times)
    return {
        "steps": len(path.times) - 1,
        "length_m": length,
        "distance_m": float(np.linalg.norm(travel)),
        "extent_m": pdist(path.positions).max(initial=0),
        "speed_m_per_s": length / lasting if lasting else np.nan,
        "direction_rad": np.arctan2(travel[1], travel[0]) if travel.any() else np.nan,
        "start_x_m": start[0],
        "start_y_m": start[1],
    }
