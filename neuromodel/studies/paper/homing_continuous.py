"""Homing in an empty 1 m square. Errors are in metres beyond the 5 cm that count as home."""

import numpy as np

from neuromodel._util.arrays import Bools, Floats
from neuromodel.abstract.integrators import DriftIntegrator, Integrator, polar
from neuromodel.abstract.memory import PlaneMemory
from neuromodel.abstract.q_learning import QPlaceCells, greedy
from neuromodel.policy.rollouts import REACH, STRIDE
from neuromodel.settings.abstract import AbstractSettings
from neuromodel.studies.paper.homing import Mover
from neuromodel.world.course import unit
from neuromodel.world.graph import choose

AGENT = AbstractSettings()
HOME = (0.5, 0.2)
HEADINGS = np.arange(16) * np.pi / 8
LOW, HIGH = 0.025, 0.975


class ContinuousHoming:
    """With ``authors`` false, beliefs are not confined by the true borders."""

    weight = AGENT.weight
    replay_moves = 8
    quirks = False

    def __init__(self, noise: Floats, rng: np.random.Generator, authors: bool = True) -> None:
        self.rng, self.confined = rng, authors
        self.home: Floats = np.full((len(noise), 2), HOME)
        self.integrator: Integrator = DriftIntegrator(noise, LOW, HIGH) if authors else DriftIntegrator(noise)

    def memory(self) -> PlaneMemory:
        return PlaneMemory(len(self.home), AGENT.radius, AGENT.capacity)

    def outward(self) -> Mover:
        """A walk whose heading and step length both drift."""
        heading = self.rng.uniform(0, 2 * np.pi, len(self.home))
        length = self.rng.uniform(0.02, STRIDE, len(self.home))

        def step(places: Floats) -> Floats:
            heading[:] += self.rng.normal(0, np.pi / 5, len(places))
            length[:] = np.clip(length + self.rng.normal(0, 0.01, len(places)), 0.02, STRIDE)
            return polar(heading, length)

        return step

    imagined = outward

    def move(self, places: Floats, steps: Floats) -> Floats:
        return np.clip(places + steps, LOW, HIGH)

    def homeward(self, vectors: Floats) -> Floats:
        return unit(vectors) * _stride(vectors)[:, None]

    def error(self, vectors: Floats) -> Floats:
        return np.asarray(np.maximum(np.linalg.norm(vectors, axis=-1) - REACH, 0))

    def escape_limit(self, walk: int) -> int:
        return walk

    def q_learner(self) -> PlaceCellHomer:
        return PlaceCellHomer(self)


def _stride(vectors: Floats) -> Floats:
    return np.asarray(np.minimum(np.linalg.norm(vectors, axis=-1), STRIDE))


class PlaceCellHomer:
    """Replays forwards from where it stands, with noise, and backs up values. It senses how far home is."""

    def __init__(self, world: ContinuousHoming) -> None:
        self.world = world
        self.learner = QPlaceCells(len(world.home), len(HEADINGS))

    def walked(self, places: Floats, steps: Floats) -> None:
        """Values are learned in replay alone."""

    def replay(self, places: Floats) -> None:
        going = ~self.arrived(places)
        for _ in range(self.world.replay_moves):
            actions = choose(np.exp(self.learner.values(places)), self.world.rng)
            steps = polar(HEADINGS[actions], _stride(self.world.home - places))
            following = self.world.integrator(places, steps, self.world.rng)
            home = self.arrived(following)
            self.learner.back_up(places, actions, following, home, going)
            places, going = following, going & ~home

    def arrived(self, places: Floats) -> Bools:
        return np.asarray(self.world.error(places - self.world.home) == 0)

    def escape(self, places: Floats) -> Floats:
        actions = choose(greedy(self.learner.values(places)), self.world.rng)
        return polar(HEADINGS[actions], _stride(self.world.home - places))
