"""Silences cells of any population."""

from collections.abc import Iterable, Mapping

import numpy as np

from neuromodel._util.seeds import stream
from neuromodel.circuit.populations import Members
from neuromodel.engine import array


class Lesions:
    """A silent cell's potential is NaN, which never crosses threshold, and costs no test in its equations."""

    def __init__(self, members: Mapping[str, Members], seed: int, rest: float) -> None:
        self._members, self._seed, self._rest = members, seed, rest
        self._applied: dict[str, float] | None = None

    def forget(self) -> None:
        """Make the next call look at every population."""
        self._applied = None

    def apply(self, shares: Iterable[tuple[str, float]]) -> None:
        """Silence this share of each named population, and no more. A larger share includes a smaller."""
        if (wanted := dict(shares)) == self._applied:
            return
        for name in self._members if self._applied is None else wanted | self._applied:
            cells = np.flatnonzero(self._members[name].ids >= 0)
            potentials = array(self._members[name].group, "v")
            potentials[cells[np.isnan(potentials[cells])]] = self._rest
            lost = round(wanted.get(name, 0) * len(cells))
            potentials[stream(self._seed, f"lesion {name}").permutation(cells)[:lost]] = np.nan
        self._applied = wanted
