"""The findings about what is replayed, and what it is for. Each gives a row for each event or probe."""

from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.spans import within
from neuromodel.measures.lfp.filters import analytic, bridged
from neuromodel.measures.probes import DETOUR_LIMIT
from neuromodel.measures.replay import paths
from neuromodel.measures.replay.bursts import bursts_in
from neuromodel.measures.replay.cells import mapped
from neuromodel.measures.replay.diffusion import LAGS, diffusion_exponent
from neuromodel.studies.score.evidence import ANALYSIS, Evidence, Lacking
from neuromodel.world.course import unit
from neuromodel.world.obstacles import THIN, Obstacles
from neuromodel.world.trajectory import Trajectory

EARLY, LATE = 3.0, 10.0
"""Seconds into a stop."""
SLOW_GAMMA = (25.0, 50.0)
NEAR, AWAY = 0.25, 0.3
"""A replay starts at the animal within the first distance, and the animal is away beyond the second, m."""
REACH = 0.05
"""A probe reaches the goal within so many metres."""


def forward_share(track: Evidence) -> ArrayLike:
    return 100.0 * _directed(track)["forward"]


def avoidance(track: Evidence) -> ArrayLike:
    events, stops = _directed(track), bridged(track.motion.still, 0.5)[:, 0]
    since = events["start_s"] - stops[np.maximum(np.searchsorted(stops, events["start_s"]) - 1, 0)]
    return _contrast(100.0 * events["forward"], since < EARLY, (since >= EARLY) & (since < LATE))


def trajectories(field: Evidence) -> ArrayLike:
    events = field.replays.events
    return 100.0 * events["trajectory"][events["epoch"] != "sleep"]


def diffusion(field: Evidence) -> ArrayLike:
    sleep, found = field.epoch("sleep"), field.replays
    spreads = [diffusion_exponent([path]).distances for path in _replayed(field)]
    exponents = np.reshape(np.log(spreads), (-1, len(LAGS))) @ np.linalg.pinv(np.vander(np.log(LAGS), 2))[0]
    asleep = within(found.spans[found.is_replay].mean(axis=1), sleep)
    return _contrast(exponents, ~asleep, asleep)


def gamma_jumps(field: Evidence) -> ArrayLike:
    """How much each replay's steps grow at the phase of slow gamma that the other half of them prefer."""
    lfp, depths = field.lfp, []
    wave = analytic(lfp, SLOW_GAMMA)
    for path in _replayed(field):
        steps = np.linalg.norm(np.diff(path.positions, axis=0), axis=1) / np.diff(path.times)
        samples = (((path.times[1:] + path.times[:-1]) / 2 - lfp.start) * lfp.rate).astype(int)
        phases = np.angle(wave[np.clip(samples, 0, len(wave) - 1)])
        depths.append(2 * np.mean((steps / steps.mean() - 1) * np.exp(1j * phases)))
    halves = np.array(depths[::2]), np.array(depths[1::2])
    turned = [own * np.exp(-1j * np.angle(other.sum())) for own, other in (halves, halves[::-1])]
    return 100 * np.concatenate(turned).real


def reward_size(track: Evidence) -> ArrayLike:
    events, larger = _directed(track), track.epoch("last")
    places = events[["animal_x_m", "animal_y_m"]].to_numpy()
    there = np.linalg.norm(places - _goal(track), axis=1) < AWAY
    later = within(events["start_s"].to_numpy(), larger)
    return _contrast(100.0 * ~events["forward"], there & later, there & ~later)


def round_barriers(barriers: Evidence) -> ArrayLike:
    """For each replay of the last session, whether it crosses a barrier, and how often it would cross their
    seven mirror images and turns."""
    arena, last, rows = barriers.recording.arena, barriers.epoch("last"), []
    if not len(arena.walls):
        raise Lacking
    centre = (arena.low + arena.high) / 2
    images = [
        Obstacles((arena.walls - centre)[..., ::order] * signs + centre, THIN)
        for order, *signs in product((1, -1), repeat=3)
    ]
    for path in _replayed(barriers):
        if within(path.times[:1], last)[0]:
            points = paths.smoothed(path).positions
            own, *others = (walls.blocks(points[:-1], np.diff(points, axis=0)).any() for walls in images)
            rows.append([own, np.mean(others)])
    return np.reshape(rows, (-1, 2))


def towards_goal(field: Evidence) -> ArrayLike:
    """The cosine between a replay and the way to the goal, less that to the goal turned about the centre."""
    events, arena = field.replays.events, field.recording.arena
    events = events[events["replay"] & (events["epoch"] != "sleep") & (events["start_from_animal_m"] < NEAR)]
    animal, heading = (events[["animal_x_m", "animal_y_m"]].to_numpy() @ [1, 1j]), events["direction_rad"]
    centre = (arena.low + arena.high) @ [0.5, 0.5j]
    ways = centre + (_goal(field) @ [1, 1j] - centre) * 1j ** np.arange(4) - animal[:, None]
    cosines = np.where(np.abs(ways) > AWAY, np.cos(np.angle(ways) - heading.to_numpy()[:, None]), np.nan)
    return cosines[:, 0] - pd.DataFrame(cosines[:, 1:]).mean(axis=1)


def disruption(disrupted: Evidence, delayed: Evidence) -> ArrayLike:
    spared, hit = (_successes(own) for own in (delayed, disrupted))
    is_spared = np.arange(len(spared) + len(hit)) < len(spared)
    return _contrast(100.0 * np.append(spared, hit), is_spared, ~is_spared)


def grid_lag(field: Evidence) -> ArrayLike:
    """For each replay, how far the grid cells' path trails the place cells', over its speed, ms."""
    found, lags = field.replays, []
    if not (grid := field.recording.cells_of("grid")).cell_count:
        raise Lacking
    decoder = mapped(field.recording, field.motion, grid).decoder
    for burst, place in zip(bursts_in(grid, found.spans[found.is_replay]), _replayed(field), strict=True):
        if len(burst.rows) < ANALYSIS.least_cells:
            continue
        own, place = paths.decode(burst, decoder).between(*place.times[[0, -1]]), paths.smoothed(place)
        ways = unit(place.at(own.times + 0.01) - place.at(own.times - 0.01))
        offsets = place.at(own.times) - own.positions
        if len(behind := (offsets * ways).sum(axis=1)[np.linalg.norm(offsets, axis=1) < AWAY]):
            lags.append(1000 * behind.mean() * np.ptp(place.times) / place.length)
    return lags


def _replayed(evidence: Evidence) -> list[Trajectory]:
    return [evidence.replays.paths[event] for event in np.flatnonzero(evidence.replays.is_replay)]


def _directed(track: Evidence) -> pd.DataFrame:
    if "direction" not in (events := track.replays.events):
        raise Lacking
    events = events[events["replay"] & events["direction"].isin(["forward", "reverse"])]
    return events.assign(forward=events["direction"] == "forward")


def _goal(evidence: Evidence) -> Floats:
    if not len(evidence.recording.goals):
        raise Lacking
    return np.asarray(evidence.recording.goals[-1])


def _successes(evidence: Evidence) -> list[bool]:
    goal, tracking = _goal(evidence), evidence.recording.tracking
    probes = [tracking.between(*span) for span in evidence.epoch("probe")]
    distances = [np.linalg.norm(path.positions - goal, axis=1) for path in probes]
    return [
        bool(own.min() <= REACH and path.length <= DETOUR_LIMIT * own[0])
        for path, own in zip(probes, distances, strict=True)
    ]


def _contrast(values: ArrayLike, first: Bools, second: Bools) -> Floats:
    """Columns from which the difference between two groups' means can be worked out."""
    values, first, second = (np.asarray(own, float) for own in (values, first, second))
    return np.column_stack([values * first, first, values * second, second])
