"""The decoder against pynapple's: 200 cells, 2,500 bins, 10,000 windows. Run it with one BLAS thread."""

import resource
import sys
import tracemalloc
from time import process_time

import numpy as np

from neuromodel.measures.bayes import Decoder
from neuromodel.measures.rate_maps import RateMaps
from neuromodel.measures.replay.planted import bumps
from neuromodel.world.arena import Arena

CELLS, SIDE, WINDOWS, WIDTH = 200, 50, 10_000, 0.02
CHUNKS = (2, 5, 20, 50)

rng, arena = np.random.default_rng(0), Arena()
points = arena.lattice(1 / SIDE)
rates = 0.1 + 15 * bumps(points, arena.uniform(rng, CELLS), 0.08).T
counts = rng.poisson(10 * WIDTH * rates[:, rng.integers(len(points), size=WINDOWS)].T)
rates = rates.reshape(CELLS, SIDE, SIDE)
maps = RateMaps(rates, 1 / SIDE, np.ones((SIDE, SIDE)), arena.low)

tracemalloc.start()
start = process_time()
ours = Decoder.of(maps, floor=0).posterior(counts, WIDTH)
own_time, peak = process_time() - start, tracemalloc.get_traced_memory()[1]
tracemalloc.stop()
resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)

# Imported only now, so that they are no part of the memory above.
import pynapple as nap  # noqa: E402
import xarray  # noqa: E402

axis = np.arange(SIDE)
curves = xarray.DataArray(rates, {"unit": np.arange(CELLS), "y": axis, "x": axis})


def with_pynapple(rows: np.ndarray) -> np.ndarray:
    frame = nap.TsdFrame((np.arange(len(rows)) + 0.5) * WIDTH, rows, time_support=nap.IntervalSet(0, 1))
    return nap.decode_bayes(curves, frame, frame.time_support, WIDTH)[1].values.reshape(len(rows), -1)


def in_chunks(rows: np.ndarray, chunk: int) -> tuple[float, np.ndarray]:
    start = process_time()
    posterior = np.vstack([with_pynapple(part) for part in np.split(rows, len(rows) // chunk)])
    return process_time() - start, posterior


with_pynapple(counts[:2])  # Compiles.
chunk = min(CHUNKS, key=lambda size: in_chunks(counts[:200], size)[0])
their_time, theirs = in_chunks(counts, chunk)
print(f"neuromodel: {own_time:.2f} s; peak {peak / 1e6:.0f} MB, or {resident / 1e6:.0f} MB for the process")
print(f"pynapple, in its fastest chunks, of {chunk} windows: {their_time:.1f} s")
print(
    f"{their_time / own_time:.0f} times as fast; posteriors differ by at most {abs(ours - theirs).max():.0e}"
)
