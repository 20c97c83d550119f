"""A simulated run as a recording, so that its spikes go through the same analysis as real ones."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.seeds import stream
from neuromodel._util.spans import intersection, runs, total, union, within
from neuromodel.io.readers.epochs import Labelled, simulated_epochs
from neuromodel.io.readers.raw import RawSpikes, Unit
from neuromodel.io.readers.units import clean_spikes
from neuromodel.io.recording import Recording, Spikes, TrackGraph
from neuromodel.io.runs.run import Run
from neuromodel.settings.analysis import Analysis
from neuromodel.settings.apparatus import Apparatus
from neuromodel.settings.description import Move

SAMPLED = {"place": 3000, "grid": 200, "vector": 300, "interneuron": 50}
"""Cells taken of each kind. Conjunctive cells count among the place cells, as they would for an electrode."""
HIPPOCAMPAL = ("place", "conjunctive")
WIDEST_TRACK = 0.3


def _moving(run: Run) -> Floats:
    return union(np.vstack([run.epochs("explore"), run.epochs("probe")]))


def from_run(run: Run, analysis: Analysis | None = None, sampled: Mapping[str, int] = SAMPLED) -> Recording:
    """Place and conjunctive cells are pooled. The run's own record of its replays is not used."""
    analysis = analysis or Analysis()
    present = _in_room(run, analysis.room)
    moving = intersection(_moving(run), present)
    pools: dict[str, list[Spikes]] = {kind: [] for kind in sampled}
    awake = np.inf
    for name, population in run.populations.items():
        if (kind := "place" if population.kind in HIPPOCAMPAL else population.kind) in sampled:
            spikes = run.spikes(name)
            if kind == "place":
                awake = spikes.times.min(initial=awake)
            pools[kind].append(spikes.select(np.unique(spikes.rows)))
    if not pools["place"]:
        raise NeuromodelError(
            f"{run.path} has no spikes of place or conjunctive cells. Simulate it with the spiking agent, "
            "and keep them in 'record.populations'."
        )
    if awake == np.inf:
        raise NeuromodelError(f"The agent of {run.path} never met an object, so no conjunctive cell fired.")
    parts = [
        (kind, part)
        for kind, count in sampled.items()
        for part in _sample(pools[kind], count, stream(analysis.seed, kind))
    ]
    starts = np.cumsum([0, *(part.cell_count for _, part in parts)])
    raw = RawSpikes(
        [Unit(f"{p.population.name}.{cell}", kind) for kind, p in parts for cell in p.population.cells["id"]],
        np.concatenate([part.times for _, part in parts]),
        np.concatenate([part.rows + start for (_, part), start in zip(parts, starts, strict=False)]),
        observed=intersection(present, [0, run.duration]),
    )
    inside = within(raw.times, raw.observed)
    counts = [f"{part.cell_count:,} of '{part.population.name}'" for kind, part in parts if kind == "place"]
    notes = [f"Simulated data, with a sample of the hippocampal cells: {', '.join(counts)}."]
    if not run.names("place"):
        notes.append(f"Rate maps begin at {awake:.1f} s, since the run has only conjunctive cells.")
    if analysis.room is not None:
        notes.append(f"Only the {total(present):.0f} s in room {analysis.room} are used.")
    goals, move = _goals(run, analysis.room or 0)
    epochs = simulated_epochs(Labelled(run.epochs(), run.labels))
    return Recording(
        run.settings["name"],
        clean_spikes(replace(raw, times=raw.times[inside], rows=raw.rows[inside]), notes),
        run.behaviour,
        intersection(np.vstack([moving, *map(run.epochs, ("rest", "sleep", "replay"))]), present),
        intersection(moving, [awake, np.inf]),
        run.arena,
        goals=goals,
        move=move,
        analysis=analysis,
        notes=(*notes, *(run.health or ())),
        epochs=epochs,
        baseline="pre" if "pre" in epochs else None,
        lfp=run.lfp(),
        graph=_graph(run.world.apparatus),
        animal=f"seed {run.attributes['seed']}",
        files=(run.path.absolute(),),
    )


def _graph(apparatus: Apparatus) -> TrackGraph | None:
    """The midlines of a track or a maze, cut wherever they meet. Wide arms make an open field."""
    if not apparatus.arms or apparatus.width > WIDEST_TRACK:
        return None
    lines = shapely.union_all([shapely.LineString(line) for line in apparatus.midlines], grid_size=1e-6)
    if shapely.get_num_geometries(lines.buffer(1e-4)) > 1:
        return None
    names = {tuple(np.round(point, 6).tolist()): name for name, point in apparatus.nodes.items()}
    edges = [
        tuple(names.setdefault(end, f"crossing{len(names)}") for end in ends)
        for line in shapely.get_parts(lines)
        for ends in pairwise(map(tuple, shapely.get_coordinates(line).round(6).tolist()))
    ]
    used = {name: np.array(point) for point, name in names.items() if any(name in edge for edge in edges)}
    return TrackGraph(used, tuple((first, second) for first, second in edges))


def _sample(populations: list[Spikes], count: int, rng: np.random.Generator) -> list[Spikes]:
    """Every cell has the same chance, whichever population it is in."""
    sizes = np.array([spikes.cell_count for spikes in populations], int)
    shares = rng.multivariate_hypergeometric(sizes, min(count, sizes.sum())) if populations else sizes
    return [s.select(rng.permutation(s.cell_count)[:n]) for s, n in zip(populations, shares, strict=True)]


def _in_room(run: Run, room: int | None) -> Floats:
    """When the agent is in the room. Rooms share coordinates but not fields, so maps must not mix them."""
    rooms, times = run.world.rooms, run.behaviour.times
    if (room is None and rooms > 1) or (room or 0) >= rooms:
        raise NeuromodelError(
            f"{run.path} has {rooms} room{'s' * (rooms > 1)}, each with its own maps. "
            f"Choose one from 0 to {rooms - 1}, as in '--set room=0'."
        )
    if rooms == 1:
        return np.array([[-np.inf, np.inf]])
    there = run.room(times) == room
    if not there.any():
        raise NeuromodelError(f"The agent of {run.path} never entered room {room}. Choose another.")
    return np.append(times, np.inf)[runs(there)]


def _goals(run: Run, room: int) -> tuple[Floats, Move | None]:
    """Each place that the goal had in the room, and its move if it had just two."""
    table = run.arrays("world/objects", time="time", id="id", room="room", position="position")
    own = (table["id"] == 0) & (table["room"] == room) & np.isfinite(table["position"]).all(axis=1)
    places, times = table["position"][own], table["time"][own]
    moved = len(places) == 2 and (places[0] != places[1]).any()
    return places, Move(old=tuple(places[0]), new=tuple(places[1]), time=times[1]) if moved else None
