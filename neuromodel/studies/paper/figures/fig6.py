"""Fig 6a-c."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuromodel._util.arrays import Floats, Ints
from neuromodel.studies.paper.figures import drawing
from neuromodel.studies.paper.optimal_replay import WORLDS, optimal_replays
from neuromodel.studies.paper.results import Results
from neuromodel.studies.rows import Row
from neuromodel.world.maze import Maze

TITLE = "Fig 6. Optimal replay"
CAPTION = (
    "Of all replays of four moves, the one (red) that most lowers the expected extra steps to the reward, "
    "summed over cells. Blue is that quantity before the replay. Dashed orange is what value backups ranked "
    "by gain and need replay instead. The two 'before' scores of 6a are the reference's once its double "
    "count of the trip is removed. The last rows test the beam search, which reaches long replays, against "
    "exhaustive search. References read: before → best replay; runner-up."
)
REFERENCE = {
    "a_track": ([(0, 9), (0, 8), (0, 7), (0, 6), (0, 5)], "512.46 → 83.83; 144.64"),
    "b_track": ([(0, 0), (0, 1), (0, 2), (0, 3), (0, 4)], "3.94 → 3.37; 3.56"),
    "a_maze": ([(0, 8), (1, 8), (2, 8), (3, 8), (3, 7)], "28673.07 → 5621.04; 6848.36"),
    "b_maze": ([(2, 0), (2, 1), (3, 1), (4, 1), (4, 2)], "49.99 → 47.85; 48.01"),
    "c1_barrier": ([(3, 6), (2, 6), (2, 5), (2, 4), (2, 3)], "1809.09 → 76.45; 220.93"),
    "c2_barrier": ([(3, 6), (2, 6), (1, 6), (1, 5), (0, 5)], "76.45 → 67.60; 67.99"),
    "c3_barrier": ([(3, 6), (4, 6), (5, 6), (5, 5), (5, 4)], "67.60 → 61.91; 62.58"),
}


def _world(case: str) -> Maze:
    return WORLDS[case.split("_")[1]]


def _label(results: Results, case: str) -> str:
    return f"6{case.replace('_', ', ')}: {'consolidate' if results[f'{case}/consolidates'] else 'write'}"


def _path(axis: Axes, cells: Ints | Floats, colour: str, style: str, shift: float) -> None:
    rows, columns = cells.T + shift
    axis.plot(columns, rows, style, color=colour, linewidth=2.5, marker="o", markevery=[0])


def simulate(seed: int) -> Results:
    """The seed draws only the mazes that test the beam search."""
    return optimal_replays(seed, worlds=50)


def plot(results: Results) -> Figure:
    figure = Figure((12, 9), layout="constrained")
    layout: Any = [["a_track"] * 3 + ["b_track"] * 3, ["a_maze"] * 3 + ["b_maze"] * 3]
    layout.append([f"c{turn}_barrier" for turn in (1, 1, 2, 2, 3, 3)])
    for case, axis in figure.subplot_mosaic(layout, height_ratios=[1, 4, 4]).items():
        world, before = _world(case), results[f"{case}/before"]
        image = axis.imshow(before.reshape(world.shape), cmap="Blues", vmin=0)
        figure.colorbar(image, ax=axis, shrink=0.8, aspect=6 if world.shape[0] == 1 else 20)
        drawing.maze(axis, world.blocked, world.reward, _label(results, case))
        _path(axis, world.graph.positions[results[f"{case}/path"]], drawing.RED, "-", 0)
        if f"{case}/gain_need" in results:
            _path(axis, world.graph.positions[results[f"{case}/gain_need"]], drawing.ORANGE, "--", 0.22)
    return figure


def table(results: Results) -> list[Row]:
    rows, matching = [], 0
    for case, (cells, reference) in REFERENCE.items():
        best, second = results[f"{case}/scores"][:2]
        scores = f"{np.nansum(results[f'{case}/before']):.2f} → {best:.2f}; {second:.2f}"
        path = [_world(case).state(cell) for cell in cells]
        matching += scores == reference and results[f"{case}/path"].tolist() == path
        rows.append(Row(f"{_label(results, case)}: best score", best, digits=2, reference=reference))
    same = sum(np.array_equal(results[f"{case}/path"], results[f"{case}/beam_path"]) for case in REFERENCE)
    before, exhaustive, beam = results["agreement"].T
    found, gained = np.isclose(beam, exhaustive), 100 * (before - beam) / (before - exhaustive)
    return [
        *rows,
        Row("Searches with the reference's path and its three scores", matching, target="≥ 7", digits=0),
        Row("Searches in which beam search finds the same path", same, target="≥ 7", digits=0),
        Row(
            "Random mazes, 10 moves: beam search finds the best score (%)",
            [found.sum(), len(found)],
            "proportion",
        ),
        Row("– its least share of the best possible gain (%)", gained.min()),
    ]
