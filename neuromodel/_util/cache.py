"""Where compiled code and calibrations are kept between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """``$NEUROMODEL_CACHE``, or else the user's cache. File locks fail on network drives: keep it local."""
    return Path(os.environ.get("NEUROMODEL_CACHE") or user_cache_path("neuromodel"))
