"""What was read from a recording, before any shuffle. A step that fails is a finding, and stops no other."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from matplotlib.figure import Figure

from neuromodel._util.errors import NeuromodelError
from neuromodel._util.files import check_free, writing
from neuromodel._util.pages import render
from neuromodel._util.spans import difference, intersection, total
from neuromodel.io.recording import Recording
from neuromodel.measures.replay.cells import Quality, held_out, place_cells
from neuromodel.measures.replay.clock import Clock, clock_curve
from neuromodel.measures.replay.motion import Motion
from neuromodel.measures.replay.output import plain
from neuromodel.plots import sessions
from neuromodel.plots.maps import rate_maps
from neuromodel.plots.spikes import duration, names_in
from neuromodel.plots.style import WIDTH, shape
from neuromodel.plots.walks import paths
from neuromodel.report.gallery import Gallery, blank, gallery

MOST_ROWS = 1000
SETTINGS = (
    *("bin_size", "smoothing", "running_speed", "still_speed", "room", "seed"),
    *("least_peak", "most_rate", "least_information", "most_cells"),
)
"""Those of the analysis that bear on what is shown here."""
Result = TypeVar("Result")


def inspect_recording(
    recordings: Recording | Iterable[Recording],
    output: str | Path,
    *,
    figures: str | Path | None = None,
    figure_format: str | None = None,
    overwrite: bool = False,
) -> list[dict[str, Any]]:
    """Draw what was read as one self-contained page, and check that position can be decoded from it.

    Parameters
    ----------
    recordings
        A recording, or the sessions of a description.
    output
        The HTML file to write.
    figures
        A folder in which to save each of the page's figures as well.
    figure_format
        "svg", the default, "pdf" or "png".
    overwrite
        Whether to replace files that exist. A recording's own files are never replaced.

    Returns
    -------
    list[dict]
        For each session, what ``neuromodel inspect --json`` prints.
    """
    output, inputs, sections = Path(output), list[Path](), []
    with writing(output, overwrite) as draft, gallery(figures, figure_format, overwrite, inputs) as kept:
        for number, recording in enumerate([recordings] if isinstance(recordings, Recording) else recordings):
            inputs += recording.files
            check_free(output, overwrite, inputs)
            sections.append(_section(recording, kept, f"-{number + 1}" * (number > 0)))
        draft.write_text(
            render("report/inspection.html", sections=sections, most=MOST_ROWS), encoding="utf-8"
        )
    return [section["summary"] for section in sections]


def _section(recording: Recording, kept: Gallery, suffix: str) -> dict[str, Any]:
    motion, problems = Motion.of(recording), list[str]()

    def attempt(step: Callable[[], Result]) -> Result | None:
        try:
            return step()
        except NeuromodelError as error:
            problems.append(str(error))
            return None

    quality = attempt(lambda: held_out(recording, motion, place_cells(recording, motion)))
    clock = attempt(lambda: clock_curve(recording, motion))
    problems[:0] = [clock.advice] if clock and clock.wrong else []
    problems += quality.faults if quality else ()
    summary = _summary(recording, motion, quality, clock, list(dict.fromkeys(problems)))
    figures = {
        "overview": _overview(recording, motion, clock),
        "timeline": sessions.timeline(recording, motion),
    }
    figures |= {"lfp": sessions.field_potential(recording.lfp, motion)} if recording.lfp else {}
    maps = {}
    for number, kind in enumerate(names_in(recording), 1):
        axes = blank(height=2 * shape(recording.arena) + 0.8)
        if (drawn := attempt(partial(rate_maps, recording, kind, ax=axes))) is not None:
            maps[kind] = kept.add(f"rate-maps-{kind if kind.isalnum() else number}{suffix}", drawn)
    images = {name: kept.add(name + suffix, figure) for name, figure in figures.items()}
    return {"summary": summary, "images": images, "maps": maps, "units": _units(recording)}


def _overview(recording: Recording, motion: Motion, clock: Clock | None) -> Figure:
    figure = Figure((WIDTH, 3.8))
    path, speed, *rest = figure.subplots(1, 2 + bool(clock), width_ratios=[1.2, 0.8, 1][: 2 + bool(clock)])
    paths(recording, ax=path)
    sessions.speeds(speed, recording, motion)
    if clock:
        sessions.clock(rest[0], clock)
    return figure


def _summary(
    recording: Recording, motion: Motion, quality: Quality | None, clock: Clock | None, problems: list[str]
) -> dict[str, Any]:
    spikes, lfp, whole = recording.spikes, recording.lfp, duration(recording)
    firing, filmed = spikes.times[[0, -1]], recording.tracking.times[[0, -1]]
    observed = intersection(recording.observed, whole)
    parts = {
        "observed_s": observed,
        "tracked_s": recording.tracked,
        "running_s": motion.running,
        "still_s": motion.still,
    }
    return plain(
        {
            "name": recording.name,
            "animal": recording.animal,
            "credit": recording.credit,
            "fit": not problems,
            "verdict": f"{'Unfit' if problems else 'Fit'} for replay analysis.",
            "problems": problems,
            "n_units": spikes.cell_count,
            "n_spikes": len(spikes.times),
            "n_cells": quality and quality.cells,
            "arena_m": recording.arena.size,
            "spikes_from_to_s": firing,
            "tracking_from_to_s": filmed,
            **{name: total(spans) for name, spans in parts.items()},
            "spike_gaps_s": [gap for gap in difference(whole, observed) if gap[1] - gap[0] > 1e-3],
            "tracking_gaps_s": difference(filmed, recording.tracked),
            "epochs": [
                {"epoch": epoch, "start_s": own.min(), "stop_s": own.max(), "duration_s": total(own)}
                | {name: total(intersection(spans, own)) for name, spans in parts.items()}
                for epoch, spans_of in recording.epochs.items()
                if len(own := intersection(spans_of, whole))
            ],
            "lfp": lfp
            and {"rate_hz": lfp.rate, "channels": lfp.samples.shape[1], "from_to_s": [lfp.start, lfp.stop]},
            "decoding_error_m": quality and quality.error,
            "chance_error_m": quality and quality.chance,
            "clock": clock
            and {
                "best_offset_s": clock.best,
                "wrong": clock.wrong,
                "chance_m": clock.chance,
                "offsets_s": clock.offsets,
                "errors_m": clock.errors,
            },
            "notes": recording.notes,
            "files": list(map(str, recording.files)),
        }
    )


def _units(recording: Recording) -> list[tuple[Any, ...]]:
    spikes, table = recording.spikes, recording.spikes.population.cells
    counts = np.bincount(spikes.rows, minlength=spikes.cell_count)
    seconds = spikes.observed_time(duration(recording))
    rates = counts / np.maximum(seconds, 1e-9)
    return list(zip(table["label"], table["kind"], table["group"], counts, seconds, rates, strict=True))


def as_text(summary: dict[str, Any]) -> str:
    lines = [
        "{name}: {n_units:,} units and {n_spikes:,} spikes; {observed_s:,.0f} s observed, "
        "{tracked_s:,.0f} s tracked, {running_s:,.0f} s of running.".format_map(summary),
        " ".join([summary["verdict"], *summary["problems"]]),
    ]
    if (error := summary["decoding_error_m"]) is not None:
        lines.append(
            f"Held-out decoding error {100 * error:.1f} cm (chance {100 * summary['chance_error_m']:.0f} cm)."
        )
    return "\n".join([*lines, *(f"Note: {note}" for note in summary["notes"])])
