"""Whether the agent found its way."""

from dataclasses import dataclass

import numpy as np

from neuromodel.arrays import Bools, Floats
from neuromodel.dataset.run import Run

DETOUR_LIMIT = 2.0


@dataclass(frozen=True, eq=False)
class ProbeScores:
    paths: list[Floats]
    reached: Bools
    """Whether each probe came within sensing range of the goal."""
    detour: Floats
    """The length of each path over the straight line from its start to the goal."""

    @property
    def success(self) -> Bools:
        """Reached the goal, on a path no longer than twice the straight line."""
        return self.reached & (self.detour <= DETOUR_LIMIT)


def score_probes(run: Run) -> ProbeScores:
    probes = [run.behaviour.between(start, stop) for start, stop in run.epochs("probe")]
    distances = [np.linalg.norm(probe.positions - run.goal, axis=1) for probe in probes]
    return ProbeScores(
        [probe.positions for probe in probes],
        np.array([d.min() <= run.settings["senses"]["object_range"] for d in distances], dtype=bool),
        np.array([probe.length / d[0] for probe, d in zip(probes, distances, strict=True)]),
    )
