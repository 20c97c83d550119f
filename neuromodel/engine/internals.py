"""What the engine needs of Brian2 beyond its public interface."""

from typing import Any

import brian2 as b2
import numpy as np

from neuromodel._util.arrays import Ints


def connect(synapses: b2.Synapses, i: Ints, j: Ints) -> None:
    """What ``synapses.connect(i=i, j=j)`` does, without its generated code and many copies of the indices."""
    i, j = np.broadcast_arrays(np.atleast_1d(i), j)
    synapses._resize(len(i))
    for end, group, indices in (("pre", synapses.source, i), ("post", synapses.target, j)):
        if len(indices) and not 0 <= indices.min() <= indices.max() < len(group):
            raise IndexError(f"'{synapses.name}' joins cells that '{group.name}' does not have.")
        synapses.variables[f"_synaptic_{end}"].resize(len(indices))
        np.add(indices, group.start, out=array(synapses, f"_synaptic_{end}"))
    synapses._update_synapse_numbers(0)
    synapses._connect_called = True


def array(group: b2.Group, name: str) -> Any:
    """The live array behind a variable, in SI units: far cheaper to write than the attribute."""
    return group.variables[name].get_value()
