"""One seed fans out into named streams, so that a new draw in one place changes no other."""

from zlib import crc32

import numpy as np


def stream(seed: int, name: str, *indices: int) -> np.random.Generator:
    """The generator for one purpose, such as ``stream(seed, "probe", 3)``."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(crc32(name.encode()), *indices)))
