"""The one stepwise driver."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import asdict
from typing import Any

from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.progress import Progress, silent
from neuromodel._util.seeds import stream
from neuromodel.experiment.agent import Agent
from neuromodel.experiment.phases import bouts
from neuromodel.experiment.planning import find_planner
from neuromodel.experiment.populations import check_size, expected_populations
from neuromodel.experiment.scene import Scene
from neuromodel.experiment.stage import Situation, Stage
from neuromodel.settings.experiment import Experiment
from neuromodel.settings.phases import Replay


def check_experiment(experiment: Experiment) -> None:
    """Refuse an unknown planner or population, or too large a circuit, before anything is built."""
    check_size(experiment)
    known = [population.name for population in expected_populations(experiment)]
    known = known or [*experiment.attractor_names, *["room_vector"] * (experiment.world.rooms > 1)]
    for phase in experiment.phases:
        if isinstance(phase, Replay):
            find_planner(phase.planner)
        if phase.silence_share < 1 and experiment.agent == "abstract":
            raise NeuromodelError("'silence_share' needs cells, which the abstract agent does not have.")
        for name in set(phase.silence) - set(known):
            raise NeuromodelError(
                f"'{phase.kind}.silence' names '{name}', which is unknown. {suggest(name, known)}"
            )


class Driver:
    def __init__(self, scene: Scene, agent: Agent) -> None:
        self.stage = Stage(scene, agent)

    def run(self, progress: Progress = silent) -> Iterator[dict[str, Any]]:
        """Go on from the present state, yielding what each bout adds to each of the dataset's arrays."""
        stage, now, agent = self.stage, self.stage.now, self.stage.agent
        if now.steps == 0:
            agent.start(now.position)
            stage.log_objects(stage.scene.layout)
            stage.log_position()
            yield stage.take_log()
        while now.phase < len(stage.experiment.phases):
            plan = bouts(stage.phase, stage)
            if not plan.count:
                now.phase += 1
            for bout in range(now.bout, plan.count):
                progress(plan.task, bout, plan.count)
                stage.rng = stream(stage.experiment.seed, "bout", now.phase, bout)
                plan.run(bout)
                now.phase, now.bout = (now.phase, bout + 1) if bout + 1 < plan.count else (now.phase + 1, 0)
                rows: dict[str, Any] = stage.take_log()
                for name, (times, cells) in agent.take_spikes().items():
                    rows |= {
                        f"populations/{name}/spike_times": times,
                        f"populations/{name}/spike_cells": cells,
                    }
                yield rows
            progress(plan.task, plan.count, plan.count)

    def state(self) -> dict[str, Any]:
        """The protocol, the world and the agent between two bouts, as nested plain data."""
        return {"situation": asdict(self.stage.now), "agent": self.stage.agent.state()}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.stage.now = Situation(**deepcopy(state["situation"]))
        self.stage.agent.restore(state["agent"])
