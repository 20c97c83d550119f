"""The circuit's properties, each against its target. A section changes the protocol, never the circuit."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from neuromodel.settings.circuit import CircuitSettings
from neuromodel.studies.circuit import attractors, cells, knowing, memories, replays
from neuromodel.studies.rows import Row
from neuromodel.studies.study import Condition, Section, Study, Trials

HALF = CircuitSettings().time_step / 2
RECALLED = ("places recalled (%)",)
SECTIONS = [
    Section("behaviour", "Shortcuts, and their controls", memories.behaviour),
    Section("silencing", "Silencing the hippocampus in ripples", replays.silencing),
    Section("recall", "Replay and recall", memories.recall),
    Section("ripples", "Ripples", replays.ripples),
    Section("walls", "Replay among walls", replays.walls),
    Section("guidance", "Memory guides replay", replays.guidance),
    Section("sleep", "Sleep", replays.sleep),
    Section("firing", "Firing while foraging", cells.firing),
    Section("sweeps", "Theta sweeps and precession", cells.sweeps),
    Section("grids", "Grid fields", attractors.grids),
    Section("integration", "Path integration", attractors.integration),
    Section("holding", "Holding a bump", attractors.holding),
    Section("speeds", "The speed of the bumps", attractors.speeds),
    Section("unknown", "What was never stored", knowing.unknown),
    Section("trips", "Return trips", knowing.trips),
    Section("correction", "Recall while foraging", knowing.correction),
    Section("basins", "The memory as an attractor", knowing.basins, axes=RECALLED),
    Section("forgetting", "Forgetting", knowing.forgetting),
    Section("capacity", "Maps in one matrix", knowing.capacity, axes=(*RECALLED, "maps stored")),
    Section("consolidation", "Consolidation", memories.consolidation),
    Section("landmarks", "Fields that replay makes", memories.landmarks),
]
AT_HALF_STEP = ("behaviour", "recall", "firing", "sweeps", "integration", "speeds")


def _again(trials: Trials) -> Iterator[Row | Figure]:
    for section in SECTIONS:
        yield from section.measure(trials) if section.name in AT_HALF_STEP else ()


_HALVED = Condition(f"Step {1000 * HALF:g} ms", {"circuit.time_step": HALF})
STUDY = Study(
    "circuit",
    "The circuit's properties",
    "What the spiking circuit does with its default settings, measured from its spikes, LFP and behaviour.",
    [*SECTIONS, Section("half-step", "Again, at half the time step", _again, conditions=[_HALVED])],
)
