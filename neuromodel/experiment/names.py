"""Populations by name or kind."""

from collections.abc import Iterable, Mapping

from neuromodel._util.errors import NeuromodelError, suggest


def named(kinds: Mapping[str, str], wanted: Iterable[str], setting: str) -> list[str]:
    """The populations that have these names or kinds. ``kinds`` has each one's kind, by its name."""
    known = {word.lower(): word for pair in kinds.items() for word in reversed(pair)}
    words = [word.strip().lower() for word in wanted]
    for word in words:
        if word not in known:
            hint = suggest(word, known) if known else "There are no spiking populations here."
            raise NeuromodelError(f"'{setting}' names '{word}', which is unknown. {hint}")
    return [name for name, kind in kinds.items() if name.lower() in words or kind.lower() in words]
