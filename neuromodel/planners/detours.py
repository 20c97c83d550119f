"""The expected extra distance to the reward, given what memory holds (Methods 7).

An agent follows its partial policy until it meets the reward or a memory, or is stuck. Stuck, it walks at
random until it meets one of those. From a memory on, it follows the full policy.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel.planners.markov import absorption, check_size, fundamental
from neuromodel.world.graph import Graph, spread


@dataclass(frozen=True, eq=False)
class Knowledge:
    graph: Graph
    remembered: Bools
    """The states with a memory of the full representation."""
    consolidated: Bools
    """The states whose policy noise is halved."""
    partial: Bools | None = None
    """The moves taken without a memory, such as ``graph.direct``. None, for an unknown reward, allows any."""
    noise: float = 0.2

    def __post_init__(self) -> None:
        check_size(self.graph)

    def written(self, states: Ints | Bools) -> Knowledge:
        """After a replay that adds the missing vector at ``states``."""
        return replace(self, remembered=_with(self.remembered, states))

    def strengthened(self, states: Ints | Bools) -> Knowledge:
        """After a replay that repeats vectors already held at ``states``."""
        return replace(self, consolidated=_with(self.consolidated, states))

    @cached_property
    def _ended(self) -> Bools:
        return _with(~self.graph.connected, np.array([self.graph.goal]))

    def _noisy(self, allowed: Bools) -> Floats:
        """Path-integration error blends each state's policy with its neighbours' and with a uniform one."""
        graph, policy = self.graph, spread(allowed)
        pooled = (policy[graph.moves] * graph.legal[..., None]).sum(1) + 1 / policy.shape[1]
        mixing = np.where(self.consolidated, self.noise / 2, self.noise)[:, None]
        return graph.transitions((1 - mixing) * policy + mixing * pooled / pooled.sum(1, keepdims=True))

    @cached_property
    def _regimes(self) -> list[tuple[Floats, Bools]]:
        """Each regime's chain, with the states where it hands over to the next. The full policy is last."""
        graph = self.graph
        searching = self._noisy(graph.legal), self.remembered
        full = self._noisy(graph.optimal), self._ended
        if self.partial is None:
            return [searching, full]
        stuck = ~self.partial.any(1)
        random = graph.transitions(spread(graph.legal)), self.remembered
        return [(self._noisy(self.partial), self.remembered | stuck), random, full]

    @cached_property
    def extra_steps(self) -> Floats:
        """Expected steps less the shortest distance, summed over the ways to end as the paper does it."""
        onward = np.zeros(len(self.graph.moves))
        for chain, handover in reversed(self._regimes):
            ends = handover | self._ended
            chance, steps = absorption(chain, ends)
            onward = (chance * (np.where(chance > 0, steps, 0) + onward[ends])).sum(1)
        return np.where(self.graph.connected, onward - self.graph.distance, np.nan)

    @property
    def score(self) -> float:
        return float(np.nansum(self.extra_steps))

    def joint_chain(self) -> tuple[Floats, Floats]:
        """All regimes as one chain over (regime, state), and the steps that leaving each of those costs."""
        count, regimes = len(self.graph.moves), len(self._regimes)
        joint, cost = np.zeros((regimes, count, regimes, count)), np.zeros((regimes, count))
        for index, (chain, handover) in enumerate(self._regimes):
            cost[index] = ~handover & ~self._ended
            joint[index, :, index] = chain * cost[index, :, None]
            if index + 1 < regimes:
                joint[index, :, index + 1] = np.diag(handover & ~self._ended)
        return joint.reshape(cost.size, cost.size), cost.ravel()


def _with(mask: Bools, states: Ints | Bools) -> Bools:
    marked = mask.copy()
    marked[states] = True
    return marked


class ReplayScorer:
    """Scores many replays at once. A replay turns ``before`` into ``after`` at the states that it visits.

    That changes a few rows of the joint chain, so the Woodbury identity gives the exact new score from a
    system as small as the replay, whatever the size of the world.
    """

    def __init__(self, before: Knowledge, after: Knowledge) -> None:
        count = len(before.graph.moves)
        (chain, cost), (new_chain, new_cost) = before.joint_chain(), after.joint_chain()
        visits, change = fundamental(chain), csr_array(new_chain - chain)
        steps = visits @ cost
        self.baseline = float((steps[:count] - before.graph.distance)[before.graph.connected].sum())
        # One more row, of zeros, stands for "no change".
        self._null = len(cost)
        self._coupling = np.pad(change @ visits, (0, 1))
        self._push = np.pad(change @ steps + new_cost - cost, (0, 1))
        self._traffic = np.pad(visits[:count].sum(0), (0, 1))
        changed = (new_chain != chain).any(1) | (new_cost != cost)
        rows = np.sort(np.where(changed, np.arange(len(cost)), self._null).reshape(-1, count).T)
        self._rows = rows[:, : max(1, (rows < self._null).sum(1).max())]

    def __call__(self, paths: Ints) -> Floats:
        """The total extra distance after each replay of ``paths``, shape (replays, states)."""
        return np.concatenate([self._scores(part) for part in np.array_split(paths, len(paths) // 256 + 1)])

    def _scores(self, paths: Ints) -> Floats:
        states = np.sort(paths)
        repeated = np.diff(states, prepend=-1) == 0
        rows = np.sort(np.where(repeated[..., None], self._null, self._rows[states]).reshape(len(paths), -1))
        rows = rows[:, : (rows < self._null).sum(1).max()]
        system = np.eye(rows.shape[1]) - self._coupling[rows[:, :, None], rows[:, None, :]]
        shifts = np.linalg.solve(system, self._push[rows][..., None])[..., 0]
        return np.asarray(self.baseline + (self._traffic[rows] * shifts).sum(1))
