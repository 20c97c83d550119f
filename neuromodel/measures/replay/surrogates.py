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
    rates = np.exp(decoder.log_rates[:, rng.integers(len(decoder.points))], dtype=float)
    return replace(burst, rows=rng.choice(len(rates), len(rates), p=rates / rates.sum())[burst.rows])


SURROGATES = {"unordered": unordered, "stationary": stationary}
