"""Fig 3b, c: policies on compositional codes work in worlds that they never saw (Methods 4)."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.seeds import stream
from neuromodel.policy import tasks
from neuromodel.policy.learned import SHIPPED, LearnedPolicy, load_policy
from neuromodel.policy.network import Layers, wall_slots
from neuromodel.policy.rollouts import course_paths, course_success, graph_success, wall_blind_scores
from neuromodel.policy.states import corner_vectors, course_vectors, maze_vectors
from neuromodel.studies.paper.results import Results
from neuromodel.world.course import Course, random_course
from neuromodel.world.maze import Maze, random_maze

STARTS = 50
WALL_LENGTHS = (0.6, 0.4, 0.4)
PAPER_WALLS = {"discrete": 3, "continuous": 2}


def _world(domain: str, walls: int, rng: np.random.Generator) -> Maze | Course:
    return random_maze(rng, walls) if domain == "discrete" else random_course(rng, WALL_LENGTHS[:walls])


def _reader(world: Maze | Course, code: str) -> Callable[[Floats], Floats]:
    """What a policy is shown at given points. In a maze, the points are all its cells."""
    if code == "location":
        return corner_vectors
    objects = slice(1 if code == "walls_silenced" else None)
    if isinstance(world, Maze):
        return lambda _: maze_vectors(world)[:, objects]
    return lambda points: course_vectors(world, points)[:, objects]


def _scores(
    world: Maze | Course, output: Callable[[Floats], Floats], rng: np.random.Generator
) -> list[float]:
    """The shares of starts that arrive, and that do so efficiently. A maze repeats both with masking."""
    if isinstance(world, Course):
        return list(course_success(world, output, world.scatter(rng, STARTS)))
    scores = output(world.graph.positions.astype(float))
    return [*graph_success(world.graph, scores), *graph_success(world.graph, scores, masked=True)]


def _acting(world: Maze | Course, policy: LearnedPolicy, code: str) -> Callable[[Floats], Floats]:
    read = _reader(world, code)
    return lambda points: policy(read(points))


def _rules(world: Maze | Course) -> dict[str, Callable[[Floats], Floats]]:
    if isinstance(world, Course):
        return {"wall_blind": lambda points: world.goal - points, "optimal": world.optimal}
    return {
        "wall_blind": lambda _: wall_blind_scores(world.graph),
        "wall_blind_straight": lambda _: wall_blind_scores(world.graph, order=2),
    }


def unseen_worlds(domain: str, seed: int, worlds: int = 200, folder: str | Path = SHIPPED) -> Results:
    """Scores by ``unseen/WALLS/AGENT``, one row a world: with no walls, the paper's number, and one more."""
    learned, location = load_policy(domain, folder), load_policy(f"{domain}-location", folder)
    policies = {"compositional": learned, "walls_silenced": learned, "location": location}
    results: Results = {}
    for walls in sorted(
        {0, PAPER_WALLS[domain], int(min(PAPER_WALLS[domain] + 1, wall_slots(learned.weights)))}
    ):
        for index in range(worlds):
            world = _world(domain, walls, stream(seed, "unseen world", walls, index))
            agents = {code: _acting(world, policy, code) for code, policy in policies.items()} | _rules(world)
            for name, output in agents.items():
                row = _scores(world, output, stream(seed, "starts", index))
                results.setdefault(f"unseen/{walls}/{name}", []).append(row)
    # The picture shows whichever of the first ten worlds is hardest for the wall-blind rule.
    walls = PAPER_WALLS[domain]
    hardest = int(np.argmin([row[0] for row in results[f"unseen/{walls}/wall_blind"][:10]]))
    example = _world(domain, walls, stream(seed, "unseen world", walls, hardest))
    return {name: np.array(rows) for name, rows in results.items()} | _example(example, learned, seed)


def _example(world: Maze | Course, policy: LearnedPolicy, seed: int) -> Results:
    if isinstance(world, Maze):
        actions = policy(maze_vectors(world)).argmax(1)
        return {"example/blocked": world.blocked, "example/goal": world.reward, "example/actions": actions}
    paths = course_paths(
        world, _acting(world, policy, "compositional"), world.scatter(stream(seed, "starts"), 25)
    )
    return {"example/walls": world.arena.walls, "example/goal": world.goal, "example/paths": paths}


def single_worlds(domain: str, seed: int, worlds: int = 25, steps: int = 500) -> Results:
    """Train a small network in one world and test it there. Scores by ``single/WALLS/CODE``. Needs JAX."""
    from neuromodel.policy.training import train

    samplers: dict[str, tuple[Callable[..., tasks.Examples], ...]] = {
        "discrete": (tasks.maze_examples, tasks.maze_location_examples),
        "continuous": (
            partial(tasks.course_examples, count=2500),
            partial(tasks.course_location_examples, count=2500),
        ),
    }
    layers = Layers((64, 64), wall=(16, 16)), Layers((64, 64))
    small = replace(tasks.task_named(domain), rounds=1, worlds=1, steps=steps, batch=48, learning_rate=1e-2)
    results: Results = {}
    for walls in (0, PAPER_WALLS[domain]):
        for index in range(worlds):
            rng = stream(seed, "single world", walls, index)
            world = _world(domain, walls, rng)
            for code, examples, sizes in zip(
                ("compositional", "location"), samplers[domain], layers, strict=True
            ):
                policy = train(replace(small, examples=examples, layers=sizes).within(world), rng)
                row = _scores(world, _acting(world, policy, code), rng)
                results.setdefault(f"single/{walls}/{code}", []).append(row)
    return {name: np.array(rows) for name, rows in results.items()}
