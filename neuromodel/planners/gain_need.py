"""Value backups ranked by gain and need (Mattar & Daw 2018, Nature Neuroscience 21:1609)."""

from itertools import pairwise

import numpy as np
from scipy.special import softmax

from neuromodel._util.arrays import Floats, Ints
from neuromodel.planners.lattice import GraphRequest
from neuromodel.planners.markov import check_size, fundamental
from neuromodel.world.graph import Graph, spread

LEAST_GAIN = 1e-10
"""Every backup is taken to gain this much, so that need decides among those that change nothing."""


class Backups:
    """Action values for a reward of 1 at the goal, after which the agent is put back at ``restart``."""

    def __init__(self, graph: Graph, restart: int, discount: float = 0.9, greed: float = 5.0) -> None:
        check_size(graph)
        self.graph, self.restart, self.discount, self.greed = graph, restart, discount, greed
        self.values = np.zeros(graph.moves.shape)

    def _policy(self, values: Floats, state: int) -> Floats:
        penalty = np.where(self.graph.legal[state], 0, 1e3)
        return np.asarray(softmax(self.greed * values - penalty, axis=-1))

    def _backed_up(self, state: int, following: int) -> Floats:
        """The values at ``state`` once its move to ``following`` is backed up. Nothing follows the goal."""
        target = 1.0 if following == self.graph.goal else self.discount * self.values[following].max()
        taken = (self.graph.moves[state] == following) & (state not in (self.graph.goal, following))
        return np.where(taken, target, self.values[state])

    def gain(self, state: int, following: int) -> float:
        """How much more reward the agent expects at ``state``, because the backup changes its choice."""
        values = self._backed_up(state, following)
        change = self._policy(values, state) - self._policy(self.values[state], state)
        return max(float(change @ values), LEAST_GAIN)

    def need(self, position: int) -> Floats:
        """Discounted future visits to each state, by an agent that takes its best move nine times in ten."""
        legal = self.graph.legal
        best = legal & (self.values == self.values.max(1, keepdims=True))
        chain = self.graph.transitions(0.9 * spread(best) + 0.1 * spread(legal))
        chain[self.graph.goal] = np.arange(len(chain)) == self.restart
        return np.asarray(fundamental(self.discount * chain)[position])

    def replay(self, state: int, following: int) -> None:
        """A replayed step backs up its link both ways, and so serves reverse and forward replay alike."""
        self.values[following] = self._backed_up(following, state)
        self.values[state] = self._backed_up(state, following)


def gain_need(request: GraphRequest, rng: np.random.Generator) -> Ints:
    """Extend the replay by the link whose backups have the most gain times need, until it meets itself.

    The original ranks backups anywhere in the world, and sequences emerge. Here they must be adjacent, since
    an imagined velocity cannot jump. Values come from earlier replays, and need from where the agent is.
    """
    graph = request.graph
    walked = [request.start] if request.walked is None else request.walked
    backups = Backups(graph, int(walked[0]))
    for earlier in request.replayed:
        for state, following in pairwise(earlier):
            backups.replay(state, following)
    need = backups.need(int(walked[-1]))
    path = [request.start]
    while len(path) <= request.steps:
        here = path[-1]
        options = [state for state in rng.permutation(graph.moves[here]).tolist() if state not in path]
        if not options:
            break
        worth = [backups.gain(s, here) * need[s] + backups.gain(here, s) * need[here] for s in options]
        path.append(options[int(np.argmax(worth))])
        backups.replay(here, path[-1])
    return np.array(path)
