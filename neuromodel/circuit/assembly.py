"""Turns a list of parts into a Brian2 network, and keeps the two in step."""

import hashlib
from functools import cached_property
from itertools import count
from typing import Any, TypeVar

import brian2 as b2
import numpy as np

from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel.circuit.part import Cells, Part
from neuromodel.circuit.states import BrainState
from neuromodel.engine import array, wiring
from neuromodel.experiment.names import named
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.neurons import Neuron

AnyPart = TypeVar("AnyPart", bound=Part)


class Assembly:
    """Parts are declared as they are added, and built by ``build``."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.settings = experiment, experiment.circuit
        self.calibrated = self.settings
        """The settings for which inputs and weights are scaled. A phase's changes leave these alone."""
        self.parts: list[Part] = []
        self.populations: dict[str, Cells] = {}
        self.pools = count()
        self._off: list[b2.BrianObject] = []

    def add(self, kind: type[AnyPart], *arguments: Any) -> AnyPart:
        self.parts.append(part := kind(self, *arguments))  # type: ignore[arg-type]
        for cells in part.populations:
            if self.populations.setdefault(cells.population.name, cells) is not cells:
                raise NeuromodelError(f"Two populations are called '{cells.population.name}'. Rename yours.")
        return part

    @property
    def kinds(self) -> dict[str, str]:
        return {name: cells.population.kind for name, cells in self.populations.items()}

    @cached_property
    def neurons(self) -> dict[str, Neuron]:
        """The model of each population that the settings name. A name counts before a kind."""
        chosen = sorted(self.settings.neurons.items(), key=lambda item: item[0] in self.populations)
        return {
            name: neuron for key, neuron in chosen for name in named(self.kinds, [key], "circuit.neurons")
        }

    @cached_property
    def stimulated(self) -> list[str]:
        wanted = (name for i in self.experiment.interventions if i.action == "stimulate" for name in i.cells)
        return named(self.kinds, wanted, "interventions.cells")

    def build(self) -> None:
        with wiring():
            self.clock = b2.Clock(self.settings.time_step * b2.second, name="circuit_clock")
            for part in self.parts:
                part.build()
            self.network = b2.Network([part.objects for part in self.parts])
        self._as_built = [(*driven, array(*driven).copy()) for part in self.parts for driven in part.driven]

    def group(self, population: str) -> b2.NeuronGroup:
        """The Brian2 group that holds a population."""
        name = self.populations[population].group if population in self.populations else None
        for obj in (obj for part in self.parts for obj in part.objects if obj.name == name):
            return obj
        hint = "No group of its name has been built." if name else suggest(population, self.populations)
        raise NeuromodelError(f"There are no cells for '{population}'. {hint}")

    def adopt_edits(self) -> None:
        """Take in what a user has done to the built network: added cells, and objects switched off."""
        for group, name, values in self._as_built:
            if not np.array_equal(array(group, name), values):
                raise NeuromodelError(
                    f"'{name}' of '{group.name}' was set by hand, but the brain state or the senses set it "
                    "as the run goes. Change the setting behind it, for the whole run or in a phase's "
                    "'circuit'."
                )
        self._off = [obj for obj in self.network.sorted_objects if not obj.active]
        declared = {cells.group for cells in self.populations.values()}
        for obj in self.network.sorted_objects:
            spiking = isinstance(obj, b2.SpikeSource) and not isinstance(obj, b2.Subgroup)
            if spiking and obj.name not in declared and "spike" in obj.events:
                self.add(_Added, obj)

    def enter(self, state: BrainState) -> None:
        for part in self.parts:
            part.enter(state)
        for obj in self._off:
            obj.active = False

    def digest(self) -> str:
        """Of the network as it stands: its objects, their code, their constants and their variables."""
        found = hashlib.sha256()
        for obj in self.network.sorted_objects:
            code = [
                getattr(obj, name, None)
                for name in ("equations", "events", "event_codes", "code", "namespace")
            ]
            found.update(repr([obj.name, obj.active, *map(str, code)]).encode())
            for values in own_arrays(obj).values():
                found.update(values.tobytes())
        return found.hexdigest()


def own_arrays(obj: b2.BrianObject) -> dict[str, Any]:
    """The live array of each variable that a group's equations give it."""
    if not isinstance(obj, b2.NeuronGroup | b2.Synapses):
        return {}
    names = obj.equations.diff_eq_names | obj.equations.parameter_names
    return {name: array(obj, name) for name in sorted(names) if "linked" not in obj.equations[name].flags}


class _Added(Part):
    """Cells that were put straight into the network."""

    def __init__(self, circuit: Any, group: b2.Group) -> None:
        super().__init__(circuit)
        self.population(group.name, "added", len(group))
        self.objects.append(group)
