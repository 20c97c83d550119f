"""The figures of Bakermans et al. (2023), run with the abstract agent and numbered as in the preprint."""

from neuromodel.studies.paper.credit import replay_credit
from neuromodel.studies.paper.generalisation import single_worlds, unseen_worlds
from neuromodel.studies.paper.hierarchy import rooms_on_a_loop
from neuromodel.studies.paper.homing_maps import homing_errors
from neuromodel.studies.paper.latent import latent_learning
from neuromodel.studies.paper.optimal_replay import optimal_replays
from neuromodel.studies.paper.remapping import conjunctive_remapping

__all__ = [
    "conjunctive_remapping",
    "homing_errors",
    "latent_learning",
    "optimal_replays",
    "replay_credit",
    "rooms_on_a_loop",
    "single_worlds",
    "unseen_worlds",
]
