"""Checks of replay detection on data whose truth is known."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from neuromodel._util.arrays import Floats
from neuromodel._util.seeds import stream
from neuromodel.io.readers.runs import from_run
from neuromodel.io.recording import Recording
from neuromodel.measures.bayes import NEIGHBOURHOOD, Decoder
from neuromodel.measures.replay.candidates import Candidates, find_candidates
from neuromodel.measures.replay.clock import clock_curve
from neuromodel.measures.replay.detection import find_replay
from neuromodel.measures.replay.paths import decode
from neuromodel.measures.replay.planted import found_among, plant, scatter, stay
from neuromodel.measures.replay.planted_maze import FIGURE_EIGHT, T_MAZE, plant_maze
from neuromodel.measures.replay.surrogates import unordered
from neuromodel.planners import PLANNERS
from neuromodel.settings.analysis import Analysis
from neuromodel.studies.analysis.protocols import pausing
from neuromodel.studies.analysis.rhythms import theta_session
from neuromodel.studies.rows import Row
from neuromodel.studies.study import Section, Study, Trials

SCORES = {"replay": "Main score", "replay_correlation": "Weighted correlation", "replay_line_fit": "Line fit"}
NO_GATE = {"still_speed": 1, "theta": {"ratio": 100, "spike_ratio": 100}}


def planted(trials: Trials) -> Iterator[Row]:
    for name, planner, clustered in (
        ("Unordered bursts called replay (%)", scatter, False),
        ("Stationary bursts called replay (%)", stay, False),
        ("– with spikes in pairs", stay, True),
    ):
        made = plant(planner, 250, stream(trials.seed, "false"), clustered=clustered, surrogates=20)
        count = find_replay(replace(made.recording, events=made.events)).counts["replay"]
        yield Row(name, [count.found, count.candidates], "proportion", "≤ 7")
    made = plant(PLANNERS["momentum"], 50, stream(trials.seed, "planted"), surrogates=20)
    yield Row("Planted replays found (%)", _detected(made.recording, made.events), "proportion", "≥ 90")


def mazes(trials: Trials) -> Iterator[Row]:
    for name, graph in (("T-maze", T_MAZE), ("figure of eight", FIGURE_EIGHT)):
        made = plant_maze(graph, 100, stream(trials.seed, name), surrogates=20)
        found = find_replay(made.recording)
        replays = found.events[found.is_replay]
        hits = (replays["start_s"].to_numpy() < made.events[:, 1:]) & (
            replays["stop_s"].to_numpy() > made.events[:, :1]
        )
        seen, true = hits.any(axis=1), np.where(made.forward, "forward", "reverse")
        right = (replays["direction"].to_numpy()[hits.argmax(axis=1)] == true)[seen]
        yield Row(f"Replays found in the {name} (%)", _share(seen), "proportion", "≥ 85")
        yield Row(
            f"– of those that cross a junction, {name}", _share(seen[made.junction]), "proportion", "≥ 85"
        )
        yield Row(f"– found with the right direction, {name}", _share(right), "proportion", "≥ 95")


def scores(trials: Trials) -> Iterator[Row]:
    for order in ("unordered", "stationary"):
        # With no demand for movement, the nulls alone have to hold the rate.
        for suffix, changes in (("", {}), (", by the nulls alone", {"least_travel": 0, "least_spread": 0})):
            made = plant_maze(T_MAZE, 250, stream(trials.seed, order), order=order, surrogates=20, **changes)
            events = find_replay(replace(made.recording, events=made.events)).events
            for column, score in SCORES.items():
                yield Row(f"{score}, {order} bursts{suffix} (%)", _share(events[column]), "proportion", "≤ 7")


def running(trials: Trials) -> Iterator[Row]:
    session = theta_session(stream(trials.seed, "running"), sweep=0.5, cells=300, seconds=200)
    windows = np.arange(10, 190, 1.5)[:, None] + [0, 0.12]
    for name, lfp, changes, target in (
        ("Windows of running called replay (%)", None, {}, "≤ 2"),
        ("– gated by the LFP's theta alone", session.lfp, {"still_speed": 1}, "≤ 2"),
        ("– gated by the spikes' theta alone", None, {"still_speed": 1}, "≤ 2"),
        ("– with no gate, the control", None, NO_GATE, "> 2"),
    ):
        analysis = Analysis.model_validate({"surrogates": 20, "shuffles": 200} | changes)
        found = find_replay(replace(session, events=windows, lfp=lfp, analysis=analysis))
        yield Row(name, [found.is_replay.sum(), len(windows)], "proportion", target)


def clock(trials: Trials) -> Iterator[Row]:
    rng = stream(trials.seed, "clock")
    for name, made in (
        ("box", plant(stay, 5, rng, cells=50)),
        ("T-maze", plant_maze(T_MAZE, 5, rng, cells=50)),
    ):
        offsets = rng.choice([-1, 1], 5) * [
            0.5,
            rng.uniform(0.5, 1),
            *rng.uniform(1, 3, 2),
            rng.uniform(3, 60),
        ]
        clocks = [clock_curve(early(made.recording, offset)) for offset in offsets]
        named = [
            own.wrong and abs(own.best - offset) <= 0.15 for own, offset in zip(clocks, offsets, strict=True)
        ]
        yield Row(
            f"Offsets of 0.5 to 60 s named within 0.15 s, {name} (%)", _share(named), "proportion", "≥ 100"
        )
        yield Row(
            f"– a right clock called wrong, {name}",
            _share([clock_curve(made.recording).wrong]),
            "proportion",
            "≤ 0",
        )


def rare_bins(trials: Trials) -> Iterator[Row]:
    rng = stream(trials.seed, "rare")
    found = find_candidates(plant(scatter, 150, rng, spikes=30, duration=200).recording)
    yield Row(
        "Decoded positions in the least visited tenth of the area (%)",
        100 * drawn_by_rare(found),
        target="≤ 10",
    )
    yield Row("– with a flat prior, the control", 100 * drawn_by_rare(found, flat=True))


def early(recording: Recording, offset: float) -> Recording:
    """The recording with a clock that needs ``offset`` added to its spikes."""
    spikes = recording.spikes
    return replace(
        recording, spikes=replace(spikes, times=spikes.times - offset, observed=spikes.observed - offset)
    )


def drawn_by_rare(found: Candidates, flat: bool = False) -> float:
    """The share of the positions decoded in unordered bursts that lie in the least visited tenth of the
    visited bins, by the time in a bin or by that around it, whichever draws more."""
    maps, decoder, rng = found.cells.maps, found.cells.decoder, stream(0, "rare")
    if flat:
        even = (maps.occupancy > 0).ravel().astype(float)
        decoder = Decoder.of_bins(
            maps.centres.reshape(-1, 2), maps.rates.reshape(len(maps.rates), -1), even, even
        )
    places = np.vstack([decode(unordered(burst, decoder, rng), decoder).positions for burst in found.bursts])
    visited = maps.occupancy > 0
    bins = KDTree(maps.centres[visited]).query(places)[1]
    times = maps.occupancy[visited], gaussian_filter(maps.occupancy, NEIGHBOURHOOD / maps.bin_size)[visited]
    return max(float(np.isin(bins, np.argsort(own)[: len(own) // 10]).mean()) for own in times)


def circuit(trials: Trials) -> Iterator[Row]:
    analysis = Analysis(most_cells=200, surrogates=20)
    for name, run in (
        ("The circuit's scripted replays found while it forages, 200 cells (%)", trials.run(pausing())),
        ("– its own, in `shortcut`", trials.run("shortcut", {"probe.count": 0})),
    ):
        found, total = _detected(from_run(run, analysis), run.epochs("replay"))
        yield Row(name, found / total, "percent", "≥ 70")


def _share(outcomes: ArrayLike) -> list[int]:
    return [int(np.asarray(outcomes).sum()), np.size(outcomes)]


def _detected(recording: Recording, true: Floats) -> tuple[int, int]:
    found = find_replay(recording)
    return found_among(true, found.spans[found.is_replay]), len(true)


STUDY = Study(
    "replay",
    "Checks of replay detection",
    "Detection on data whose truth is known. The analysis was designed on seeds below 100.",
    [
        Section("planted", "Planted events", planted, range(100, 104)),
        Section("mazes", "Forward and reverse replay on mazes", mazes, range(100, 105)),
        Section("scores", "False positives of each score on a maze", scores, range(100, 104)),
        Section("running", "Windows of running, given as events", running, range(100, 105)),
        Section("clock", "A wrong clock", clock),
        Section("rare", "Rarely visited bins", rare_bins),
        Section("circuit", "The circuit's replays", circuit, range(100, 105)),
    ],
)
