"""Which planner best predicts the paths that were replayed."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist, pdist

from neuromodel._util.arrays import Floats
from neuromodel._util.progress import Progress, silent
from neuromodel._util.seeds import stream
from neuromodel._util.spans import intersection, within
from neuromodel.compare.predictions import PREDICTORS, evenly, travelled
from neuromodel.compare.support import LEAST_EVENTS, require, require_real, spread_out
from neuromodel.measures.inference import sign_flip
from neuromodel.measures.intervals import Estimate, mean
from neuromodel.measures.replay.detection import Replays
from neuromodel.measures.replay.paths import follow, smoothed
from neuromodel.planners import ReplayRequest
from neuromodel.planners.grounded import spacing

POINTS = 8
MOST_EVENTS, MOST_EARLIER = 100, 100
"""Replays that are scored, and earlier events that a planner is told of."""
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

    @property
    def effects(self) -> dict[str, float]:
        scores = {rank.planner: 100 * rank.score_m.value for rank in self.ranking}
        baseline = scores.pop("random")
        return {
            f"Planner {name}, better than random by (cm)": baseline - scores[name] for name in sorted(scores)
        }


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
    require_real(found)
    settings, requests = found.recording.analysis, _requests(found)
    require(len(requests), LEAST_EVENTS, "replays over 20 cm long on ground that the animal had covered")
    with_goal = [pair for pair in requests if pair[0].goal is not None]
    goal_known = len(with_goal) >= LEAST_EVENTS
    requests = with_goal if goal_known else requests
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
    ranking = [Rank(names[i], mean(scores[i]), mean(behind[i]), sign_flip(behind[i], rng)) for i in order]
    # The best was picked from the same data, so the level is shared among all that could have been.
    tied = [rank.planner for rank in ranking if rank.p > settings.alpha / len(names)]
    if len(tied) > 1:
        verdict = f"The data cannot tell these apart: {', '.join(tied)}."
    else:
        verdict = f"Of these planners, {tied[0]} predicts the paths best."
        if tied[0] == "random":
            verdict += " Errors of decoding look like a random walk too."
    return Content(len(requests), ranking, [name for name in PREDICTORS if name not in names], verdict)


def _requests(found: Replays) -> list[tuple[ReplayRequest, Floats]]:
    """For replays spread over the session, the path and all that the animal had seen by then."""
    recording, whole = found.recording, found.motion.path
    arena, side, animal = recording.arena, spacing(recording.arena), found.animal
    seen = np.flatnonzero(within(whole.times, intersection(recording.task, recording.tracked)))[::3]
    times, places = whole.times[seen], whole.positions[seen]
    visits, goals = np.nonzero(cdist(places, recording.goals) < recording.analysis.goal_radius)
    inside = arena.contains(places)
    ground, walked_by = places[inside], times[inside]
    # The past holds every candidate: one that turned back on itself is no replay, but a planner learned
    # from it.
    events = np.flatnonzero(found.spans[:, 0] > walked_by[0])
    scored = set(spread_out(events[found.is_replay[events]].tolist(), MOST_EVENTS))
    requests: list[tuple[ReplayRequest, Floats]] = []
    earlier: deque[Floats] = deque(maxlen=MOST_EARLIER)
    for event in events:
        burst = found.bursts[event]
        path = (
            follow(burst, found.cells.decoder) if event in scored else smoothed(found.paths[event]).positions
        )
        if np.linalg.norm(path[0] - animal[event]) < LOCAL:
            path = np.vstack([animal[event], path])
        path = arena.move(path, np.zeros(2))
        walked, length = ground[: np.searchsorted(walked_by, burst.start)], travelled(path)[-1]
        steps = max(1, round(length / side))
        if event in scored and length > 0.2 and cdist(path[:1], walked).min() < side:
            reached = np.searchsorted(times[visits], burst.start)
            goal = recording.goals[goals[reached - 1]] if reached else None
            requests.append(
                (ReplayRequest(arena, path[0], steps, length / steps, goal, walked, (*earlier,)), path)
            )
        earlier.append(evenly(path, 4 * steps))
    return requests
