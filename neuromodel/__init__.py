"""A spiking model of how hippocampal replay composes memories for future behaviour."""
