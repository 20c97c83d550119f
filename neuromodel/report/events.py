"""The page of a recording's replay, drawn from the events files of one session or of several."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from neuromodel._util.pages import render
from neuromodel.measures.intervals import Estimate
from neuromodel.measures.replay.animals import across_animals
from neuromodel.measures.replay.detection import Count
from neuromodel.measures.replay.events_file import EventsFile
from neuromodel.measures.replay.output import titled
from neuromodel.plots.epochs import by_animal, by_epoch
from neuromodel.plots.maps import saved_maps
from neuromodel.report.browser import browser
from neuromodel.report.gallery import Gallery

CELLS = {
    "mean_rate_hz": ("Mean (Hz)", ".2f"),
    "peak_rate_hz": ("Peak (Hz)", ".1f"),
    "information_bits_per_spike": ("Bits a spike", ".2f"),
    "fields": ("Fields", ".0f"),
    "gridness": ("Gridness", ".2f"),
    "cv2": ("CV2", ".2f"),
    "participation": ("Fires in events", ".0%"),
    "theta_locking": ("Theta locking", ".2f"),
}
"""The columns of the table of cells that the page shows, with their headings and formats."""


def events_page(files: Sequence[EventsFile], gallery: Gallery) -> str:
    animals = across_animals(file.summary for file in files) if len(files) > 1 else None
    searched = Counter[tuple[str, str]]()
    for summary in (file.summary for file in files if file.summary["fit"]):
        searched.update(
            {(summary["animal"], row["epoch"]): row["still_s"] for row in summary.get("epochs", ())}
        )
    return render(
        "report/events.html",
        filters={"interval": _interval, "known": _known},
        sessions=[_session(file, gallery, f"-{n}" * (len(files) > 1)) for n, file in enumerate(files, 1)],
        animals=animals,
        searched=searched,
        animals_figure=animals and len(animals.epochs) and gallery.add("animals", by_animal(animals)),
        browser=browser(files),
    )


def _estimate(value: float | None, low: float | None, high: float | None) -> Estimate:
    return Estimate(*(float("nan") if own is None else own for own in (value, low, high)))


def _known(value: float | None, spec: str = ",.0f", scale: float = 1) -> str:
    """Nothing, in place of a missing value."""
    return "" if value is None or value != value else format(scale * value, spec)


def _interval(row: dict[str, Any], spec: str, column: str = "") -> str:
    """Of an estimate as JSON holds it, or of a table's column and the two that bound it."""
    keys = (column, f"{column}_low", f"{column}_high") if column else ("value", "low", "high")
    return _known(row[keys[0]]) and format(_estimate(*(row[key] for key in keys)), spec)


def _session(file: EventsFile, gallery: Gallery, suffix: str) -> dict[str, Any]:
    summary, epochs = file.summary, file.epochs
    counts = {
        name: Count(
            **count | {"surrogates": {kind: _estimate(**own) for kind, own in count["surrogates"].items()}}
        )
        for name, count in summary["counts"].items()
    }
    drawn = epochs is not None and len(epochs) and len(file.events)
    return {
        "summary": summary,
        "replays": counts["replay"],
        "counts": titled(counts),
        "figure": gallery.add(f"epochs{suffix}", by_epoch(file.events, epochs)) if drawn else None,
        "maps": gallery.add(f"rate-maps{suffix}", maps) if (maps := saved_maps(file)) else None,
        "columns": {
            key: own for key, own in CELLS.items() if key in file.cells and file.cells[key].notna().any()
        },
        "cells": file.cells.to_dict("records"),
        "old": file.space is None,
        "settings": json.dumps(summary["analysis"], indent=1),
    }
