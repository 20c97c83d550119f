"""How many cells and events the test of rate-map change needs, if the brain is like the circuit."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from neuromodel._util.seeds import stream
from neuromodel.compare.changes import map_change
from neuromodel.compare.support import Unsupported
from neuromodel.io.runs.run import Run
from neuromodel.measures.replay.detection import find_candidates
from neuromodel.studies.analysis.protocols import with_ripples

CELLS = (100, 200, 400, 800, 1600)
EVENTS = (10, 20, 30)


def trials(run: Run, draws: int) -> Iterator[tuple[int, int, bool]]:
    """For random samples of a ``home_and_away`` run: the cells recorded, the replays at the goal (with twice
    as many elsewhere), and whether the test is significant.

    Both are counted before any inclusion rule, as in planning an experiment. A skipped test is a miss.
    """
    replays = run.epochs("replay")
    gaps = np.linalg.norm(run.behaviour.at(replays[:, 0]) - run.goal, axis=1)
    for cells in CELLS:
        for draw in range(draws):
            recording, rng = with_ripples(run, cells, draw), stream(draw, "power", cells)
            settings = recording.analysis
            at_goal = gaps < settings.goal_radius
            home, away = rng.permutation(replays[at_goal]), rng.permutation(replays[~at_goal])
            for events in EVENTS:
                sample = np.unique(np.vstack([home[:events], away[: 2 * events]]), axis=0)
                try:
                    p = map_change(find_candidates(replace(recording, events=sample))).p
                except Unsupported:
                    p = 1
                yield cells, events, p <= settings.alpha
