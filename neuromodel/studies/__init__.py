"""Experiments with criteria: the paper's figures, the circuit's claims, and checks of the analysis."""
