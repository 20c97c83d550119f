"""The measures of ripples, theta and cells on public recordings: python analysis/real_signals.py FOLDER

The folder holds one for each source in docs/signals.md. Those that are missing are passed over.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat

from neuromodel.io.readers.description import read_table, validated
from neuromodel.io.readers.session import read_described
from neuromodel.measures.firing import cell_firing
from neuromodel.measures.intervals import mean, proportion
from neuromodel.measures.lfp.sweeps import theta_sweeps
from neuromodel.measures.replay.candidates import find_candidates
from neuromodel.measures.replay.cell_table import cell_table
from neuromodel.settings.description import Description
from neuromodel.studies.analysis.checks_signals import planted_ripples
from neuromodel.studies.analysis.rhythms import as_spikes
from neuromodel.studies.study import HELD_OUT

ROOT, FOLDER = Path(__file__).parents[1], Path(sys.argv[1])
COLUMNS = "cv2 burst_share gridness grid_spacing_m participation spikes_per_event theta_locking precession_r"

if (file := FOLDER / "ripple-tables" / "ripple_examples.csv").exists():
    traces = pd.read_csv(file)[["trace0", "trace1"]].to_numpy().T
    found, false, hertz = zip(
        *(planted_ripples(traces, np.random.default_rng(s)) for s in HELD_OUT), strict=True
    )
    share = proportion(np.sum(found), np.size(found))
    print(f"Real ripples at 5 SD: {share:.1%} found; {mean(false):.3f} false events a second")
    print("  their frequencies:", *(np.nanmedian(np.array(hertz)[:, own::2]) for own in (0, 1)), "Hz")

for file in (FOLDER / "interneurons").glob("*.mat"):
    trains = loadmat(file, simplify_cells=True)["cell_metrics"]["spikes"]["times"]
    rows = np.repeat(np.arange(len(trains)), [len(train) for train in trains])
    firing = cell_firing(as_spikes(np.concatenate(trains), rows, len(trains)))
    print(f"Tagged interneurons: {firing.like_interneuron.sum()} of {len(trains)} fire like one; {firing}")

for description in ("data/grid.toml", "neuromodel/compare/tmaze.toml", "data/open-field.toml"):
    if not (folder := FOLDER / Path(description).stem).is_dir():
        continue
    recording = read_described(validated(Description, read_table(ROOT / description)), folder)
    found = find_candidates(recording)
    motion, cells, theta = found.motion, found.cells, found.theta.theta
    table = cell_table(recording, motion, cells, found.spans, theta)[0]
    print(f"\n{recording.name}. {found.theta.note} That is {theta.frequency:.2f} Hz.")
    print(f"{(table['kind'] == 'interneuron').sum()} interneurons among {recording.spikes.cell_count} units")
    table = table[table["included"]]
    print(table[COLUMNS.split()].agg(["min", "median", "max"]).round(3).to_string())
    for test in ("p_locking", "p_precession"):
        print(f"{test} ≤ 0.05 in {(table[test] <= 0.05).sum()} of {table[test].count()} cells")
    sweeps = theta_sweeps(cells.spikes, cells.decoder, motion.path, motion.running, theta)
    print(f"Sweeps of {100 * sweeps.length:.1f} cm; {sweeps.alternation:.0%} alternate")
