"""Runs any Brian2 network fast, and knows no biology."""

import logging
import sys

# Importing Brian2 makes every uncaught error in the process print a request to report it as Brian2's bug,
# and sends every warning to its own log.
_excepthook = sys.excepthook
import brian2  # noqa: E402, F401

sys.excepthook = _excepthook
logging.captureWarnings(False)

from neuromodel.engine.integration import euler  # noqa: E402
from neuromodel.engine.internals import array, connect, discard  # noqa: E402
from neuromodel.engine.precision import declare_single  # noqa: E402
from neuromodel.engine.preparation import Backend, BuildError, target, wiring  # noqa: E402
from neuromodel.engine.recorders import Samples  # noqa: E402
from neuromodel.engine.rows import declare_rows  # noqa: E402
from neuromodel.engine.stepping import Engine, run  # noqa: E402

__all__ = [
    "Backend",
    "BuildError",
    "Engine",
    "Samples",
    "array",
    "connect",
    "declare_rows",
    "declare_single",
    "discard",
    "euler",
    "run",
    "target",
    "wiring",
]
