"""The sweepers: fast attractors that everything downstream reads. Those of the modules are the grid cells.

Excitation from its integrator anchors a sweeper. Let go and pushed by the heading cells it travels, and
anchored again it returns. That happens late in each theta cycle, as a sweep, and in a ripple, as a replay.
"""

from typing import Any

import brian2 as b2
import numpy as np

from neuromodel.circuit import modes
from neuromodel.circuit.modes import TUNED, each
from neuromodel.circuit.populations.attractors import Attractors

DRIVE = f"""
# A replay first rouses a sheet, and then lets it go. A sheet that it does not carry stays as it is.
roused = carried * replay_arousal : 1
released = carried*replay_release + sweeping : 1 (constant over dt)
arousal = roused + sweep_drive*sweeping : 1
lit = enabled * clip(integrator_lit + remote*roused, 0, 1) : 1
rhythm = 1 + theta_depth*theta_wave : 1
tonic = lit * rhythm * (drive + arousal*(replay_drive - drive)) : siemens (constant over dt)
bias = tonic_bias + arousal*(replay_bias - tonic_bias) : siemens

# It is anchored by its integrator or, as a replay begins at an object, by that object's anchor cells.
grip = enabled * (1 - released) * (anchoring*rhythm*(1 + running) + roused*replay_anchoring) : siemens*second
{each("dremembered@/dt = -remembered@ / tau_readout : Hz")}
{each("anchor@ = (1 - remote*roused)*integrated@ + roused*remembered@ : Hz")}
afferent0 = 1.5 * grip * anchor0 : siemens (constant over dt)
{each("afferent@ = grip * anchor@ : siemens (constant over dt)", TUNED)}
own_share = 1 : 1 (constant over dt)
{each("cue@ = 0*Hz : Hz")}

push = carried*replay_release*replay_push + sweeping*sweep_push : 1
push_x = led_x + push*heading_x : 1
push_y = led_y + push*heading_y : 1

{each("integrated@ : Hz (linked)")}
integrator_lit : 1 (linked)
heading_x : 1
heading_y : 1
replay_arousal : 1
replay_release : 1
remote : 1
carried : 1
theta_wave : 1
sweeping : 1
running : 1
enabled : 1
replay_push : 1
sweep_push : 1
led_x : 1
led_y : 1
"""
TUNED_FOR = 8.0
"""The replay speed at which the defaults were fitted, m/s."""


class Sweepers(Attractors):
    GROUP, DIRECTIONS, DRIVE = "sweepers", 6, DRIVE

    def title(self, sheet: int) -> tuple[str, str]:
        code = self.codes[sheet]
        return (code, "grid") if sheet < self.modules else (f"{code}_attractor", "attractor")

    def haste(self) -> float:
        return self.circuit.calibrated.sheets.replay_design_speed / TUNED_FOR

    def constants(self) -> dict[str, Any]:
        own, g_leak = self.settings.sweepers, self.g_leak
        return {
            "drive": own.drive * g_leak,
            "replay_drive": own.replay_drive * g_leak,
            "tonic_bias": own.bias * g_leak,
            "replay_bias": own.replay_bias * g_leak,
            "anchoring": own.anchoring * g_leak * b2.second,
            "replay_anchoring": own.replay_anchoring * g_leak * b2.second,
            "theta_depth": own.theta_depth,
            "sweep_drive": own.sweep_drive,
        }

    def anchor_to(self, source: b2.NeuronGroup) -> None:
        for mode in modes.ALL:
            setattr(self.inputs, f"integrated{mode}", b2.linked_var(source, f"readout{mode}"))
        self.inputs.integrator_lit = b2.linked_var(source, "lit")
