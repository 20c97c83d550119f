"""Two ring attractors, for which room this is and how many rooms ahead the goal lies, and the choice of door.

Cells excite those of like angle through cosine weights, which have rank two, and inhibition divides by the
strength of the bump. Passing a door, or imagining it, skews their output, and the bumps turn. Plastic
synapses from the first ring to the second store the goal's place on the loop as seen from each room.
"""

import brian2 as b2
import numpy as np

from neuromodel.circuit.neurons import Parts, all_pairs, link, rectified
from neuromodel.engine import array
from neuromodel.experiment.populations import RING_SIZE

RINGS = """
dx/dt = (cue_x - x) / tau_ring - x*(1 - enabled)/tau_clear : 1
dy/dt = (cue_y - y) / tau_ring - y*(1 - enabled)/tau_clear : 1
strength = sqrt(x*x + y*y + faint) : 1
bump_x = enabled * x / strength : 1 (constant over dt)
bump_y = enabled * y / strength : 1 (constant over dt)
cue_x : 1
cue_y : 1
skew : 1
enabled : 1
learning : 1 (shared)
recalling : 1 (shared)
"""

CELLS = f"""
match = bump_x*angle_x + bump_y*angle_y - cut : 1
g_exc = gain * {rectified("match")} * (1 + favour*int(skew == 0)) : siemens
g_inh = 0*nS : siemens
bump_x : 1 (linked)
bump_y : 1 (linked)
skew : 1 (linked)
angle_x : 1 (constant)
angle_y : 1 (constant)
favour : 1 (constant)
ring : integer (constant)
"""

RECURRENCE = """
x_post += jump * (angle_x_pre - skew_post*angle_y_pre)
y_post += jump * (angle_y_pre + skew_post*angle_x_pre)
"""

MEMORY = """
w_x += learning_post * rate * (bump_x_post - w_x)
w_y += learning_post * rate * (bump_y_post - w_y)
x_post += recalling_post * jump * w_x
y_post += recalling_post * jump * w_y
"""

CHOICE = """
g_exc = guess + g_leak*evidence : siemens
g_inh = g_leak * rivals : siemens
devidence/dt = -evidence / tau : 1
drivals/dt = -rivals / tau : 1
dchosen/dt = -chosen / tau : 1
guess : siemens (constant)
"""

RING_TIME, MEMBRANE_TIME, CLEAR_TIME = 0.02, 0.008, 0.005
LAG = 0.0025
"""Seconds by which the cells trail their input, which slows the turning of a bump. Measured."""
HALF_WIDTH = np.radians(24)
PEAK_DRIVE = 0.7
FAVOUR = 0.15
"""The extra gain of cells at a room's own angle. It settles a resting bump there."""
JUMP, FAINT = 0.03, 0.0004
LEARNING_RATE = 0.3
GOAL, FORWARD, BACK = range(3)


class Rooms:
    def __init__(self, parts: Parts, rooms: int) -> None:
        self.count = rooms
        self.rings = parts.pool(
            "rings", 2, RINGS, tau_ring=RING_TIME * b2.second, tau_clear=CLEAR_TIME * b2.second, faint=FAINT
        )
        self.cells = parts.cells(
            "ring_cells",
            2 * RING_SIZE,
            CELLS,
            MEMBRANE_TIME,
            cut=np.cos(HALF_WIDTH),
            gain=PEAK_DRIVE / (1 - np.cos(HALF_WIDTH)) * parts.g_leak,
        )
        ring, cell = np.divmod(np.arange(2 * RING_SIZE), RING_SIZE)
        angle = 2 * np.pi * cell / RING_SIZE
        self.preferred = cell[:RING_SIZE] * rooms / RING_SIZE
        """The room, or the number of rooms ahead, for which each cell of a ring stands."""
        self.cells.ring, self.cells.angle_x, self.cells.angle_y = ring, np.cos(angle), np.sin(angle)
        self.cells.favour = FAVOUR * np.cos(rooms * angle)
        link(self.cells, self.rings, "ring", "bump_x", "bump_y", "skew")
        every, constants = np.arange(2 * RING_SIZE), {"jump": JUMP, "rate": LEARNING_RATE}
        recurrence = parts.synapses(
            "ring_recurrence", self.cells, self.rings, every, ring, on_pre=RECURRENCE, namespace=constants
        )
        self.memory = parts.synapses(
            "ring_memory",
            self.cells,
            self.rings,
            every[:RING_SIZE],
            ring[RING_SIZE:],
            model="w_x : 1\nw_y : 1",
            on_pre=MEMORY,
            namespace=constants,
        )
        self.objects = [self.rings, self.cells, recurrence, self.memory, *self._choice(parts)]
        self._live = {name: array(self.rings, name) for name in ("x", "y", "cue_x", "cue_y", "skew")}

    def _choice(self, parts: Parts) -> list[b2.BrianObject]:
        """Three cells compete: for the goal, the forward door and the back door. Unguided, a door wins."""
        self.choice = parts.cells("choice", 3, CHOICE, 0.01, reset="chosen += 0.25", tau=0.03 * b2.second)
        self.choice.guess = np.array([0, 0.45, 0.45]) * parts.g_leak
        ahead = np.round(self.preferred) % self.count
        option = np.select([ahead == 0, ahead <= self.count / 2], [GOAL, FORWARD], BACK)
        cells = RING_SIZE + np.arange(RING_SIZE)
        guide = parts.synapses("choosing", self.cells, self.choice, cells, option, on_pre="evidence += 0.03")
        source, target = all_pairs(3, 3)
        rival = source != target
        rivalry = parts.synapses(
            "rivalry", self.choice, self.choice, source[rival], target[rival], on_pre="rivals_post += 0.15"
        )
        return [self.choice, guide, rivalry]

    def sense(self, room: int | None, goal: bool, rooms_a_second: float) -> None:
        """A step forward raises the room's number, and lowers that of the rooms ahead."""
        angle, live = 2 * np.pi * (room or 0) / self.count, self._live
        live["cue_x"][:] = np.cos(angle) * (room is not None), goal
        live["cue_y"][0] = np.sin(angle) * (room is not None)
        live["skew"][:] = np.array([1, -1]) * 2 * np.pi * rooms_a_second / self.count * (RING_TIME + LAG)

    def room(self) -> int:
        """The room for which the first ring's recent spikes stand."""
        return (
            round(np.arctan2(self._live["y"][0], self._live["x"][0]) / (2 * np.pi) * self.count) % self.count
        )
