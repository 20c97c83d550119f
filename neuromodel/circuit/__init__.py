"""The spiking agent. Only this package imports Brian2; `network.py` is the circuit diagram."""
