"""The errors that a user can act on."""

from collections.abc import Iterable
from difflib import get_close_matches


class NeuromodelError(Exception):
    """A fault in the input or the surroundings. The message names the cause and the remedy."""


class Busy(NeuromodelError):
    """Another process holds the lock."""


class NoEffect(NeuromodelError):
    """A setting that could change nothing. ``key`` is the dotted key that gave it, if one did."""

    def __init__(self, message: str, key: str | None = None) -> None:
        super().__init__(message)
        self.key = key


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to a misspelt one, or else all of them."""
    names = list(known)
    close = get_close_matches(name.lower(), names, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(names)}."
