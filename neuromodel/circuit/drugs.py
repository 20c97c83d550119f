"""Other settings for one phase. A second circuit is built with them, and what differs is copied over.

So every setting can change with no code of its own. Nothing is calibrated again, which would hide the effect.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from neuromodel.circuit.assembly import Assembly, own_arrays
from neuromodel.engine import discard
from neuromodel.settings.circuit import CircuitSettings

Changes = tuple[tuple[str, float], ...]


class Drugs:
    def __init__(self, circuit: Assembly, twin: Callable[[CircuitSettings], Assembly]) -> None:
        """``twin`` declares another circuit like this one."""
        self._circuit, self._plain = circuit, circuit.settings
        self.given: Changes = ()
        self._twin, self._undo = twin, list[tuple[Any, Any, Any]]()
        self._effects: dict[Changes, list[tuple[Any, Any, Any]]] = {(): []}

    def give(self, changes: Changes) -> None:
        """Wash the last ones out, and these in."""
        if changes not in self._effects:
            self._effects[changes] = self._differences(self._plain.changed(dict(changes)))
        for holder, key, value in self._undo:
            holder[key] = value
        self._undo = [(holder, key, holder[key]) for holder, key, _ in self._effects[changes]]
        for holder, key, value in self._effects[changes]:
            holder[key] = value
        self.given, self._circuit.settings = changes, self._plain.changed(dict(changes))

    def _differences(self, settings: CircuitSettings) -> list[tuple[Any, Any, Any]]:
        """Each as a namespace or an array of the live circuit, a key into it, and the new value."""
        twins = [self._twin(self._plain), self._twin(settings)]
        for twin in twins:
            twin.calibrated = self._plain
            twin.build()
            discard(twin.network)
        found: list[tuple[Any, Any, Any]] = []
        for before in twins[0].network.objects:
            after, live = twins[1].network[before.name], self._circuit.network[before.name]
            for name, value in (getattr(after, "namespace", None) or {}).items():
                if np.any(value != before.namespace[name]):
                    found.append((live.namespace, name, value))
            plain, own = own_arrays(before), own_arrays(live)
            for name, values in own_arrays(after).items():
                if after.variables[name].constant and len(at := np.flatnonzero(values != plain[name])):
                    found.append((own[name], at, values[at]))
        return found
