"""Silences or stimulates cells of any population."""

from collections.abc import Iterable

import numpy as np

from neuromodel._util.arrays import Ints
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.seeds import stream
from neuromodel.circuit.assembly import Assembly
from neuromodel.engine import array


class Lesions:
    """A silent cell's potential is NaN, which never crosses threshold, and costs no test in its equations."""

    def __init__(self, circuit: Assembly) -> None:
        self._circuit = circuit
        self._silent: dict[str, float] | None = None

    def forget(self) -> None:
        """Make the next call look at every population."""
        self._silent = None

    def silence(self, shares: Iterable[tuple[str, float]]) -> None:
        """Silence this share of each named population, and no more. A larger share includes a smaller."""
        if (wanted := dict(shares)) == self._silent:
            return
        for name in self._circuit.populations if self._silent is None else wanted | self._silent:
            group, cells = self._circuit.group(name), self._circuit.populations[name].indices
            if "v" not in group.variables:
                if name in wanted:
                    raise NeuromodelError(
                        f"'{name}' cannot be silenced, since its cells have no potential 'v'."
                    )
                continue
            back = np.setdiff1d(
                cells[np.isnan(array(group, "v")[cells])], lost := self._share(name, wanted.get(name, 0))
            )
            for variable in {"v", *group.equations.diff_eq_names} if len(back) else ():
                # What follows the potential, such as an adaptation current, has become NaN too.
                values = array(group, variable)
                values[back[np.isnan(values[back])]] = self._circuit.settings.membrane.rest * (
                    variable == "v"
                )
            array(group, "v")[lost] = np.nan
        self._silent = wanted

    def stimulate(self, stimuli: Iterable[tuple[str, float, float]]) -> None:
        """Excite this share of each named population so strongly, and no other cell."""
        for name in self._circuit.stimulated:
            if "g_stimulus" not in self._circuit.group(name).variables:
                raise NeuromodelError(
                    f"'{name}' cannot be stimulated, since it was not built with 'neurons'."
                )
            array(self._circuit.group(name), "g_stimulus")[:] = 0
        for name, share, strength in sorted(stimuli):
            conductance = strength * self._circuit.settings.membrane.leak
            array(self._circuit.group(name), "g_stimulus")[self._share(name, share)] += conductance

    def _share(self, name: str, share: float) -> Ints:
        cells = self._circuit.populations[name].indices
        if share in (0, 1):
            return cells[: round(share * len(cells))]
        return stream(self._circuit.experiment.seed, f"lesion {name}").permutation(cells)[
            : round(share * len(cells))
        ]
