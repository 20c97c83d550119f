"""How many cells and events the test of rate-map change needs, if the brain is like the circuit."""

from collections.abc import Iterator

import numpy as np

from neuromodel.compare.changes import changes, contrast
from neuromodel.compare.protocols import with_grid_cells
from neuromodel.compare.support import Unsupported
from neuromodel.dataset.run import Run
from neuromodel.replay.detection import find_candidates
from neuromodel.seeds import stream

CELLS = (30, 100, 300, 1000)
EVENTS = (5, 10, 20)


def trials(run: Run, draws: int) -> Iterator[tuple[int, int, bool]]:
    """For random samples of a ``home_and_away`` run: conjunctive cells, events in each group, and whether the
    test is significant. One that is skipped counts as a miss. The 100 grid cells are always there."""
    for cells in CELLS:
        for draw in range(draws):
            recording, rng = with_grid_cells(run, cells, draw), stream(draw, "power", cells)
            table = changes(find_candidates(recording))
            order = rng.permutation(np.unique(table["match"]))
            for events in EVENTS:
                try:
                    p = contrast(table[table["match"].isin(order[:events])], recording.analysis).p
                except Unsupported:
                    p = 1
                yield cells, events, p <= recording.analysis.alpha
