"""The signals that time the whole circuit: theta while the animal moves, and the stages of a replay.

Theta is imposed. The sweepers are let go late in each cycle, and the memory works in the part in which they
are anchored. A replay lasts while the release cells fire: it first rouses the circuit, then lets the sweepers
go, and writes once they are under way.
"""

import brian2 as b2

from neuromodel.circuit.part import Part
from neuromodel.circuit.states import BrainState
from neuromodel.experiment.agent import MOVING, REPLAYING, Mode

EQUATIONS = """
dcycles/dt = theta_on * theta : 1
phase = cycles - floor(cycles) : 1
theta_wave = theta_on * cos(2*pi*(phase - theta_peak)) : 1 (constant over dt)
sweeping = sweeps * theta_on * int(phase > sweep_begins and phase < sweep_ends) : 1 (constant over dt)
attending = theta_on * int(phase > window_begins and phase < window_ends) : 1 (constant over dt)
listening = 1 - theta_on*int(phase < listening_begins or phase > listening_ends) : 1 (constant over dt)

dreleasing/dt = -releasing / tau_releasing : Hz
opened = quiet * int(releasing > least_releasing) : 1
let_go = opened * int(lasted > lead_in) : 1
dlasted/dt = own_replay - (1 - own_replay)*lasted/dt : second
own_replay = opened : 1 (constant over dt)
own_release = let_go : 1 (constant over dt)
arousal = led_arousal + opened : 1 (constant over dt)
release = led_release + let_go : 1 (constant over dt)

dfrom_object/dt = -from_object / tau_start : 1
remote = clip(3*from_object - 1, 0, 1) : 1 (constant over dt)

theta_on : 1
quiet : 1
led_arousal : 1
led_release : 1
"""


class Rhythms(Part):
    def build(self) -> None:
        settings, sweepers, release = self.settings, self.settings.sweepers, self.settings.release
        self.signals = self.pool(
            "rhythms",
            1,
            EQUATIONS,
            theta=settings.theta * b2.Hz,
            theta_peak=sweepers.theta_peak,
            sweeps=float(self.circuit.experiment.controls.sweeps),
            sweep_begins=sweepers.sweep_begins,
            sweep_ends=sweepers.sweep_ends,
            window_begins=settings.memory.window_begins,
            window_ends=settings.memory.window_ends,
            listening_begins=settings.motor.listening_begins,
            listening_ends=settings.motor.listening_ends,
            tau_releasing=release.synapse_time * b2.second,
            least_releasing=release.least_rate * b2.Hz,
            lead_in=release.lead_in * b2.second,
            tau_start=settings.anchors.synapse_time * b2.second,
        )
        self._live = self.drive(self.signals, "cycles", "theta_on", "quiet", "led_arousal", "led_release")

    def reach(self, group: b2.Group, *names: str) -> None:
        """Let a group read some of the signals."""
        for name in names:
            if isinstance(group, b2.Synapses):
                group.variables.add_reference(name, self.signals, index="0")
            else:
                setattr(group, name, b2.linked_var(self.signals, name))

    def enter(self, state: BrainState) -> None:
        live = self._live
        if not live["theta_on"][0]:
            live["cycles"][:] = 0
        live["theta_on"][:], live["quiet"][:] = state.mode in MOVING, state.quiet
        live["led_arousal"][:], live["led_release"][:] = state.mode in REPLAYING, state.mode is Mode.REPLAY
