"""What a run will need, worked out before anything is built."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neuromodel.dataset.selection import SHEETS, recorded_cells, traced_cells
from neuromodel.errors import NeuromodelError
from neuromodel.experiment.phases import BOUT, LIFT, SETTLE
from neuromodel.experiment.scene import Scene
from neuromodel.limits import check_memory, size
from neuromodel.recording import Population
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.phases import Explore, Probe, Replay, Rest

# Measured on the default circuit, and rounded up.
CELL_RATES = {"grid": 4.0, "attractor": 4.0, "motor": 30.0}
"""Spikes a second from each cell."""
POPULATION_RATES = {"vector": 900.0, "conjunctive": 7000.0, "recall": 80.0}
"""Spikes a second from a whole population, whose activity is held level by inhibition."""
REPLAY_GAIN = 5.0
SPIKE_BYTES = {"grid": 3.1, "attractor": 3.1, "motor": 2.3, "vector": 1.8, "conjunctive": 1.1, "recall": 2.6}
SAMPLE_BYTES, POSITION_BYTES, SYNAPSE_BYTES = 2.8, 14.0, 4.5
LEARNED_SHARE = 0.15
BASE_MEMORY, SYNAPSE_MEMORY = 160e6, 110.0
STEP_SECONDS, CELL_SECONDS, ABSTRACT_SECONDS, SYNAPSE_SECONDS = 2e-5, 8e-10, 2e-4, 1.5e-6


@dataclass(frozen=True)
class Forecast:
    duration: float
    """Seconds of behaviour, if every probe takes all its time."""
    file_bytes: float
    memory_bytes: float
    seconds: float
    """On one core, with the code compiled already."""

    def __str__(self) -> str:
        time = f"{self.seconds:.0f} s" if self.seconds < 120 else f"{self.seconds / 60:,.0f} min"
        return (
            f"Estimate: up to {self.duration:,.0f} s of behaviour, a file of {size(self.file_bytes)}, "
            f"{size(self.memory_bytes)} of memory and {time} on one core."
        )

    def check_memory(self) -> None:
        remedy = "Use fewer objects or modules, or lower the sides under 'circuit'."
        check_memory(self.memory_bytes, "This run", remedy)

    def check_disk(self, folder: Path, written: float) -> None:
        """The journal and the finished file both exist for a moment."""
        if (need := 2 * self.file_bytes - written) > (free := shutil.disk_usage(folder).free):
            raise NeuromodelError(
                f"This run needs about {size(need)} of disk, and {folder.absolute()} has {size(free)} "
                "free. Make room, shorten the run, or keep less with the settings under 'record'."
            )


def forecast(experiment: Experiment, scene: Scene) -> Forecast:
    duration, replaying, bouts = _durations(experiment, scene)
    record, circuit, objects = experiment.record, experiment.circuit, len(scene.objects)
    populations = expected_populations(experiment)
    recorded = recorded_cells(experiment, populations)
    copies = 1.0 + bool(experiment.memory_from)
    copies += min(duration / record.snapshot_interval, bouts) + 1 if record.snapshot_interval else 0
    file = 1e5 + POSITION_BYTES * len(scene.route.times)
    if experiment.agent == "abstract":
        steps = duration / experiment.abstract.tick + 100 * replaying
        file += POSITION_BYTES * (steps + copies * objects * min(steps, experiment.abstract.capacity))
        return Forecast(duration, file, BASE_MEMORY, 1 + ABSTRACT_SECONDS * steps)

    steps, channels = duration / circuit.time_step, circuit.conjunctive.grid_side**2
    cells = {kind: sum(p.size for p in populations if p.kind == kind) for kind in ("conjunctive", *SHEETS)}
    plastic = cells["conjunctive"] * channels * (circuit.grid.modules - 1)
    explicit = sum(p.size**2 for p in populations if p.kind in SHEETS) * (
        circuit.sheets.synapses != "factorised"
    )
    pooling = objects * circuit.vector.side**2 * (circuit.conjunctive.vector_side**2 + circuit.motor.size) / 4
    flow = sum(
        SPIKE_BYTES[p.kind]
        * len(p.cells["id"])
        * (CELL_RATES.get(p.kind) or POPULATION_RATES[p.kind] / p.size)
        for p in recorded
    )
    traced = sum(len(ids) + 1 for ids in traced_cells(experiment, populations).values())
    file += flow * (duration + (REPLAY_GAIN - 1) * replaying) + POSITION_BYTES * 100 * duration
    file += (
        SAMPLE_BYTES * traced * steps / record.trace_steps + SYNAPSE_BYTES * LEARNED_SHARE * plastic * copies
    )
    synapses = plastic + explicit + pooling
    step = STEP_SECONDS + CELL_SECONDS * (sum(p.size for p in populations) + explicit * 0.02)
    seconds = 2 + SYNAPSE_SECONDS * synapses + step * steps
    return Forecast(duration, file, BASE_MEMORY + SYNAPSE_MEMORY * synapses, seconds)


def expected_populations(experiment: Experiment) -> list[Population]:
    """The circuit's populations, without building it."""
    if experiment.agent == "abstract":
        return []
    circuit = experiment.circuit
    sheet, columns = 4 * circuit.sheets.side**2, circuit.conjunctive.vector_side**2
    each_object = {
        "attractor": sheet,
        "vector": circuit.vector.side**2,
        "conjunctive": circuit.grid.modules * circuit.conjunctive.grid_side**2 * columns,
        "recall": columns,
    }
    found = [(f"grid_{module}", "grid", sheet) for module in range(circuit.grid.modules)]
    found += [(f"{name}_{k}", k, n) for name in experiment.world.object_names for k, n in each_object.items()]
    found.append(("motor", "motor", circuit.motor.size))
    return [Population(name, kind, count, {"id": np.arange(count)}) for name, kind, count in found]


def _durations(experiment: Experiment, scene: Scene) -> tuple[float, float, float]:
    """Seconds in all, seconds of replay, and the number of bouts."""
    total = replaying = route = bouts = 0.0
    for phase in experiment.phases:
        if isinstance(phase, Explore):
            start, (route, found) = route, scene.exploration_end(phase, route)
            count, each = (route - start + found * phase.linger) / BOUT, BOUT
        elif isinstance(phase, Rest):
            count, each = phase.time / BOUT, BOUT
        elif isinstance(phase, Replay):
            event = phase.onset + (phase.shortest + phase.longest) / 2
            count, each = phase.count, event + phase.interval
            replaying += count * event
        else:
            count = phase.count if isinstance(phase, Probe) else len(scene.arena.lattice(phase.spacing))
            each = LIFT + SETTLE + phase.time
        total, bouts = total + count * each, bouts + np.ceil(count)
    return total, replaying, bouts
