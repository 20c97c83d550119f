"""The rival that replays value backups in place of memories (Methods 6). One learner a batch member."""

import numpy as np

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel.policy.codes import GAUSSIAN_WIDTH, PEAK_RATE

DISCOUNT = 0.7
LEARNING_RATE = 0.8


def _correction(values: Floats, following: Floats, rewarded: Bools, members: Bools) -> Floats:
    return LEARNING_RATE * members * (np.where(rewarded, 1, DISCOUNT * following.max(1)) - values)


class QTable:
    def __init__(self, members: int, states: int, actions: int) -> None:
        self.table = np.zeros((members, states, actions))
        self._members = np.arange(members)

    def values(self, states: Ints) -> Floats:
        return self.table[self._members, states]

    def back_up(self, states: Ints, actions: Ints, following: Ints, rewarded: Bools, members: Bools) -> None:
        entries = self._members, states, actions
        self.table[entries] += _correction(self.table[entries], self.values(following), rewarded, members)


class QPlaceCells:
    """Values that are linear in 100 place cells, 10 cm apart in a unit square."""

    def __init__(self, members: int, actions: int) -> None:
        self.weights = np.zeros((members, actions, 100))
        self._members = np.arange(members)

    @staticmethod
    def _rates(places: Floats) -> Floats:
        axes = np.exp(-0.5 * ((places[..., None] - np.linspace(0.05, 0.95, 10)) / GAUSSIAN_WIDTH) ** 2)
        return np.asarray(PEAK_RATE * axes[:, 0, :, None] * axes[:, 1, None, :]).reshape(len(places), -1)

    def values(self, places: Floats) -> Floats:
        return (self.weights @ self._rates(places)[..., None])[..., 0]

    def back_up(
        self, places: Floats, actions: Ints, following: Floats, rewarded: Bools, members: Bools
    ) -> None:
        rates, entries = self._rates(places), (self._members, actions)
        values = (self.weights[entries] * rates).sum(1)
        self.weights[entries] += (
            _correction(values, self.values(following), rewarded, members)[:, None] * rates
        )


def greedy(values: Floats) -> Bools:
    """The actions tied for the highest value."""
    return np.asarray(values == values.max(-1, keepdims=True))
