"""The sweepers: fast attractors that everything downstream reads. Those of the modules are the grid cells.

Excitation from its integrator anchors a sweeper. Let go and pushed by the heading cells it travels, and
anchored again it returns. That happens late in each theta cycle, as a sweep, and in a ripple, as a replay.
"""

from typing import Any

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel.circuit import modes
from neuromodel.circuit.modes import TUNED, each
from neuromodel.circuit.populations.attractors import Attractors
from neuromodel.circuit.states import TICK, BrainState
from neuromodel.experiment.agent import MOVING, Senses

DRIVE = f"""
# A replay that starts at an object carries only the sheets that its anchor cell reaches. The rest stay put.
carried = allowed * (1 - remote + clip(3*remembered0 - 1, 0, remote)) : 1 (constant over dt)
roused = carried * arousal : 1 (constant over dt)
excitement = roused + sweep_drive*sweeping : 1
lit = enabled * clip(integrator_lit + remote*roused, 0, 1) : 1
rhythm = 1 + theta_depth*theta_wave : 1
tonic = lit * rhythm * (drive + excitement*(replay_drive - drive)) : siemens (constant over dt)
bias = tonic_bias + excitement*(replay_bias - tonic_bias) : siemens

held = enabled * (1 - carried*release - sweeping) : 1
grip = held * (anchoring*rhythm*(1 + running) + roused*replay_anchoring) : siemens*second
moved = remote * roused : 1
from_anchor = moved * cue_rate / (remembered0 + 0.01) : Hz
anchor0 = (1 - moved)*integrated0 + from_anchor*remembered0 : Hz
{each("anchor@ = (1 - moved)*integrated@ + coherence*from_anchor*remembered@ : Hz", TUNED)}
afferent0 = 1.5 * grip * anchor0 : siemens (constant over dt)
{each("afferent@ = grip * anchor@ : siemens (constant over dt)", TUNED)}

# The anchor also reaches the interneurons, in place of part of the sheet's own input.
own_share = 1 - held*replacing : 1 (constant over dt)
{each("cue@ = held * (feedforward + roused*replay_feedforward) * anchor@ : Hz")}

# A sweeper's speed levels off with its push, and so these synapses grow more than in proportion.
falling_short = 1 - sqrt(heading_x**2 + heading_y**2) : 1
push = carried*own_release*replay_push/(1 + curvature*falling_short) + sweeping*sweep_push : 1
push_x = carried*led_x + push*heading_x : 1
push_y = carried*led_y + push*heading_y : 1

{each("integrated@ : Hz (linked)")}
{each("remembered@ : 1 (linked)")}
integrator_lit : 1 (linked)
heading_x : 1 (linked)
heading_y : 1 (linked)
ring : integer (constant)
arousal : 1 (linked)
release : 1 (linked)
own_release : 1 (linked)
remote : 1 (linked)
theta_wave : 1 (linked)
sweeping : 1 (linked)
allowed : 1
running : 1
replay_push : 1
curvature : 1
sweep_push : 1
led_x : 1
led_y : 1
"""
FASTEST = 0.7
"""Running faster than this raises their rate no more, m/s."""


class Sweepers(Attractors):
    GROUP, DIRECTIONS, DRIVE = "sweepers", 6, DRIVE

    def title(self, sheet: int) -> tuple[str, str]:
        code = self.codes[sheet]
        return (code, "grid") if sheet < self.modules else (f"{code}_attractor", "attractor")

    def lookahead(self) -> float:
        return self.settings.vector.lookahead

    def constants(self) -> dict[str, Any]:
        own, g_leak = self.settings.sweepers, self.g_leak
        return {
            "drive": own.drive * g_leak,
            "replay_drive": own.replay_drive * g_leak,
            "tonic_bias": own.bias * g_leak,
            "replay_bias": own.replay_bias * g_leak,
            "anchoring": own.anchoring * g_leak * b2.second,
            "replay_anchoring": own.replay_anchoring * g_leak * b2.second,
            "replacing": own.replacing,
            "feedforward": own.feedforward,
            "replay_feedforward": own.replay_feedforward,
            "theta_depth": own.theta_depth,
            "sweep_drive": own.sweep_drive,
            "cue_rate": self.settings.integrators.cue_rate * b2.Hz,
            "coherence": self.settings.integrators.coherence,
        }

    def build(self) -> None:
        super().build()
        inputs, source = self.inputs, self.circuit.integrators.inputs
        for mode in modes.ALL:
            setattr(inputs, f"integrated{mode}", b2.linked_var(source, f"readout{mode}"))
            setattr(inputs, f"remembered{mode}", b2.linked_var(source, f"remembered{mode}"))
        inputs.integrator_lit = b2.linked_var(source, "lit")
        signals = "arousal", "release", "own_release", "remote", "theta_wave", "sweeping"
        self.circuit.rhythms.reach(inputs, *signals)
        self.drive(inputs, "allowed", "running", "replay_push", "curvature", "sweep_push", "led_x", "led_y")

    def lead(self, pushes: Floats) -> None:
        """Push each sheet by a vector, as a scripted replay does."""
        self.set("led_x", pushes[:, 0])
        self.set("led_y", pushes[:, 1])

    def enter(self, state: BrainState) -> None:
        super().enter(state)
        objects = np.arange(len(self.tori)) - self.modules
        self.set("allowed", (objects < 0) | (objects == state.carried) | (state.carried is None))

    def sense(self, senses: Senses, state: BrainState) -> None:
        speed = min(np.hypot(*senses.grid_motion) / TICK, FASTEST) * (state.mode in MOVING)
        self.set("running", self.settings.sweepers.running_gain * speed)
