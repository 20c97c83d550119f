"""The abstract agent in a loop of rooms: a memory bank for each room, and one for the loop (Methods 8)."""

import numpy as np

from neuromodel._util.arrays import Floats, Ints
from neuromodel.abstract.integrators import SlipIntegrator
from neuromodel.abstract.maze_agents import DISCRETE_WEIGHT
from neuromodel.abstract.memory import CellMemory
from neuromodel.abstract.tracker import Replay, Tracker
from neuromodel.planners.walks import walk
from neuromodel.policy.states import loop_vector
from neuromodel.world.graph import lattice_cells, lattice_moves
from neuromodel.world.rooms import RoomLoop

FORWARD, BACK, REWARD = range(3)


class RoomAgent:
    """Each room's tracker holds the forward door, the back door and the reward."""

    def __init__(self, loop: RoomLoop, rng: np.random.Generator) -> None:
        self.loop, self.rng = loop, rng
        self.within = [
            Tracker(3, SlipIntegrator(), CellMemory(3, room.shape), DISCRETE_WEIGHT, rng)
            for room in loop.rooms
        ]
        ring = CellMemory(1, (len(loop.rooms), 1), loop=True)
        self.between = Tracker(1, SlipIntegrator(), ring, DISCRETE_WEIGHT, rng)

    def explore(self, states: Ints, reward: bool) -> None:
        """Walk through ``states``. Doors are sensed from the next cell, and a reward on its own cell."""
        last = np.full(3, -1)
        for state in states:
            position = self.loop.graph.positions[state]
            tracker, places = self.within[position[0]], np.full((3, 2), position[1:], float)
            if position[0] != last[0]:
                tracker.clear()
            tracker.update(places, places - last[1:])
            offsets = self.loop.objects[position[0]] - places
            found = reward and state == self.loop.graph.goal
            tracker.discover(
                places, offsets, np.where(np.arange(3) == REWARD, found, np.abs(offsets).sum(1) <= 1)
            )
            tracker.encode(places)
            if found:
                self.between.discover(np.array([[position[0], 0.0]]), np.zeros((1, 2)))
            last = position

    def replay_within(self, room: int, item: int, replays: int = 20, steps: int = 30) -> None:
        """Carry the vector to one of a room's objects along random paths there, if it has been found."""
        shape, tracker, chosen = self.loop.rooms[room].shape, self.within[room], np.arange(3) == item
        if not tracker.found[item]:
            return
        moves, cells = lattice_moves(np.zeros(shape, bool)), lattice_cells(shape)
        start = int(tracker.anchors[item] @ [shape[1], 1])
        legal = moves != np.arange(len(moves))[:, None]
        for path in walk(moves, legal, np.full(replays, start), steps, self.rng).T:
            replay = tracker.replay(chosen)
            for step in np.diff(cells[path], axis=0):
                replay.step(step, chosen)

    def replay_loop(self) -> Replay:
        """Begin a between-room replay. Each step of (1, 0) carries the room code through one forward door."""
        return self.between.replay()

    def recalled(self) -> Floats:
        """What memory alone returns in every state, laid out like ``room_vectors``."""
        rows = []
        for room, *cell in self.loop.graph.positions.astype(int):
            ahead = self.between.recall(np.array([[room, 0.0]]))[:, 0]
            within = self.within[room].recall(np.full((3, 2), cell, float))
            rows.append(np.vstack([within, loop_vector(ahead, len(self.within))]))
        return np.array(rows)
