"""Checks of the measures of ripples, theta, cells and events, on data whose truth is known."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Bools, Floats
from neuromodel._util.seeds import stream
from neuromodel._util.spans import always, intersection, total, within
from neuromodel.io.recording import Recording
from neuromodel.measures.bayes import Decoder
from neuromodel.measures.lfp.gate import theta_gate
from neuromodel.measures.lfp.ripples import find_ripples
from neuromodel.measures.lfp.sleep import sleep_states
from neuromodel.measures.lfp.sweeps import theta_sweeps
from neuromodel.measures.lfp.theta import theta_rhythm
from neuromodel.measures.replay.bursts import Burst
from neuromodel.measures.replay.cell_table import cell_table
from neuromodel.measures.replay.cells import place_cells
from neuromodel.measures.replay.diffusion import diffusion_exponent
from neuromodel.measures.replay.kinds import event_kinds
from neuromodel.measures.replay.motion import Motion
from neuromodel.measures.replay.paths import decode
from neuromodel.measures.replay.planted import bumps
from neuromodel.measures.replay.reactivation import explained_variance
from neuromodel.studies.analysis import rhythms
from neuromodel.studies.rows import Row
from neuromodel.studies.study import Section, Study, Trials
from neuromodel.world.arena import Arena
from neuromodel.world.trajectory import Trajectory

SECONDS, FREQUENCIES = 300.0, (120, 150, 180, 210)
LASTING, SPEED = 0.15, 5.0
"""Of a made-up event: seconds, and metres a second."""


def planted_ripples(traces: Sequence[Floats], rng: np.random.Generator) -> tuple[Bools, float, Floats]:
    """For traces planted at 5 SD: which are found, the false events a second, and their frequencies."""
    times = np.arange(2, SECONDS - 2, 2) + rng.random()
    found = find_ripples(rhythms.with_traces(rhythms.pink_noise(SECONDS, rng), traces, times), always())
    gaps = np.abs(found.peaks - times[:, None])
    hit, false = gaps.min(axis=1) < rhythms.TEMPLATE / 2, (gaps.min(axis=0) >= rhythms.TEMPLATE / 2).sum()
    return hit, false / SECONDS, np.where(hit, found.frequency[gaps.argmin(axis=1)], np.nan)


def ripples(trials: Trials) -> Iterator[Row]:
    rng = stream(trials.seed, "ripples")
    found, false, frequencies = planted_ripples([rhythms.ripple_trace(hertz) for hertz in FREQUENCIES], rng)
    yield _among("Ripples of 120 to 210 Hz found, at 5 SD (%)", found, "≥ 90")
    yield Row("False events a second among them", false, "mean", "< 0.05", 3)
    alone = len(find_ripples(rhythms.pink_noise(SECONDS, rng), always())) / SECONDS
    yield Row("False events a second in noise alone", alone, "mean", "< 0.05", 3)
    errors = np.abs(frequencies - np.resize(FREQUENCIES, len(frequencies)))
    yield Row("Error of a ripple's frequency (Hz)", errors, "median", "≤ 5")


def states(trials: Trials) -> Iterator[Row]:
    """Running, a pause in theta, quiet waking and non-REM sleep with ripples, and then REM."""
    rng = stream(trials.seed, "states")
    running, still = np.array([[0, 120.0]]), np.array([[120, 480.0]])
    pause, quiet, nrem, rem = np.array([[[120, 150.0]], [[150, 240]], [[240, 420]], [[420, 480]]])
    times = np.arange(151, 418, 2) + rng.random(134)
    lfp = rhythms.with_traces(rhythms.pink_noise(480, rng), [rhythms.ripple_trace(160)], times)
    lfp = rhythms.with_delta(rhythms.with_theta(lfp, np.vstack([[0, 150], rem])), nrem, rng)
    session = rhythms.theta_session(rng, sweep=0, cells=100, seconds=150)
    # The same cells go on firing as much, with no rhythm.
    later = len(session.spikes.times) * 330 // 150
    every = np.append(session.spikes.times, rng.uniform(150, 480, later))
    spikes = rhythms.as_spikes(every, np.append(session.spikes.cells, rng.integers(100, size=later)), 100)
    for name, own, least, most in (("LFP", lfp, 90, 2), ("spikes", None, 70, 7)):
        gate = theta_gate(recording := replace(session, spikes=spikes, lfp=own), running, still)
        yield Row(
            f"A pause in theta is gated, by the {name} (%)",
            _share(gate.spans, pause),
            "percent",
            f"≥ {least}",
        )
        yield Row(
            f"– events outside theta are, by the {name} (%)",
            within(times, gate.spans),
            "percent",
            f"≤ {most}",
        )
        if own:
            scored = sleep_states(recording, still, gate)
            for state, true in (("wake", np.vstack([pause, quiet])), ("nrem", nrem), ("rem", rem)):
                yield Row(
                    f"– time in `{state}` scored as such (%)", _share(scored[state], true), "percent", "≥ 85"
                )


def cells(trials: Trials) -> Iterator[Row]:
    for name, track in (("open field", False), ("track", True)):
        for sweep in (0.2, 0):
            rng = stream(trials.seed, name)
            table = _table(rhythms.theta_session(rng, track=track, sweep=sweep))
            significant = table["p_precession"].dropna() <= 0.05
            if sweep:
                yield _among(f"Cells that precess, {name} (%)", significant, "≥ 80")
                yield Row(
                    f"– their slope, {name} (° a field)",
                    np.degrees(table["precession_rad"]),
                    "median",
                    digits=0,
                )
                yield Row(f"– their r, {name}", table["precession_r"], "median", "≤ -0.2", 2)
            else:
                yield _among(f"– with no sweeps, {name} (%)", significant, "≤ 7")
    yield _among("Cells locked to theta (%)", table["p_locking"].dropna() <= 0.05, "≥ 95")
    yield Row(
        "– their phase, planted at 180 (°)", np.degrees(table["theta_phase_rad"]), "median", "175 to 185"
    )
    yield Row("– their strength, planted at 0.4", table["theta_locking"], "median", "0.37 to 0.43", 2)
    unlocked = _table(rhythms.theta_session(stream(trials.seed, "unlocked"), depth=0, sweep=0))
    yield _among("– with no locking (%)", unlocked["p_locking"].dropna() <= 0.05, "≤ 7")


def sweeps(trials: Trials) -> Iterator[Row]:
    for name, sweep, angle, length, sides in (
        ("alternating by ±30°", 0.3, np.pi / 6, "≥ 12", "≥ 60"),
        ("straight ahead", 0.3, 0, "≥ 12", "≤ 55"),
        ("none", 0, 0, "-1 to 1", "≤ 55"),
    ):
        recording = rhythms.theta_session(
            stream(trials.seed, name), sweep=sweep, angle=angle, cells=300, seconds=150
        )
        motion = Motion.of(recording)
        own, theta = place_cells(recording, motion), theta_rhythm(recording, motion.running)
        assert theta
        found = theta_sweeps(own.spikes, own.decoder, motion.path, motion.running, theta)
        yield Row(f"Length of sweeps, {name} (cm)", 100 * found.length.value, "mean", length)
        yield Row(
            f"– successive ones on opposite sides, {name} (%)", found.alternation.value, "percent", sides
        )


def events(trials: Trials) -> Iterator[Row]:
    """Events of 150 ms and 100 spikes from 200 cells, in a box of 1 m, decoded with the true maps."""
    rng, arena = stream(trials.seed, "events"), Arena()
    centres, points, times = arena.uniform(rng, 200), arena.lattice(0.045), np.linspace(0, LASTING, 151)
    rates, even = 0.1 + 15 * bumps(centres, points, rhythms.WIDTH), np.ones(len(points))
    decoder = Decoder.of_bins(points, rates, even, even)

    def burst(places: Floats) -> Burst:
        moments = np.sort(rng.uniform(0, LASTING, 100))
        chances = np.cumsum(
            0.1 + 15 * bumps(Trajectory(times, places).at(moments), centres, rhythms.WIDTH), axis=1
        )
        return Burst(0, LASTING, moments, (chances < rng.random((100, 1)) * chances[:, -1:]).sum(axis=1))

    angles, starts = rng.uniform(0, 2 * np.pi, (40, 1)), arena.uniform(rng, 40)[:, None]
    straight = 0.5 + SPEED * (times[:, None] - LASTING / 2) * np.stack([np.cos(angles), np.sin(angles)], -1)
    made = {
        "stationary": starts + 0 * straight,
        "continuous": straight,
        "fragmented": rng.random(straight.shape),
    }
    for kind, paths in made.items():
        found = event_kinds([burst(path) for path in paths], decoder).table["kind"]
        yield _among(f"Events that are {kind}, called so (%)", found == kind, "≥ 90")
    walks = arena.reflect(0.5 + rng.normal(0, 0.02, straight.shape).cumsum(axis=1))
    for name, paths, target in (
        ("straight paths", straight, "0.85 to 1.05"),
        ("random walks", walks, "0.4 to 0.6"),
    ):
        exponent = diffusion_exponent([decode(burst(path), decoder) for path in paths]).exponent
        yield Row(f"Diffusion exponent of {name}", exponent.value, "mean", target, 2)


def reactivation(trials: Trials) -> Iterator[Row]:
    parts = np.array([[[0, 300.0]], [[300, 600]], [[600, 900]]])
    for name, shared, target in (
        ("the task's assemblies return", (False, True, True), "≥ 90"),
        ("others fire", (False, True, False), "≤ 7"),
        ("they were there before too", (True, True, True), "≤ 7"),
    ):
        found = explained_variance(rhythms.assemblies(stream(trials.seed, name), shared), *parts)
        yield Row(f"Reactivation is found if {name} (%)", [found.difference.low > 0, 1], "proportion", target)


def _among(name: str, outcomes: ArrayLike, target: str) -> Row:
    """Of ripples, cells or events that were each drawn by themselves."""
    return Row(name, [np.sum(np.asarray(outcomes)), np.size(outcomes)], "proportion", target)


def _share(found: Floats, true: Floats) -> float:
    return total(intersection(found, true)) / total(true)


def _table(recording: Recording) -> pd.DataFrame:
    motion = Motion.of(recording)
    theta = theta_rhythm(recording, motion.running)
    return cell_table(recording, motion, place_cells(recording, motion), theta=theta)[0]


STUDY = Study(
    "signals",
    "Checks of the measures of ripples, theta, cells and events",
    "Each measure on made-up data in which its effect is written in or left out. Seeds below 100 tuned them.",
    [
        Section("ripples", "Ripples in 1/f noise", ripples),
        Section("states", "Theta and sleep", states),
        Section("cells", "Locking and precession", cells),
        Section("sweeps", "Theta sweeps", sweeps),
        Section("events", "Kinds of event, and diffusion", events),
        Section("reactivation", "Explained variance", reactivation, range(100, 200)),
    ],
)
