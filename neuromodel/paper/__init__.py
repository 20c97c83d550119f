"""The figures of Bakermans et al. (2023), run with the abstract agent and numbered as in the preprint."""

from neuromodel.paper.credit import replay_credit
from neuromodel.paper.generalisation import single_worlds, unseen_worlds
from neuromodel.paper.hierarchy import rooms_on_a_loop
from neuromodel.paper.homing_maps import homing_errors
from neuromodel.paper.latent import latent_learning
from neuromodel.paper.optimal_replay import optimal_replays
from neuromodel.paper.remapping import conjunctive_remapping
from neuromodel.paper.results import load, save

__all__ = [
    "conjunctive_remapping",
    "homing_errors",
    "latent_learning",
    "load",
    "optimal_replays",
    "replay_credit",
    "rooms_on_a_loop",
    "save",
    "single_worlds",
    "unseen_worlds",
]
