"""The spiking agent. `network.py` is the circuit diagram."""

import neuromodel.engine  # noqa: F401  # First, since it imports Brian2 without its side effects.
