"""The runs that one seed contributes. Each is a preset, a control of one, or a protocol of its own."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from neuromodel._util.seeds import stream
from neuromodel.experiment.scene import lay_out
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.loading import load_experiment
from neuromodel.studies.circuit.protocols import BLIND, SEEDS, Trials
from neuromodel.world.arena import Arena

CONTROLS = {
    "detour": ("wall_cells", "replay"),
    "latent": ("latent",),
    "homing": ("plasticity", "replay"),
    "moved-landmark": ("replay", "forgetting"),
    "rooms": ("room_replay", "context"),
}
MORE_SEEDS = range(100, 130)
ONE_FIGURE_A_WORLD = ("latent", "homing", "new-wall-constructive", "new-wall-random")
"""These run on more seeds."""
PLANNERS = ("constructive", "random", "momentum")
REPLAYS = (0, 1, 2, 4, 8, 16)
"""After so many replays of each end of a new wall, the agent is probed."""
STORED = (1, 2, 4, 8)
LOST = (0.0, 0.2, 0.4, 0.6, 0.8)
LARGE_SIDE = 4.0

TO_GOAL = {"kind": "follow", "through": ["goal"]}
SURVEY = {"kind": "survey", "spacing": 0.25, **BLIND}
VECTORS_ONLY = {"record.populations": ["vector"]}


class Claims(Trials):
    @property
    def spiking(self) -> bool:
        return self.settings["agent"] == "spiking"

    def protocols(self) -> dict[str, Callable[[], Experiment]]:
        found: dict[str, Callable[[], Experiment]] = {}
        for preset, controls in CONTROLS.items():
            found[preset] = partial(self._load, preset)
            for control in controls:
                found[f"{preset}-{control}"] = partial(self._load, preset, {f"controls.{control}": False})
        found["detour-wall_replay"] = partial(
            self._load, "detour", {f"phases.{n}.count": 0 for n in (1, 3, 5, 7)}
        )
        found["detour-foraging"] = self._foraging
        found |= {f"new-wall-{planner}": partial(self._new_wall, planner) for planner in PLANNERS}
        if self.spiking:
            found |= {"two-rooms": self._two_rooms, "capacity": self._capacity, "cell-loss": self._cell_loss}
            found |= {"large": self._large, "large-fine": partial(self._large, {"circuit.grid.spacing": 0.4})}
            found |= {"remote": self._remote, "remote-plasticity": partial(self._remote, False)}
        if self.seed in MORE_SEEDS and self.seed not in SEEDS:
            return {name: make for name, make in found.items() if name.startswith(ONE_FIGURE_A_WORLD)}
        return found

    def _load(self, preset: str, settings: Mapping[str, Any] = {}) -> Experiment:
        return load_experiment(preset, {"seed": self.seed, **self.settings, **settings})

    def _foraging(self) -> Experiment:
        """Nobody shows the agent the objects. It replays each remotely, once it has come upon them all."""
        phases = [
            {"kind": "explore", "until": ["goal", "wall1", "wall2"]},
            {"kind": "replay", "start": "object", "count": 150},
            {"kind": "probe", "count": 10, "blocked": True, "from_goal": 0.2, "from_path": 0, "time": 15},
        ]
        return self._load("detour", {"phases": phases, "record.populations": []})

    def _new_wall(self, planner: str) -> Experiment:
        """The goal is known when a wall appears. The same probes follow each further batch of replays."""
        to_wall = {"kind": "follow", "through": ["wall1"]}
        probe = {"kind": "probe", "count": 5, "time": 10}
        phases = [TO_GOAL, {"kind": "replay"}, {"kind": "change", "object": "wall1"}, to_wall]
        world = {"world.walls": [0.6], "world.absent": ["wall1"]}
        behind = probe | {"blocked": True, "from_goal": 0.2, "from_path": 0.05}
        drawn = lay_out(self._experiment([*phases, behind], world))
        probe["starts"] = drawn.acts[-1].starts.tolist()
        world |= {
            "world.goal": drawn.goal.tolist(),
            "world.walls": drawn.acts[-1].layout.arena.walls.tolist(),
        }
        phases.append(probe)
        for more in np.diff(REPLAYS).tolist():
            replay = {"kind": "replay", "objects": ["wall1"], "count": 2 * more, "planner": planner}
            # The probes have cleared the wall's vectors. It finds them again, and stores nothing on the way.
            phases += [to_wall | {"learn": False, "silence": ["goal_vector"]}, replay, probe]
        return self._experiment(phases, world | {"record.populations": []})

    def _two_rooms(self) -> Experiment:
        walk = {"kind": "explore", "time": 120, **BLIND}
        settings = {"world.rooms": 2, "world.speed": 0.3, "record.sheet_cells": 60}
        return self._experiment([walk, {"kind": "cross", **BLIND}, walk], settings)

    def _remote(self, plasticity: bool = True) -> Experiment:
        """Touch the goal, walk the arena, and replay from the goal while standing far from it."""
        away = {"kind": "explore", "time": 60, "silence": ["goal_vector"], **BLIND}
        phases = [TO_GOAL, away, {"kind": "follow", "through": [[0.8, 0.8]], **BLIND}]
        phases.append({"kind": "replay", "start": "object", "count": 10, **BLIND})
        goal = stream(self.seed, "remote goal").uniform(0.1, 0.4, 2).tolist()
        settings = {"world.path": "generated", "world.speed": 0.3, "world.goal": goal}
        return self._experiment(phases, settings | {"controls.plasticity": plasticity})

    def _capacity(self) -> Experiment:
        points = Arena().uniform(stream(self.seed, "landmarks"), STORED[-1] - 1, 0.1)
        phases: list[dict[str, Any]] = []
        names = ["goal", *(f"landmark{number}" for number in range(1, STORED[-1]))]
        for number, name in enumerate(names, 1):
            phases += [{"kind": "change", "object": name}, {"kind": "follow", "through": [name]}]
            phases += [{"kind": "replay", "objects": [name], "count": 30}, *[SURVEY] * (number in STORED)]
        world = {"world.landmarks": points.tolist(), "world.absent": names, "world.path": "generated"}
        return self._experiment(phases, world | VECTORS_ONLY)

    def _cell_loss(self) -> Experiment:
        lesions = [SURVEY | {"silence": ["goal_conjunctive"], "silence_share": share} for share in LOST]
        return self._experiment([TO_GOAL, {"kind": "replay"}, *lesions], VECTORS_ONLY)

    def _large(self, settings: Mapping[str, Any] = {}) -> Experiment:
        phases = [TO_GOAL, {"kind": "replay"}, SURVEY | {"spacing": LARGE_SIDE / 5}]
        return self._experiment(phases, {"world.size": [LARGE_SIDE] * 2, **VECTORS_ONLY, **settings})


def held_out(folder: Path) -> dict[str, list[Claims]]:
    """The reported seeds, for each agent. The presets were tuned on seeds below 10."""
    agents = ("spiking", "abstract")
    return {
        agent: [Claims(folder / agent, seed, {"agent": agent}) for seed in MORE_SEEDS] for agent in agents
    }
