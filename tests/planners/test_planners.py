from itertools import pairwise

import numpy as np
import pytest
import shapely

from neuromodel._util.errors import NeuromodelError
from neuromodel.planners import GRAPH_PLANNERS, PLANNERS, GraphRequest, ReplayRequest
from neuromodel.studies.paper.optimal_replay import MAZE, value_backups
from neuromodel.world.arena import Arena

WALL = np.array([[[0.1, 0.35], [0.8, 0.55]]])


def request(arena, start=(0.41, 0.3), replayed=()):
    start = np.array(start)
    return ReplayRequest(arena, start, 12, 0.06, start + 0.01, np.array([[0.9, 0.1], start]), replayed)


@pytest.mark.parametrize("name", PLANNERS)
@pytest.mark.parametrize("side", [1, 4])
def test_every_planner_gives_a_path_in_an_arena(name, side):
    asked = request(Arena(high=np.full(2, float(side))))
    path = PLANNERS[name](asked, np.random.default_rng(0))
    assert 4 < len(path) <= 13
    assert path[0] == pytest.approx(asked.start)
    assert asked.arena.contains(path).all()
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() == pytest.approx(0.06)


@pytest.mark.parametrize("name", ["random", "reverse-optimal", "gain-need", "constructive"])
def test_lattice_planners_do_not_cross_walls(name):
    def crossings(arena):
        paths, rng = (), np.random.default_rng(0)
        for _ in range(6):
            paths += (PLANNERS[name](request(arena, (0.41, 0.4), paths), rng),)
        return sum(shapely.LineString(path).intersects(shapely.LineString(WALL[0])) for path in paths)

    assert crossings(Arena(walls=WALL)) == 0 < crossings(Arena())


@pytest.mark.parametrize("name", GRAPH_PLANNERS)
def test_every_planner_takes_legal_moves_in_a_maze(name):
    graph = MAZE.graph
    path = GRAPH_PLANNERS[name](GraphRequest(graph, graph.goal, 8), np.random.default_rng(1))
    assert path[0] == graph.goal
    assert 3 < len(path) <= 9
    assert all(after in graph.moves[before, graph.legal[before]] for before, after in pairwise(path))


def test_reverse_optimal_replay_is_a_shortest_path_backwards():
    graph = MAZE.graph
    path = GRAPH_PLANNERS["reverse-optimal"](GraphRequest(graph, graph.goal, 50), np.random.default_rng(0))
    assert graph.distance[path].tolist() == list(range(len(path)))


def test_gain_runs_backwards_from_the_reward_and_need_forwards_from_the_start():
    paths = value_backups("track", np.random.default_rng(0))
    assert paths["a_track/gain_need"].tolist() == [9, 8, 7, 6, 5]
    assert paths["b_track/gain_need"].tolist() == [0, 1, 2, 3, 4]
    forwards = value_backups("maze", np.random.default_rng(0))["b_maze/gain_need"]
    assert np.diff(MAZE.graph.distance[forwards]).tolist() == [-1] * 4


def test_constructive_replay_covers_more_ground_than_random_replay():
    def covered(name):
        paths, rng = (), np.random.default_rng(0)
        for _ in range(4):
            paths += (GRAPH_PLANNERS[name](GraphRequest(MAZE.graph, MAZE.graph.goal, 14, None, paths), rng),)
        return len(set(np.concatenate(paths)))

    assert covered("constructive") > 1.5 * covered("random")


def test_a_start_inside_a_wall_is_refused():
    with pytest.raises(NeuromodelError, match="no route"):
        GraphRequest(MAZE.graph, MAZE.state((1, 2)), 4)
