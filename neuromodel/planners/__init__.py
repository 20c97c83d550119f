"""Replay planners: what an agent imagines doing.

``PLANNERS`` work in a continuous arena and ``GRAPH_PLANNERS`` on a discrete world. Each planner is written
for one of the two, and ``in_arena`` or ``on_graph`` adapts it, or a user's own, to the other.
"""

from neuromodel.planners.base import Planner, ReplayRequest
from neuromodel.planners.constructive import constructive
from neuromodel.planners.gain_need import gain_need
from neuromodel.planners.lattice import GraphPlanner, GraphRequest, in_arena, on_graph
from neuromodel.planners.momentum import momentum
from neuromodel.planners.walks import random_walk, reverse_optimal

GRAPH_PLANNERS: dict[str, GraphPlanner] = {
    "random": random_walk,
    "momentum": on_graph(momentum),
    "reverse-optimal": reverse_optimal,
    "gain-need": gain_need,
    "constructive": constructive,
}
PLANNERS: dict[str, Planner] = {name: in_arena(planner) for name, planner in GRAPH_PLANNERS.items()}
PLANNERS["momentum"] = momentum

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
