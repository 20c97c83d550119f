"""The runs that one seed contributes to the table. Each changes the protocol, and leaves the circuit
alone."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from rich.progress import track

from neuromodel._util.files import writing
from neuromodel._util.progress import silent
from neuromodel.experiment.scene import lay_out
from neuromodel.io.runs.run import Run
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.loading import load_experiment
from neuromodel.settings.scaling import grid_spacing
from neuromodel.simulation import simulate

SEEDS = range(100, 110)
WALKING_SPEEDS = (0.05, 0.1, 0.2, 0.4, 0.7)
DASH = 1.5
REPLAY_SPEEDS = (2.0, 3.5, 5.0, 6.0, 7.0)
REPLAYS_PER_SPEED = 6
RAT_BOX_FITS = 0.6
"""Modules of a wider spacing, in metres, are scored in a box three spacings wide."""
CONTROLS = {"replay": False, "plasticity": False, "recurrence": False, "scramble": True}
NOISY = {"senses.motion_noise": 0.05}

FIND_GOAL = {"kind": "explore", "until_goal": True}
# The goal is at the start, and sensed only there.
NO_CUES = {"controls.position_cue": False, "record.sheet_cells": 16_384}
TAKE_IN_GOAL = {"kind": "rest", "time": 1.0}
BLIND = {"hide_objects": True}


@dataclass(frozen=True)
class Trials:
    """One seed's runs, by name. Each is simulated when it is first asked for, and then kept in ``folder``."""

    folder: Path
    seed: int
    settings: Mapping[str, Any]

    def __getitem__(self, name: str) -> Run:
        path = self.folder / f"{name}-{self.seed}.h5"
        return Run(path) if path.exists() else simulate(self.protocols()[name](), path, progress=silent)

    @cached_property
    def spacings(self) -> list[float]:
        grid = self._experiment([FIND_GOAL]).circuit.grid
        return [(grid.spacing or grid_spacing(1)) * grid.ratio**module for module in range(grid.modules)]

    def protocols(self) -> dict[str, Callable[[], Experiment]]:
        def of(phases: Sequence[Any], settings: Mapping[str, Any] = {}) -> Callable[[], Experiment]:
            return lambda: self._experiment(phases, settings)

        def from_goal(phases: Sequence[Any], settings: Mapping[str, Any]) -> Callable[[], Experiment]:
            return lambda: self._from_goal(phases, settings)

        shortcut = [FIND_GOAL, {"kind": "replay"}, {"kind": "probe"}]
        walk = [{"kind": "explore", **BLIND}]
        lesions = [
            {"kind": "survey", "spacing": 0.33, "silence": [f"grid_{module}"], **BLIND}
            for module in range(len(self.spacings))
        ]
        landmarks = [FIND_GOAL, {"kind": "replay", "count": 3}, {"kind": "explore", "time": 120}]
        landmarks[-1] = landmarks[-1] | {"silence": ["goal_vector"]}
        alone = {"controls.plasticity": False}
        found = {
            "shortcut": of([*shortcut, *lesions]),
            "forage": of([{"kind": "explore"}], {"world.path": "rat", "record.sheet_cells": 60}),
            "integration": from_goal(walk, {"duration": 60, "world.path": "rat", **alone}),
            "drift": from_goal(walk, {"duration": 120, **NOISY, "controls.position_cue": True}),
            "drift-no-recurrence": from_goal(
                walk, {"duration": 120, **NOISY, "controls.position_cue": True, "controls.recurrence": False}
            ),
            "speeds": self._speeds,
            "hold": from_goal([{"kind": "rest", "time": 10, **BLIND}], {}),
            "hold-shuffled": from_goal(
                [{"kind": "rest", "time": 1, **BLIND}], {"circuit.sheets.synapses": "shuffled"}
            ),
            "landmarks": of(landmarks, self._early_goal),
            "landmarks-no-plasticity": of(landmarks, self._early_goal | alone),
        }
        for name, value in CONTROLS.items():
            found[f"shortcut-{name}"] = of(
                shortcut + lesions * (name == "recurrence"), {f"controls.{name}": value}
            )
        for module, spacing in enumerate(self.spacings):
            if spacing >= RAT_BOX_FITS:
                box = {"world.size": [3 * spacing] * 2, "world.speed": 0.45, "duration": round(220 * spacing)}
                found[f"wide-{module}"] = of(
                    walk, box | {"record.sheet_cells": 60, "circuit.grid.spacing": self.spacings[0]}
                )
        for count in (1, 10):
            one_path = [
                {"kind": "explore", "until_goal": True},
                {"kind": "replay", "count": count, "repeat": True, "shortest": 0.25},
                {"kind": "survey", "along_replay": True, "spacing": 0.1, **BLIND},
            ]
            found[f"passes-{count}"] = of(one_path, self._early_goal)
            found[f"passes-{count}-noisy"] = of(one_path, self._early_goal | NOISY)
        return found

    @cached_property
    def _early_goal(self) -> dict[str, Any]:
        """A goal that is found within 15 s, which leaves most of the arena unvisited."""
        return {"world.goal": lay_out(self._experiment([FIND_GOAL | {"time": 15}])).goal.tolist()}

    def _experiment(self, phases: Sequence[Any], settings: Mapping[str, Any] = {}) -> Experiment:
        return load_experiment(
            Experiment(), {"seed": self.seed, "phases": list(phases), **self.settings, **settings}
        )

    def _from_goal(self, phases: Sequence[Any], settings: Mapping[str, Any]) -> Experiment:
        experiment = self._experiment([TAKE_IN_GOAL, *phases], {**NO_CUES, **settings})
        return load_experiment(experiment, {"world.goal": lay_out(experiment).route.positions[0].tolist()})

    def _speeds(self) -> Experiment:
        """Out and back along a line at each walking speed and at a dash, then replays at each replay
        speed."""
        heading = np.random.default_rng(self.seed).uniform(0, 2 * np.pi)
        ends = 0.5 + np.outer([-0.35, 0.35], [np.cos(heading), np.sin(heading)])
        legs = [0.7 / speed for speed in (*WALKING_SPEEDS, DASH) for _ in range(2)]
        path = self.folder / f"speeds-{self.seed}.npz"
        with writing(path, overwrite=True) as draft, draft.open("wb") as file:
            np.savez(file, t=np.cumsum([0, *legs]), pos=ends[np.arange(len(legs) + 1) % 2])
        phases = [
            {"kind": "explore", **BLIND},
            {"kind": "rest", **BLIND},
            *(
                {"kind": "replay", "speed": speed, "count": REPLAYS_PER_SPEED, **BLIND}
                for speed in REPLAY_SPEEDS
            ),
        ]
        return self._from_goal(phases, {"world.path": str(path), "controls.plasticity": False})


def simulate_all(conditions: Mapping[str, Sequence[Trials]]) -> None:
    """Every run that is not there yet, on every core."""
    runs = [
        (trials, name) for seeds in conditions.values() for trials in seeds for name in trials.protocols()
    ]
    with ProcessPoolExecutor() as pool:
        for job in track([pool.submit(trials.__getitem__, name) for trials, name in runs], "Simulating"):
            job.result()


def held_out(folder: Path) -> dict[str, list[Trials]]:
    """The reported seeds, at the default time step and at half of it. The defaults were tuned on seeds
    below 10."""
    step = Experiment().circuit.time_step
    return {
        f"Step {1000 * dt:g} ms": [
            Trials(folder / f"{1e6 * dt:.0f}us", seed, {"circuit.time_step": dt}) for seed in SEEDS
        ]
        for dt in (step, step / 2)
    }
