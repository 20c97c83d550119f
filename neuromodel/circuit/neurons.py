"""The neuron models. A population's own equations give the conductances ``g_exc`` and ``g_inh``."""

import re
from dataclasses import dataclass
from typing import Any

import brian2 as b2

from neuromodel.settings.circuit import Membrane
from neuromodel.settings.neurons import AdaptiveExponential, Custom, Leaky, Neuron

LEAK = "g_leak*(E_leak - v)"
SYNAPSES = "g_exc*(E_exc - v) + g_inh*(E_inh - v)"
STIMULUS = "g_stimulus*(E_exc - v)"

LEAKY = Custom()
ADAPTIVE_EXPONENTIAL = Custom(
    current="I_leak + I_synapses + g_leak*slope*exp(clip((v - v_threshold)/slope, -20, 5)) - I_adaptation",
    equations="dI_adaptation/dt = (coupling*(v - E_leak) - I_adaptation) / tau_adaptation : amp",
    threshold="v > v_threshold + 5*slope",
    reset="I_adaptation += increment",
)

# Each cell carries its own random stream (Park and Miller's generator) as a state variable, so that what one
# cell draws never depends on another's spikes.
RESET = """
noise = (48271 * noise) % 2147483647
v = v_reset + reset_range * (noise / 2147483647.0 - 0.5)
"""
UNIFORM_RANGE = 12**0.5
"""The width of a uniform distribution, in standard deviations."""


@dataclass(frozen=True)
class Model:
    """What Brian2 needs of a neuron model."""

    equations: str
    threshold: str
    reset: str
    refractory: str | bool
    constants: dict[str, Any]


def neuron_model(
    neuron: Neuron, membrane: Membrane, time_constant: float, stimulated: bool, mixed: bool
) -> Model:
    """With ``mixed``, only the cells whose ``other_model`` is 1 have it, and the rest are leaky."""
    g_leak, form = membrane.leak * b2.siemens, LEAKY if isinstance(neuron, Leaky) else neuron
    constants = {
        "g_leak": g_leak,
        "capacitance": g_leak * time_constant * b2.second,
        "E_leak": membrane.rest * b2.volt,
        "E_exc": membrane.excitatory_reversal * b2.volt,
        "E_inh": membrane.inhibitory_reversal * b2.volt,
        "v_threshold": membrane.threshold * b2.volt,
        "v_reset": membrane.reset * b2.volt,
        "reset_range": membrane.reset_noise * UNIFORM_RANGE * b2.volt,
        "refractory_time": neuron.refractory * b2.second,
    }
    if isinstance(form, AdaptiveExponential):
        constants |= {
            "slope": form.slope * b2.volt,
            "coupling": form.coupling * g_leak,
            "increment": form.increment * b2.volt * g_leak,
            "tau_adaptation": form.adaptation_time * b2.second,
        }
        form = ADAPTIVE_EXPONENTIAL
    current, threshold, refractory = form.current, form.threshold, "refractory_time"
    lines = ["noise : integer", form.equations, "g_stimulus : siemens" * stimulated]
    if mixed:
        current = f"other_model*({current}) + (1 - other_model)*({LEAKY.current})"
        threshold = f"(other_model == 1 and ({threshold})) or (other_model == 0 and {LEAKY.threshold})"
        refractory = "other_model*refractory_time"
        lines.append("other_model : integer (constant)")
    held = " (unless refractory)" * bool(neuron.refractory)
    currents = {"I_leak": LEAK, "I_synapses": SYNAPSES + f" + {STIMULUS}" * stimulated}
    equations = "\n".join([f"dv/dt = ({current}) / capacitance : volt{held}", *lines, ""])
    equations = re.sub(r"\bI_(leak|synapses)\b", lambda name: f"({currents[name[0]]})", equations)
    return Model(equations, threshold, f"{RESET}{form.reset}\n", bool(held) and refractory, constants)
