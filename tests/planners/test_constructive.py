import numpy as np
import pytest

from neuromodel._util.errors import NeuromodelError
from neuromodel.planners.constructive import beam_search, exhaustive_search
from neuromodel.studies.paper.optimal_replay import BARRIER, best_replay, blank
from neuromodel.world.maze import Maze, random_maze


@pytest.mark.parametrize("effect", ["written", "strengthened"])
@pytest.mark.parametrize("wall_blind", [False, True])
def test_low_rank_scores_equal_those_of_the_papers_formula(effect, wall_blind):
    rng = np.random.default_rng(3)
    maze = random_maze(rng)
    before = blank(maze, wall_blind).written(rng.choice(maze.graph.starts, 6))
    change = getattr(before, effect)
    ranking = exhaustive_search(before, change(maze.graph.connected), maze.graph.starts[20], 4)
    assert np.ptp(ranking.scores) > 0.1
    assert ranking.scores[::7] == pytest.approx([change(path).score for path in ranking.paths[::7]])


def test_beam_search_agrees_with_exhaustive_search():
    before = blank(BARRIER, wall_blind=True).written(np.array([27, 20, 19, 18, 17]))
    problem = before, before.written(BARRIER.graph.connected), 27, 8
    best = exhaustive_search(*problem).scores[0]
    assert beam_search(*problem, beam=100).scores[0] == pytest.approx(best)
    assert beam_search(*problem).scores[0] == pytest.approx(best)


def test_long_replays_in_a_large_maze_need_the_beam():
    maze = random_maze(np.random.default_rng(0), walls=20, side=20)
    before = blank(maze)
    after, found = best_replay(before, maze.graph.goal, 20, beam_search)
    assert len(set(found["path"])) == 21
    assert after.score == pytest.approx(found["scores"][0])
    assert after.score < before.score / 4
    with pytest.raises(NeuromodelError, match="Use beam_search"):
        best_replay(before, maze.graph.goal, 20)


def test_a_world_too_large_for_dense_chains_is_refused():
    with pytest.raises(NeuromodelError, match="at most 1600 cells"):
        blank(Maze((50, 50), (0, 0)))
