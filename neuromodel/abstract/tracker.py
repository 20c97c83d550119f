"""The agent of Methods 2: it discovers an object, and then tracks, stores and replays the vector to it."""

from dataclasses import dataclass

import numpy as np

from neuromodel._util.arrays import Bools, Floats
from neuromodel.abstract.integrators import Integrator
from neuromodel.abstract.memory import Memory


class Tracker:
    """A batch of independent members, each one object of one agent. The integrator and memory set the space.

    Without a memory this is the rival that path-integrates alone. A vector is NaN while it is unknown.
    """

    def __init__(
        self,
        members: int,
        integrator: Integrator,
        memory: Memory | None,
        weight: float,
        rng: np.random.Generator,
    ) -> None:
        self.integrator, self.memory, self.weight, self.rng = integrator, memory, weight, rng
        self.vectors = np.full((members, 2), np.nan)
        self.anchors = np.zeros((members, 2))
        """Where each object was found. It places the borders that confine a belief, and starts a replay."""
        self.found = np.zeros(members, bool)
        self.encoding = True
        self.retrieving = True

    def discover(self, places: Floats, offsets: Floats, members: Bools | bool = True) -> None:
        """The chosen members sense their object at ``offsets`` from where they stand."""
        chosen = np.asarray(members)[..., None]
        self.found |= members
        self.vectors = np.where(chosen, offsets, self.vectors)
        self.anchors = np.where(chosen, places + offsets, self.anchors)

    def clear(self) -> None:
        """Drop the tracked vectors, as when the agent is carried elsewhere. Memory stays."""
        self.vectors = np.full_like(self.vectors, np.nan)

    def integrate(self, vectors: Floats, steps: Floats) -> Floats:
        return self.anchors - self.integrator(self.anchors - vectors, steps, self.rng)

    def recall(self, places: Floats) -> Floats:
        """The vectors that memory alone gives at ``places``."""
        if self.memory is None or not self.retrieving:
            return np.full_like(self.vectors, np.nan)
        return self.memory.recall(places, self.rng)

    def update(self, places: Floats, steps: Floats) -> None:
        """Path-integrate the ``steps`` that led to the observed ``places``, and correct that from memory."""
        self.vectors = self.integrate(self.vectors, steps)
        if self.memory is not None:
            recalled = self.recall(places)
            blended = self.memory.blend(self.vectors, recalled, self.weight, self.rng)
            self.vectors = np.where(
                np.isnan(recalled), self.vectors, np.where(np.isnan(self.vectors), recalled, blended)
            )

    def encode(self, places: Floats, vectors: Floats | None = None, members: Bools | bool = True) -> None:
        """Bind the tracked vectors, or the given ones, to ``places``."""
        vectors = self.vectors if vectors is None else vectors
        if self.memory is not None and self.encoding:
            self.memory.store(places, vectors, ~np.isnan(vectors[:, 0]) & members)

    def replay(self, members: Bools | bool = True) -> Replay:
        """Begin a replay at the object. Only the chosen members that have found it store anything."""
        replay = Replay(self, self.anchors, np.where(self.found[:, None], np.zeros(2), np.nan))
        self.encode(replay.places, replay.vectors, members)
        return replay


@dataclass(eq=False)
class Replay:
    """Place and vector are both path-integrated, each with its own noise, and nothing is retrieved."""

    tracker: Tracker
    places: Floats
    vectors: Floats

    def step(self, steps: Floats, members: Bools | bool = True, vector_steps: Floats | None = None) -> None:
        """Imagine a move and store the result. Other ``vector_steps`` make the scrambled control."""
        tracker = self.tracker
        self.places = tracker.integrator(self.places, steps, tracker.rng)
        self.vectors = tracker.integrate(self.vectors, steps if vector_steps is None else vector_steps)
        tracker.encode(self.places, self.vectors, members)
