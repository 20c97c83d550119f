"""Replay planners: what an agent imagines doing.

``PLANNERS`` work in a continuous arena and ``GRAPH_PLANNERS`` on a discrete world. Each planner is written
for one of the two, and ``in_arena`` or ``on_graph`` adapts it, or a user's own, to the other.
"""

from neuromodel.planners.base import Planner, ReplayRequest
from neuromodel.planners.constructive import constructive
from neuromodel.planners.coverage import coverage
from neuromodel.planners.gain_need import gain_need
from neuromodel.planners.grounded import grounded_momentum
from neuromodel.planners.lattice import GraphPlanner, GraphRequest, in_arena, on_graph
from neuromodel.planners.momentum import momentum
from neuromodel.planners.walks import random_walk, reverse_optimal

_FOR_ARENAS: dict[str, Planner] = {
    "momentum": momentum,
    "coverage": coverage,
    "grounded-momentum": grounded_momentum,
}
_FOR_GRAPHS: dict[str, GraphPlanner] = {
    "random": random_walk,
    "reverse-optimal": reverse_optimal,
    "gain-need": gain_need,
    "constructive": constructive,
}
PLANNERS = _FOR_ARENAS | {name: in_arena(planner) for name, planner in _FOR_GRAPHS.items()}
GRAPH_PLANNERS = _FOR_GRAPHS | {name: on_graph(planner) for name, planner in _FOR_ARENAS.items()}

__all__ = [
    "GRAPH_PLANNERS",
    "PLANNERS",
    "GraphPlanner",
    "GraphRequest",
    "Planner",
    "ReplayRequest",
    "in_arena",
    "on_graph",
]
