"""Refuses work that the machine cannot hold, before it starts."""

import psutil

from neuromodel._util.errors import NeuromodelError


def size(count: float) -> str:
    """A number of bytes, for people."""
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.{int(count < 1e7)}f} MB"


def check_memory(need: float, what: str, remedy: str) -> None:
    if need > (total := psutil.virtual_memory().total):
        raise NeuromodelError(
            f"{what} needs about {size(need)} of memory, and the machine has {size(total)}. {remedy}"
        )
