"""Moved to ``protocol``."""

from neuromodel.experiment.protocol import lay_out

__all__ = ["lay_out"]
