"""Two ring attractors, for which room this is and how many rooms ahead the goal lies.

Cells excite those of like angle through cosine weights, which have rank two, and inhibition divides by the
strength of the bump. Passing a door, or imagining it, skews their output, and the bumps turn. Plastic
synapses from the first ring to the second store the goal's place on the loop as seen from each room.
"""

import brian2 as b2
import numpy as np

from neuromodel.circuit.part import Part
from neuromodel.circuit.states import TICK, BrainState
from neuromodel.circuit.wiring import link, rectified
from neuromodel.engine import array
from neuromodel.experiment.agent import MOVING, Mode, Senses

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


class Rooms(Part):
    silences = ("room", "room_vector")
    choice: b2.NeuronGroup

    def declare(self) -> None:
        self.count, size = self.circuit.experiment.world.rooms, self.settings.rooms.size
        self.preferred = np.arange(size) * self.count / size
        """The room, or the number of rooms ahead, for which each cell of a ring stands."""
        for ring, name in enumerate(self.silences):
            self.population(
                name,
                "ring",
                ring * size + np.arange(size),
                group="ring_cells",
                rate=1500 / size,
                room=self.preferred,
            )

    def build(self) -> None:
        settings, size = self.settings.rooms, self.settings.rooms.size
        self.rings = self.pool(
            "rings",
            2,
            RINGS,
            tau_ring=settings.synapse_time * b2.second,
            tau_clear=settings.clear_time * b2.second,
            faint=settings.faint,
        )
        cut = np.cos(np.radians(settings.half_width))
        self.cells = self.neurons(
            "ring_cells",
            CELLS,
            settings.membrane_time,
            cut=cut,
            gain=settings.drive / (1 - cut) * self.g_leak,
        )
        ring, cell = np.divmod(every := np.arange(2 * size), size)
        angle = 2 * np.pi * cell / size
        self.cells.ring, self.cells.angle_x, self.cells.angle_y = ring, np.cos(angle), np.sin(angle)
        self.cells.favour = settings.favour * np.cos(self.count * angle)
        link(self.cells, self.rings, "ring", "bump_x", "bump_y", "skew")
        constants = {"jump": settings.weight, "rate": settings.learning_rate}
        self.connect(
            "ring_recurrence",
            self.cells,
            self.rings,
            every,
            ring,
            on_pre=RECURRENCE,
            delay=0 * b2.ms,
            namespace=dict(constants),
        )
        self.memory = self.connect(
            "ring_memory",
            self.cells,
            self.rings,
            every[:size],
            ring[size:],
            model="w_x : 1\nw_y : 1",
            on_pre=MEMORY,
            namespace=constants,
        )
        nearest = np.round(self.preferred).astype(int) % self.count
        self.connect(
            "room_gating",
            self.cells,
            self.circuit.context.gates,
            every[:size],
            nearest,
            on_pre="heard_post += 1",
        )
        self.plastic = {f"room_vector/{name}": (self.memory, name) for name in ("w_x", "w_y")}
        self._live = self.drive(self.rings, "cue_x", "cue_y", "skew", "enabled", "learning", "recalling")
        self._x, self._y = array(self.rings, "x"), array(self.rings, "y")

    def enter(self, state: BrainState) -> None:
        mode, live = state.mode, self._live
        live["enabled"][:] = (
            mode is not Mode.LIFTED and "room" not in state.silenced,
            "room_vector" not in state.silenced,
        )
        live["learning"][:] = (
            state.learning and mode in (Mode.EXPLORE, Mode.ROOM_REPLAY) and not state.between_rooms
        )
        live["recalling"][:] = self.circuit.experiment.controls.recurrence and mode in MOVING

    def sense(self, senses: Senses, state: BrainState) -> None:
        """A step forward raises the room's number, and lowers that of the rooms ahead."""
        settings, live, seen = self.settings.rooms, self._live, senses.room is not None
        angle, speed = 2 * np.pi * (senses.room or 0) / self.count, senses.room_motion / TICK
        live["cue_x"][:] = np.cos(angle) * seen, 0 in senses.objects
        live["cue_y"][0] = np.sin(angle) * seen
        live["skew"][:] = (
            np.array([1, -1]) * 2 * np.pi * speed / self.count * (settings.synapse_time + settings.lag)
        )

    def expected(self, senses: Senses, state: BrainState) -> list[str]:
        return ["room"] + ["room_vector"] * (0 in senses.objects)
