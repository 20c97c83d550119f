"""CPU seconds for the paper's experiments, at the authors' sizes or larger. Run with one BLAS thread."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from neuromodel.planners.constructive import beam_search
from neuromodel.studies import paper
from neuromodel.studies.paper.homing import Trip
from neuromodel.studies.paper.homing_maps import DESIGNS, heat_map
from neuromodel.studies.paper.optimal_replay import BARRIER, MAZE, best_replay, blank
from neuromodel.world.maze import random_maze


def report(name: str, work: Callable[[], object], repeats: int = 3) -> None:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    print(f"{name:<72}{np.median(times):8.3f} s", flush=True)


report("Fig 4c, 25 worlds, three agents", lambda: paper.latent_learning(1))
report("Fig 5b, 25 worlds, five curves", lambda: paper.replay_credit(1))
report("Fig 6, one search in the 6 x 9 maze", lambda: best_replay(blank(MAZE), MAZE.state((2, 0))))
report("Fig 6, one search at the barrier", lambda: best_replay(blank(BARRIER, True), BARRIER.state((3, 6))))

large = random_maze(np.random.default_rng(1), walls=30, side=20)
middle = int(large.graph.nearest(np.array([10, 10])))
report(
    "20 moves in a 20 x 20 maze, beam search",
    lambda: best_replay(blank(large, True), middle, 20, beam_search),
)

for domain, design in DESIGNS.items():
    maps = {
        "5e, path integration": [Trip("integrator", walk) for walk in design.walks],
        "5e, memory": [Trip("memory", walk, 5) for walk in design.walks],
        "5f, Q": [Trip("q", 25, count) for count in range(10)],
        "5f, memory": [Trip("memory", 25, count) for count in range(10)],
    }
    for name, trips in maps.items():
        report(f"Fig {name}: {domain}, {design.trials} trials a cell", partial(heat_map, domain, trips, 1), 1)
