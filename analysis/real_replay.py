"""The figures of docs/replay.md that come from real recordings. Give the descriptions to analyse.

For each: the counts, and the checks that need no planted truth.
"""

import sys
from dataclasses import replace

import numpy as np

import neuromodel as nm
from neuromodel._util.spans import within
from neuromodel.measures.replay.clock import clock_curve
from neuromodel.measures.replay.output import as_text
from neuromodel.studies.analysis.checks_replay import NO_GATE, drawn_by_rare, early

WINDOW, OFFSETS = 0.2, (-0.5, 0.5, -1, 2, 30)

for source in sys.argv[1:]:
    found = nm.find_replay(recording := nm.read_recording(source))
    replays = found.events[found.is_replay]
    print(f"\n{recording.name}\n{as_text(found)}\n{found.epochs.round(3).to_string()}")
    print(f"Replays that end within 20 cm of their start: {(replays['distance_m'] < 0.2).sum()}")
    for name, variance in found.reactivation.items():
        print(f"Explained variance in '{name}': {variance.forward:.3f}; reversed, {variance.reverse:.3f}")
    flat, own = drawn_by_rare(found, flat=True), drawn_by_rare(found)
    print(f"Drawn by the least visited tenth: {own:.1%}, or {flat:.1%} with a flat prior")
    clocks = [clock_curve(early(recording, offset)) for offset in OFFSETS]
    print(f"Best offset {found.clock.best} s; for {OFFSETS}: {[(own.best, own.wrong) for own in clocks]}")

    # Running is taken from the raw tracking here, so that the gate is not checked against itself.
    starts = np.arange(*recording.task.ravel()[[0, -1]], 0.5)
    windows = starts[:, None] + [0, WINDOW]
    ends = recording.tracking.at(windows)
    fast = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) / WINDOW > recording.analysis.running_speed
    windows = windows[fast & within(starts, recording.task) & recording.arena.contains(ends[:, 0])]
    for name, changes in (("called replay", {}), ("with no gate", NO_GATE)):
        given = replace(nm.read_recording(source, changes | {"surrogates": 20}), events=windows)
        print(f"Windows of running {name}: {nm.find_replay(given).is_replay.sum()} of {len(windows)}")
