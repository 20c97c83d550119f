"""`neuromodel replay` on a large session: 500 cells, two hours and 5,000 events, with default settings.

Every event is a replay, which is the slowest case, since only those get all their shuffles. Each session is
run on one core and then on all, from two tables, and the results must be the same. Linux only.
"""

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

from neuromodel.measures.replay.planted import plant
from neuromodel.measures.replay.planted_maze import T_MAZE, plant_maze

CELLS, EVENTS, SPIKES, RUNNING, PAUSE = 500, 5000, 100, 2200.0, 1.0


def straight(request, rng):
    return request.arena.reflect(
        np.linspace(0, 0.8, 11)[:, None] * [1, rng.uniform(-1, 1)] + rng.random(2) / 5
    )


def write(kind: str, folder: Path) -> None:
    rng, sizes = (
        np.random.default_rng(100),
        {"cells": CELLS, "spikes": SPIKES, "duration": RUNNING, "pause": PAUSE},
    )
    made = (
        plant(straight, EVENTS, rng, **sizes) if kind == "box" else plant_maze(T_MAZE, EVENTS, rng, **sizes)
    )
    recording = made.recording
    spikes, (x, y) = recording.spikes, recording.tracking.positions.T
    pd.DataFrame({"unit": spikes.cells, "time": spikes.times.round(5)}).to_csv(
        folder / "spikes.csv", index=False
    )
    pd.DataFrame({"time": recording.tracking.times, "x": x, "y": y}).to_csv(
        folder / "position.csv", index=False
    )
    pd.DataFrame(made.events, columns=["start", "stop"]).to_csv(folder / "given.csv", index=False)
    description = {
        "spikes": {"file": "spikes.csv"},
        "position": {"file": "position.csv", "units_per_metre": 1},
        "epochs": {"events": "given.csv", "rest": recording.rest.tolist()},
    }
    if graph := recording.graph:
        nodes = {name: point.tolist() for name, point in graph.nodes.items()}
        description["world"] = {"graph": {"nodes": nodes, "edges": graph.edges}}
    (folder / "session.toml").write_text(tomli_w.dumps(description))


def run(folder: Path, cores: set[int]) -> pd.DataFrame:
    line = [sys.executable, "-m", "neuromodel", "replay", "session.toml", "-o", "events.h5", "--force"]
    start = perf_counter()
    child = subprocess.Popen(
        line, cwd=folder, stdout=subprocess.DEVNULL, preexec_fn=lambda: os.sched_setaffinity(0, cores)
    )
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    events = pd.read_csv(folder / "events.csv")
    print(
        f"  on {len(cores)} of the cores: {usage.ru_utime + usage.ru_stime:.1f} s of CPU, "
        f"{perf_counter() - start:.1f} s by the clock, {usage.ru_maxrss / 1e3:.0f} MB; "
        f"{events['replay'].sum():,} replays of {len(events):,}"
    )
    return events


if __name__ == "__main__":
    for kind in sys.argv[1:] or ("box", "maze"):
        with TemporaryDirectory() as name:
            with ProcessPoolExecutor(1) as pool:  # A child's peak memory starts from this process's.
                pool.submit(write, kind, Path(name)).result()
            print(kind)
            cores = os.sched_getaffinity(0)
            pd.testing.assert_frame_equal(
                run(Path(name), {min(cores)}), run(Path(name), cores), check_exact=True
            )
