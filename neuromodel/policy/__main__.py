"""``python -m neuromodel.policy -o FOLDER``: train the policies again."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import track

from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.seeds import stream
from neuromodel.policy.network import Weights, save_weights
from neuromodel.policy.spiking.network import NAME as SPIKING
from neuromodel.policy.tasks import TASKS
from neuromodel.policy.wayfinding.network import NAME as WAYFINDING

NAMES = [*TASKS, SPIKING, WAYFINDING]


def main(
    folder: Annotated[Path, typer.Option("--output", "-o", help="Where to write NAME.npz.")],
    names: Annotated[list[str] | None, typer.Argument(help=f"Any of {', '.join(NAMES)}; else all.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    paper_sizes: Annotated[
        bool, typer.Option(help="Use the paper's much larger layers, in its own policies.")
    ] = False,
    force: Annotated[bool, typer.Option(help="Replace weights that exist.")] = False,
) -> None:
    """Train policies on random worlds and save their weights."""
    names = names or NAMES
    for name in names:
        if name not in NAMES:
            raise NeuromodelError(f"There is no policy called '{name}'. {suggest(name, NAMES)}")
        if (folder / f"{name}.npz").exists() and not force:
            raise NeuromodelError(f"{folder / name}.npz exists. Add --force to replace it.")
    for name in names:
        started = time.process_time()
        weights = _train(name, seed, paper_sizes)
        save_weights(folder / f"{name}.npz", weights)
        count = sum(array.size for array in weights.values())
        print(f"{folder / name}.npz: {count:,} weights, {time.process_time() - started:.0f} s of CPU time")


def _train(name: str, seed: int, paper_sizes: bool) -> Weights:
    from neuromodel.policy import training
    from neuromodel.policy.spiking import training as spiking_training
    from neuromodel.policy.wayfinding import training as wayfinding_training

    rng, progress = stream(seed, f"training {name}"), partial(track, description=name)
    if name == SPIKING:
        return spiking_training.train(rng, progress)
    if name == WAYFINDING:
        return wayfinding_training.train(rng, progress)
    task = TASKS[name]
    sized = replace(task, layers=task.paper_layers, learning_rate=1e-3) if paper_sizes else task
    return training.train(sized, rng, progress).weights


if __name__ == "__main__":
    try:
        typer.run(main)
    except NeuromodelError as error:
        raise SystemExit(str(error)) from None
