"""Bursts that hold no replay, made from a recording's own. Each keeps its spike times."""

from dataclasses import replace

import numpy as np

from neuromodel.measures.bayes import Decoder
from neuromodel.measures.replay.bursts import Burst
from neuromodel.measures.replay.sequences import relabelled


def unordered(burst: Burst, decoder: Decoder, rng: np.random.Generator) -> Burst:
    """Each cell's spikes go to a random cell."""
    return replace(burst, rows=relabelled(burst, len(decoder.log_rates), 1, rng)[0])


def stationary(burst: Burst, decoder: Decoder, rng: np.random.Generator) -> Burst:
    """Each cell's spikes go to a cell that fires at one place, drawn in proportion to its rate there."""
    pool = burst.pool(len(decoder.log_rates))
    rates = np.exp(decoder.log_rates[pool, rng.integers(len(decoder.points))], dtype=float)
    active, own = burst.active
    return replace(burst, rows=rng.choice(pool, len(active), p=rates / rates.sum())[own])


SURROGATES = {"unordered": unordered, "stationary": stationary}
