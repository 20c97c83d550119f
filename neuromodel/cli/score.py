"""``neuromodel score``."""

import json
from pathlib import Path
from typing import Annotated

import typer

import neuromodel
from neuromodel.cli.options import Assignments, Json, assigned
from neuromodel.cli.sweep import Folder, Scheduler, WorkerCount


def score(
    output: Folder,
    assignments: Assignments = None,
    recordings: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FOLDER", help="Score another model's recordings. Repeat for each of its seeds."
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Seeds for the circuit.")] = 3,
    rival_seeds: Annotated[int, typer.Option(metavar="N", help="Seeds for each rival; 0 for none.")] = 2,
    scheduler: Scheduler = None,
    workers: WorkerCount = None,
    as_json: Json = False,
) -> None:
    """Score the theory and its rivals against what is known of replay in animals."""
    card = neuromodel.run_score(
        output,
        settings=assigned(assignments),
        recordings=recordings or (),
        seeds=seeds,
        rival_seeds=rival_seeds,
        scheduler=scheduler,
        workers=workers,
    )
    text = f"{card.model}: {card.headline()}.\nOpen {card.report} in a browser."
    print(json.dumps(card.summary()) if as_json else text)
