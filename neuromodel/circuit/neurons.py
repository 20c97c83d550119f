"""The conductance-based integrate-and-fire cell from which every population is made."""

from dataclasses import dataclass
from typing import Any

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Ints
from neuromodel._util.seeds import stream
from neuromodel.engine import connect
from neuromodel.settings.circuit import CircuitSettings

MEMBRANE = """
dv/dt = (g_leak*(E_leak - v) + g_exc*(E_exc - v) + g_inh*(E_inh - v)) / capacitance : volt
noise : integer
"""

# Each cell carries its own random stream (Park and Miller's generator) as a state variable. Brian2's one
# global stream would tie together populations, and runs in one process, and is hard to save.
RESET = """
noise = (48271 * noise) % 2147483647
v = v_reset + reset_range * (noise / 2147483647.0 - 0.5)
"""
UNIFORM_RANGE = 12**0.5
"""The width of a uniform distribution, in standard deviations."""


@dataclass(frozen=True)
class Parts:
    """Makes Brian2 objects that share one clock, one seed and one membrane."""

    settings: CircuitSettings
    seed: int
    clock: b2.Clock

    @classmethod
    def create(cls, settings: CircuitSettings, seed: int) -> "Parts":
        return cls(settings, seed, b2.Clock(settings.time_step * b2.second, name="circuit_clock"))

    @property
    def g_leak(self) -> b2.Quantity:
        return self.settings.membrane.leak * b2.siemens

    def cells(
        self, name: str, size: int, equations: str, membrane_time: float, reset: str = "", **constants: Any
    ) -> b2.NeuronGroup:
        """A spiking population. Its ``equations`` define the conductances ``g_exc`` and ``g_inh``."""
        membrane = self.settings.membrane
        group = b2.NeuronGroup(
            size,
            MEMBRANE + equations,
            threshold="v > v_threshold",
            reset=RESET + reset,
            method="euler",
            dtype={"noise": np.int64, "v": np.float32, "g_recurrent": np.float32},
            clock=self.clock,
            name=name,
            order=1,
            namespace={
                "g_leak": self.g_leak,
                "capacitance": self.g_leak * membrane_time * b2.second,
                "E_leak": membrane.rest * b2.volt,
                "E_exc": membrane.excitatory_reversal * b2.volt,
                "E_inh": membrane.inhibitory_reversal * b2.volt,
                "v_threshold": membrane.threshold * b2.volt,
                "v_reset": membrane.reset * b2.volt,
                "reset_range": membrane.reset_noise * UNIFORM_RANGE * b2.volt,
                **constants,
            },
        )
        rng = stream(self.seed, name)
        group.v_ = rng.uniform(membrane.rest, membrane.threshold, size)
        group.noise = rng.integers(1, 2147483647, size)
        return group

    def pool(self, name: str, size: int, equations: str, **constants: Any) -> b2.NeuronGroup:
        """Synaptic variables that many cells have in common, integrated once for all of them."""
        return b2.NeuronGroup(
            size, equations, method="euler", clock=self.clock, name=name, namespace=constants
        )

    def synapses(
        self, name: str, source: b2.Group, target: b2.Group, i: Ints, j: Ints, **options: Any
    ) -> b2.Synapses:
        """Synapses from cells ``i`` to cells ``j``, which act within the time step."""
        delay = {pathway: 0 * b2.ms for pathway in ("pre", "post") if f"on_{pathway}" in options}
        options.setdefault("namespace", {})
        synapses = b2.Synapses(source, target, clock=self.clock, name=name, delay=delay, **options)
        connect(synapses, i, j)
        return synapses


def link(group: b2.NeuronGroup, source: b2.NeuronGroup, index: str, *names: str) -> None:
    """Let each cell read the named variables from the unit of ``source`` that its ``index`` gives."""
    for name in names:
        setattr(group, name, b2.linked_var(source, name, index=index))


def rectified(expression: str) -> str:
    """The positive part of an expression. Unlike ``clip``, the compiler vectorises it."""
    return f"(0.5*({expression} + abs({expression})))"


def all_pairs(sources: int, targets: int, blocks: int = 1) -> tuple[Ints, Ints]:
    """Every source to every target, within each of a number of consecutive blocks."""
    block, source, target = np.indices((blocks, sources, targets), dtype=np.int32).reshape(3, -1)
    return block * sources + source, block * targets + target
