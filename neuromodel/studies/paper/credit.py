"""Fig 5b: replay that stores vectors against replay that backs up values (Methods 6)."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel._util.seeds import stream
from neuromodel.abstract.maze_agents import MazeAgents
from neuromodel.abstract.q_learning import QTable, greedy
from neuromodel.planners.walks import outward
from neuromodel.studies.paper.latent import barrier_mazes, learn_walls
from neuromodel.studies.paper.results import Results
from neuromodel.studies.paper.visits import by_visit, visit_numbers
from neuromodel.world.graph import COMPASS, choose
from neuromodel.world.maze import Maze


def _visits(replays: Ints) -> Ints:
    """Visit numbers for ``replays`` (count, length, mazes). A replay that has ended stays put, uncounted."""
    moved = np.diff(replays, axis=1, prepend=-1) != 0
    return visit_numbers(np.concatenate(replays), np.concatenate(moved)).reshape(replays.shape)


def memory_replay(agents: MazeAgents, replays: Ints, scramble: bool = False) -> Floats:
    """Replay the reward's vector. After each step, act on whatever memory returns at that cell."""
    tracker, numbers = agents.tracker, _visits(replays)
    agents.explore(replays[0, :1], reward=True)
    recalled = np.full((*replays.shape[:2], *agents.objects.shape), np.nan)
    for index in range(np.flatnonzero(numbers.any((1, 2)))[-1] + 1):
        places = agents.places(replays[index])
        replay = tracker.replay(agents.is_reward)
        for time, steps in enumerate(np.diff(places, axis=0, prepend=places[:1])):
            moving = agents.is_reward & steps.any(1)
            if moving.any():
                unrelated = COMPASS[agents.rng.integers(4, size=len(steps))] if scramble else None
                replay.step(steps, moving, unrelated)
            if numbers[index, time].any():
                recalled[index, time] = tracker.recall(places[time]).reshape(agents.objects.shape)
    curves = []
    for maze in range(len(agents.mazes)):
        scored = numbers[..., maze] > 0
        success = agents.succeeds(maze, replays[..., maze][scored], recalled[:, :, maze][scored])
        curves.append(by_visit(numbers[..., maze][scored], success))
    return np.array(curves)


def value_replay(agents: MazeAgents, replays: Ints) -> Floats:
    """Back up the opposite of each replayed move. After each step, act greedily on the values from there."""
    numbers = np.concatenate(_visits(replays))
    states, previous = (
        np.concatenate(replays),
        np.concatenate(np.concatenate([replays[:, :1], replays[:, :-1]], 1)),
    )
    mazes = np.arange(len(agents.mazes))
    back = (agents.moves[mazes, states] == previous[..., None]).argmax(-1)
    learner, tables = QTable(*agents.moves.shape), []
    for time in range(np.flatnonzero(numbers.any(1))[-1] + 1):
        moved = states[time] != previous[time]
        learner.back_up(states[time], back[time], previous[time], previous[time] == agents.goals, moved)
        tables.append(learner.table[numbers[time] > 0])
    times, owners = np.nonzero(numbers)
    success = _shortest(agents, np.concatenate(tables), owners, states[times, owners])
    return np.array(
        [by_visit(numbers[times, owners][owners == maze], success[owners == maze]) for maze in mazes]
    )


def _shortest(agents: MazeAgents, tables: Floats, mazes: Ints, states: Ints) -> Bools:
    """Whether each greedy rollout, on its own table of values, is home after the least possible steps."""
    graphs = [maze.graph for maze in agents.mazes]
    left, legal = np.array([g.distance for g in graphs])[mazes, states], np.array([g.legal for g in graphs])
    for step in range(int(left.max())):
        values = np.where(legal[mazes, states], tables[np.arange(len(tables)), states], -np.inf)
        states = np.where(
            step < left, agents.moves[mazes, states, choose(greedy(values), agents.rng)], states
        )
    return np.asarray(states == agents.goals[mazes])


def replay_credit(seed: int, worlds: int | Sequence[Maze] = 25, noise: float = 0.0) -> Results:
    """Success by replay visit, shape (worlds, 15), for memory and Q replay along the same paths.

    ``scrambled`` is the control: memory replay in which the vector follows moves unrelated to the place's.
    """
    mazes = barrier_mazes(seed, worlds)
    agents = MazeAgents(mazes, stream(seed, "replay credit"), noise)
    random = agents.walks([maze.graph.legal for maze in mazes], steps=99, count=25)
    reverse = agents.walks([outward(maze.graph) for maze in mazes], steps=14, count=500)
    learn_walls(agents)
    return {
        "memory_random": memory_replay(deepcopy(agents), random),
        "memory_reverse": memory_replay(deepcopy(agents), reverse),
        "scrambled": memory_replay(deepcopy(agents), random, scramble=True),
        "q_random": value_replay(agents, random),
        "q_reverse": value_replay(agents, reverse),
    }
