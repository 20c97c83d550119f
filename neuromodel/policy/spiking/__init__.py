"""The policy that the circuit runs in spikes: its rate model, its teacher and its training."""

from neuromodel.policy.spiking.network import MOST_WALLS, policy_size

__all__ = ["MOST_WALLS", "policy_size"]
