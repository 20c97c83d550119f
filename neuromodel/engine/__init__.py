"""Runs any Brian2 network fast, and knows no biology."""

import logging
import sys

# Importing Brian2 makes every uncaught error in the process print a request to report it as Brian2's bug,
# and sends every warning to its own log.
_excepthook = sys.excepthook
import brian2  # noqa: E402, F401

sys.excepthook = _excepthook
logging.captureWarnings(False)
