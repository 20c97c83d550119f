"""The table in docs/policy.md: the learned policy on worlds that it was neither trained nor tuned on."""

from functools import partial

import numpy as np

import neuromodel as nm
from neuromodel._util.seeds import stream
from neuromodel.circuit.policy_rig import PolicyRig
from neuromodel.measures.intervals import rate
from neuromodel.policy.spiking.network import shipped_weights
from neuromodel.policy.spiking.trials import RECALL_ERROR, Trial, rate_success

FIRST_SEED, RATE_WORLDS, RATE_STARTS = 100, 400, 8
LENGTHS = (0.6, 0.4, 0.5, 0.4)
# Walls, median error in metres, whether the walls' cells are silent, and worlds in spikes, of one probe each.
CONDITIONS = {
    "Two walls": (2, RECALL_ERROR, False, 100),
    "– wall cells silent": (2, RECALL_ERROR, True, 40),
    "– exact vectors": (2, 0.0, False, 40),
    "– 5 cm of error": (2, 0.05, False, 40),
    "One wall": (1, RECALL_ERROR, False, 40),
    "Three walls": (3, RECALL_ERROR, False, 40),
    "Four walls": (4, RECALL_ERROR, False, 40),
}


def score(success, walls: int, error: float, blind: bool, worlds: int, starts: int) -> str:
    seeds = range(FIRST_SEED, FIRST_SEED + worlds)
    trials = (Trial.draw(stream(seed, "policy trial"), starts, LENGTHS[:walls], error) for seed in seeds)
    return f"{100 * rate([success(trial, blind).mean() for trial in trials]):.1f}"


if __name__ == "__main__":
    rates = partial(rate_success, shipped_weights())
    print("| Condition | Spikes (%) | Probes in spikes | Rate model (%) |\n|---|---|---|---|")
    for name, (walls, error, blind, worlds) in CONDITIONS.items():
        # The circuit takes only the number of walls from its experiment.
        experiment = nm.load_experiment("forage", {"seed": FIRST_SEED, "world.walls": LENGTHS[:walls]})
        spikes = score(PolicyRig(experiment, np.ones(2)).success, walls, error, blind, worlds, 1)
        model = score(rates, walls, error, blind, RATE_WORLDS, RATE_STARTS)
        print(f"| {name} | {spikes} | {worlds} | {model} |", flush=True)
