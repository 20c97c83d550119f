"""Fig 5e, f: homing error over noise, length of walk and number of replays."""

from dataclasses import dataclass

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.seeds import stream
from neuromodel.studies.paper.homing import Trip
from neuromodel.studies.paper.homing_continuous import ContinuousHoming
from neuromodel.studies.paper.homing_discrete import DiscreteHoming
from neuromodel.studies.paper.results import Results


@dataclass(frozen=True, eq=False)
class Design:
    world: type[DiscreteHoming] | type[ContinuousHoming]
    noise: Floats
    walks: range
    control_walk: int
    """The walk at which memory and replay are told apart."""
    trials: int


DESIGNS = {
    "discrete": Design(DiscreteHoming, np.linspace(0, 0.5, 10), range(4, 41, 4), 25, 300),
    "continuous": Design(ContinuousHoming, np.linspace(0, 1, 10), range(10, 101, 10), 50, 100),
}
WALK_MAPS = {"integrator": ("integrator", 0), "no_replay": ("memory", 0), "replay": ("memory", 5)}
"""The agent and the replays a bout for each panel of Fig 5e."""


def _design(domain: str) -> Design:
    if domain not in DESIGNS:
        raise NeuromodelError(f"'{domain}' is not a kind of world. {suggest(domain, DESIGNS)}")
    return DESIGNS[domain]


def heat_map(
    domain: str, trips: list[Trip], seed: int, trials: int | None = None, authors: bool = True
) -> Floats:
    """Final distances from home, shape (trips, 10 noise levels, trials)."""
    design = _design(domain)
    noise = np.repeat(design.noise, trials or design.trials)
    errors = [
        trip.errors(
            design.world(noise, stream(seed, f"homing {trip.agent}", trip.walk, trip.replays), authors)
        )
        for trip in trips
    ]
    return np.reshape(errors, (len(trips), len(design.noise), -1))


def homing_errors(domain: str, seed: int, trials: int | None = None) -> Results:
    """Every heat map for one kind of world.

    ``walk/`` is Fig 5e, with memory but no replay added. ``replays/`` is Fig 5f. ``control/`` sets the three
    agents of ``walk/`` side by side, and ``unconfined/`` repeats that without the authors' conventions.
    """
    design = _design(domain)
    results: Results = {"noise": design.noise, "walks": np.array(design.walks)}
    for name, (agent, replays) in WALK_MAPS.items():
        results[f"walk/{name}"] = heat_map(
            domain, [Trip(agent, walk, replays) for walk in design.walks], seed, trials
        )
        for group in ("control", "unconfined"):
            trip = Trip(agent, design.control_walk, replays)
            results[f"{group}/{name}"] = heat_map(domain, [trip], seed, trials, authors=group == "control")[0]
    for agent in ("q", "memory"):
        results[f"replays/{agent}"] = heat_map(
            domain, [Trip(agent, 25, count) for count in range(10)], seed, trials
        )
    return results
