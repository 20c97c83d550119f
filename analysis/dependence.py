"""A figure and a table of effects, from the sweep of simulations/dependence.py."""

from pathlib import Path

import pandas as pd

from neuromodel.measures.intervals import rate
from neuromodel.sweep.report import curves

FOLDER = Path("results/dependence")
KEYS = ["replay.count", "senses.motion_noise", "circuit.conjunctive.vector_side"]

curves(pd.read_csv(FOLDER / "summary.csv"), KEYS, "success").savefig(FOLDER / "dependence.png", dpi=100)

runs = pd.read_csv(FOLDER / "results.csv")
lines = ["<!-- Written by: python analysis/dependence.py -->", ""]
lines += [
    "| Setting | Value | Success (%) | Points gained over the first value |",
    "| --- | --- | --- | --- |",
]
for key in KEYS:
    rows = runs if key == "replay.count" else runs[runs["replay.count"] > 0]
    by_seed = rows.pivot_table("success", "seed", key)
    for number, value in enumerate(by_seed):
        # A seed has the same goal and starts in every condition, so an effect is a difference within seeds.
        gain = f"{100 * rate(by_seed[value] - by_seed.iloc[:, 0], bounds=(-1, 1)):+.0f}" if number else ""
        lines.append(f"| `{key}` | {value} | {100 * rate(by_seed[value]):.0f} | {gain} |")
(FOLDER / "dependence.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
