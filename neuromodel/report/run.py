"""Measures a run, and fills in its page with whatever the run supports."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Floats
from neuromodel._util.pages import render
from neuromodel._util.spans import total, union, within
from neuromodel.io.runs.run import Run
from neuromodel.measures.co_replay import decode_replays
from neuromodel.measures.moved_fields import moved_fields
from neuromodel.measures.populations import Firing, as_recording, typical_firing
from neuromodel.measures.probes import is_escape, score_probes
from neuromodel.measures.recall import recalls
from neuromodel.measures.remapping import remapping
from neuromodel.measures.trials import from_memory, score_trials
from neuromodel.plots import escape, imagined, maps, moved, probing, rest, rooms, running, walks
from neuromodel.plots.figures import Panel, side_by_side, size_of_maps
from neuromodel.plots.spikes import names_in, raster
from neuromodel.plots.style import WIDTH, shape, spoken
from neuromodel.plots.views import View, most_explored, recorded, view_at, views
from neuromodel.report.gallery import Gallery, blank, data_uri
from neuromodel.settings.experiment import Controls

LEAST_EXPLORATION = 20.0
"""Seconds of exploration below which rate maps are not worth drawing."""
LEAST_ACTIVITY = 10
"""Seconds with a spike, below which a population was silenced or its object hardly known."""
MAX_PANELS, MAX_FIGURES, MAX_ROWS = 20, 3, 6
"""The most that is drawn: maps in a figure, escapes or moves, and populations with example rate maps."""
UNMAPPED = {
    *(
        "anchor",
        "attractor",
        "boundary",
        "choice",
        "heading",
        "integrator",
        "interneuron",
        "motor",
        "novelty",
    ),
    *("policy", "pyramidal", "recall", "release", "ring", "sensory", "lure", "omission"),
}
"""The kinds of cell that only serve the circuit's working. Every other kind gets rate maps."""

Section = dict[str, Any]


def run_page(run: Run, mapped: Run, gallery: Gallery) -> str:
    """Rate maps and remapping come from ``mapped``."""
    every, for_maps = views(run), views(mapped)
    defaults, scores, escapes = Controls().model_dump(), score_probes(run), is_escape(run)
    starts = run.epochs("probe")[~escapes]
    panels = {
        "walks": list(walks.walks(every)),
        "arrows": [panel for view in every for panel in probing.arrows(view, starts)],
        "placed": [panel for view in every for panel in probing.placed(view, starts)],
        "paths": [panel for view in every for panel in probing.routes(view, scores, ~escapes)],
    }
    return render(
        "report/run.html",
        run=run,
        controls={name: value for name, value in run.settings["controls"].items() if value != defaults[name]},
        explored=total(run.epochs("explore")),
        behaviour=_behaviour(run, panels, gallery),
        success=scores.success[~escapes],
        right_door=scores.right_door[~escapes],
        escapes=_escapes(every, run.epochs("probe")[escapes], scores.error[escapes], gallery),
        trials=_trials(every, gallery),
        objects=_objects(run, starts),
        moves=[_move(move, gallery) for move in islice(moved.moves(every), MAX_FIGURES)],
        room_replay=_room_replay(run, gallery),
        ripples=gallery.add("ripples", rest.ripples(run, ax=blank(height=7.5)))
        if rest.drawable(run)
        else None,
        replay=_replay(run, every, gallery),
        remapping=_remapping(for_maps, gallery),
        maps=_maps(most_explored(for_maps)[0], gallery),
        populations=_populations(run, gallery),
    )


def _median(values: Sequence[ArrayLike]) -> float | None:
    joined = np.concatenate([np.zeros(0), *values])
    return float(np.median(joined)) if len(joined) else None


def _behaviour(run: Run, panels: dict[str, list[Panel]], gallery: Gallery) -> Section:
    walked, tests = panels["walks"], panels["arrows"] + panels["placed"] + panels["paths"]
    groups = (
        {"behaviour": walked + tests} if len(walked + tests) <= 3 else {"behaviour": walked, "probes": tests}
    )
    shown = {name: group[:MAX_PANELS] for name, group in groups.items() if group}
    return {
        "figures": [
            gallery.add(name, side_by_side(group, run.arena, blank(*size_of_maps(len(group), run.arena))))
            for name, group in shown.items()
        ],
        "left_out": sum(len(group[MAX_PANELS:]) for group in groups.values()),
        "holds": [kind for kind, own in panels.items() if own],
        "arrow_scale": probing.ARROW_SCALE,
    }


def _trials(every: list[View], gallery: Gallery) -> Section | None:
    if (table := score_trials(run := every[0].run)).empty:
        return None
    panels = list(islice(running.routes(every, table), MAX_PANELS))
    paths = side_by_side(panels, run.arena, blank(*size_of_maps(len(panels), run.arena)))
    return {
        "table": table,
        "success": table["success"][from_memory(table)],
        "paths": gallery.add("trials", paths),
        "detours": gallery.add("detours", running.detours(table, blank(height=2.4))),
    }


def _escapes(every: list[View], epochs: Floats, errors: Floats, gallery: Gallery) -> Section | None:
    # A change that follows an escape has the time of its end.
    ends = [view_at(every, stop - 1e-6) for stop in epochs[:MAX_FIGURES, 1]]
    figures = [gallery.add(f"escape-{n + 1}", escape.trip(view, epochs[n])) for n, view in enumerate(ends)]
    return {"errors": errors, "median": np.median(errors), "figures": figures} if figures else None


def _objects(run: Run, starts: Floats) -> Section:
    apart = {
        name: decode_replays(run, events, name).disagreement
        for name, events in imagined.long_replays(run).items()
        if imagined.decodable(run, name)
    }
    errors = {}
    for name in run.world.objects:
        present = starts[np.isfinite(run.object_position(name, starts[:, 0])[:, 0])]
        if len(present) and recorded(run, f"{name}_vector"):
            errors[name] = recalls(run, present, name).errors
    rows = {
        name: (len(run.replays(name)), _median([apart.get(name, [])]), _median([errors.get(name, [])]))
        for name in run.world.objects
        if name in apart or name in errors
    }
    return {"rows": rows, "apart": _median(list(apart.values())), "recall": _median(list(errors.values()))}


def _move(move: moved.Move, gallery: Gallery) -> Section:
    run, name = move.after.run, move.name
    section: Section = {"name": name, "time": move.after.start, "distance": move.distance}
    section |= {"novelty": None, "fields": None}
    if recorded(run, f"{name}_novelty"):
        spikes = run.spikes(f"{name}_novelty").times
        after = spikes >= move.after.start
        figure = gallery.add(f"{name}-novelty", moved.novelty(move, spikes))
        section["novelty"] = {"before": (~after).sum(), "after": after.sum(), "figure": figure}
    if (
        imagined.decodable(run, name)
        and (found := moved_fields(run, name))
        and found.time == move.after.start
    ):
        examples, (old, new) = moved.examples(move, found), found.vectors
        section["fields"] = {
            "gained": found.gained.sum(),
            "from_replay": _median([found.from_replay]),
            "from_vector": _median([np.linalg.norm(new - old, axis=1)]),
            "shuffled": _median([np.linalg.norm(new - np.random.default_rng(0).permutation(old), axis=1)]),
            "kept": found.kept,
            "figure": gallery.add(f"{name}-fields", examples) if examples else None,
        }
    return section


def _room_replay(run: Run, gallery: Gallery) -> Section | None:
    events, names = run.epochs("room_replay"), [name for name in rooms.RINGS if recorded(run, name)]
    if not len(events):
        return None
    return {
        "events": events,
        "figure": gallery.add("room-replay", rooms.rings(run, names, events[0])) if names else None,
    }


def _replay(run: Run, every: list[View], gallery: Gallery) -> Section | None:
    if not imagined.long_replays(run):
        return None
    name, event = imagined.typical(run)
    view = view_at(every, event[0])
    if not (parts := imagined.taking_part(view, name, event)):
        return None
    return {
        "name": name,
        "start": event[0],
        "place": parts[-1].population.kind == "place",
        "raster": gallery.add("replay", imagined.replay(run, ax=blank(height=5.2))),
        "frames": [[label, data_uri(pixels)] for label, pixels in imagined.frames(view, name, event, parts)],
    }


def _remapping(every: list[View], gallery: Gallery) -> Section | None:
    """Between the two most explored rooms in which nothing changed."""
    run = every[0].run
    pair = [view for view in most_explored(every) if (view.start, view.stop) == (0, np.inf)][:2]
    if len(pair) < 2 or total(pair[1].explored) < LEAST_EXPLORATION or not recorded(run, "place"):
        return None
    first, second = sorted(pair, key=lambda view: view.room)
    if not (figure := rooms.remapped([first, second])):
        return None
    measured = remapping(run, (first.room, second.room)) if recorded(run, *run.names("grid")) else None
    return {"figure": gallery.add("remapping", figure), "measured": measured}


def _maps(view: View, gallery: Gallery) -> Section | None:
    if total(view.explored) < LEAST_EXPLORATION or not (found := dict(_sampled(view))):
        return None
    grids = {name: own.maps for name, own in found.items() if "spacing" in view.run.populations[name].cells}
    others, fields = [name for name in found if name not in grids][:MAX_ROWS], None
    if others:
        figure = Figure((WIDTH, (2 * shape(view.run.arena) + 0.5) * len(others)))
        for name, row in zip(others, figure.subplots(len(others), squeeze=False).flat, strict=True):
            cells = found[name].sample.population.cells["id"][maps.spanning(found[name].maps.rates)]
            drawn = maps.rate_maps(view.run, name, cells, time=view.explored[0].mean(), ax=row)
            np.ravel(np.array(drawn))[0].set_ylabel(spoken(name))
        fields = gallery.add("rate-maps", figure)
    return {
        "view": view,
        "explored": total(view.explored),
        "grids": gallery.add("grid-maps", maps.grid_maps(view, grids)) if grids else None,
        "fields": fields,
        "firing": found,
    }


def _sampled(view: View) -> Iterator[tuple[str, Firing]]:
    """For each population with fields in this view, the firing of a sample of its cells."""
    run = view.run
    owners = {f"{name}_{kind}": name for name in run.world.objects for kind in ("vector", "conjunctive")}
    shared = [
        name for name in names_in(run) if name not in owners and run.populations[name].kind not in UNMAPPED
    ]
    for name in shared + [name for name in owners if owners[name] in view.objects and recorded(run, name)]:
        spikes = run.spikes(name, view.explored.min(), view.explored.max())
        active = np.bincount(spikes.times[within(spikes.times, view.explored)].astype(int))
        if np.count_nonzero(active) >= LEAST_ACTIVITY and (
            found := typical_firing(as_recording(run, spikes, view.explored))
        ):
            yield name, found


def _populations(run: Run, gallery: Gallery) -> Section | None:
    """Whatever was recorded, under whatever name: its spikes, and its mean rate in each kind of epoch."""
    if not (names := names_in(run)):
        return None
    spans = {label: own for label in dict.fromkeys(run.labels) if total(own := union(run.epochs(label)))}
    rates = {}
    for name in names:
        spikes = run.spikes(name)
        counts = (np.diff(np.searchsorted(spikes.times, own)).sum() / total(own) for own in spans.values())
        rates[name] = [count / spikes.cell_count for count in counts]
    whole, close = Figure((WIDTH, 1 + 0.32 * max(len(names), 6))).subplots(1, 2, width_ratios=[2, 1])
    middle = imagined.typical(run)[1].mean() if len(run.epochs("replay")) else run.duration / 2
    raster(run, most_cells=40, ax=whole).set_title("The whole run", loc="left")
    raster(run, start=max(middle - 0.5, 0), stop=middle + 0.5, most_cells=100, ax=close)
    close.set(yticks=[], ylabel="")
    close.set_title("One second", loc="left")
    return {"labels": list(spans), "rates": rates, "figure": gallery.add("populations", whole)}
