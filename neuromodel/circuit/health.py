"""Watches for a circuit that has stopped working. Nothing that it finds goes back to the circuit."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from neuromodel.circuit.assembly import Assembly
from neuromodel.circuit.states import BrainState
from neuromodel.experiment.agent import Senses

EVERY = 0.2
"""Seconds between two looks."""
LASTING = 5
"""Looks in a row for which a fault must stay."""
PATIENCE = 2
"""Looks at which a population ought to have been firing, before its silence counts."""
RUNAWAY, CEILING, SHORTEST = 25.0, 400.0, 0.2
"""A population runs away at so many times its usual rate, or at so many Hz a cell, over so many seconds."""
FEW = 10
"""Populations smaller than this, such as an anchor cell, fire hard or not at all."""


class Health:
    def __init__(self, circuit: Assembly) -> None:
        self._circuit = circuit
        self._state: dict[str, dict[str, Any]] = {"streaks": {}, "faults": {}, "due": {}, "fired": {}}

    def look(self, time: float, senses: Senses, state: BrainState, lesioned: bool) -> None:
        """While anything is silenced, what lies downstream of it may well be silent too."""
        streaks, due = self._state["streaks"], self._state["due"]
        now = [fault for part in self._circuit.parts for fault in part.faults(senses, state)]
        self._state["streaks"] = streaks = {fault: streaks.get(fault, 0) + 1 for fault in now}
        for fault in (fault for fault in now if streaks[fault] >= LASTING):
            span = EVERY * (LASTING if streaks[fault] == LASTING else 1)
            self._note(fault, time - span, span)
        for part in () if lesioned else self._circuit.parts:
            for name in part.expected(senses, state):
                due[name] = due.get(name, 0) + 1

    def count(self, start: float, seconds: float, spikes: Mapping[str, int]) -> None:
        """Take in each population's spikes over a stretch of time."""
        for name, count in spikes.items():
            cells = self._circuit.populations[name]
            self._state["fired"][name] = self._state["fired"].get(name, 0) + count
            limit, size = min(RUNAWAY * cells.rate, CEILING), cells.population.size
            if (
                seconds >= SHORTEST
                and size >= FEW
                and count > limit * size * seconds
                and name not in self._circuit.stimulated
            ):
                self._note(f"{name} ran away, at over {limit:.3g} Hz a cell", start, seconds)

    def problems(self) -> list[str]:
        faults, fired = self._state["faults"].items(), self._state["fired"]
        found = [
            f"{fault}, for {total:.1f} s in all, first at {first:.1f} s." for fault, (first, total) in faults
        ]
        return found + [
            f"{name} never fired."
            for name, due in self._state["due"].items()
            if due >= PATIENCE and not fired.get(name)
        ]

    def state(self) -> dict[str, Any]:
        return deepcopy(self._state)

    def restore(self, state: Mapping[str, Any]) -> None:
        self._state = deepcopy(dict(state))

    def _note(self, fault: str, start: float, seconds: float) -> None:
        self._state["faults"].setdefault(fault, [max(start, 0), 0])[1] += seconds
