"""The paper's claims in spikes, with the abstract agent's figure beside the circuit's."""

from functools import partial

from neuromodel.studies.claims import behaviour, cells
from neuromodel.studies.study import HELD_OUT, Condition, Section, Study

SPIKING = Condition("Spiking", {"agent": "spiking"})
BOTH = (SPIKING, Condition("Abstract", {"agent": "abstract"}, judged=False))
MORE_SEEDS = range(100, 130)
"""For the claims to which a world gives only one figure."""
SUCCESS = ("probes that succeed (%)",)

_preset = partial(Section, seeds=HELD_OUT, conditions=BOTH, example=True)
_spiking = partial(Section, conditions=(SPIKING,))

STUDY = Study(
    "claims",
    "The paper, in spikes",
    "The claims of Bakermans et al. (2023), measured from the circuit's spikes and behaviour, beside the "
    "paper's abstract agent on the same worlds and protocols. Targets apply to the circuit.",
    [
        _preset("detour", "Two walls in an unseen world", behaviour.detour, axes=SUCCESS),
        Section(
            "detour-variants",
            "Two walls, met in other ways",
            behaviour.detour_variants,
            conditions=BOTH,
            axes=SUCCESS,
        ),
        _preset("latent", "Latent learning", behaviour.latent, seeds=MORE_SEEDS, axes=SUCCESS),
        _spiking("scripted", "Walls, with scripted replay", behaviour.scripted),
        _preset("homing", "Homing", behaviour.homing, seeds=MORE_SEEDS, axes=("distance from home (cm)",)),
        _spiking("homing-uncued", "Homing with no position cue", behaviour.homing_uncued, seeds=MORE_SEEDS),
        _preset("moved-landmark", "A moved landmark", behaviour.moved_landmark, axes=SUCCESS),
        _spiking("moved-fields", "Fields that follow a moved landmark", cells.moved),
        _preset("rooms", "Five rooms on a loop", behaviour.rooms, axes=("right door (%)",)),
        Section(
            "new-wall",
            "Optimal replay of a new wall",
            behaviour.new_wall,
            MORE_SEEDS,
            BOTH,
            axes=("path over the shortest", "replays of each end"),
        ),
        Section("remapping", "Remapping", cells.remapped, conditions=BOTH, axes=("r between rooms",)),
        _spiking(
            "remote", "Remote replay, and place cells in it", cells.remote, axes=("start to object (cm)",)
        ),
        _spiking("cell-loss", "Cell loss", cells.cell_loss, axes=("places recalled (%)",)),
        _spiking("large", "A large arena", cells.large, axes=("recall error (% of the side)",)),
    ],
)
