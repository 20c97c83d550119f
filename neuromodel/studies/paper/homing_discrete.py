"""Homing on an empty 10 x 10 grid. Errors are in steps."""

import numpy as np

from neuromodel._util.arrays import Bools, Floats, Ints
from neuromodel.abstract.integrators import Integrator, SlipIntegrator
from neuromodel.abstract.memory import CellMemory
from neuromodel.abstract.q_learning import QTable, greedy
from neuromodel.studies.paper.homing import Mover
from neuromodel.world.graph import COMPASS, choose, lattice_cells

SHAPE = (10, 10)
HOME = (1, 5)
ACTIONS = np.vstack([COMPASS, [0, 0]])
_AHEAD = lattice_cells(SHAPE)[:, None] + ACTIONS
_LEGAL = ((_AHEAD >= 0) & (_AHEAD < SHAPE)).all(-1)
_DISTANCE = np.abs(_AHEAD - HOME).sum(-1)
_REPLAY_GREED = 1.5


def _states(places: Floats) -> Ints:
    return np.ravel_multi_index(tuple(places.astype(int).T), SHAPE, mode="clip")


class DiscreteHoming:
    """With ``authors`` false, beliefs are not confined by the true borders and the escape has no quirks."""

    weight = 0.25
    replay_moves = 14

    def __init__(self, noise: Floats, rng: np.random.Generator, authors: bool = True) -> None:
        self.rng, self.confined, self.quirks = rng, authors, authors
        self.home: Floats = np.full((len(noise), 2), HOME, float)
        self.integrator: Integrator = SlipIntegrator(noise, SHAPE if authors else None)

    def memory(self) -> CellMemory:
        return CellMemory(len(self.home), SHAPE)

    def _mover(self, weights: Floats) -> Mover:
        return lambda places: ACTIONS[choose(weights[_states(places)], self.rng)]

    def outward(self) -> Mover:
        return self._mover(_LEGAL * np.exp(0.4 * _DISTANCE))

    def imagined(self) -> Mover:
        homeward = _LEGAL * np.exp(-_REPLAY_GREED * _DISTANCE)
        return self._mover(_LEGAL * (1 - homeward / homeward.sum(1, keepdims=True)))

    def move(self, places: Floats, steps: Floats) -> Floats:
        return np.clip(places + steps, 0, np.subtract(SHAPE, 1))

    def homeward(self, vectors: Floats) -> Floats:
        return ACTIONS[choose(greedy(-self.error(vectors[:, None] - ACTIONS)), self.rng)]

    def error(self, vectors: Floats) -> Floats:
        return np.asarray(np.abs(vectors).sum(-1))

    def escape_limit(self, walk: int) -> int:
        return 25

    def q_learner(self) -> TableHomer:
        return TableHomer(self)


class TableHomer:
    """Replays forwards from where it stands, with noise, and backs up values. It senses home."""

    def __init__(self, world: DiscreteHoming) -> None:
        self.world = world
        self.learner = QTable(len(world.home), *_LEGAL.shape)

    def walked(self, places: Floats, steps: Floats) -> None:
        """Values are learned in replay alone."""

    def replay(self, places: Floats) -> None:
        going = ~self.arrived(places)
        for _ in range(self.world.replay_moves):
            states = _states(places)
            actions = choose(
                _LEGAL[states] * np.exp(_REPLAY_GREED * self.learner.values(states)), self.world.rng
            )
            places = self.world.integrator(places, ACTIONS[actions], self.world.rng)
            home = self.arrived(places)
            self.learner.back_up(states, actions, _states(places), home, going)
            going &= ~home

    def arrived(self, places: Floats) -> Bools:
        return np.asarray(self.world.error(places - self.world.home) == 0)

    def escape(self, places: Floats) -> Floats:
        states = _states(places)
        return ACTIONS[
            choose(greedy(np.where(_LEGAL[states], self.learner.values(states), -1)), self.world.rng)
        ]
