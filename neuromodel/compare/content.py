"""Which planner best predicts the paths that were replayed."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist

from neuromodel._util.arrays import Floats
from neuromodel._util.progress import Progress, silent
from neuromodel._util.seeds import stream
from neuromodel.compare.predictions import PREDICTORS, evenly, spacing, travelled
from neuromodel.compare.support import LEAST_EVENTS, require
from neuromodel.measures.inference import sign_flip
from neuromodel.measures.intervals import Estimate, bootstrap
from neuromodel.measures.rate_maps import within
from neuromodel.measures.replay.detection import Replays
from neuromodel.measures.replay.paths import follow
from neuromodel.planners import ReplayRequest
from neuromodel.world.trajectory import Trajectory

POINTS = 8
MOST_EVENTS = 300
LOCAL = 0.3
"""A replay first decoded within this many metres of the animal is taken to have begun at it."""


@dataclass(frozen=True)
class Rank:
    planner: str
    score_m: Estimate
    """Lower is better."""
    behind_best_m: Estimate
    p: float
    """That the best planner does no better than this one."""


@dataclass(frozen=True)
class Content:
    events: int
    ranking: list[Rank]
    left_out: list[str]
    """The planners that need a goal, where the animal had not reached one."""
    verdict: str


def energy_score(observed: Floats, predicted: Floats) -> float:
    """E|X − y| − E|X − X'| / 2, where |.| is the RMS distance between two paths' points.

    It is a proper scoring rule (Gneiting & Raftery 2007): the true distribution has the least expected score,
    however broad it is. It has no free parameter, and the estimate is unbiased for any number of draws.
    """
    flat = predicted.reshape(len(predicted), -1)
    error = np.linalg.norm(flat - observed.ravel(), axis=1).mean()
    return float((error - pdist(flat).mean() / 2) / np.sqrt(len(observed)))


def score_content(found: Replays, progress: Progress = silent) -> Content:
    """Each planner is told where the replay began and how long it was, and predicts where it went."""
    settings, requests = found.recording.analysis, _requests(found)
    require(len(requests), LEAST_EVENTS, "replays over 20 cm long on ground that the animal had covered")
    with_goal = [pair for pair in requests if pair[0].goal is not None]
    goal_known = len(with_goal) >= LEAST_EVENTS
    requests = with_goal if goal_known else requests
    requests = requests[:: -(-len(requests) // MOST_EVENTS)]
    names = [name for name, (_, _, needs_goal) in PREDICTORS.items() if goal_known or not needs_goal]
    scores = np.zeros((len(names), len(requests)))
    for event, (request, path) in enumerate(requests):
        for row, name in enumerate(names):
            predict, count, _ = PREDICTORS[name]
            drawn = predict(request, count, stream(settings.seed, name, event))
            predicted = np.array([evenly(one, POINTS + 1)[1:] for one in drawn])
            scores[row, event] = energy_score(evenly(path, POINTS + 1)[1:], predicted)
        progress("Planners", event + 1, len(requests))
    order = np.argsort(scores.mean(axis=1))
    behind, rng = scores - scores[order[0]], stream(settings.seed, "planners")
    ranking = [
        Rank(names[i], bootstrap(scores[i]), bootstrap(behind[i]), sign_flip(behind[i], rng)) for i in order
    ]
    # The best was picked from the same data, so the level is shared among all that could have been.
    tied = [rank.planner for rank in ranking if rank.p > settings.alpha / len(names)]
    if not found.counts["replay"].above_chance:
        verdict = "Cannot tell: replay is not clearly above chance, so these paths may be noise."
    elif len(tied) > 1:
        verdict = f"The data cannot tell these apart: {', '.join(tied)}."
    else:
        verdict = f"Of these planners, {tied[0]} predicts the paths best."
        if tied[0] == "random":
            tally = found.counts["replay"]
            chance = tally.false_positive_rate.value * tally.candidates / tally.found
            verdict += f" Decoding noise looks alike, and about {chance:.0%} of the replays may be chance."
    return Content(len(requests), ranking, [name for name in PREDICTORS if name not in names], verdict)


def _requests(found: Replays) -> list[tuple[ReplayRequest, Floats]]:
    """For each replay, its path and all that the animal had seen by then."""
    recording, whole = found.recording, found.motion.path
    arena, side = recording.arena, spacing(recording.arena)
    in_task = within(whole.times, recording.task)
    seen = Trajectory(whole.times[in_task][::3], whole.positions[in_task][::3])
    at_goal = (
        np.linalg.norm(seen.positions[:, None] - recording.goals, axis=2) < recording.analysis.goal_radius
    )
    visits, goals = np.nonzero(at_goal)
    inside = arena.contains(seen.positions)
    requests: list[tuple[ReplayRequest, Floats]] = []
    earlier: list[Floats] = []
    for event, animal in zip(np.flatnonzero(found.is_replay), found.animal[found.is_replay], strict=True):
        path = follow(found.bursts[event], found.cells.decoder)
        if np.linalg.norm(path[0] - animal) < LOCAL:
            path = np.vstack([animal, path])
        path = arena.move(path, np.zeros(2))
        now = np.searchsorted(seen.times, found.bursts[event].start)
        walked, length = seen.positions[:now][inside[:now]], travelled(path)[-1]
        if not (np.linalg.norm(walked - path[0], axis=1) < side).any():
            continue
        goal = recording.goals[goals[visits < now][-1]] if (visits < now).any() else None
        steps = max(1, round(length / side))
        if length > 0.2:
            requests.append(
                (ReplayRequest(arena, path[0], steps, length / steps, goal, walked, (*earlier,)), path)
            )
        earlier.append(evenly(path, 4 * steps))
    return requests
