"""What a sweep costs. Run it on an idle machine with two cores or more.

python benchmarks/sweep.py overhead      1,000 small abstract runs, against a plain loop (about 1 minute)
python benchmarks/sweep.py throughput    two workers against one (about 2 minutes)
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

import neuromodel as nm
from neuromodel._util.progress import silent

SMALL = {"agent": "abstract", "world.path": "generated", "duration": 1}
SPIKING = {"world.path": "generated", "duration": 10, "senses.object_range": 0.5, "world.goal": [0.5, 0.5]}


def timed(settings: dict, seeds: int, workers: int) -> tuple[float, list[float]]:
    """Seconds for a whole sweep, and the times at which its runs ended."""
    ends = []

    def note(task: str, done: float, total: float) -> None:
        if task == "Running" and done:
            ends.append(time.perf_counter())

    with TemporaryDirectory() as folder:
        started = time.perf_counter()
        sweep = {"experiment": "forage", "seeds": seeds, "settings": settings}
        assert not nm.run_sweep(sweep, folder, workers=workers, progress=note).failures
        return time.perf_counter() - started, ends


def clocks() -> np.ndarray:
    """Seconds on the wall, and of CPU in this process and its finished children."""
    return np.array([time.perf_counter(), sum(os.times()[:4])])


def overhead(runs: int = 1000) -> None:
    with TemporaryDirectory() as folder:
        before = clocks()
        for seed in range(runs):
            nm.simulate("forage", Path(folder) / f"{seed}.h5", seed=seed, settings=SMALL, progress=silent)
        plain = clocks() - before
    before = clocks()
    timed(SMALL, runs, workers=1)
    for name, loop, sweep in zip(("Wall clock", "CPU"), plain, clocks() - before, strict=True):
        extra = 1000 * (sweep - loop) / runs
        print(f"{name}: plain loop {loop:.1f} s, whole sweep {sweep:.1f} s, overhead {extra:.1f} ms a run.")


def throughput(runs: int = 36) -> None:
    with TemporaryDirectory() as folder:  # So that nothing is left to compile.
        nm.simulate("forage", Path(folder) / "run.h5", settings=SPIKING, progress=silent)
    found = {}
    for workers in (1, 2):
        whole, ends = timed(SPIKING, runs, workers)
        found[workers] = np.array([(runs - workers) / (ends[-1] - ends[workers - 1]), runs / whole])
        print(f"{workers} worker(s): {runs} spiking runs in {whole:.1f} s.", flush=True)
    steady, overall = found[2] / found[1]
    print(f"Two workers against one: {steady:.2f} once started, {overall:.2f} with start-up and report.")


if __name__ == "__main__":
    benchmarks = {"overhead": overhead, "throughput": throughput}
    if len(sys.argv) != 2 or sys.argv[1] not in benchmarks:
        sys.exit(__doc__)
    print(f"Other load: {psutil.cpu_percent(1):.0f}% of {psutil.cpu_count()} cores.")
    benchmarks[sys.argv[1]]()
