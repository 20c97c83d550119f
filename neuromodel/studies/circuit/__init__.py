"""The circuit's properties, each against its target. A section changes the protocol, never the circuit."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from neuromodel.settings.circuit import CircuitSettings
from neuromodel.studies.circuit import attractors, memories
from neuromodel.studies.rows import Row
from neuromodel.studies.study import Condition, Section, Study, Trials

HALF = CircuitSettings().time_step / 2
SECTIONS = [
    Section("behaviour", "Shortcuts, and their controls", memories.behaviour),
    Section("recall", "Replay and recall", memories.recall),
    Section("consolidation", "Consolidation", memories.consolidation),
    Section("landmarks", "Fields that replay makes", memories.landmarks),
    Section("integration", "Path integration", attractors.integration),
    Section("holding", "Holding a bump", attractors.holding),
    Section("speeds", "The speed of the bumps", attractors.speeds),
    Section("grids", "Grid fields", attractors.grids),
    Section("firing", "Firing while foraging", attractors.foraging),
]


def _everything(trials: Trials) -> Iterator[Row | Figure]:
    for section in SECTIONS:
        yield from section.measure(trials)


_HALVED = Condition(f"Step {1000 * HALF:g} ms", {"circuit.time_step": HALF})
STUDY = Study(
    "circuit",
    "The circuit's properties",
    "What the spiking circuit does with its default settings, measured from its spikes and behaviour.",
    [*SECTIONS, Section("half-step", "All again, at half the time step", _everything, conditions=[_HALVED])],
)
