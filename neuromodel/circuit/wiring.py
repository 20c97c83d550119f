"""Small aids to writing equations and connections."""

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Floats, Ints

WIDE = 0.7
"""The cosine of about 45°."""


def link(group: b2.NeuronGroup, source: b2.NeuronGroup, index: str | None, *names: str) -> None:
    """Let each cell read the named variables from the unit of ``source`` that its ``index`` gives. A source
    of one unit needs none."""
    for name in names:
        setattr(group, name, b2.linked_var(source, name, index=index))


def rectified(expression: str) -> str:
    """The positive part of an expression. Unlike ``clip``, the compiler vectorises it."""
    return f"(0.5*({expression} + abs({expression})))"


def aligned(sources: Floats, targets: Floats, weights: float | Floats, least: float = WIDE) -> Floats:
    """Weights, in the order of ``all_pairs``, between cells whose directions have a cosine above ``least``.
    Each target gets ``weights`` for each Hz of the mean rate of its sources, times the decay of the synapses.
    """
    alike = np.maximum(sources @ targets.T - least, 0)
    return (np.reshape(weights, (-1, 1)) * alike / alike.sum(axis=0)).ravel()


def all_pairs(sources: int, targets: int, blocks: int = 1) -> tuple[Ints, Ints]:
    """Every source to every target, within each of a number of consecutive blocks."""
    block, source, target = np.indices((blocks, sources, targets), dtype=np.int32).reshape(3, -1)
    return block * sources + source, block * targets + target
