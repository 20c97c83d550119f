"""Fig 4c: a wall learned before there is any reward pays off at the first visit (Methods 5)."""

from collections.abc import Sequence

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.seeds import stream
from neuromodel.abstract.maze_agents import MazeAgents
from neuromodel.studies.paper.results import Results
from neuromodel.studies.paper.visits import by_visit, visit_numbers
from neuromodel.world.maze import Maze, barrier_maze

EXPLORATION = 4000
"""Steps before the reward exists. A cell holds the wall only if it is visited after both ends are found."""


def barrier_mazes(seed: int, worlds: int | Sequence[Maze]) -> Sequence[Maze]:
    """That many of the paper's mazes, or else the ones given."""
    if isinstance(worlds, Sequence):
        return worlds
    return [barrier_maze(stream(seed, "barrier maze", index)) for index in range(worlds)]


def learn_walls(agents: MazeAgents) -> None:
    """Explore at random, with no reward in the maze."""
    agents.explore(agents.walks([maze.graph.legal for maze in agents.mazes], EXPLORATION)[0], reward=False)


def success_behind_wall(agents: MazeAgents, steps: int) -> tuple[Floats, Floats]:
    """Find the reward and walk on. Returns success by visit at cells behind the wall, and their number."""
    states = agents.walks([maze.graph.legal for maze in agents.mazes], steps)[0]
    held = agents.explore(states, reward=True)
    curves, sizes = [], []
    for index, maze in enumerate(agents.mazes):
        cells = maze.graph.starts
        blind = np.full((len(cells), *agents.objects.shape[1:]), np.nan)
        blind[:, 0] = maze.reward - agents.cells[cells]
        behind = cells[~agents.succeeds(index, cells, blind)]
        path = states[:, [index]]
        numbers = visit_numbers(path, np.isin(path, behind))[:, 0]
        times = np.flatnonzero(numbers)
        curves.append(by_visit(numbers[times], agents.succeeds(index, path[times, 0], held[times, index])))
        sizes.append(len(behind))
    return np.array(curves), np.array(sizes, float)


def latent_learning(
    seed: int, worlds: int | Sequence[Maze] = 25, steps: int = 3999, noise: float = 0.0
) -> Results:
    """Success by visit, shape (worlds, 15), for three agents that take the same walks.

    ``latent`` stores the wall before the reward exists, and must recall it on being put down at the reward.
    ``no_latent`` stores nothing until then. ``no_recall`` stores the wall but cannot retrieve it.
    """
    results = {}
    for name in ("latent", "no_latent", "no_recall"):
        agents = MazeAgents(barrier_mazes(seed, worlds), stream(seed, "latent learning"), noise)
        agents.tracker.encoding = name != "no_latent"
        learn_walls(agents)
        agents.tracker.encoding, agents.tracker.retrieving = True, name != "no_recall"
        # Retrieval draws random numbers, so each agent restarts the stream to get the same walk.
        agents.rng = stream(seed, "walk from the reward")
        results[name], results["cells_behind"] = success_behind_wall(agents, steps)
    return results
