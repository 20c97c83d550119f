"""What the writer and the reader agree on."""

from pathlib import Path

FORMAT = "neuromodel"
FORMAT_VERSION = 1

UNITS = {
    "s": ("time", "start", "stop", "spike_times", "replay_time"),
    "m": (
        "position",
        "goal",
        "walls",
        "bounds",
        "replay_position",
        "replay_vector_position",
        "vector",
        "channel_vector",
        "spacing",
        "length",
    ),
    "V": ("potential",),
    "1": ("weight", "direction"),
    "cycle": ("phase",),
    "rad": ("orientation",),
}
UNIT_OF = {name: unit for unit, names in UNITS.items() for name in names}
"""The unit of each physical quantity, by the last part of its path."""


def work_folder(output: Path) -> Path:
    """Where a run is kept until it is complete."""
    return output.with_name(f"{output.name}.partial")
