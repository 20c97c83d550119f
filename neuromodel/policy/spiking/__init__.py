"""The policy that the circuit runs in spikes: its rate model, its teacher and its training."""
