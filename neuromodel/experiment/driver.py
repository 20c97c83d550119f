"""The one stepwise driver."""

from collections.abc import Iterator, Mapping
from typing import Any

from neuromodel._util.errors import NeuromodelError, suggest
from neuromodel._util.progress import Progress, silent
from neuromodel._util.seeds import stream
from neuromodel.experiment.agent import Agent
from neuromodel.experiment.body import Body, Situation
from neuromodel.experiment.knowledge import Knowledge
from neuromodel.experiment.names import named
from neuromodel.experiment.protocol import Protocol
from neuromodel.settings.experiment import Experiment


def check_names(experiment: Experiment, kinds: Mapping[str, str]) -> None:
    """Refuse a lesion or an intervention that names no population."""
    for phase in experiment.phases:
        named(kinds, phase.silence, f"{phase.kind}.silence")
    for settings in experiment.interventions:
        named(kinds, settings.cells, "interventions.cells")
        if settings.firing and settings.firing not in kinds:
            raise NeuromodelError(
                f"'interventions.firing' is '{settings.firing}', which is no population. "
                f"{suggest(settings.firing, kinds)}"
            )


class Driver:
    def __init__(self, protocol: Protocol, agent: Agent) -> None:
        self.protocol, self.agent, past = protocol, agent, protocol.past
        known = (
            Knowledge.from_arrays(**past.known)
            if past
            else Knowledge.blank(*protocol.layout.positions.shape[:2])
        )
        self.body = Body(
            protocol.experiment, protocol.scenery, agent, Situation(protocol.start, protocol.room), known
        )

    def start(self) -> dict[str, Any]:
        """Let the agent take its bearings. Returns the dataset's first rows."""
        body = self.body
        body.enter(self.protocol.experiment.phases[0], self.protocol.layout)
        body.rng = stream(body.experiment.seed, "start")
        self.agent.start(body.senses())
        body.log_objects()
        body.log_barriers()
        body.log_position()
        return body.take_log()

    def run(self, progress: Progress = silent) -> Iterator[dict[str, Any]]:
        """Go on from the present state, yielding what each bout adds to each of the dataset's arrays."""
        body, now = self.body, self.body.now
        if (now.steps, now.phase) == (0, 0):
            yield self.start()
        while now.phase < len(self.protocol.phases):
            phase = self.protocol.phases[now.phase]
            body.enter(phase.settings, phase.layout)
            if not (count := phase.bouts(body)):
                now.phase += 1
            for bout in range(now.bout, count):
                progress(phase.task, bout, count)
                body.rng = stream(body.experiment.seed, "bout", now.phase, bout)
                phase.run(body, bout)
                now.phase, now.bout = (now.phase, bout + 1) if bout + 1 < count else (now.phase + 1, 0)
                yield self.take()
            progress(phase.task, count, count)

    def take(self) -> dict[str, Any]:
        """What has happened since the last call, by the dataset's names."""
        rows: dict[str, Any] = self.body.take_log()
        for name, (times, cells) in self.agent.take_spikes().items():
            rows |= {f"populations/{name}/spike_times": times, f"populations/{name}/spike_cells": cells}
        return rows

    def state(self) -> dict[str, Any]:
        """The body and the agent between two bouts, as nested plain data."""
        return {"body": self.body.state(), "agent": self.agent.state()}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.body.restore(state["body"])
        self.agent.restore(state["agent"])
