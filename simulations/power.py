"""How many cells and events does the test of rate-map change need? Samples runs of the spiking circuit."""

from pathlib import Path

import h5py

from neuromodel._util.files import writing
from neuromodel.studies.analysis.checks import FIRST_SEED, circuit_run
from neuromodel.studies.analysis.power import trials

FOLDER, SEEDS, DRAWS = Path("results/replay"), 10, 3

with writing(FOLDER / "power.h5", overwrite=False) as draft, h5py.File(draft, "w") as file:
    seeds = range(FIRST_SEED, FIRST_SEED + SEEDS)
    rows = [(seed, *row) for seed in seeds for row in trials(circuit_run("home", seed, FOLDER), DRAWS)]
    file["seed"], file["cells"], file["events"], file["significant"] = zip(*rows, strict=True)
