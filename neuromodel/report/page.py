"""Measures a run and fills in the page with whatever the run supports."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Floats
from neuromodel._util.files import writing
from neuromodel._util.pages import render
from neuromodel.io.runs.run import Run
from neuromodel.measures.co_replay import WINDOW, decode_replays
from neuromodel.measures.escapes import is_escape
from neuromodel.measures.moved_fields import moved_fields
from neuromodel.measures.probes import score_probes
from neuromodel.measures.remapping import remapping
from neuromodel.measures.spans import total
from neuromodel.report import behaviour, escape, maps, moved, probes, replay, rooms
from neuromodel.report.drawing import STYLE, Panel, data_uri, side_by_side
from neuromodel.report.views import View, most_explored, recorded, view_at, views
from neuromodel.settings.experiment import Controls

LEAST_EXPLORATION = 20.0
"""Seconds of exploration below which rate maps are not worth drawing."""
MAX_PANELS, MAX_FIGURES, MAX_ROWS = 20, 3, 5
"""The most that is drawn: maps in a figure, escapes or moves, and populations with example rate maps."""

Section = dict[str, Any]


def write_report(
    run: Run | str | Path,
    output: str | Path,
    *,
    maps: Run | str | Path | None = None,
    overwrite: bool = False,
) -> Path:
    """Write a run's page. Rate maps come from the run itself, or from a longer one given as ``maps``."""
    with writing(Path(output), overwrite) as draft, rc_context(STYLE):  # type: ignore[arg-type]
        run = run if isinstance(run, Run) else Run(run)
        every = views(run)
        mapped = every if maps is None else views(maps if isinstance(maps, Run) else Run(maps))
        defaults, scores, escapes = Controls().model_dump(), score_probes(run), is_escape(run)
        starts = run.epochs("probe")[~escapes]
        panels = {
            "walks": list(behaviour.walks(every)),
            "arrows": [panel for view in every for panel in probes.arrows(view, starts)],
            "placed": [panel for view in every for panel in probes.placed(view, starts)],
            "paths": [panel for view in every for panel in probes.paths(view, scores, ~escapes)],
        }
        page = render(
            "report/page.html",
            run=run,
            controls={
                name: value for name, value in run.settings["controls"].items() if value != defaults[name]
            },
            explored=total(run.epochs("explore")),
            behaviour=_behaviour(run, panels),
            success=scores.success[~escapes],
            right_door=scores.right_door[~escapes],
            escapes=_escapes(every, run.epochs("probe")[escapes], scores.error[escapes]),
            objects=_objects(run, starts),
            moves=[_move(move) for move in islice(moved.moves(every), MAX_FIGURES)],
            room_replay=_room_replay(run),
            replay=_replay(run, every),
            remapping=_remapping(mapped),
            maps=_maps(most_explored(mapped)[0]),
        )
        draft.write_text(page, encoding="utf-8")
    return Path(output)


def _median(values: Sequence[ArrayLike]) -> float | None:
    joined = np.concatenate([np.zeros(0), *values])
    return float(np.median(joined)) if len(joined) else None


def _behaviour(run: Run, panels: dict[str, list[Panel]]) -> Section:
    walks, tests = panels["walks"], panels["arrows"] + panels["placed"] + panels["paths"]
    groups = [walks + tests] if len(walks + tests) <= 3 else [walks, tests]
    return {
        "figures": [data_uri(side_by_side(group[:MAX_PANELS], run.arena)) for group in groups if group],
        "left_out": sum(len(group[MAX_PANELS:]) for group in groups),
        "holds": [kind for kind, own in panels.items() if own],
        "arrow_scale": probes.ARROW_SCALE,
    }


def _escapes(every: list[View], epochs: Floats, errors: Floats) -> Section | None:
    # A change that follows an escape has the time of its end.
    ends = [view_at(every, stop - 1e-6) for stop in epochs[:MAX_FIGURES, 1]]
    figures = [data_uri(escape.trip(view, epoch)) for view, epoch in zip(ends, epochs, strict=False)]
    return {"errors": errors, "median": np.median(errors), "figures": figures} if figures else None


def _replays(run: Run) -> Iterator[tuple[str, Floats]]:
    """For each object that has any, the replays that are long enough to decode and in whose room it stood."""
    for name in run.world.objects:
        events = run.replays(name)
        there = np.isfinite(run.object_position(name, events[:, 0])[:, 0])
        if len(events := events[there & (np.diff(events)[:, 0] >= 2 * WINDOW)]):
            yield name, events


def _decodable(run: Run, name: str) -> bool:
    return recorded(run, *run.names("grid")) and recorded(run, f"{name}_vector", f"{name}_conjunctive")


def _objects(run: Run, starts: Floats) -> Section:
    apart = {
        name: decode_replays(run, events, name).disagreement
        for name, events in _replays(run)
        if _decodable(run, name)
    }
    errors = probes.recall_errors(run, starts)
    rows = {
        name: (len(run.replays(name)), _median([apart.get(name, [])]), _median([errors.get(name, [])]))
        for name in run.world.objects
        if name in apart or name in errors
    }
    return {"rows": rows, "apart": _median(list(apart.values())), "recall": _median(list(errors.values()))}


def _move(move: moved.Move) -> Section:
    run, name = move.after.run, move.name
    section: Section = {"name": name, "time": move.after.start, "distance": move.distance}
    section |= {"novelty": None, "fields": None}
    if recorded(run, f"{name}_novelty"):
        spikes = run.spikes(f"{name}_novelty").times
        after = spikes >= move.after.start
        figure = data_uri(moved.novelty(move, spikes))
        section["novelty"] = {"before": (~after).sum(), "after": after.sum(), "figure": figure}
    if _decodable(run, name) and (found := moved_fields(run, name)) and found.time == move.after.start:
        examples, (old, new) = moved.examples(move, found), found.vectors
        section["fields"] = {
            "gained": found.gained.sum(),
            "from_replay": _median([found.from_replay]),
            "from_vector": _median([np.linalg.norm(new - old, axis=1)]),
            "shuffled": _median([np.linalg.norm(new - np.random.default_rng(0).permutation(old), axis=1)]),
            "kept": found.kept,
            "figure": data_uri(examples) if examples else None,
        }
    return section


def _room_replay(run: Run) -> Section | None:
    events, names = run.epochs("room_replay"), [name for name in rooms.RINGS if recorded(run, name)]
    if not len(events):
        return None
    return {"events": events, "figure": data_uri(rooms.rings(run, names, events[0])) if names else None}


def _replay(run: Run, every: list[View]) -> Section | None:
    """The event of median length of the goal, or else of the first object with recorded cells."""
    choices = sorted(_replays(run), key=lambda choice: not recorded(run, f"{choice[0]}_vector"))
    if not choices:
        return None
    name, events = choices[0]
    event = events[np.argsort(np.diff(events)[:, 0], kind="stable")[len(events) // 2]]
    view = view_at(every, event[0])
    if not (parts := replay.taking_part(view, name, event)):
        return None
    paths = decode_replays(run, event[None], name) if _decodable(run, name) else None
    return {
        "name": name,
        "start": event[0],
        "place": parts[-1].population.kind == "place",
        "raster": data_uri(replay.raster(view, name, event, parts, paths)),
        "frames": [[label, data_uri(pixels)] for label, pixels in replay.frames(view, name, event, parts)],
    }


def _remapping(every: list[View]) -> Section | None:
    """Between the two most explored rooms in which nothing changed."""
    run = every[0].run
    pair = [view for view in most_explored(every) if (view.start, view.stop) == (0, np.inf)][:2]
    if len(pair) < 2 or total(pair[1].explored) < LEAST_EXPLORATION or not recorded(run, "place"):
        return None
    first, second = sorted(pair, key=lambda view: view.room)
    if not (figure := rooms.remapped([first, second])):
        return None
    measured = remapping(run, (first.room, second.room)) if recorded(run, *run.names("grid")) else None
    return {"figure": data_uri(figure), "measured": measured}


def _maps(view: View) -> Section | None:
    if total(view.explored) < LEAST_EXPLORATION or not (found := list(maps.sampled(view))):
        return None
    grids = {name: own for name, own, _ in found if name in view.run.names("grid")}
    others = dict([(name, own) for name, own, _ in found if name not in grids][:MAX_ROWS])
    return {
        "view": view,
        "explored": total(view.explored),
        "grids": data_uri(maps.grid_maps(view, grids)) if grids else None,
        "fields": data_uri(maps.field_maps(view, others)) if others else None,
        "firing": {name: firing for name, _, firing in found},
    }
