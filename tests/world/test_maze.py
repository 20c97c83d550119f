import numpy as np
import pytest

from neuromodel._util.errors import NeuromodelError
from neuromodel.world.graph import choose
from neuromodel.world.maze import Maze, random_maze


def test_distances_and_optimal_moves_go_round_a_wall():
    graph = Maze((3, 3), (0, 2), [[[0, 1], [1, 1]]]).graph
    assert graph.distance.tolist() == [6, np.inf, 0, 5, np.inf, 1, 4, 3, 2]
    assert graph.optimal[0].tolist() == [False, False, True, False]
    assert not graph.optimal[[1, 2]].any()


def test_following_optimal_moves_takes_the_shortest_distance():
    rng = np.random.default_rng(0)
    for _ in range(30):
        maze = random_maze(rng)
        graph = maze.graph
        assert len(graph.starts) == (~maze.blocked).sum() - 1
        steps = graph.steps_to_goal(choose(graph.optimal, rng), 99)
        assert np.array_equal(steps, graph.distance)


def test_choose_follows_its_weights():
    draws = choose(np.tile([0, 1.0, 0, 3.0], (8000, 1)), np.random.default_rng(0))
    assert set(draws) == {1, 3}
    assert (draws == 3).mean() == pytest.approx(0.75, abs=0.02)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (((3, 3), (1, 1), [[[1, 0], [1, 2]]]), "inside a wall"),
        (((3, 3), (3, 0)), "outside the maze"),
        (((3, 3), (0, 0), [[[1, 0], [1, 3]]]), "outside the maze"),
        (((3, 3), (0, 0), [[[1, 1], [2, 2]]]), "slanted"),
        (((3, 3), (0, 0), [[[1, 0], [1, 2]]], (2, 2)), "no route"),
        (((10**6, 10**6), (0, 0)), "cells a side"),
    ],
)
def test_impossible_mazes_are_refused(arguments, cause):
    with pytest.raises(NeuromodelError, match=cause):
        Maze(*arguments)
