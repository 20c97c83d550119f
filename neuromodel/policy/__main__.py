"""``python -m neuromodel.policy -o FOLDER``: train the policies again."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import track

from neuromodel.errors import NeuromodelError
from neuromodel.policy.network import save_weights
from neuromodel.policy.tasks import TASKS, task_named
from neuromodel.seeds import stream


def main(
    folder: Annotated[Path, typer.Option("--output", "-o", help="Where to write NAME.npz.")],
    names: Annotated[list[str] | None, typer.Argument(help=f"Any of {', '.join(TASKS)}; else all.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    paper_sizes: Annotated[bool, typer.Option(help="Use the paper's much larger layers.")] = False,
    force: Annotated[bool, typer.Option(help="Replace weights that exist.")] = False,
) -> None:
    """Train policies on random worlds and save their weights."""
    tasks = {name: task_named(name) for name in names or TASKS}
    for name in tasks:
        if (folder / f"{name}.npz").exists() and not force:
            raise NeuromodelError(f"{folder / name}.npz exists. Add --force to replace it.")
    from neuromodel.policy.training import train

    for name, task in tasks.items():
        started = time.process_time()
        sized = replace(task, layers=task.paper_layers, learning_rate=1e-3) if paper_sizes else task
        policy = train(sized, stream(seed, f"training {name}"), partial(track, description=name))
        save_weights(folder / f"{name}.npz", policy.weights)
        count = sum(array.size for array in policy.weights.values())
        print(f"{folder / name}.npz: {count:,} weights, {time.process_time() - started:.0f} s of CPU time")


if __name__ == "__main__":
    try:
        typer.run(main)
    except NeuromodelError as error:
        raise SystemExit(str(error)) from None
