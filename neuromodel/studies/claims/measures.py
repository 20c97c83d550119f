"""What each claim comes to, seed by seed. A measure that needs cells is left out for the abstract agent."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuromodel._util.arrays import Floats
from neuromodel.io.runs.run import Run
from neuromodel.measures.co_replay import CONJUNCTIVE_LAG, WINDOW, decode_replays, grid_position
from neuromodel.measures.fields import mean_by_cell
from neuromodel.measures.inference import share
from neuromodel.measures.intervals import Estimate, bootstrap
from neuromodel.measures.moved_fields import moved_fields
from neuromodel.measures.probes import score_probes
from neuromodel.measures.rate_maps import within
from neuromodel.measures.recall import recalls
from neuromodel.measures.remapping import remapping
from neuromodel.studies.circuit.protocols import SEEDS
from neuromodel.studies.circuit.table import NOTHING_RECALLED, Row
from neuromodel.studies.claims.protocols import LARGE_SIDE, LOST, PLANNERS, REPLAYS, STORED, Claims
from neuromodel.studies.paper.remapping import conjunctive_remapping

FAILED_DETOUR, GOOD_DETOUR = 3.0, 1.5
"""The path length, over the shortest, that a failed probe counts as; and the mean that replay must reach."""
Seeds = Sequence[Claims]


@dataclass(frozen=True, eq=False)
class Measure:
    row: Row
    samples: Floats
    """One value a seed."""
    label: str = ""
    """Its name in the claim's plot, if it is drawn."""


def _measure(
    name: str,
    samples: ArrayLike,
    target: str = "",
    label: str = "",
    statistic: Callable[..., Any] = np.mean,
    digits: int = 1,
) -> Measure:
    return Measure(Row(name, bootstrap(samples, statistic), target, digits), np.array(samples, float), label)


def _ten(seeds: Seeds) -> Seeds:
    """The seeds that run every protocol."""
    return seeds[: len(SEEDS)]


def _percent(seeds: Seeds, name: str, score: str = "success") -> Floats:
    return np.array([100 * getattr(score_probes(seed[name]), score).mean() for seed in seeds])


def _control(name: str, main: Floats, control: Floats, required: bool = True) -> Iterator[Measure]:
    yield _measure(f"– {name}", control, label=name)
    if required:
        yield _measure(f"– points lost with {name}", main - control, "≥ 30")


def detour(seeds: Seeds) -> Iterator[Measure]:
    main = _percent(seeds := _ten(seeds), "detour")
    yield _measure("Probes from behind a wall that succeed (%)", main, "≥ 85", "intact")
    yield from _control("wall cells silent", main, _percent(seeds, "detour-wall_cells"))
    yield from _control("no replay", main, _percent(seeds, "detour-replay"))
    yield from _control("only the goal replayed", main, _percent(seeds, "detour-wall_replay"), False)
    foraging = _percent(seeds, "detour-foraging")
    yield _measure(
        "With the objects found by foraging, and replayed remotely (%)", foraging, label="foraging"
    )
    paths = [(scores := score_probes(seed["detour"])).detour[scores.success].mean() for seed in seeds]
    yield _measure("Path over the shortest, in probes that succeed", paths, digits=2)
    if seeds[0].spiking:
        runs = [seed["detour"] for seed in seeds]
        errors = [[_errors(run, "probe", name) for name in run.world.objects] for run in runs]
        yield _measure("Recall of the five vectors at the start (cm)", errors, statistic=np.median)


def latent(seeds: Seeds) -> Iterator[Measure]:
    main, control = (
        np.array([100.0 * score_probes(seed[name]).success for seed in seeds])
        for name in ("latent", "latent-latent")
    )
    for name, first, target, label in (
        ("Worlds whose first probe succeeds (%)", main[:, 0], "≥ 85", "intact"),
        ("– no encoding before the reward", control[:, 0], "", "no encoding before the reward"),
    ):
        found = share(int(np.count_nonzero(first)), len(first))
        yield Measure(Row(name, Estimate(*(100 * x for x in vars(found).values())), target), first, label)
    yield _measure("– points lost", main[:, 0] - control[:, 0], "≥ 30")
    yield _measure("All five probes (%)", main)


def homing(seeds: Seeds) -> Iterator[Measure]:
    errors = {
        name: np.array([100 * score_probes(seed[f"homing{name}"]).error[0] for seed in seeds])
        for name in ("", "-plasticity", "-replay")
    }
    yield _measure("Distance from home where the escape ends (cm)", errors[""], label="replay")
    for name, label, target in (
        ("-plasticity", "path integration alone", "≥ 20"),
        ("-replay", "memory without replay", ""),
    ):
        yield _measure(f"– {label} (cm)", errors[name], target, label)
        pairs = np.column_stack([errors[""], errors[name]])
        yield _measure(f"– with replay, over {label}", pairs, "≤ 0.333", statistic=_ratio, digits=2)


def _ratio(pairs: Floats, axis: int) -> Floats:
    return pairs[..., ::2].mean(axis) / pairs[..., 1::2].mean(axis)


def moved_landmark(seeds: Seeds) -> Iterator[Measure]:
    main = _percent(seeds := _ten(seeds), "moved-landmark")
    yield _measure("Probes that go to the new position (%)", main, "≥ 85", "intact")
    yield from _control("no replay", main, _percent(seeds, "moved-landmark-replay"))
    yield from _control("no forgetting", main, _percent(seeds, "moved-landmark-forgetting"), False)
    if seeds[0].spiking:
        yield from moved_cells(seeds)


def moved_cells(seeds: Seeds) -> Iterator[Measure]:
    rows, rng = [], np.random.default_rng(0)
    for seed in seeds:
        moved, unreplayed = moved_fields(seed["moved-landmark"]), moved_fields(seed["moved-landmark-replay"])
        assert moved
        assert unreplayed
        centres, (old, new) = moved.after.centres[moved.gained], moved.vectors
        own = moved.spikes.population.cells["channel_vector"][moved.gained]
        replayed, vectors = moved.replayed[moved.gained], moved.new - centres
        pairs = [(centres, replayed), (vectors, own), (new, old)]
        rows.append(
            [
                *(_apart(a, b) for a, true in pairs for b in (true, rng.permutation(true))),
                moved.gained.sum(),
                unreplayed.gained.sum(),
                len(old),
                100 * moved.kept.mean(),
            ]
        )
    names = (
        ("New field to the cell's decoded replay spikes (cm)", "≤ 10"),
        ("– to another cell's (cm)", ""),
        ("New field to the vector that the cell has always had (cm)", "≤ 10"),
        ("– to another cell's vector (cm)", ""),
        ("Change of field-to-landmark vector, in cells with both fields (cm)", ""),
        ("– between different cells (cm)", ""),
        ("Cells with a new field", ""),
        ("– with no replay", ""),
        ("Cells with an old field and a new one", ""),
        ("Old fields that remain (%)", ""),
    )
    for (name, target), column in zip(names, np.transpose(rows), strict=True):
        digits = int(name.endswith(")"))
        yield _measure(name, column[~np.isnan(column)], target, statistic=np.median, digits=digits)


def _apart(first: Floats, second: Floats) -> float:
    """The median distance in centimetres. One that is missing counts as infinite."""
    distances = np.nan_to_num(np.linalg.norm(first - second, axis=1), nan=np.inf)
    return 100 * float(np.median(distances)) if len(distances) else np.nan


def rooms(seeds: Seeds) -> Iterator[Measure]:
    main = _percent(seeds := _ten(seeds), "rooms", "right_door")
    yield _measure("Probes that take the right door first (%)", main, "≥ 85", "intact")
    yield from _control("no between-room replay", main, _percent(seeds, "rooms-room_replay", "right_door"))
    yield from _control(
        "one memory for all rooms", main, _percent(seeds, "rooms-context", "right_door"), False
    )
    yield _measure("Probes that go on to reach the goal (%)", _percent(seeds, "rooms"))


def path_lengths(run: Run) -> Floats:
    """The probes' mean length over the shortest, after each number of replays of a new wall."""
    scores = score_probes(run)
    lengths = np.where(scores.reached, np.minimum(scores.detour, FAILED_DETOUR), FAILED_DETOUR)
    return lengths.reshape(len(REPLAYS), -1).mean(axis=1)


def learning_curves(seeds: Seeds, planner: str) -> Floats:
    """``path_lengths`` for each seed that runs this planner."""
    name = f"new-wall-{planner}"
    return np.array([path_lengths(seed[name]) for seed in seeds if name in seed.protocols()])


def new_wall(seeds: Seeds) -> Iterator[Measure]:
    needed, lengths = {}, {}
    for planner in PLANNERS:
        curves = learning_curves(seeds, planner)
        good = np.pad(curves <= GOOD_DETOUR, ((0, 0), (0, 1)), constant_values=True)
        needed[planner] = np.array([*REPLAYS, 2 * REPLAYS[-1]])[good.argmax(axis=1)]
        lengths[planner] = curves[:, 1:].mean(axis=1)
    best, *others = PLANNERS
    yield _measure(
        f"Replays of each end to reach {GOOD_DETOUR} times the shortest path: {best}", needed[best]
    )
    for planner in others:
        yield _measure(f"– {planner}", needed[planner])
        saved = needed[planner] - needed[best][: len(needed[planner])]
        yield _measure(f"– replays saved over {planner}", saved, "> 0" * (planner == "random"))
    for planner in PLANNERS:
        yield _measure(
            f"Path over the shortest, after 1 to 16 replays: {planner}", lengths[planner], digits=2
        )


def remapped(seeds: Seeds) -> Iterator[Measure]:
    if not seeds[0].spiking:
        found = [conjunctive_remapping(seed.seed, 20) for seed in _ten(seeds)]
        every, shuffled = ([one[key].mean() for one in found] for key in ("r", "r_shuffled"))
    else:
        cells = [remapping(seed["two-rooms"]) for seed in _ten(seeds)]
        every, shuffled = [one.r_all for one in cells], [one.r_shuffled for one in cells]
    yield _measure("r of grid rates at place peaks, between rooms", every, label="all grid cells", digits=2)
    yield _measure("– shuffled pairs", shuffled, label="shuffled pairs", digits=2)
    yield _measure("– the difference", np.subtract(every, shuffled), "> 0", digits=2)
    if seeds[0].spiking:
        yield _measure(
            "– for a cell's own module", [one.r_own for one in cells], label="own module", digits=2
        )
        yield _measure("Distance between a cell's two fields (cm)", [100 * one.shift for one in cells])
        yield _measure("Place cells with a field in both rooms", [one.cells for one in cells], digits=0)


def remote(seeds: Seeds) -> Iterator[Measure]:
    if not seeds[0].spiking:
        return
    runs, unlearned = ([seed[name] for seed in _ten(seeds)] for name in ("remote", "remote-plasticity"))
    name = "Decoded start of a remote replay to the object (cm)"
    yield _measure(name, [_start_error(run) for run in runs], "≤ 10", "intact")
    yield _measure("– plasticity off (cm)", [_start_error(run) for run in unlearned], label="plasticity off")
    apart = [100 * np.median(decode_replays(run, run.epochs("replay")).disagreement) for run in runs]
    yield _measure("Grid against vector decode during it (cm)", apart, "≤ 8")
    errors, rates = zip(*map(_place_replay, runs), strict=True)
    yield _measure("A place cell's replay spike to its field (cm)", errors, "≤ 10")
    yield _measure("Place-cell spikes in a second of replay", rates, digits=0)
    yield _measure("– plasticity off", [_place_replay(run)[1] for run in unlearned], digits=0)


def _start_error(run: Run) -> float:
    return _apart(grid_position(run, run.epochs("replay")[:, 0] - WINDOW / 2, WINDOW), run.goal)


def _place_replay(run: Run) -> tuple[float, float]:
    """A field is the mean place of a cell's spikes while walking. Without one, it is infinitely far off."""
    spikes, events = run.spikes("place"), run.epochs("replay")
    walking, replaying = within(spikes.times, run.epochs("explore")), within(spikes.times, events)
    centres = mean_by_cell(spikes.rows[walking], run.behaviour.at(spikes.times[walking]), spikes.cell_count)
    imagined = run.imagined.at(spikes.times[replaying] - CONJUNCTIVE_LAG)
    return _apart(centres[spikes.rows[replaying]], imagined), replaying.sum() / np.diff(events).sum()


def _errors(run: Run, label: str, name: str = "goal") -> Floats:
    """Recall errors in centimetres. Recalling nothing counts as two sides of the arena."""
    return 100 * np.minimum(
        recalls(run, run.epochs(label), name).errors, NOTHING_RECALLED * run.arena.size.max()
    )


def capacity(seeds: Seeds) -> Iterator[Measure]:
    if not seeds[0].spiking:
        return
    runs = [seed["capacity"] for seed in _ten(seeds)]
    errors = np.array([[_errors(run, "survey", name) for name in run.world.objects] for run in runs])
    errors = errors.reshape(len(runs), STORED[-1], len(STORED), -1)
    for survey, count in enumerate(STORED):
        medians = np.median(errors[:, :count, survey], axis=(1, 2))
        yield _measure(f"Recall error, with {count} stored (cm)", medians, label=f"{count} stored")
    first = np.median(errors[:, 0], axis=2)
    yield _measure(
        "Change in the first object's, after seven more (cm)", first[:, -1] - first[:, 0], "-1 to 1"
    )


def cell_loss(seeds: Seeds) -> Iterator[Measure]:
    if not seeds[0].spiking:
        return
    errors = np.array([_errors(seed["cell-loss"], "survey").reshape(len(LOST), -1) for seed in _ten(seeds)])
    for lost, found in zip(LOST, errors.swapaxes(0, 1), strict=True):
        name = f"Places recalled within 15 cm, with {lost:.0%} of the cells lost (%)"
        yield _measure(name, 100 * (found <= 15).mean(axis=1), label=f"{lost:.0%} lost")


def large(seeds: Seeds) -> Iterator[Measure]:
    if not seeds[0].spiking:
        return
    for name, run, target, label in (
        (f"Median recall error at {LARGE_SIDE:g} m (% of the side)", "large", "≤ 7", "default, 1.2 m grid"),
        ("– with the 40 cm grid of a small arena", "large-fine", "", "40 cm grid"),
    ):
        errors = [np.median(_errors(seed[run], "survey")) / LARGE_SIDE for seed in _ten(seeds)]
        yield _measure(name, errors, target, label)
