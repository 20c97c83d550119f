"""From a lab's files, or a run, to a ``Recording``."""

from neuromodel.io.readers.loading import read_recording, read_sessions
from neuromodel.io.readers.objects import from_arrays, from_pynapple

__all__ = ["from_arrays", "from_pynapple", "read_recording", "read_sessions"]
