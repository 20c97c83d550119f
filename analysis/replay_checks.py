"""Print the table of simulations/replay_checks.py, with Wilson intervals."""

from pathlib import Path

import h5py

from neuromodel.measures.inference import share
from neuromodel.studies.analysis.checks import CHECKS

print("| Check | Target | Count | Share |\n|---|---|---|---|")
for name, check in CHECKS.items():
    if (path := Path(f"results/replay/check-{name}.h5")).exists():
        with h5py.File(path) as file:
            count, total = file["count"][:].sum(), file["total"][:].sum()
        print(f"| {check.title} | {check.target} | {count} of {total:,} | {share(count, total):.1%} |")
