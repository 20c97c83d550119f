"""Cosine weights on a torus have rank seven: a uniform mode, three cosines and three sines.

Summing spikes into these modes, and letting cells read them, is the same network as all-to-all synapses
at a cost that is linear in the number of cells.
"""

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Floats

TUNED = range(1, 7)
ALL = range(7)


def each(template: str, modes: range = ALL) -> str:
    """One line of equations for each mode, with its number in place of ``@``."""
    return "\n" + "\n".join(template.replace("@", str(mode)) for mode in modes) + "\n"


def total(template: str) -> str:
    """The sum of a term over the tuned modes."""
    return "(" + " + ".join(template.replace("@", str(mode)) for mode in TUNED) + ")"


def names(prefix: str, modes: range = ALL) -> list[str]:
    return [f"{prefix}{mode}" for mode in modes]


def components(waves: Floats) -> Floats:
    """The six tuned modes of three complex waves."""
    return np.concatenate([waves.real, waves.imag], axis=-1)


def assign(group: b2.Group, prefix: str, waves: Floats) -> None:
    for name, values in zip(names(prefix, TUNED), components(waves).T, strict=True):
        setattr(group, name, values)
