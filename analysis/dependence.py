"""The figure and tables of the study in simulations/dependence.py.

python analysis/dependence.py [FOLDER]
"""

import sys
from pathlib import Path

import pandas as pd

from neuromodel.measures.intervals import rate
from neuromodel.sweep.report import curves

KEYS = ["replay.count", "senses.motion_noise", "circuit.conjunctive.vector_side"]

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "results/dependence")
curves(pd.read_csv(folder / "summary.csv"), KEYS, "success").savefig(folder / "dependence.png", dpi=100)

# A seed has the same goal and starts in every condition, so each effect is a difference within seeds.
runs = pd.read_csv(folder / "results.csv")
for key in KEYS:
    rows = runs if key == "replay.count" else runs[runs["replay.count"] > 0]
    by_seed = rows.pivot_table("success", "seed", key)
    for value in by_seed:
        change = rate(by_seed[value] - by_seed.iloc[:, 0], bounds=(-1, 1))
        print(f"| `{key}` | {value} | {by_seed[value].mean():.2f} | {change:+.2f} |")
