"""Fig 5e, f."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from neuromodel.studies.paper.figures import drawing
from neuromodel.studies.paper.figures.rows import average, matched
from neuromodel.studies.paper.homing_maps import homing_errors
from neuromodel.studies.paper.results import Results, flattened
from neuromodel.studies.rows import Row

TITLE = "Fig 5e, f. Homing under path-integration noise"
CAPTION = (
    "Mean distance from home at the end of the escape, on a grid (top) and in the plane (bottom). The "
    "paper's control has neither memory nor replay, so it cannot say which of them helps. The middle map and"
    " the first rows of the table separate the two. The authors let the true borders confine a belief; rows "
    "marked 'unconfined' drop that, and their two other conventions for the discrete escape."
)
UNITS = {"discrete": (1, "steps"), "continuous": (100, "cm")}
PANELS = {
    "walk/integrator": "e. Path integration alone",
    "walk/no_replay": "Memory, no replay",
    "walk/replay": "e. Memory, 5 replays",
    "replays/q": "f. Q backups",
    "replays/memory": "f. Memory",
}

# The authors' code, at noise levels 2, 5 and 9 (and 0 for Fig 5f), by walk or by replays a bout.
WALK_REFERENCE = {
    "integrator": {4: (0.49, 1.00, 1.59), 20: (1.29, 1.99, 2.57), 40: (1.94, 2.87, 3.55)},
    "replay": {4: (0.40, 0.66, 1.15), 20: (0.42, 0.74, 1.21), 40: (0.41, 0.78, 1.52)},
}
REPLAY_REFERENCE: dict[str, dict[int, tuple[float, ...]]] = {
    "q": {
        0: (5.80, 6.72, 5.97, 5.75),
        1: (5.00, 5.98, 6.08, 5.17),
        5: (2.67, 2.73, 3.77, 4.73),
        9: (0.83, 1.42, 1.97, 2.65),
    },
    "memory": {
        0: (0, 0.43, 1.08, 1.82),
        1: (0, 0.72, 1.05, 1.88),
        5: (0, 0.50, 0.72, 1.33),
        9: (0, 0.40, 0.77, 1.12),
    },
}
# Each array's index, with the reference's mean, trials and standard error there.
CELL_REFERENCE: dict[str, dict[tuple[int, ...], tuple[float, int, float]]] = {
    "discrete/control/integrator": {
        (2,): (1.53, 600, 0.04),
        (5,): (2.30, 600, 0.06),
        (9,): (2.97, 600, 0.07),
    },
    "discrete/control/no_replay": {(2,): (0.47, 600, 0.03), (5,): (1.02, 600, 0.05), (9,): (1.46, 600, 0.07)},
    "discrete/control/replay": {(2,): (0.37, 300, 0.04), (5,): (0.92, 300, 0.07), (9,): (1.42, 300, 0.10)},
    "continuous/control/integrator": {(4,): (5.5, 20, 1.3), (9,): (25.8, 20, 4.1)},
    "continuous/control/no_replay": {(4,): (3.6, 30, 0.9), (9,): (21.1, 30, 3.2)},
    "continuous/control/replay": {(4,): (0.2, 10, 0.1), (9,): (2.1, 10, 0.7)},
    "continuous/replays/q": {(1, 4): (30, 10, 6), (5, 4): (11, 10, 6)},
    "continuous/replays/memory": {(1, 4): (1.5, 10, 0.7), (5, 4): (0.6, 10, 0.3)},
}
NAMES = {
    "integrator": "path integration alone",
    "no_replay": "memory, no replay",
    "replay": "memory, 5 replays",
    "q": "Q",
    "memory": "memory",
}


def simulate(seed: int, trials: int | None = None) -> Results:
    return flattened({domain: homing_errors(domain, seed, trials) for domain in UNITS})


def plot(results: Results) -> Figure:
    figure, axes = drawing.panels(2, 5, 5.8, width=13)
    for row, (domain, (scale, unit)) in zip(axes, UNITS.items(), strict=True):
        means = {key: scale * results[f"{domain}/{key}"].mean(-1) for key in PANELS}
        for axis, (key, title) in zip(row, PANELS.items(), strict=True):
            group = key.split("/")[0]
            top = max(values.max() for name, values in means.items() if name.startswith(group))
            levels = results[f"{domain}/walks"] if group == "walk" else np.arange(10)
            mesh = axis.pcolormesh(results[f"{domain}/noise"], levels, means[key], vmin=0, vmax=top)
            axis.set(xlabel="noise", ylabel="places walked" if group == "walk" else "replays a bout")
            axis.set_title(title, fontsize=10)
            if key in ("walk/replay", "replays/memory"):
                figure.colorbar(mesh, ax=axis, label=f"error ({unit})")
    return figure


def _memory_against_replay(results: Results) -> Iterator[Row]:
    for domain, (scale, unit) in UNITS.items():
        # Trials with the same number are independent across noise levels, so each row's mean is one sample.
        errors = {
            (group, agent): scale * results[f"{domain}/{group}/{agent}"][1:].mean(0)
            for group in ("control", "unconfined")
            for agent in ("integrator", "no_replay", "replay")
        }
        for label, worse, better in (
            ("memory", "integrator", "no_replay"),
            ("adding replay", "no_replay", "replay"),
        ):
            saved = errors["control", worse] - errors["control", better]
            yield average(f"{domain.title()}, all noise levels: {unit} saved by {label}", saved)
        for (group, agent), values in errors.items():
            note = ", unconfined" if group == "unconfined" else ""
            yield average(f"{domain.title()}, all noise levels{note}: {NAMES[agent]} ({unit})", values)


def _against_reference(results: Results) -> Iterator[Row]:
    noise, walks = results["discrete/noise"], results["discrete/walks"].tolist()
    for agent, by_walk in WALK_REFERENCE.items():
        for walk, means in by_walk.items():
            for level, mean in zip((2, 5, 9), means, strict=True):
                label = f"5e discrete, {NAMES[agent]}: walk {walk}, noise {noise[level]:.2f}"
                yield matched(
                    average(label, results[f"discrete/walk/{agent}"][walks.index(walk), level]), mean, 100
                )
    for agent, by_count in REPLAY_REFERENCE.items():
        for count, row in by_count.items():
            for level, mean in zip((0, 2, 5, 9), row, strict=True):
                label = f"5f discrete, {NAMES[agent]}: {count} replays, noise {noise[level]:.2f}"
                yield matched(average(label, results[f"discrete/replays/{agent}"][count, level]), mean, 60)
    for key, cells in CELL_REFERENCE.items():
        domain, _, agent = key.split("/")
        for index, reference in cells.items():
            bout = f"{index[0]} replays, " if len(index) == 2 else ""
            label = (
                f"{domain.title()}, {NAMES[agent]}: {bout}noise {results[f'{domain}/noise'][index[-1]]:.2f}"
            )
            yield matched(
                average(f"{label} ({UNITS[domain][1]})", UNITS[domain][0] * results[key][index]), *reference
            )


def table(results: Results) -> list[Row]:
    return [*_memory_against_replay(results), *_against_reference(results)]
