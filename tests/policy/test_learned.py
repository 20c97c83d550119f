import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from neuromodel._util.errors import NeuromodelError
from neuromodel.policy.learned import LearnedPolicy, load_policy
from neuromodel.policy.network import Layers, forward, initial_weights, save_weights
from neuromodel.policy.rollouts import graph_success, wall_blind_scores
from neuromodel.policy.states import encode_maze, maze_vectors
from neuromodel.policy.tasks import TASKS
from neuromodel.world.maze import Maze, random_maze


def test_using_a_policy_imports_neither_jax_nor_brian2():
    code = (
        "import sys, numpy, neuromodel.studies.paper.figures, neuromodel.policy.learned as learned;"
        "learned.load_policy('discrete')(numpy.ones((1, 3, 2)));"
        "sys.exit(bool({'jax', 'brian2'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_shipped_policy_solves_unseen_mazes_without_masking():
    policy, rng = load_policy("discrete"), np.random.default_rng(7)
    mazes = [random_maze(rng) for _ in range(2000)]
    assert np.mean([graph_success(maze.graph, policy(maze_vectors(maze)))[0] for maze in mazes]) >= 0.97
    blind = [graph_success(maze.graph, wall_blind_scores(maze.graph), masked=True)[0] for maze in mazes]
    assert np.mean(blind) == pytest.approx(0.81, abs=0.02)


def test_the_order_of_walls_and_unknown_walls_change_nothing():
    policy, vectors = load_policy("discrete"), maze_vectors(random_maze(np.random.default_rng(0)))
    assert policy(vectors[:, [0, 5, 6, 1, 2, 3, 4]]) == pytest.approx(policy(vectors), abs=1e-3)
    unknown = vectors.copy()
    unknown[:, 5] = np.nan
    assert policy(unknown) == pytest.approx(policy(vectors[:, :5]), abs=1e-3)
    assert np.abs(policy(unknown) - policy(vectors)).max() > 1


@pytest.mark.parametrize(
    ("name", "cells", "outputs", "millions"), [("discrete", 36, 4, 1.40), ("continuous", 400, 2, 16.6)]
)
def test_the_papers_sizes_have_its_number_of_weights(name, cells, outputs, millions):
    weights = initial_weights(TASKS[name].paper_layers, cells, 2 * cells, outputs, np.random.default_rng(0))
    assert sum(array.size for array in weights.values()) / 1e6 == pytest.approx(millions, rel=0.005)
    assert forward(weights, np.ones((3, cells)), np.ones((3, 2, 2 * cells))).shape == (3, outputs)


def test_masking_flatters_a_rule_that_walks_into_walls():
    graph = Maze((2, 2), (1, 1), [[[0, 1], [0, 1]]]).graph
    assert graph_success(graph, wall_blind_scores(graph)) == (0.5, 0.5)
    assert graph_success(graph, wall_blind_scores(graph), masked=True) == (1, 1)


def test_training_teaches_a_world_and_survives_saving(tmp_path):
    training = pytest.importorskip("neuromodel.policy.training", exc_type=NeuromodelError)
    rng = np.random.default_rng(0)
    maze, layers = random_maze(rng), Layers((64,), wall=(16, 8), wall_slots=3)
    task = replace(TASKS["discrete"], layers=layers, rounds=1, worlds=30, steps=200, learning_rate=0.01)
    save_weights(tmp_path / "discrete.npz", training.train(task.within(maze), rng).weights)
    untrained = LearnedPolicy(initial_weights(layers, 36, 72, 4, rng), encode_maze)
    assert graph_success(maze.graph, load_policy("discrete", tmp_path)(maze_vectors(maze))) == (1, 1)
    assert graph_success(maze.graph, untrained(maze_vectors(maze)))[0] < 0.3


def test_an_arena_beyond_the_codes_reach_is_refused():
    with pytest.raises(NeuromodelError, match="reaches 1 m"):
        load_policy("continuous")(np.array([[[1.5, 0.0]]]))


def test_unknown_policies_and_missing_weights_are_refused(tmp_path):
    with pytest.raises(NeuromodelError, match="Did you mean 'discrete'"):
        load_policy("discreet")
    with pytest.raises(NeuromodelError, match=r"discrete\.npz"):
        load_policy("discrete", tmp_path)
