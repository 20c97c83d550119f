"""The runs and the measurements behind the table of the circuit's properties."""
