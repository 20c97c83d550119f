"""The abstract agent's way through an apparatus: the circuit's policy, in rates."""

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.experiment.agent import Senses
from neuromodel.policy.wayfinding.network import HABIT_TIME, forward, inputs, shipped_weights
from neuromodel.settings.circuit import Wayfinding
from neuromodel.world.course import unit
from neuromodel.world.sight import BEARINGS

DEFAULTS = Wayfinding()
WOBBLE = 0.15
"""Noise in the heading, without which the agent can press against the end of a wall for good."""
WHIM_LENGTH, TOUCHING, CLOSE = 0.8, 0.08, 0.12
"""How far off the agent aims when it searches, a wall turns it, and the target counts as missed, m."""


class Wayfinder:
    """It aims at a light, or else at its target. With neither, or once it has given up, it follows a whim."""

    def __init__(self, tick: float) -> None:
        self._tick, self.whim = tick, np.zeros(2)
        self.stop()

    def stop(self) -> None:
        self.habit, self.doubt, self.searching = np.zeros(2), 0.0, False

    def __call__(self, vector: Floats, senses: Senses, rng: np.random.Generator) -> Floats:
        assert senses.boundaries is not None
        tick, distance = self._tick, np.hypot(*vector)
        shying = (senses.boundaries < TOUCHING) @ BEARINGS * tick
        self.whim = self.whim + rng.normal(0, DEFAULTS.wandering * np.sqrt(tick), 2) - shying
        self.whim += 2 * tick * (unit(self.whim) - self.whim)
        self.doubt += tick * ((distance < CLOSE) / DEFAULTS.patience - self.doubt / DEFAULTS.doubt_time)
        self.searching = bool(self.doubt > (0.4 if self.searching else 1))
        aim = WHIM_LENGTH * unit(self.whim) if self.searching or np.isnan(distance) else vector
        aim = aim if senses.light is None else senses.light
        seen = inputs(
            aim[None], self.habit[None] / np.hypot(np.hypot(*self.habit), 0.1), senses.boundaries[None]
        )
        heading = unit(unit(forward(shipped_weights(), *seen)[0]) + rng.normal(0, WOBBLE, 2))
        self.habit = self.habit + (heading - self.habit) * min(tick / HABIT_TIME, 1)
        return heading
