"""Fig 5e, f: homing under path-integration noise (Methods 6). The protocol, for either kind of world."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel.abstract.integrators import Integrator
from neuromodel.abstract.memory import Memory
from neuromodel.abstract.tracker import Tracker

Mover = Callable[[Floats], Floats]
"""Chooses the next step of each trial from its place."""


class HomingWorld(Protocol):
    """A batch of trials, with one noise level each."""

    rng: np.random.Generator
    home: Floats
    integrator: Integrator
    weight: float
    replay_moves: int
    confined: bool
    """The borders stop a belief as they stop the body. Otherwise the agent feels only the motion it makes."""
    quirks: bool
    """An escape begins with a leftover outward move, and scores 0 if the agent thinks it is already home."""

    def memory(self) -> Memory: ...
    def outward(self) -> Mover: ...
    def imagined(self) -> Mover: ...
    def move(self, places: Floats, steps: Floats) -> Floats: ...
    def homeward(self, vectors: Floats) -> Floats: ...
    def error(self, vectors: Floats) -> Floats: ...
    def escape_limit(self, walk: int) -> int: ...
    def q_learner(self) -> Homer: ...


class Homer(Protocol):
    def walked(self, places: Floats, steps: Floats) -> None: ...
    def replay(self, places: Floats) -> None: ...
    def arrived(self, places: Floats) -> Bools: ...
    def escape(self, places: Floats) -> Floats: ...


class VectorHomer:
    """Tracks the vector to home, and stops where it believes home to be. It cannot sense home."""

    def __init__(self, world: HomingWorld, remembers: bool) -> None:
        self.world = world
        memory = world.memory() if remembers else None
        self.tracker = Tracker(len(world.home), world.integrator, memory, world.weight, world.rng)
        self.tracker.discover(world.home, np.zeros_like(world.home))
        self.tracker.encode(world.home)

    def walked(self, places: Floats, steps: Floats) -> None:
        self.tracker.update(places, steps)
        self.tracker.encode(places)

    def replay(self, places: Floats) -> None:
        replay, imagined = self.tracker.replay(), self.world.imagined()
        for _ in range(self.world.replay_moves):
            replay.step(imagined(self.world.home - replay.vectors))

    def arrived(self, places: Floats) -> Bools:
        return np.asarray(self.world.error(self.tracker.vectors) == 0)

    def escape(self, places: Floats) -> Floats:
        return self.world.homeward(self.tracker.vectors)


AGENTS: dict[str, Callable[[HomingWorld], Homer]] = {
    "integrator": lambda world: VectorHomer(world, remembers=False),
    "memory": lambda world: VectorHomer(world, remembers=True),
    "q": lambda world: world.q_learner(),
}


def _take(world: HomingWorld, agent: Homer, places: Floats, steps: Floats) -> Floats:
    reached = world.move(places, steps)
    agent.walked(reached, steps if world.confined else reached - places)
    return reached


@dataclass(frozen=True)
class Trip:
    """A walk through ``walk`` places, with ``replays`` after steps 1, 5, 9 and so on; then escape."""

    agent: str
    walk: int
    replays: int = 0

    def __post_init__(self) -> None:
        if self.agent not in AGENTS:
            raise NeuromodelError(f"'{self.agent}' is not a homing agent. {suggest(self.agent, AGENTS)}")

    def errors(self, world: HomingWorld) -> Floats:
        """How far from home each trial ends."""
        agent, outward, places = AGENTS[self.agent](world), world.outward(), world.home
        for step in range(1, self.walk):
            places = _take(world, agent, places, outward(places))
            for _ in range(self.replays if step % 4 == 1 else 0):
                agent.replay(places)
        done = agent.arrived(places)
        excused = done & world.quirks
        for step in range(world.escape_limit(self.walk)):
            steps = outward(places) if world.quirks and step == 0 else agent.escape(places)
            places = np.where(done[:, None], places, _take(world, agent, places, steps))
            done = done | agent.arrived(places)
            if done.all():
                break
        return np.where(excused, 0, world.error(world.home - places))
