"""Turns the memories of the first circuit, which had other cells, into what today's can start from.

Its weights are read for the vector that they recall at each place. Today's circuit then stores those pairs.
"""

from typing import Any

import numpy as np
from scipy import sparse

from neuromodel._util.arrays import Floats
from neuromodel._util.torus import Torus, square_lattice, waves
from neuromodel.experiment.agent import room_prefix
from neuromodel.io.runs.run import Run
from neuromodel.settings.circuit import Grid
from neuromodel.settings.scaling import grid_modules, vector_reach
from neuromodel.world.scenery import grid_shift, module_shifts

ANCHOR_SPIKES = 20
"""What half a second of touch gives an anchor cell, and so the weight of a rebuilt one against later
touches."""
PLACES = 12
"""Places that are read in each spacing of the finest module."""
LEAST_MATCH = 0.5
"""A place counts as stored if its match is this share of a good one."""
STRAY = 0.15
"""A recall that puts the object further than this from where most do is false, in arena sides."""


def of_first_circuit(run: Run) -> bool:
    return run.settings["agent"] == "spiking" and "integrators" not in run.settings["circuit"]


def memories_of(run: Run, group: str, context: bool) -> dict[str, Any]:
    """The run's final or starting memory, as today's agent takes it. ``context`` is that agent's control."""
    old = run.arrays(group)
    if not of_first_circuit(run):
        return old
    tori, rooms = grid_modules(Grid(**run.settings["circuit"]["grid"])), range(run.world.rooms)
    shifts = module_shifts(len(rooms), tori) * context
    turns = np.stack([torus.phases(shifts[:, module]) for module, torus in enumerate(tori)], axis=1)
    new = {name: values for name, values in old.items() if name.startswith("room_vector/")}
    for name in run.world.objects:
        shelves = [_shelf(old, room_prefix(run.world, room) + name) for room in rooms]
        phases, vectors = zip(
            *(_pairs(run, tori, own, room) for room, own in enumerate(shelves)), strict=True
        )
        new[f"{name}/inherited_phase"] = np.vstack(
            [own + turn for own, turn in zip(phases, turns, strict=True)]
        )
        new[f"{name}/inherited_vector"] = np.vstack(vectors)
        place = run.layout().positions[0, run.world.object_names.index(name)]
        new[f"{name}/anchor"] = np.array(
            [_anchor(tori, *each, place) for each in zip(shelves, turns, strict=True)]
        )
    shelves = [_shelf(old, room_prefix(run.world, room) + "sensory") for room in rooms]
    return new | (_sensory(run, shelves, turns) if all(shelves) else {})


def _shelf(memories: dict[str, Any], name: str) -> dict[str, Any]:
    return {key.partition("/")[2]: values for key, values in memories.items() if key.startswith(f"{name}/")}


def _row_waves(run: Run) -> Floats:
    side = run.settings["circuit"]["conjunctive"]["grid_side"]
    return waves(square_lattice(np.arange(side) / side))


def _pairs(run: Run, tori: list[Torus], shelf: dict[str, Any], room: int) -> tuple[Floats, Floats]:
    """The grid phases of each place that recalls, of shape (places, modules, 2), and its vector."""
    settings, arena = run.settings["circuit"]["conjunctive"], run.arena
    reach = vector_reach(*arena.size.tolist())
    channels = square_lattice(np.linspace(-1, 1, settings["vector_side"])) * (
        reach if run.has("known") else arena.size
    )
    places = arena.lattice(tori[0].period / PLACES)
    phases = np.stack([torus.phases(places + grid_shift(room, arena)) for torus in tori], axis=1)
    cue = np.maximum((waves(phases) @ _row_waves(run).conj().T).real / 3 - 0.5, 0)
    cue = (cue / cue.sum(axis=2, keepdims=True).clip(1e-9)).reshape(len(places), -1)
    (pre, channel), post = np.divmod(shelf["pre"], len(channels)), shelf["post"] // len(channels)
    match = np.zeros((len(places), len(channels)))
    for own in np.unique(channel):
        at = channel == own
        weights = sparse.csr_array((shelf["weight"][at], (pre[at], post[at])), (cue.shape[1],) * 2)
        match[:, own] = (cue @ weights * cue).sum(axis=1)
    best = match.max(axis=1)
    if not (kept := best > LEAST_MATCH * np.quantile(best, 0.995)).any():
        return phases[:0], places[:0]
    # Its neighbours place a vector between the channels.
    near = np.linalg.norm(channels - channels[match.argmax(axis=1), None], axis=2) < 3 * reach / (
        settings["vector_side"] - 1
    )
    shares = (match * near)[kept] ** 2
    vectors = shares @ channels / shares.sum(axis=1, keepdims=True)
    objects = places[kept] + vectors
    sound = np.linalg.norm(objects - np.median(objects, axis=0), axis=1) < STRAY * reach
    return phases[kept][sound], vectors[sound]


def _anchor(tori: list[Torus], shelf: dict[str, Any], turn: Floats, place: Floats) -> Floats:
    """Version 0.1.0 had no anchors, and no object moved in it. One is made as if it had learned ``place``."""
    if "anchor" in shelf:
        count, (real, imaginary) = shelf["anchor"][0], shelf["anchor"][1:].reshape(2, 3, -1)
        codes = (real + 1j * imaginary).T
    else:
        count = ANCHOR_SPIKES * bool(len(shelf["pre"]))
        codes = waves(np.array([*(torus.phases(place) for torus in tori), np.zeros(2)])) * bool(count)
    codes = codes * waves(np.vstack([turn, np.zeros(2)]))
    return np.concatenate([[count], codes.real.T.ravel(), codes.imag.T.ravel()])


def _sensory(run: Run, shelves: list[dict[str, Any]], turns: Floats) -> dict[str, Any]:
    """Weights from grid channels become weights on each module's three waves."""
    rows, counts = _row_waves(run), np.array([shelf["encoded"] for shelf in shelves])
    weights = np.reshape([shelf["weight"] for shelf in shelves], (*turns.shape[:2], len(rows), -1))
    codes = np.einsum("rmpf,pk,rmk->krmf", weights, rows, waves(turns)) * 4 / len(rows)
    tuned = {f"sensory/w{n}": part.ravel() for n, part in enumerate([*codes.real, *codes.imag], 1)}
    return tuned | {"sensory/encoded": np.repeat(counts, turns.shape[1], axis=0).ravel()}
