"""The units of a run's arrays."""

UNITS = {
    "s": ("time", "start", "stop", "spike_times", "replay_time", "gaps", "cue_time"),
    "m": (
        "position",
        "goal",
        "walls",
        "bounds",
        "replay_position",
        "replay_vector_position",
        "vector",
        "channel_vector",
        "inherited_vector",
        "spacing",
        "length",
        "distance",
        "found_at",
        "seen",
        "seen_from",
        "replayed_position",
        "left",
        "given",
        "scenery",
        "walked",
    ),
    "V": ("potential", "hippocampus"),
    "1": (
        "weight",
        "value",
        "direction",
        "anchor",
        "stored",
        *(f"w{mode}" for mode in range(1, 7)),
        "w_x",
        "w_y",
        "ahead",
        "room",
    ),
    "cycle": ("phase", "inherited_phase"),
    "rad": ("orientation",),
}
UNIT_OF = {name: unit for unit, names in UNITS.items() for name in names}
"""The unit of each physical quantity, by the last part of its path."""
