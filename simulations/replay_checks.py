"""Check the replay analysis on data whose truth is known: python simulations/replay_checks.py [CHECK]..."""

import sys
from pathlib import Path

import h5py

from neuromodel._util.files import writing
from neuromodel.studies.analysis.checks import CHECKS

FOLDER = Path("results/replay")

for name in sys.argv[1:] or CHECKS:
    if (path := FOLDER / f"check-{name}.h5").exists():
        print(f"Keeping {path}")
        continue
    check = CHECKS[name]
    counts = [check.run(seed, FOLDER) for seed in range(check.first_seed, check.first_seed + check.seeds)]
    with writing(path, overwrite=False) as draft, h5py.File(draft, "w") as file:
        file["count"], file["total"] = zip(*counts, strict=True)
