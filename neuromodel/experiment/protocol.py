"""Lays out an experiment from its settings and seed, before any agent exists."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from neuromodel._util.arrays import Floats
from neuromodel._util.errors import NeuromodelError
from neuromodel._util.spans import within
from neuromodel.experiment.knowledge import Past
from neuromodel.experiment.phases import Planning, Unfit, plan
from neuromodel.experiment.placement import DRAWS, layouts
from neuromodel.experiment.route import find_route
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.phases import Change, Follow
from neuromodel.settings.scaling import fitted
from neuromodel.world.arena import Arena
from neuromodel.world.layout import Layout
from neuromodel.world.scenery import Scenery
from neuromodel.world.trajectory import Trajectory
from neuromodel.world.trajectory_files import read_trajectory

SUSTAINED = 5.0
"""Seconds over which a path's speed is averaged, since the attractors catch up after a dash."""


@dataclass(frozen=True, eq=False)
class Protocol:
    experiment: Experiment
    """With the defaults that depend on the arena filled in."""
    route: Trajectory
    source: str
    """Where the route came from: "rat", "generated" or a file."""
    goal: Floats
    """Where the goal is first put."""
    layout: Layout
    """As it is at the start."""
    start: Floats
    room: int
    scenery: Scenery
    phases: list[Any]
    """The plan of each, as a ``PhasePlan`` of its kind."""
    planning: Planning
    """As it stands after the last phase."""
    past: Past | None

    @property
    def arena(self) -> Arena:
        return self.layout.arena

    @property
    def notes(self) -> list[str]:
        """What a user should know of the paths that were read."""
        paths = {self.source: self.route, **self.planning.files}
        notes = [f"{name}: {note}" for name, path in paths.items() for note in path.notes]
        top = self.experiment.circuit.sheets.design_speed
        for name, path in paths.items():
            if len(path.gaps):
                notes.append(f"{name}: the agent is carried across {len(path.gaps)} gap(s) in the tracking.")
            if (
                name != "generated"
                and self.experiment.agent == "spiking"
                and (speed := _top_speed(path)) > top
            ):
                notes.append(
                    f"{name}: the path keeps up {speed:.2f} m/s, but the attractors follow {top} m/s and "
                    "will fall "
                    "behind. Check its units, or raise 'circuit.sheets.design_speed'."
                )
        return notes


def lay_out(
    experiment: Experiment,
    route: Trajectory | None = None,
    followed: Mapping[str, Trajectory] = {},
    past: Past | None = None,
) -> Protocol:
    """What the seed places is drawn again until every phase can be carried out.

    ``route`` and ``followed`` stand in for the files that the settings name.
    """
    found = find_route(experiment, route)
    experiment = fitted(experiment, *found.arena.size.tolist())
    world, settings = experiment.world, experiment.phases
    files = {phase.file for phase in settings if isinstance(phase, Follow) and phase.file}
    paths = {file: followed.get(file) or read_trajectory(Path(file)) for file in sorted(files)}
    drawn = (
        not world.goal
        or any(isinstance(wall, float) for wall in world.walls)
        or (world.rooms > 1 and not world.doors)
        or isinstance(world.standing, int)
        or any(isinstance(phase, Change) and not phase.to for phase in settings)
    )
    scenery = Scenery.draw(experiment.seed, found.arena, world.rooms, experiment.senses.features or 0)
    if past and past.scenery.shape == scenery.centres.shape:
        scenery = replace(scenery, centres=past.scenery)
    draws = islice(layouts(world, found.arena, experiment.seed, past), DRAWS if drawn else 1)
    for draw, (home, first) in enumerate(draws):
        try:
            planning = Planning(experiment, found, paths, home, first, draw, past)
            start, room = planning.position, planning.room
            phases = [plan(phase, planning) for phase in settings]
        except Unfit as fault:
            last = fault
            continue
        return Protocol(
            experiment,
            found.path,
            found.source,
            home.goal,
            first,
            start,
            room,
            scenery,
            phases,
            planning,
            past,
        )
    raise NeuromodelError(f"With the goal at {world.goal or 'any of the places tried'}, {last}")


def _top_speed(path: Trajectory) -> float:
    times = np.arange(0, path.times[-1], 0.1)
    steps = np.linalg.norm(np.diff(path.at(times), axis=0), axis=1) * ~within(times[1:], path.gaps)
    window = min(round(SUSTAINED / 0.1), len(steps))
    return float(np.convolve(steps, np.ones(window), "valid").max() / (0.1 * window)) if window else 0.0
