"""What a run will need, worked out before anything is built."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.limits import check_memory, size
from neuromodel.experiment.agent import Agent
from neuromodel.experiment.imagination import IMAGINED_STEP
from neuromodel.experiment.protocol import Protocol
from neuromodel.io.runs.selection import recorded_cells, traced_cells

REPLAY_GAIN = 5.0
"""How many times faster cells fire in replay."""
SPIKE_BYTES, SAMPLE_BYTES, POSITION_BYTES = 2.6, 2.8, 14.0
"""In the file, once compressed."""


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


def forecast(protocol: Protocol, agent: Agent) -> Forecast:
    experiment, record, cost, phases = (
        protocol.experiment,
        protocol.experiment.record,
        agent.cost,
        protocol.phases,
    )
    duration, replaying = sum(phase.seconds for phase in phases), sum(phase.replaying for phase in phases)
    steps = (duration - replaying) / agent.tick + replaying / IMAGINED_STEP
    copies = 1.0 + bool(experiment.memory_from)
    if record.snapshot_interval:
        copies += (
            min(steps * agent.step_time / record.snapshot_interval, sum(phase.count for phase in phases)) + 1
        )
    spikes = sum(
        cost.rates[p.name] * len(p.cells["id"]) for p in recorded_cells(experiment, agent.populations)
    )
    traced = sum(len(ids) + 1 for ids in traced_cells(experiment, agent.populations).values())
    file = 1e5 + POSITION_BYTES * (len(protocol.route.times) + steps)
    file += SPIKE_BYTES * spikes * (duration + (REPLAY_GAIN - 1) * replaying)
    file += SAMPLE_BYTES * traced * duration / experiment.circuit.time_step / record.trace_steps
    file += SAMPLE_BYTES * duration / experiment.circuit.time_step * (experiment.agent == "spiking")
    file += cost.learned_bytes * copies
    return Forecast(duration, file, cost.memory_bytes, cost.building_seconds + cost.step_seconds * steps)
