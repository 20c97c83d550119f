"""The circuit's properties over seeds, each against its target."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from neuromodel.measures.co_replay import decode_replays
from neuromodel.measures.fields import FIELD_RATE
from neuromodel.measures.firing import active_sample, firing
from neuromodel.measures.intervals import Estimate, bootstrap
from neuromodel.measures.probes import score_probes
from neuromodel.measures.recall import recalls
from neuromodel.studies.circuit import attractors, memories
from neuromodel.studies.circuit.protocols import (
    CONTROLS,
    DASH,
    RAT_BOX_FITS,
    REPLAY_SPEEDS,
    WALKING_SPEEDS,
    Trials,
)

NOTHING_RECALLED = 2.0
"""The error, in metres, that stands for no recall at all where a figure needs a finite value."""

percentile_90 = partial(np.percentile, q=90)


@dataclass(frozen=True)
class Row:
    name: str
    estimate: Estimate
    target: str = ""
    """Such as "≥ 1", "≤ 3", "> 0" or "95 to 105". Empty for a figure that is only reported."""
    digits: int = 1

    @property
    def met(self) -> bool | None:
        value = self.estimate.value
        match self.target.split():
            case [low, "to", high]:
                return float(low) <= value <= float(high)
            case [sign, bound]:
                return {"≥": value >= float(bound), "≤": value <= float(bound), ">": value > float(bound)}[
                    sign
                ]
        return None

    def __str__(self) -> str:
        return format(self.estimate, f".{self.digits}f") + (" **missed**" if self.met is False else "")


def properties(seeds: Sequence[Trials]) -> list[Row]:
    return [
        row
        for section in (
            _grids,
            _integration,
            _speeds,
            _memory,
            _consolidation,
            _landmarks,
            _behaviour,
            _firing,
        )
        for row in section(seeds)
    ]


def markdown(columns: dict[str, list[Row]]) -> str:
    """One column of figures for each named condition."""
    lines = [f"| Property | Target | {' | '.join(columns)} |", "|---" * (2 + len(columns)) + "|"]
    for rows in zip(*columns.values(), strict=True):
        lines.append(f"| {rows[0].name} | {rows[0].target} | {' | '.join(map(str, rows))} |")
    return "\n".join(lines) + "\n"


def _cm(errors: Any, statistic: Callable[..., Any] = np.median) -> Estimate:
    """A statistic of errors pooled over seeds (rows), in centimetres."""
    return bootstrap(100 * np.nan_to_num(errors, nan=NOTHING_RECALLED, posinf=NOTHING_RECALLED), statistic)


def _worst(values: Any, ideal: float, statistic: Callable[..., Any] = np.mean) -> Estimate:
    """The estimate, among the columns of (seeds, columns, ...), that is farthest from the ideal."""
    estimates = [bootstrap(column, statistic) for column in np.swapaxes(values, 0, 1)]
    return max(estimates, key=lambda estimate: abs(estimate.value - ideal))


def _grids(seeds: Sequence[Trials]) -> Iterator[Row]:
    for module, spacing in enumerate(seeds[0].spacings):
        name = "forage" if spacing < RAT_BOX_FITS else f"wide-{module}"
        scores, spacings = zip(
            *(attractors.opexebo_scores(seed[name], module) for seed in seeds), strict=True
        )
        label = f"{100 * spacing:.0f} cm module"
        yield Row(f"Gridness, {label}", bootstrap(scores, np.median), "≥ 1", 2)
        yield Row(
            f"Spacing, {label} (% of setting)", bootstrap(100 * np.array(spacings), np.median), "95 to 105"
        )


def _integration(seeds: Sequence[Trials]) -> Iterator[Row]:
    position, modules, vector = zip(
        *(attractors.integration_errors(s["integration"]) for s in seeds), strict=True
    )
    yield Row("Path integration over 60 s, grid (cm)", _cm(position), "≤ 3")
    yield Row("– the worst module alone (cm)", _worst(100 * np.array(modules), 0, np.median), "≤ 3")
    yield Row("– vector (cm)", _cm(vector), "≤ 10")
    late = {
        name: np.array([np.array_split(attractors.integration_errors(seed[name])[2], 2)[1] for seed in seeds])
        for name in ("drift", "drift-no-recurrence")
    }
    yield Row("Vector error in the second minute of noisy self-motion (cm)", _cm(late["drift"]))
    yield Row("– recurrence off (cm)", _cm(late["drift-no-recurrence"]))
    gain = np.nanmedian(late["drift-no-recurrence"], axis=1) - np.nanmedian(late["drift"], axis=1)
    yield Row("– what memory corrects, seed by seed (cm)", _cm(gain, np.mean), "> 0")
    held, drift = zip(*(attractors.holding(seed["hold"]) for seed in seeds), strict=True)
    shuffled = [attractors.holding(seed["hold-shuffled"])[0] for seed in seeds]
    yield Row("Bump coherence after 10 s with no cue, worst sheet", _worst(held, 1), "≥ 0.7", 2)
    yield Row("– drift (cm)", _worst(100 * np.array(drift), 0, np.median), "≤ 3")
    yield Row("– coherence with shuffled weights", _worst(shuffled, 0), "≤ 0.2", 2)


def _speeds(seeds: Sequence[Trials]) -> Iterator[Row]:
    for label, speeds, gains in (
        ("behaving", WALKING_SPEEDS, attractors.walking_gains),
        ("in replay", REPLAY_SPEEDS, attractors.replay_gains),
    ):
        percent = 100 * np.array([gains(seed["speeds"]).ravel() for seed in seeds])
        name = f"Bump speed {label}, worst sheet and speed of {speeds[0]:g}–{speeds[-1]:g} m/s (% of command)"
        yield Row(name, _worst(percent, 100), "95 to 105")
    dashed = 100 * np.array([attractors.dash_errors(seed["speeds"]) for seed in seeds])
    yield Row(f"Error after a dash at {DASH} m/s, worst sheet (cm)", _worst(dashed, 0, np.median), "≤ 5")
    returned = 100 * np.array([attractors.return_errors(seed["speeds"]) for seed in seeds])
    yield Row("Return after a replay with no cue, worst sheet (cm)", _worst(returned, 0, np.median), "≤ 5")


def _recall(seeds: Sequence[Trials], name: str, label: str) -> list[Any]:
    return [recalls(run := seed[name], run.epochs(label)).errors for seed in seeds]


def _memory(seeds: Sequence[Trials]) -> Iterator[Row]:
    for label, name, target in (
        ("Co-replay", "shortcut", "≤ 8"),
        ("– scrambled", "shortcut-scramble", "> 8"),
    ):
        apart = [
            np.median(decode_replays(run := seed[name], run.epochs("replay")).disagreement) for seed in seeds
        ]
        yield Row(f"{label}: grid against vector decode (cm)", _cm(apart), target)
    errors = _recall(seeds, "shortcut", "probe")
    yield Row("Recall within 200 ms at probe starts, median (cm)", _cm(errors), "≤ 7")
    yield Row("– 90th percentile (cm)", _cm(errors, percentile_90), "≤ 15")
    lesioned = np.array(_recall(seeds, "shortcut", "survey")).reshape(len(seeds), len(seeds[0].spacings), -1)
    worst = _worst(100 * np.minimum(lesioned, NOTHING_RECALLED), 0, np.median)
    yield Row("Recall with one module silent, the worst to lose (cm)", worst, "≤ 7")
    stored, other = np.transpose([np.mean(memories.completion(seed["shortcut"]), axis=1) for seed in seeds])
    cut = [np.mean(memories.completion(seed["shortcut-recurrence"])[0]) for seed in seeds]
    yield Row("– its stored cells that fire (%)", bootstrap(100 * stored), "≥ 50")
    yield Row("– its other cells that fire (%)", bootstrap(100 * other), "≤ 1", 2)
    yield Row("– its stored cells that fire, recurrence off (%)", bootstrap(100 * np.array(cut)), "≤ 1")


def _consolidation(seeds: Sequence[Trials]) -> Iterator[Row]:
    for label, suffix in (("", ""), (", noisy self-motion", "-noisy")):
        means = []
        for seed in seeds:
            found = [
                recalls(run := seed[f"passes-{count}{suffix}"], run.epochs("survey")) for count in (1, 10)
            ]
            errors = np.array([recall.errors for recall in found])
            recalled = np.isfinite(errors)
            # Recalling nothing is counted as recalling the zero vector.
            errors = np.where(recalled, errors, np.linalg.norm(found[0].true, axis=1))
            means.append([*errors.mean(axis=1), -np.diff(errors[:, recalled.all(axis=0)], axis=0).mean()])
        once, often, precision = np.transpose(means)
        yield Row(f"Consolidation{label}: mean recall error after 1 replay (cm)", _cm(once, np.mean))
        yield Row("– after 10 (cm)", _cm(often, np.mean))
        yield Row("– the fall, seed by seed (cm)", _cm(once - often, np.mean), "> 0")
        yield Row("– the fall at places where both recalled something (cm)", _cm(precision, np.mean))


def _landmarks(seeds: Sequence[Trials]) -> Iterator[Row]:
    for label, name, target in (
        ("", "landmarks", "> 5"),
        (", plasticity off", "landmarks-no-plasticity", "-2 to 2"),
    ):
        rates = [rate for seed in seeds if len((rate := memories.landmark_rates(seed[name])).replayed)]
        here, twin = np.transpose([(rate.replayed.mean(), rate.matched.mean()) for rate in rates])
        yield Row(f"Cells that first fired in replay{label}: later rate there (Hz)", bootstrap(here))
        yield Row("– at matched unreplayed places (Hz)", bootstrap(twin))
        yield Row("– the difference (Hz)", bootstrap(here - twin), target)
        shares = [(np.mean(rate.replayed > FIELD_RATE), np.mean(rate.matched > FIELD_RATE)) for rate in rates]
        here, twin = 100 * np.transpose(shares)
        yield Row(f"– cells above {FIELD_RATE:g} Hz there (%)", bootstrap(here))
        yield Row(f"– cells above {FIELD_RATE:g} Hz at the matched places (%)", bootstrap(twin))


def _behaviour(seeds: Sequence[Trials]) -> Iterator[Row]:
    def success(name: str) -> Estimate:
        return bootstrap([100 * score_probes(seed[name]).success for seed in seeds])

    yield Row("`shortcut` probes that succeed (%)", success("shortcut"), "≥ 90")
    for name, value in CONTROLS.items():
        yield Row(f"– with `controls.{name} = {str(value).lower()}`", success(f"shortcut-{name}"), "≤ 25")


def _firing(seeds: Sequence[Trials]) -> Iterator[Row]:
    runs = [seed["forage"] for seed in seeds]
    for name in (
        *runs[0].names("grid")[:1],
        *runs[0].names("grid")[-1:],
        "goal_vector",
        "goal_conjunctive",
        "place",
    ):
        found = []
        for run in runs:
            spikes, epochs = run.spikes(name), run.epochs("explore")
            found.append(firing(run, spikes, epochs, *active_sample(run, spikes, epochs)))
        yield Row(f"`{name}` while foraging: mean rate (Hz)", bootstrap([f.mean_rate for f in found]))
        yield Row("– peak rate (Hz)", bootstrap([f.peak_rate for f in found]), digits=0)
        yield Row("– irregularity (CV2)", bootstrap([f.irregularity for f in found]), digits=2)
        yield Row("– field diameter (cm)", bootstrap([100 * f.field_diameter for f in found]), digits=0)
