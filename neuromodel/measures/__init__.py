"""Pure functions from spikes and behaviour to results."""
