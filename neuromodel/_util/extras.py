"""Libraries that only some commands need."""

from collections.abc import Iterator
from contextlib import contextmanager

from neuromodel._util.errors import NeuromodelError


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Around the imports of an extra, so that a missing one says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise NeuromodelError(
            f"This needs {error.name}. Install it: pip install 'neuromodel[{extra}]'"
        ) from None
