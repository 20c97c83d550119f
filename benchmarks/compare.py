"""`neuromodel compare --no-circuit` on 500 cells, two hours with an LFP, and 5,000 replays. Linux only.

Give the number of cores to use; by default, one. With a second argument, the results are kept in that folder.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
import tomli_w

from neuromodel.measures.replay.motion import Motion
from neuromodel.measures.replay.planted import plant
from neuromodel.planners import PLANNERS
from neuromodel.studies.analysis.rhythms import RATE, pink_noise, ripple_trace, with_theta, with_traces


def write(folder: Path) -> None:
    rng = np.random.default_rng(100)
    made = plant(PLANNERS["momentum"], 5000, rng, cells=500, spikes=100, duration=2200, pause=1.0)
    spikes, path = made.recording.spikes, made.recording.tracking
    lfp = with_traces(pink_noise(7200, rng), [ripple_trace(160)], made.events.mean(axis=1), 10)
    np.save(folder / "lfp.npy", with_theta(lfp, Motion.of(made.recording).running).samples)
    np.savez(folder / "spikes.npz", unit=spikes.cells, time=spikes.times)
    np.savez(folder / "position.npz", time=path.times, x=path.positions[:, 0], y=path.positions[:, 1])
    pd.DataFrame(made.events, columns=["start", "stop"]).to_csv(folder / "given.csv", index=False)
    move = {"old": [0.3, 0.3], "new": [0.6, 0.4], "time": 1500}
    description = {
        "spikes": {"file": "spikes.npz", "times": "time", "units": "unit"},
        "position": {"file": "position.npz", "units_per_metre": 1},
        "lfp": {"file": "lfp.npy", "rate": RATE},
        "epochs": {"events": "given.csv"},
        "world": {"goals": made.recording.goals.tolist(), "move": move},
    }
    (folder / "session.toml").write_text(tomli_w.dumps(description))


if __name__ == "__main__":
    cores = sorted(os.sched_getaffinity(0))[: int(sys.argv[1]) if sys.argv[1:] else 1]
    with TemporaryDirectory() as name:
        with ProcessPoolExecutor(1) as pool:  # A child's peak memory starts from this process's.
            pool.submit(write, Path(name)).result()
        output, start = Path(sys.argv[2] if sys.argv[2:] else f"{name}/results"), perf_counter()
        line = [sys.executable, "-m", "neuromodel", "compare", f"{name}/session.toml", "--no-circuit"]
        os.sched_setaffinity(0, cores)
        _, status, usage = os.wait4(subprocess.Popen([*line, "-o", output]).pid, 0)
        assert status == 0
        events = json.loads((output / "summary.json").read_text())["n_candidates"]
        print(
            f"{events:,} events on {len(cores)} of the cores: {usage.ru_utime + usage.ru_stime:.0f} s of CPU,"
        )
        print(f"{perf_counter() - start:.0f} s by the clock, {usage.ru_maxrss / 1e3:.0f} MB")
