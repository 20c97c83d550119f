"""From a lab's files, or a run, to a ``Recording``."""

from neuromodel.readers.loading import read_recording
from neuromodel.readers.objects import from_arrays, from_pynapple

__all__ = ["from_arrays", "from_pynapple", "read_recording"]
