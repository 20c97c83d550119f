"""Fig 6: the replays that most shorten the expected way to the reward (Methods 7)."""

from collections.abc import Callable

import numpy as np

from neuromodel._util.seeds import stream
from neuromodel.planners.constructive import Ranking, beam_search, exhaustive_search
from neuromodel.planners.detours import Knowledge
from neuromodel.planners.gain_need import gain_need
from neuromodel.planners.lattice import GraphRequest
from neuromodel.planners.walks import walk
from neuromodel.studies.paper.results import Results, flattened
from neuromodel.world.maze import Maze, random_maze

MOVES = 4
TRACK = Maze((1, 10), reward=(0, 9))
MAZE = Maze((6, 9), (0, 8), np.array([[[1, 2], [3, 2]], [[0, 7], [2, 7]], [[4, 5], [4, 5]]]))
BARRIER = Maze((7, 7), (5, 3), np.array([[[3, 1], [3, 5]]]))
STARTS = {"track": (0, 0), "maze": (2, 0), "barrier": (3, 6)}
WORLDS = {"track": TRACK, "maze": MAZE, "barrier": BARRIER}

Search = Callable[[Knowledge, Knowledge, int, int], Ranking]


def blank(maze: Maze, wall_blind: bool = False) -> Knowledge:
    """No memories. The agent knows nothing of the reward or, if ``wall_blind``, of the walls."""
    nowhere = np.zeros(len(maze.graph.moves), bool)
    return Knowledge(maze.graph, nowhere, nowhere, maze.graph.direct if wall_blind else None)


def best_replay(
    before: Knowledge, start: int, moves: int = MOVES, search: Search = exhaustive_search
) -> tuple[Knowledge, Results]:
    """Try each replay as writing and as consolidating. Returns the best, after the knowledge it leaves."""
    effects = before.written, before.strengthened
    rankings = [search(before, effect(before.graph.connected), start, moves) for effect in effects]
    winner = int(rankings[1].scores[0] < rankings[0].scores[0])
    path = rankings[winner].paths[0]
    after = effects[winner](path)
    return after, {
        "path": path,
        "consolidates": bool(winner),
        "scores": np.sort(np.concatenate([ranking.scores for ranking in rankings])),
        "before": before.extra_steps,
        "after": after.extra_steps,
    }


def paper_replays(search: Search = exhaustive_search) -> dict[str, Results]:
    """The seven searches of the figure, by ``PANEL_WORLD``."""
    cases = {}
    for name in ("track", "maze"):
        maze = WORLDS[name]
        cases[f"a_{name}"] = best_replay(blank(maze), maze.graph.goal, search=search)[1]
        mapped = blank(maze).written(maze.graph.connected)
        cases[f"b_{name}"] = best_replay(mapped, maze.state(STARTS[name]), search=search)[1]
    start = BARRIER.state(STARTS["barrier"])
    knowledge = blank(BARRIER, wall_blind=True).written(np.array([start]))
    for turn in (1, 2, 3):
        knowledge, cases[f"c{turn}_barrier"] = best_replay(knowledge, start, search=search)
    return dict(sorted(cases.items()))


def value_backups(name: str, rng: np.random.Generator) -> Results:
    """What gain and need replay instead: on finding the reward, and at the start once values are learned."""
    graph, start = WORLDS[name].graph, WORLDS[name].state(STARTS[name])
    taught = tuple(walk(graph.moves, graph.legal, np.full(10, graph.goal), 1000, rng).T)
    return {
        f"a_{name}/gain_need": gain_need(
            GraphRequest(graph, graph.goal, MOVES, np.array([start, graph.goal])), rng
        ),
        f"b_{name}/gain_need": gain_need(GraphRequest(graph, start, MOVES, np.array([start]), taught), rng),
    }


def search_agreement(seed: int, worlds: int, moves: int = 10) -> Results:
    """Scores before, and after the best replay by each search, in random mazes with random memories."""
    rows = []
    for index in range(worlds):
        rng = stream(seed, "search agreement", index)
        maze = random_maze(rng)
        before = blank(maze, wall_blind=bool(index % 2)).written(
            rng.choice(maze.graph.starts, rng.integers(8))
        )
        start = int(rng.choice(maze.graph.starts))
        found = [
            best_replay(before, start, moves, search)[0].score for search in (exhaustive_search, beam_search)
        ]
        rows.append([before.score, *found])
    return {"agreement": np.array(rows)}


def optimal_replays(seed: int, worlds: int = 50) -> Results:
    results = flattened(paper_replays())
    results |= {f"{case}/beam_path": found["path"] for case, found in paper_replays(beam_search).items()}
    for name in ("track", "maze"):
        results |= value_backups(name, stream(seed, "value backups"))
    return results | search_agreement(seed, worlds)
