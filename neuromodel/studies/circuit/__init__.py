"""The circuit's properties, each against its target. A section changes the protocol, never the circuit."""

from neuromodel.settings.circuit import CircuitSettings
from neuromodel.studies.circuit import attractors, memories
from neuromodel.studies.study import Condition, Section, Study

_STEP = CircuitSettings().time_step
STEPS = tuple(Condition(f"Step {1000 * dt:g} ms", {"circuit.time_step": dt}) for dt in (_STEP, _STEP / 2))

STUDY = Study(
    "circuit",
    "The circuit's properties",
    "What the spiking circuit does with its default settings, measured from its spikes and behaviour, at the "
    "default time step and at half of it.",
    [
        Section(name, title, measure, conditions=STEPS)
        for name, title, measure in (
            ("behaviour", "Shortcuts, and their controls", memories.behaviour),
            ("recall", "Replay and recall", memories.recall),
            ("consolidation", "Consolidation", memories.consolidation),
            ("landmarks", "Fields that replay makes", memories.landmarks),
            ("integration", "Path integration", attractors.integration),
            ("holding", "Holding a bump", attractors.holding),
            ("speeds", "The speed of the bumps", attractors.speeds),
            ("grids", "Grid fields", attractors.grids),
            ("firing", "Firing while foraging", attractors.foraging),
        )
    ],
)
