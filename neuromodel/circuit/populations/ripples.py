"""Sharp-wave ripples, and the LFP.

In a still animal, CA3 pyramidal cells excite each other into a burst, which depression and adaptation end.
That is the sharp wave. It drives the basket cells, whose inhibition of each other oscillates: the ripple. It
also fires the release cells, and a replay lasts for as long as they fire. Each projection is all to all and
uniform.
"""

from typing import Any

import brian2 as b2

from neuromodel.circuit.part import Part
from neuromodel.circuit.states import BrainState
from neuromodel.circuit.wiring import link
from neuromodel.experiment.agent import MOVING, REPLAYING, Mode, Senses

SYNAPSES = """
drecurrent/dt = -recurrent / tau_excitation : Hz
dprompted/dt = -prompted / tau_prompt : Hz
dsharp_wave/dt = -sharp_wave / tau_excitation : Hz
dbasket_rate/dt = -basket_rate / tau_inhibition : Hz
dmutually/dt = -mutually / tau_mutual : Hz
dwhim/dt = -whim/tau_whim + sqrt(2/tau_whim)*xi : 1

excitability = bias*level + slow_noise*whim*clip(level, 0, 1) : siemens
ca3_exc = clip(excitability, 0*nS, inf*nS) + excitation*recurrent : siemens (constant over dt)
ca3_inh = inhibition * basket_rate : siemens (constant over dt)
paced = septum * (theta_on - theta_wave) : siemens
basket_exc = tonic + paced + prompt*prompted + g_leak*fed_back : siemens (constant over dt)
basket_inh = clip(mutual*mutually, 0*nS, ceiling) : siemens (constant over dt)

# The synaptic current into a pyramidal cell at its usual potential, as an electrode outside would see it.
current = excitation*recurrent*exc_force + inhibition*basket_rate*inh_force : amp
lfp = -electrode * current : volt (constant over dt)

theta_on : 1 (linked)
theta_wave : 1 (linked)
fed_back : 1 (linked)
level : 1
"""

FEEDBACK = "dfed_back/dt = -fed_back / tau : 1"

CA3 = """
g_exc = ca3_exc : siemens
g_inh = ca3_inh + g_fatigue : siemens
dg_fatigue/dt = -g_fatigue / tau_fatigue : siemens
ca3_exc : siemens (linked)
ca3_inh : siemens (linked)
resources : 1
released : 1
"""
CA3_SPIKE = """
released = 1 - (1 - resources)*exp(-since_spike/tau_recovery)
resources = (1 - depression) * released
g_fatigue += fatigue
"""
EXCITE = """
recurrent_post += released_pre / (cells*tau_excitation)
sharp_wave_post += 1 / (cells*tau_excitation)
prompted_post += 1 / (cells*tau_prompt)
"""
INHIBIT = "basket_rate_post += 1/(baskets*tau_inhibition); mutually_post += 1/(baskets*tau_mutual)"

RELEASE = """
g_exc = weight*sharp_wave + recurrence*own_replay : siemens
g_inh = 0*nS : siemens
sharp_wave : Hz (linked)
own_replay : 1 (linked)
"""

SUBSTEPS = 4
"""Steps of the CA3 and basket cells in each of the circuit's. Euler's method fails on them at 0.5 ms."""
RELEASE_CELLS = 16
CEILING = 25.0
"""Inhibition among basket cells saturates at so many leak conductances."""
USUAL_POTENTIAL = -0.058
ELECTRODE = 5e6
"""Volts of LFP for each ampere into a cell. It sets only the scale."""


class Ripples(Part):
    def declare(self) -> None:
        self.population("ca3", "pyramidal", self.settings.ca3.size, rate=4)
        self.population("basket", "interneuron", self.settings.basket.size, rate=25)
        self.population("release", "release", RELEASE_CELLS, rate=15)

    def constants(self) -> dict[str, Any]:
        ca3, basket, membrane = self.settings.ca3, self.settings.basket, self.settings.membrane
        g_leak, weight = self.g_leak, self.g_leak * b2.second
        return {
            "cells": ca3.size,
            "baskets": basket.size,
            "g_leak": g_leak,
            "bias": ca3.bias * g_leak,
            "slow_noise": ca3.slow_noise * g_leak,
            "excitation": ca3.excitation * weight,
            "inhibition": ca3.inhibition * weight,
            "depression": ca3.depression,
            "fatigue": ca3.fatigue * g_leak,
            "tonic": basket.bias * g_leak,
            "septum": basket.theta * g_leak,
            "prompt": basket.excitation * weight,
            "mutual": basket.mutual * weight,
            "ceiling": CEILING * g_leak,
            "tau_excitation": ca3.excitation_time * b2.second,
            "tau_inhibition": ca3.inhibition_time * b2.second,
            "tau_whim": ca3.slow_noise_time * b2.second,
            "tau_fatigue": ca3.fatigue_time * b2.second,
            "tau_recovery": ca3.recovery_time * b2.second,
            "tau_prompt": basket.excitation_time * b2.second,
            "tau_mutual": basket.mutual_time * b2.second,
            "electrode": ELECTRODE * b2.ohm,
            "exc_force": (membrane.excitatory_reversal - USUAL_POTENTIAL) * b2.volt,
            "inh_force": (membrane.inhibitory_reversal - USUAL_POTENTIAL) * b2.volt,
        }

    def build(self) -> None:
        settings, rhythms, constants = self.settings, self.circuit.rhythms, self.constants()
        clock = b2.Clock(settings.time_step / SUBSTEPS * b2.second, name="ripple_clock")
        self.feedback = self.pool("basket_feedback", 1, FEEDBACK, tau=settings.sheets.mutual_time * b2.second)
        self.inputs = inputs = self.pool("hippocampal_inputs", 1, SYNAPSES, clock=clock, **constants)
        rhythms.reach(inputs, "theta_on", "theta_wave")
        inputs.fed_back = b2.linked_var(self.feedback, "fed_back")
        self._level = self.drive(inputs, "level")["level"]

        self.ca3 = self.neurons("ca3", CA3, settings.ca3, CA3_SPIKE, clock=clock, **constants)
        self.ca3.resources = 1
        self.reach(self.ca3, "ca3_exc", "ca3_inh")
        equations = "g_exc : siemens (linked)\ng_inh : siemens (linked)"
        self.basket = self.neurons("basket", equations, settings.basket, clock=clock)
        self.basket.g_exc, self.basket.g_inh = (b2.linked_var(inputs, f"basket_{g}") for g in ("exc", "inh"))
        self.converge("ca3_output", self.ca3, inputs, EXCITE, **constants)
        self.converge("basket_output", self.basket, inputs, INHIBIT, **constants)

        release = self.neurons(
            "release",
            RELEASE,
            settings.release,
            weight=settings.release.weight * self.g_leak * b2.second,
            recurrence=settings.release.recurrence * self.g_leak,
        )
        self.reach(release, "sharp_wave")
        rhythms.reach(release, "own_replay")
        jump = b2.Hz / (RELEASE_CELLS * settings.release.synapse_time)
        self.converge("releasing", release, rhythms.signals, "releasing_post += jump", jump=jump)

    def reach(self, group: b2.NeuronGroup, *names: str) -> None:
        """Let a group read some of the pooled synapses, such as ``sharp_wave`` and ``basket_rate``."""
        link(group, self.inputs, None, *names)

    def sense(self, senses: Senses, state: BrainState) -> None:
        ca3 = self.settings.ca3
        if state.mode in REPLAYING:
            self._level[:] = ca3.scripted_bias
        elif not state.quiet:
            self._level[:] = ca3.alert_bias
        elif state.mode is Mode.SLEEP:
            self._level[:] = ca3.sleep_bias
        else:
            self._level[:] = 1 + ca3.reward_bias * senses.reward

    def expected(self, senses: Senses, state: BrainState) -> list[str]:
        return ["basket"] * (state.mode in MOVING)
