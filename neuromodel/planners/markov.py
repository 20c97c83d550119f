"""Absorbing Markov chains (Methods 7)."""

import numpy as np

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel.world.graph import Graph

MOST_STATES = 1600


def check_size(graph: Graph) -> None:
    """Chains are dense, so their cost grows with the cube of the number of states."""
    if len(graph.moves) > MOST_STATES:
        raise NeuromodelError(
            f"This planner takes at most {MOST_STATES} cells, not {len(graph.moves)}. "
            "Use a smaller world, or reverse-optimal replay."
        )


def fundamental(chain: Floats) -> Floats:
    """N = (I - Q)⁻¹: the expected visits to each transient state from each."""
    return np.linalg.inv(np.eye(len(chain)) - chain)


def absorption(chain: Floats, absorbing: Bools) -> tuple[Floats, Floats]:
    """The chance B[i, k] of going from state i to absorbing state k, and the mean steps that it takes.

    Given an end at k, the chain moves by U[i, j] = T[i, j] B[j, k] / B[i, k] (Doob's h-transform). The
    preprint prints that ratio upside down, which gives rows that do not sum to one. U is T under a diagonal
    change of basis, so its mean time to absorption is (N B)[i, k] / B[i, k]. It is infinite where B is zero.
    """
    visits = fundamental(np.where(absorbing[:, None], 0, chain))
    chance = visits[:, absorbing]
    weighted = visits[:, ~absorbing] @ chance[~absorbing]
    return chance, np.divide(weighted, chance, out=np.full(chance.shape, np.inf), where=chance > 0)
