"""The neuron models that any population can take. `circuit/neurons.py` has their equations."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field

from neuromodel.settings.base import Section


class Leaky(Section):
    """The leaky integrate-and-fire cell, which every population has unless it is given another."""

    kind: Literal["leaky"] = "leaky"
    refractory: float = Field(0.0, ge=0, le=0.1)
    """Time after a spike for which the potential stays at its reset, s."""


class AdaptiveExponential(Section):
    """The adaptive exponential integrate-and-fire cell (Brette & Gerstner 2005). Its upswing begins at the
    membrane's threshold. The defaults are that paper's, scaled to the leak conductance."""

    kind: Literal["adaptive_exponential"] = "adaptive_exponential"
    refractory: float = Field(0.0, ge=0, le=0.1)
    """Time after a spike for which the potential stays at its reset, s."""
    slope: float = Field(0.002, ge=0.0001, le=0.005)
    """How gradually a spike begins, V. It counts as fired five slopes above threshold."""
    coupling: float = Field(0.13, ge=-1, le=10)
    """Adaptation below threshold, in leak conductances."""
    increment: float = Field(0.0027, ge=0, le=0.1)
    """Adaptation current that a spike adds, as the potential that it would drop across the leak, V."""
    adaptation_time: float = Field(0.144, ge=0.002, le=10)
    """Decay of the adaptation current, s."""


class Custom(Section):
    """Your own cell, in Brian2's notation. It can use v, I_leak, I_synapses, capacitance, g_leak, E_leak and
    v_threshold. After a spike, v is reset as in every other cell."""

    kind: Literal["custom"] = "custom"
    refractory: float = Field(0.0, ge=0, le=0.1)
    """Time after a spike for which the potential stays at its reset, s."""
    current: str = Field("I_leak + I_synapses", max_length=10_000)
    """The whole current that charges the membrane."""
    equations: str = Field("", max_length=10_000)
    """The cell's other variables."""
    threshold: str = Field("v > v_threshold", max_length=10_000)
    """The condition for a spike."""
    reset: str = Field("", max_length=10_000)
    """What a spike does to the other variables."""


def _by_name(value: Any) -> Any:
    return {"kind": value.lower().replace("-", "_")} if isinstance(value, str) else value


Neuron = Leaky | AdaptiveExponential | Custom
AnyNeuron = Annotated[Annotated[Neuron, Field(discriminator="kind")], BeforeValidator(_by_name)]
NEURONS: dict[str, type[Section]] = {model().kind: model for model in get_args(Neuron)}
