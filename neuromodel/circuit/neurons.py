"""The neuron models. A population's own equations give the conductances ``g_exc`` and ``g_inh``."""

import re
from dataclasses import dataclass
from typing import Any

import brian2 as b2

from neuromodel.settings.cells import Cell, Membrane, PrincipalCell
from neuromodel.settings.neurons import AdaptiveExponential, Custom, Leaky, Neuron

LEAK = "g_leak*(E_leak - v)"
SYNAPSES = "g_exc*(E_exc - v) + g_inh*(E_inh - v)"
STIMULUS = "g_stimulus*(E_exc - v)"

# A noisy cell counts the time since its last spike. That gives its refractory period and, in a principal
# cell,
# the excitation that can turn a spike into a burst.
NOISY = "dsince_spike/dt = 1 : second"
RECOVERED = "since_spike > recovery"
NOISE = "noise_sd * sqrt(2 * g_leak / capacitance) * xi_membrane"
AFTER_SPIKE = """
bursting = 1 - since_spike/burst_time : 1
g_burst = 0.5*depolarisation * (bursting + abs(bursting)) : siemens
dg_adaptation/dt = -g_adaptation / adaptation_time : siemens
"""
PRINCIPAL = "(g_exc + g_burst)*(E_exc - v) + (g_inh + g_adaptation)*(E_inh - v)"

LEAKY = Custom()
ADAPTIVE_EXPONENTIAL = Custom(
    current="I_leak + I_synapses + g_leak*slope*exp(clip((v - v_threshold)/slope, -20, 5)) - I_adaptation",
    equations="dI_adaptation/dt = (coupling*(v - E_leak) - I_adaptation) / tau_adaptation : amp",
    threshold="v > v_threshold + 5*slope",
    reset="I_adaptation += increment",
)

# Any other cell has noise only in its reset. It carries its own random stream (Park and Miller's generator)
# as a state variable, so that what one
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
    neuron: Neuron, membrane: Membrane, cell: float | Cell, time_step: float, stimulated: bool, mixed: bool
) -> Model:
    """``cell`` describes a noisy cell, or is the membrane time constant of a plain one. With ``mixed``, only
    the cells whose ``other_model`` is 1 have the given model, and the rest are leaky."""
    g_leak, form = membrane.leak * b2.siemens, LEAKY if isinstance(neuron, Leaky) else neuron
    constants = _constants(membrane, cell, time_step) | {"refractory_time": neuron.refractory * b2.second}
    if isinstance(form, AdaptiveExponential):
        constants |= {
            "slope": form.slope * b2.volt,
            "coupling": form.coupling * g_leak,
            "increment": form.increment * b2.volt * g_leak,
            "tau_adaptation": form.adaptation_time * b2.second,
        }
        form = ADAPTIVE_EXPONENTIAL
    current, threshold, refractory = form.current, form.threshold, "refractory_time"
    lines = [form.equations, "g_stimulus : siemens" * stimulated]
    if mixed:
        current = f"other_model*({current}) + (1 - other_model)*({LEAKY.current})"
        threshold = f"(other_model == 1 and ({threshold})) or (other_model == 0 and {LEAKY.threshold})"
        refractory = "other_model*refractory_time"
        lines.append("other_model : integer (constant)")
    change, synapses = f"({current}) / capacitance", SYNAPSES
    if isinstance(cell, Cell):
        change = f"int({RECOVERED}) * ({change} + {NOISE})"
        reset = "v = v_reset\nsince_spike = 0*ms\n"
        lines.append(NOISY)
    else:
        reset = RESET
        lines.append("noise : integer")
    if isinstance(cell, PrincipalCell):
        synapses, reset = PRINCIPAL, reset + "g_adaptation += adaptation\n"
        lines.append(AFTER_SPIKE)
    held = " (unless refractory)" * bool(neuron.refractory)
    currents = {"I_leak": LEAK, "I_synapses": synapses + f" + {STIMULUS}" * stimulated}
    equations = "\n".join([f"dv/dt = {change} : volt{held}", *lines, ""])
    equations = re.sub(r"\bI_(leak|synapses)\b", lambda name: f"({currents[name[0]]})", equations)
    return Model(equations, threshold, f"{reset}{form.reset}\n", bool(held) and refractory, constants)


def _constants(membrane: Membrane, cell: float | Cell, time_step: float) -> dict[str, Any]:
    g_leak = membrane.leak * b2.siemens
    constants = {
        "g_leak": g_leak,
        "capacitance": g_leak * (cell.membrane_time if isinstance(cell, Cell) else cell) * b2.second,
        "E_leak": membrane.rest * b2.volt,
        "E_exc": membrane.excitatory_reversal * b2.volt,
        "E_inh": membrane.inhibitory_reversal * b2.volt,
        "v_threshold": membrane.threshold * b2.volt,
        "v_reset": (cell if isinstance(cell, Cell) else membrane).reset * b2.volt,
        "reset_range": membrane.reset_noise * UNIFORM_RANGE * b2.volt,
    }
    if isinstance(cell, Cell):
        constants |= {
            "noise_sd": cell.noise * b2.volt,
            "recovery": (cell.refractory - time_step / 2) * b2.second,
        }
    if isinstance(cell, PrincipalCell):
        constants |= {
            "depolarisation": cell.depolarisation * g_leak,
            "burst_time": membrane.burst_time * b2.second,
            "adaptation": cell.adaptation * g_leak,
            "adaptation_time": cell.adaptation_time * b2.second,
        }
    return constants
