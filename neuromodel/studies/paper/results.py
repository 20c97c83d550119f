"""An experiment's named arrays."""

from typing import Any

Results = dict[str, Any]


def flattened(results: Results, prefix: str = "") -> Results:
    """Nested results as one level, named ``outer/inner``."""
    flat: Results = {}
    for name, value in results.items():
        flat |= flattened(value, f"{prefix}{name}/") if isinstance(value, dict) else {prefix + name: value}
    return flat
