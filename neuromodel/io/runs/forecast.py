"""What a run will need, worked out before anything is built."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.limits import check_memory, size
from neuromodel.experiment.moves import CUE_STEPS, LIFT, SETTLE
from neuromodel.experiment.phases import BOUT
from neuromodel.experiment.planning import IMAGINED_STEP
from neuromodel.experiment.populations import expected_populations
from neuromodel.experiment.scene import Scene
from neuromodel.io.runs.selection import SHEETS, recorded_cells, traced_cells
from neuromodel.settings.phases import Cross, Probe, Replay, Rest, RoomReplay, Survey

# Measured on the default circuit, and rounded up.
CELL_RATES = {
    "grid": 4.0,
    "attractor": 4.0,
    "motor": 30.0,
    "anchor": 5.0,
    "novelty": 0.1,
    "choice": 30.0,
    "policy": 20.0,
}
"""Spikes a second from each cell."""
POPULATION_RATES = {
    "vector": 900.0,
    "conjunctive": 7000.0,
    "recall": 80.0,
    "sensory": 400.0,
    "place": 1200.0,
    "ring": 1500.0,
}
"""Spikes a second from a whole population, whose activity is held level by inhibition."""
REPLAY_GAIN = 5.0
SPIKE_BYTES = {"grid": 3.1, "attractor": 3.1, "motor": 2.3, "vector": 1.8, "conjunctive": 1.1, "recall": 2.6}
SAMPLE_BYTES, POSITION_BYTES, SYNAPSE_BYTES = 2.8, 14.0, 4.5
LEARNED_SHARE = 0.15
ABSTRACT_MEMORY, BASE_MEMORY, SYNAPSE_MEMORY = 160e6, 250e6, 70.0
STEP_SECONDS, CELL_SECONDS, ABSTRACT_SECONDS, SYNAPSE_SECONDS = 5e-6, 5.5e-10, 3e-4, 1.6e-7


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


def forecast(scene: Scene) -> Forecast:
    experiment = scene.experiment
    duration, replaying, bouts = _durations(scene)
    record, circuit, objects = experiment.record, experiment.circuit, len(experiment.world.objects)
    populations = expected_populations(experiment)
    recorded = recorded_cells(experiment, populations)
    copies = 1.0 + bool(experiment.memory_from)
    copies += min(duration / record.snapshot_interval, bouts) + 1 if record.snapshot_interval else 0
    copies *= experiment.world.rooms
    file = 1e5 + POSITION_BYTES * len(scene.route.times)
    if experiment.agent == "abstract":
        steps = duration / experiment.abstract.tick + 100 * replaying
        file += POSITION_BYTES * (steps + copies * objects * min(steps, experiment.abstract.capacity))
        return Forecast(duration, file, ABSTRACT_MEMORY, 1 + ABSTRACT_SECONDS * steps)

    steps, channels = duration / circuit.time_step, circuit.conjunctive.grid_side**2
    cells = {kind: sum(p.size for p in populations if p.kind == kind) for kind in ("conjunctive", *SHEETS)}
    plastic = cells["conjunctive"] * channels * (circuit.grid.modules - 1)
    explicit = sum(p.size**2 for p in populations if p.kind in SHEETS) * (
        circuit.sheets.synapses != "factorised"
    )
    pooling = objects * circuit.vector.side**2 * (circuit.conjunctive.vector_side**2 + circuit.motor.size) / 4
    flow = sum(
        SPIKE_BYTES.get(p.kind, 2.5)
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
    step = STEP_SECONDS + CELL_SECONDS * (sum(p.size for p in populations) + explicit * 0.011)
    seconds = 2 + SYNAPSE_SECONDS * synapses + step * steps
    return Forecast(duration, file, BASE_MEMORY + SYNAPSE_MEMORY * synapses, seconds)


def _durations(scene: Scene) -> tuple[float, float, float]:
    """Seconds in all, seconds of replay, and the number of bouts."""
    total = replaying = bouts = 0.0
    for phase, act in zip(scene.experiment.phases, scene.acts, strict=True):
        count, each = (act.end - act.begin + act.linger) / BOUT, BOUT
        if isinstance(phase, Cross):
            count += (LIFT + SETTLE + phase.linger) / BOUT
        elif isinstance(phase, Rest):
            count = phase.time / BOUT
        elif isinstance(phase, Replay):
            event = phase.onset + ((phase.shortest or 0) + (phase.longest or 0)) / 2
            event += CUE_STEPS * IMAGINED_STEP * (phase.start == "object")
            count, each = phase.count, event + phase.interval
            replaying += count * event
        elif isinstance(phase, RoomReplay):
            count, each = phase.count, 1 + phase.interval
        elif isinstance(phase, Probe | Survey):
            count = phase.count if isinstance(phase, Probe) else len(scene.arena.lattice(phase.spacing))
            each = LIFT + SETTLE + (phase.time or 0)
        total, bouts = total + count * each, bouts + np.ceil(count)
    return total, replaying, bouts
