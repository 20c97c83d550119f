"""The part of a page in which a reader browses every candidate event."""

import json
import zlib
from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib import colormaps
from matplotlib.colors import to_hex
from numpy.typing import ArrayLike

from neuromodel._util.pages import render
from neuromodel.measures.replay.events_file import EventsFile
from neuromodel.measures.replay.output import plain
from neuromodel.plots import style
from neuromodel.plots.pictures import MARGIN, PROBABILITY, TIME, UNLIT, Pictures, to_unit

LEVELS = 40
"""Of a probability or a voltage. The eye tells no more apart, and fewer pack better."""
LFP_POINTS = 600
FILTERS = {
    "animal": "Animal",
    "session": "Session",
    "epoch": "Epoch",
    "state": "State",
    "replay": "Replay",
    "kind": "Kind",
    "direction": "Direction",
    "route": "Route",
}
NUMBERS = {
    "score": ("Score", 2),
    "p": ("p", 3),
    "start_s": ("Start (s)", 2),
    "duration_s": ("Length (s)", 3),
    "cells": ("Cells", 0),
    "distance_m": ("Distance (m)", 2),
    "weighted_correlation": ("Correlation", 2),
    "line_fit": ("Line fit", 2),
}


def browser(files: Sequence[EventsFile]) -> Markup:
    """Each event is packed by itself, and unpacked only when it is shown. An older file gives just a list."""
    if not (files := [file for file in files if len(file.events)]):
        return Markup("<p>There is no candidate event.</p>")
    table = pd.concat([_listed(file, len(files) > 1) for file in files])
    filters = [key for key in FILTERS if key in table and (table[key] != "").any()]
    numbers = [key for key in NUMBERS if key in table]
    columns: list[dict[str, Any]] = [{"key": "event", "title": "Event", "digits": 0}]
    columns += [{"key": key, "title": FILTERS[key], "filter": True} for key in filters]
    columns += [{"key": key, "title": NUMBERS[key][0], "digits": NUMBERS[key][1]} for key in numbers]
    table = pd.concat([table["event"], table[filters].fillna(""), table[numbers].round(5)], axis=1)
    drawn, packed = [Pictures(file) for file in files], list[str | None]()
    for session, pictures in enumerate(drawn):
        packed += [
            _packed(pictures, n, session) if pictures.file.space else None for n in range(len(pictures.rows))
        ]
    data = {
        "columns": columns,
        "rows": plain(table.to_numpy(object)),
        "packed": packed,
        "sessions": [pictures.file.space and _space(pictures) for pictures in drawn],
        "look": _look(),
    }
    return Markup(render("report/browser.html", data=data))


def _listed(file: EventsFile, named: bool) -> pd.DataFrame:
    """An event must beat both of its nulls, so its p is the larger of the two."""
    own = file.events
    names = {"session": file.summary["name"], "animal": file.summary.get("animal", "")} if named else {}
    p = own[["p_order", "p_identity"]].max(axis=1)
    return own.assign(event=own.index, replay=np.where(own["replay"], "yes", "no"), p=p, **names)


def _rounded(values: ArrayLike, digits: int) -> Any:
    values = np.asarray(values, float).round(digits)
    return (values if digits else values.astype(int)).tolist()


def _space(pictures: Pictures) -> dict[str, Any]:
    centres, side, _ = pictures.plan
    strips = [
        {"label": strip.label, "edges": _rounded(strip.edges, 4), "parts": plain(strip.parts)}
        for strip in pictures.strips
    ]
    return {"centres": _rounded(centres, 4), "side": side, "strips": strips}


def _packed(pictures: Pictures, number: int, session: int) -> str:
    shown, row = pictures.of(number), pictures.rows[number]
    trains: list[list[int]] = [[] for _ in range(shown.spike_ranks.max(initial=-1) + 1)]
    for rank, time in zip(shown.spike_ranks.tolist(), _rounded(shown.spike_times, 0), strict=True):
        trains[rank].append(time)
    brightness, animal = np.rint(LEVELS * shown.brightness), [row["animal_x_m"], row["animal_y_m"]]
    event = {
        "session": session,
        "title": pictures.heading(number),
        "duration": round(shown.duration, 1),
        "trains": trains,
        "windows": _rounded(shown.windows, 1),
        "strips": [
            {
                "posterior": _rounded(LEVELS * posterior / posterior.max(), 0),
                "peak": f"{posterior.max():.2g}",
                "fit": _rounded(shown.fit[strip.column], 3),
                "leaps": shown.leaps(strip).tolist(),
            }
            for strip, posterior in zip(pictures.strips, shown.strips, strict=True)
        ],
        "fit": {
            key: _rounded(shown.fit[key], digits) for key, digits in (("time", 1), ("x_m", 3), ("y_m", 3))
        },
        "brightness": _rounded(brightness, 0),
        "when": (shown.when * (brightness > 0)).tolist(),
        "animal": _rounded(animal, 3) if np.isfinite(animal).all() else None,
        "nulls": [null | {key: _rounded(null[key], 4) for key in ("score", "range")} for null in shown.nulls],
    }
    if shown.lfp:
        times, *traces = (own[:: 1 + len(own) // LFP_POINTS] for own in shown.lfp)
        traces = [_rounded(LEVELS * to_unit(trace), 0) for trace in traces]
        event["lfp"] = {"from": round(times[0], 1), "to": round(times[-1], 1), "traces": traces}
    text = json.dumps(event, separators=(",", ":"), allow_nan=False)
    return b64encode(zlib.compress(text.encode())).decode()


def _look() -> dict[str, Any]:
    maps = {"probability": PROBABILITY, "time": TIME}
    return {
        name: list(map(to_hex, colormaps[own](np.linspace(0, 1, LEVELS + 1)))) for name, own in maps.items()
    } | {
        "levels": LEVELS,
        "margin": MARGIN,
        "unlit": UNLIT,
        "ink": style.INK,
        "grey": style.WALKED,
        "shade": style.SHADE,
        "ripple": style.GRID,
        "fit": style.VECTOR,
    }
