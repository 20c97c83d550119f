"""Optimal constructive replay: the path whose memories most shorten the way to the reward (Methods 7)."""

from dataclasses import dataclass

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel.planners.detours import Knowledge, ReplayScorer
from neuromodel.planners.lattice import GraphRequest
from neuromodel.world.graph import Graph

MOST_PATHS = 1_000_000


@dataclass(frozen=True, eq=False)
class Ranking:
    """Replays with the total extra distance that each leaves, best first."""

    paths: Ints
    scores: Floats


def _extended(graph: Graph, paths: Ints) -> Ints:
    parents, actions = np.nonzero(graph.legal[paths[:, -1]])
    return (
        np.column_stack([paths[parents], graph.moves[paths[parents, -1], actions]]) if len(parents) else paths
    )


def _ranked(paths: Ints, scorer: ReplayScorer) -> Ranking:
    scores = scorer(paths)
    order = np.argsort(scores.round(8), kind="stable")
    return Ranking(paths[order], scores[order])


def exhaustive_search(before: Knowledge, after: Knowledge, start: int, steps: int) -> Ranking:
    """Score every path of ``steps`` legal moves. ``after`` is what replay of every state would leave."""
    paths = np.array([[start]])
    for _ in range(steps):
        if before.graph.legal[paths[:, -1]].sum() > MOST_PATHS:
            raise NeuromodelError(f"There are over {MOST_PATHS:,} replays of {steps} moves. Use beam_search.")
        paths = _extended(before.graph, paths)
    return _ranked(paths, ReplayScorer(before, after))


def beam_search(before: Knowledge, after: Knowledge, start: int, steps: int, beam: int = 4000) -> Ranking:
    """Grow paths a move at a time, and keep about ``beam`` of them: the best few that end at each state.

    Scores are exact, but the best path can be missed. Keeping paths for every end lets a replay cross ground
    where it gains nothing, which one shared beam would give up on.
    """
    scorer = ReplayScorer(before, after)
    ranking = _ranked(np.array([[start]]), scorer)
    for _ in range(steps):
        by_end = np.argsort(ranking.paths[:, -1], kind="stable")
        ends = ranking.paths[by_end, -1]
        width = np.ceil(beam / len(np.unique(ends)))
        kept = ranking.paths[by_end[np.arange(len(ends)) - np.searchsorted(ends, ends) < width]]
        ranking = _ranked(_distinct(_extended(before.graph, kept)), scorer)
    return ranking


def _distinct(paths: Ints) -> Ints:
    """One of each group of paths that visit the same states and end at the same one."""
    states = np.sort(paths)
    visited = np.sort(np.where(np.diff(states, prepend=-1) == 0, -1, states))
    return paths[np.unique(np.column_stack([visited, paths[:, -1]]), axis=0, return_index=True)[1]]


def constructive(request: GraphRequest, rng: np.random.Generator, beam: int = 100) -> Ints:
    """Write the vector where no replay has been, and consolidate it where one has.

    Without the reward's vector an agent searches. Without a wall's, it heads straight for the reward.
    """
    count = len(request.graph.moves)
    replays = np.zeros(count, int)
    for path in request.replayed:
        replays[np.unique(path)] += 1
    partial = request.graph.direct if request.carries_wall else None
    before = Knowledge(request.graph, replays >= 1, replays >= 2, partial)
    after = Knowledge(request.graph, np.ones(count, bool), replays >= 1, partial)
    ranking = beam_search(before, after, request.start, request.steps, beam)
    return np.asarray(rng.choice(ranking.paths[ranking.scores <= ranking.scores[0] + 1e-6]))
