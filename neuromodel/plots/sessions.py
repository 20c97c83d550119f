"""A recording as it was read: its parts in time, its speed, its LFP and its clock."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuromodel._util.arrays import Floats
from neuromodel._util.spans import intersection, within
from neuromodel.io.recording import Lfp, Recording
from neuromodel.measures.replay.clock import Clock
from neuromodel.measures.replay.motion import Motion
from neuromodel.plots.spikes import duration, raster
from neuromodel.plots.style import CONJUNCTIVE, FAILED, GAP, GRID, INK, REPLAY, SHADE, WALKED, WIDTH, literal
from neuromodel.plots.walks import tracked_samples

EXCERPT = 2.0
"""Seconds of LFP in a trace, and in each window of a spectrum."""
MOST_WINDOWS = 200
UNTRIED = 1.0
"""Seconds between two clock offsets, beyond which the curve is not joined."""


def timeline(recording: Recording, motion: Motion) -> Figure:
    """On one time axis: what was observed when, the position, and every unit."""
    signals = {"spikes": recording.observed, "tracking": recording.tracked}
    signals |= {"LFP": recording.lfp.observed} if recording.lfp else {}
    rows = [(name, spans, INK, GAP) for name, spans in signals.items()]
    rows += [("running", motion.running, CONJUNCTIVE, ""), ("still", motion.still, WALKED, "")]
    rows += [(name, spans, GRID, "") for name, spans in recording.epochs.items()]
    rows += [(name, spans, REPLAY, "") for name, spans in recording.states.items()]
    rows += [] if recording.events is None else [("given events", recording.events, INK, "")]
    heights, (start, stop) = [0.22 * len(rows), 1.3, 3.6], duration(recording)
    figure = Figure((WIDTH, sum(heights) + 0.7))
    parts, place, spikes = figure.subplots(3, sharex=True, height_ratios=heights)
    for row, (_, spans, colour, behind) in enumerate(rows):
        if behind:
            parts.broken_barh([(start, stop - start)], (row - 0.35, 0.7), facecolor=behind)
        bars = [(first, last - first) for first, last in intersection(spans, [start, stop])]
        # Short intervals of a long session would vanish without an edge, and short gaps with one.
        parts.broken_barh(bars, (row - 0.35, 0.7), color=colour, linewidth=0 if behind else 0.15)
    parts.set_yticks(range(len(rows)), [literal(row[0]) for row in rows])
    parts.set_ylim(len(rows) - 0.5, -0.5)
    parts.tick_params(length=0)
    parts.spines[:].set_visible(False)
    times, points = tracked_samples(recording)
    for name, values, colour in list(zip("xy", points.T, (INK, GRID), strict=True))[: 2 - recording.linear]:
        place.plot(times, values, color=colour, linewidth=0.6, label=name)
    place.set_ylabel("position (m)")
    place.legend(loc="upper left", bbox_to_anchor=(1, 1))
    raster(recording, most_cells=500, ax=spikes)
    return figure


def speeds(axes: Axes, recording: Recording, motion: Motion) -> None:
    """A wrong scale or frame rate shows here, since a rat seldom passes 1 m/s."""
    times, settings = motion.path.times[::10], recording.analysis
    part = np.searchsorted(recording.tracked.ravel(), times, side="right")
    speed = np.linalg.norm(np.diff(motion.path.positions[::10], axis=0), axis=1) / np.diff(times)
    known = (np.diff(part) == 0) & (part[1:] % 2 == 1)
    top = max(np.quantile(speed[known], 0.999) if known.any() else 0, 2 * settings.running_speed)
    axes.hist(speed[known], 40, range=(0, top), weights=np.diff(times)[known], color=WALKED, log=known.any())
    axes.axvline(settings.still_speed, color=INK, linestyle=":", label="still below")
    axes.axvline(settings.running_speed, color=CONJUNCTIVE, linestyle="--", label="running above")
    axes.set(xlabel="speed (m/s)", ylabel="time (s)", title="Speed")
    axes.legend(loc="upper right")


def clock(axes: Axes, found: Clock) -> None:
    """The axis is cut where a long range of offsets was not tried."""
    steps = np.diff(found.offsets, prepend=found.offsets[0])
    places = found.offsets[0] + np.cumsum(np.minimum(steps, UNTRIED))
    cuts = np.flatnonzero(steps > UNTRIED)
    axes.plot(
        *np.insert([places, 100 * found.errors], cuts, np.nan, axis=1),
        ".-",
        color=INK,
        linewidth=1,
        markersize=3,
    )
    zero, best = np.interp([0, found.best], found.offsets, places)
    axes.axhline(100 * found.chance, color=WALKED, linestyle="--", label="chance")
    axes.axvline(zero, color=GRID, linewidth=1, label="as read")
    if found.wrong:
        axes.axvline(best, color=FAILED, linewidth=1, label=f"best: {found.best:+.2f} s")
    for cut in cuts:
        axes.axvspan(places[cut - 1], places[cut], color=SHADE, linewidth=0)
    marks = np.unique(np.round(found.offsets / 2) * 2 + 0)
    marks = marks[np.abs(marks[:, None] - found.offsets).min(axis=1) < UNTRIED / 4]
    axes.set_xticks(np.interp(marks, found.offsets, places), [f"{mark:.0f}" for mark in marks])
    axes.set(xlabel="added to the spike times (s)", ylabel="mean error (cm)", ylim=(0, None))
    axes.set_title("Decoding error against clock offset")
    axes.legend(loc="lower right" if best <= zero else "lower left")


def field_potential(lfp: Lfp, motion: Motion) -> Figure:
    """The first channel in running and in stillness: an excerpt, and the spectrum."""
    figure = Figure((WIDTH, 3.2))
    axes = figure.subplot_mosaic([[0, "power"], [1, "power"]], width_ratios=[2, 1])
    states = {"running": (motion.running, CONJUNCTIVE), "still": (motion.still, INK)}
    for row, (name, (spans, colour)) in enumerate(states.items()):
        axes[row].set(ylabel=name, xlabel="time (s)" * row)
        if not (windows := _windows(lfp, spans)):
            axes[row].text(0.5, 0.5, "no signal at such times", ha="center", transform=axes[row].transAxes)
            continue
        example = windows[len(windows) // 2]
        axes[row].plot(example.times, example.samples[:, 0], color=colour, linewidth=0.6)
        axes[row].ticklabel_format(axis="x", useOffset=False, style="plain")
        axes[row].margins(x=0)
        size = min(len(window.samples) for window in windows)
        samples = np.array([window.samples[:size, 0] for window in windows], float)
        tapered = (samples - samples.mean(axis=1, keepdims=True)) * np.hanning(size)
        power = np.square(np.abs(np.fft.rfft(tapered))).mean(axis=0) / (size * lfp.rate)
        if power.any():
            axes["power"].loglog(
                np.fft.rfftfreq(size, 1 / lfp.rate)[2:-1], power[2:-1], color=colour, linewidth=1
            )
    axes["power"].set(xlabel="frequency (Hz)", ylabel="power")
    axes["power"].xaxis.set_major_formatter("{x:g}")
    return figure


def _windows(lfp: Lfp, spans: Floats) -> list[Lfp]:
    """Excerpts that have no gap, and whose middles lie in the spans."""
    whole = lfp.observed + np.array([EXCERPT, -EXCERPT]) / 2
    middles = np.arange(lfp.start, lfp.stop, EXCERPT)
    middles = middles[within(middles, intersection(spans, whole[whole[:, 0] < whole[:, 1]]))]
    return [
        lfp.between(time - EXCERPT / 2, time + EXCERPT / 2)
        for time in middles[:: 1 + len(middles) // MOST_WINDOWS]
    ]
