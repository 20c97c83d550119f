"""Heading cells: a ring whose spikes are the imagined velocity. They push the grid and vector sweepers alike.

While the animal runs, they follow its direction. In a ripple they form a bump of their own, which noise bends
and adaptation turns from the way last taken. Boundary cells inhibit the headings that are blocked. From an
object, its conjunctive cells favour the headings in which it has no memory; from the animal, the motor cells
favour the policy's. With ``controls.scramble``, a second ring that hears none of these pushes the vectors.
"""

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.torus import ring
from neuromodel.circuit import modes
from neuromodel.circuit.modes import TUNED, each, total
from neuromodel.circuit.part import Part
from neuromodel.circuit.states import TICK, BrainState
from neuromodel.circuit.wiring import WIDE, aligned, all_pairs, link, rectified
from neuromodel.engine import array
from neuromodel.experiment.agent import MOVING, Action, Mode, Senses

RINGS = f"""
dx/dt = -x / tau : Hz
dy/dt = -y / tau : Hz
strength = clip(sqrt(x*x + y*y), faint, inf*Hz) : Hz
dfree_x/dt = -free_x / tau_output : Hz
dfree_y/dt = -free_y / tau_output : Hz
spread = clip(sqrt(free_x**2 + free_y**2), strength, inf*Hz) : Hz
heading_x = free_x / spread : 1 (constant over dt)
heading_y = free_y / spread : 1 (constant over dt)
dtravelled_x/dt = own_release * speed * heading_x : meter
dtravelled_y/dt = own_release * speed * heading_y : meter

dleash_x/dt = -leash_x / tau_guidance : siemens
dleash_y/dt = -leash_y / tau_guidance : siemens
tuned_x = own_replay*(recurrence*x/strength + leash_x) + running*run_x : siemens (constant over dt)
tuned_y = own_replay*(recurrence*y/strength + leash_y) + running*run_y : siemens (constant over dt)

# The bearings of the stored ground, as three harmonics.
{each("dstored@/dt = -stored@ / tau_guidance : 1")}
{each("avoided@ = guidance * remote * stored@ / (stored0 + few) : siemens (constant over dt)", TUNED)}

# Boundary cells also excite the whole ring, so that in a passage the few headings that are open can fire.
dhemmed/dt = -hemmed / tau_output : 1
escape = opening * clip(hemmed, 0, 1) : siemens (constant over dt)

speed : meter/second
run_x : 1
run_y : 1
own_replay : 1 (linked)
own_release : 1 (linked)
remote : 1 (linked)
"""

CELLS = f"""
replaying = drive + (1 - remote)*g_leak*steered - {total("avoided@*harmonic@")} : siemens
dendrite = own_replay*(replaying + escape) + tuned_x*harmonic1 + tuned_y*harmonic4 : siemens
g_exc = {rectified("dendrite")} : siemens
g_inh = own_replay * clip(turning*(blocked - leeway), 0*nS, ceiling) : siemens
dsteered/dt = -steered / tau_output : 1
dblocked/dt = -blocked / tau_output : 1
free : 1
{each("harmonic@ : 1 (constant)", TUNED)}
{each("avoided@ : siemens (linked)", TUNED)}
tuned_x : siemens (linked)
tuned_y : siemens (linked)
escape : siemens (linked)
own_replay : 1 (linked)
remote : 1 (linked)
ring : integer (constant)
"""

# Boundary cells also shut the synapses by which a heading cell pushes, so a replay slows as it nears a wall.
SPIKE = "free = clip(1 - own_replay*(blocked - leeway), 0, 1)"
OUTPUT = """
x_post += harmonic1_pre / (cells*tau)
y_post += harmonic4_pre / (cells*tau)
free_x_post += free_pre * harmonic1_pre / (cells*tau_output)
free_y_post += free_pre * harmonic4_pre / (cells*tau_output)
"""

CEILING = 6.0
"""Inhibition saturates at so many leak conductances."""
FEW = 20.0
"""Recent spikes of conjunctive cells below which their guidance fades."""
HEMMED = 600.0
"""The summed rate of boundary cells, each weighted by its nearness, that excites the ring fully, Hz."""
WALKING = 0.05
"""The speed from which the heading cells follow the animal fully, m/s."""
EDGE = 0.97
"""Vector cells beyond this share of the longest vector turn a replay back."""


class Heading(Part):
    def declare(self) -> None:
        self.rings, size = 1 + self.circuit.experiment.controls.scramble, self.settings.heading.size
        self.directions = ring(size)
        self.population(
            "heading", "heading", self.rings * size, rate=20, direction=np.tile(ring(size), (self.rings, 1))
        )

    def build(self) -> None:
        circuit, settings, g_leak = self.circuit, self.settings.heading, self.g_leak
        maze = self.settings.wayfinding if circuit.experiment.wayfinding else None
        walls = maze or settings
        sweepers, times = (
            circuit.sweepers,
            {"tau": settings.synapse_time * b2.second, "tau_output": settings.output_time * b2.second},
        )
        self.inputs = self.pool(
            "headings",
            self.rings,
            RINGS,
            **times,
            faint=settings.faint * b2.Hz,
            recurrence=settings.recurrence * g_leak,
            running=settings.running * g_leak,
            guidance=settings.guidance * circuit.experiment.controls.guidance * g_leak,
            tau_guidance=settings.guidance_time * b2.second,
            few=FEW,
            opening=(maze.opening if maze else 0) * g_leak,
        )
        circuit.rhythms.reach(self.inputs, "own_replay", "own_release", "remote")
        self._live = self.drive(self.inputs, "speed", "run_x", "run_y", "travelled_x", "travelled_y")
        sweepers.inputs.ring = (np.arange(len(sweepers.tori)) >= sweepers.modules) * (self.rings - 1)
        link(sweepers.inputs, self.inputs, "ring", "heading_x", "heading_y")

        self.cells = self.neurons(
            "heading",
            CELLS,
            settings,
            SPIKE,
            **times,
            drive=settings.drive * g_leak,
            turning=walls.turning * g_leak,
            leeway=maze.leeway if maze else 0.0,
            ceiling=CEILING * g_leak,
        )
        every = np.arange(len(self.cells))
        self.cells.ring = every // settings.size
        modes.assign(self.cells, "harmonic", np.tile(_harmonics(self.directions), (self.rings, 1)))
        link(self.cells, self.inputs, "ring", "tuned_x", "tuned_y", "escape", *modes.names("avoided", TUNED))
        circuit.rhythms.reach(self.cells, "own_replay", "remote")
        self.connect(
            "heading_output",
            self.cells,
            self.inputs,
            every,
            every // settings.size,
            on_pre=OUTPUT,
            namespace={"cells": settings.size, **times},
        )
        boundary, motor = circuit.boundary, circuit.motor
        nearness = np.exp(-boundary.distances / settings.blocking_range)
        blocking = walls.blocking * np.exp(-boundary.distances / walls.blocking_range)
        self._aligned(
            "blocked", boundary.cells, boundary.directions, blocking, maze.alignment if maze else WIDE
        )
        hemming = self.converge(
            "hemming", boundary.cells, self.inputs, "hemmed_post += w", "w : 1 (constant)"
        )
        hemming.w[: len(nearness)] = nearness / (HEMMED * settings.output_time)
        self._aligned("steered", motor.cells, motor.directions, settings.steering, WIDE)
        self._from_memory()

    def _aligned(
        self, name: str, source: b2.NeuronGroup, directions: Floats, weights: float | Floats, least: float
    ) -> None:
        """Synapses from cells that point much the same way."""
        settings = self.settings.heading
        synapses = self.connect(
            f"heading_{name}",
            source,
            self.cells,
            *all_pairs(len(directions), settings.size),
            model="w : 1 (constant)",
            on_pre=f"{name}_post += w",
        )
        synapses.w = aligned(directions, self.directions, weights, least) / settings.output_time

    def _from_memory(self) -> None:
        circuit, layer = self.circuit, self.circuit.conjunctive
        ground = -np.tile(layer.vectors, (len(layer.cells) // len(layer.vectors), 1))
        lengths = np.linalg.norm(ground, axis=1, keepdims=True)
        model = each("harmonic@ : 1 (constant)", TUNED)
        code = "stored0_post += arousing_pre" + each("stored@_post += arousing_pre * harmonic@", TUNED)
        guiding = self.converge("guiding", layer.cells, self.inputs, code, model)
        modes.assign(guiding, "harmonic", _harmonics(ground / np.maximum(lengths, 1e-9)))

        vectors = np.tile(circuit.vector_cells.vectors, (len(circuit.objects), 1))
        outer = np.flatnonzero(np.abs(vectors).max(axis=1) > EDGE * circuit.reach)
        leash = self.connect(
            "leash",
            circuit.vector_cells.cells,
            self.inputs,
            outer,
            np.full(len(outer), self.rings - 1),
            model="back_x : siemens (constant)\nback_y : siemens (constant)",
            on_pre="leash_x_post += back_x; leash_y_post += back_y",
        )
        back = vectors[outer] / np.linalg.norm(vectors[outer], axis=1, keepdims=True)
        leash.back_x, leash.back_y = back.T * self.settings.heading.leash * self.g_leak

    def enter(self, state: BrainState) -> None:
        self._live["speed"][:] = self.circuit.self_motion.replay_speed

    def sense(self, senses: Senses, state: BrainState) -> None:
        motion, live = senses.grid_motion * (state.mode in MOVING), self._live
        live["run_x"][:], live["run_y"][:] = motion / max(np.hypot(*motion), WALKING * TICK)
        live["travelled_x"][:] = live["travelled_y"][:] = 0

    def act(self, senses: Senses, state: BrainState, action: Action) -> None:
        if state.quiet and array(self.circuit.rhythms.signals, "own_release")[0]:
            travelled = np.column_stack([self._live["travelled_x"], self._live["travelled_y"]])
            action.state, action.imagined = Mode.REPLAY, travelled[[0, -1]]

    def expected(self, senses: Senses, state: BrainState) -> list[str]:
        return ["heading"] * bool(state.mode in MOVING and np.hypot(*senses.grid_motion) > WALKING * TICK)


def _harmonics(directions: Floats) -> Floats:
    return (directions @ [1, 1j])[:, None] ** np.arange(1, 4)
