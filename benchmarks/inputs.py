"""The files that the benchmarks start from. Each function writes one in the present folder."""

from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

import neuromodel as nm
from neuromodel._util.progress import silent
from neuromodel.measures.replay.planted import plant
from neuromodel.planners import PLANNERS

TIMES = {"small": 1, "large": 10}
# The animal finds this goal at once, so that every population is awake throughout.
AWAKE = {"world": {"path": "generated", "goal": [0.5, 0.5]}, "senses": {"object_range": 0.5}}


def experiment(preset: str, size: str, seed: int) -> dict:
    """The preset as it is, or small: each phase cut to two events or two seconds."""
    settings = nm.load_experiment(preset, {"seed": seed}).model_dump(mode="json", exclude_none=True)
    for phase in settings["phases"] if size == "small" else ():
        phase |= {key: min(phase[key], 2) for key in ("count", "time") if key in phase}
        if phase["kind"] == "explore":
            phase["time"] = 2
    return _toml(f"{preset}-{size}", settings)


def foraging(size: str, seed: int) -> dict:
    return _toml(
        f"foraging-{size}",
        AWAKE | {"seed": seed, "duration": 20 * TIMES[size], "phases": [{"kind": "explore"}]},
    )


def run(size: str, seed: int) -> dict:
    return {"path": str(nm.simulate(foraging(size, seed)["path"], f"{size}.h5", progress=silent).path)}


def recording(size: str, seed: int) -> dict:
    """100 place cells with planted replay, as two tables and their description."""
    rng, times = np.random.default_rng(seed), TIMES[size]
    planted = plant(PLANNERS["momentum"], 10 * times, rng, duration=200 * times).recording
    (folder := Path(f"recording-{size}")).mkdir()
    spikes, tracking = planted.spikes, planted.tracking
    pd.DataFrame({"unit": spikes.cells, "time": spikes.times}).to_csv(folder / "spikes.csv", index=False)
    x, y = tracking.positions.T
    pd.DataFrame({"time": tracking.times, "x": x, "y": y}).to_csv(folder / "position.csv", index=False)
    files = {name: {"file": f"{folder}/{name}.csv"} for name in ("spikes", "position")}
    files["position"]["units_per_metre"] = 1
    # The default surrogates take as long whatever the recording, and would hide how the rest grows.
    return _toml(str(folder), files | {"analysis": {"surrogates": 50}})


def sweep(size: str, seed: int) -> dict:
    seeds = list(range(seed, seed + TIMES[size]))
    return _toml(f"sweep-{size}", {"experiment": foraging("small", seed)["path"], "seeds": seeds})


def _toml(name: str, table: dict) -> dict:
    Path(f"{name}.toml").write_text(tomli_w.dumps(table), encoding="utf-8")
    return {"path": f"{name}.toml"}
