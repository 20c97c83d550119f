"""Stepping the agent from one's own loop."""

import numpy as np
import pytest

import neuromodel as nm
from neuromodel.report.summary import summarise

GOAL = np.array([0.5, 0.5])


@pytest.mark.parametrize("agent", ["spiking", "abstract"])
def test_a_loop_leads_the_agent_lets_it_steer_and_gets_a_dataset(tmp_path, agent):
    seen = []
    with nm.Session(
        tmp_path / "run.h5", [0.4, 0.5], seed=20, settings={"agent": agent, "world.goal": GOAL.tolist()}
    ) as session:
        tick = session.agent.tick
        for time in np.arange(tick, 1.2, tick):
            session.step([min(0.4 + 0.2 * time, 0.5), 0.5])
            seen += session.spikes("grid_0").cells.tolist() if agent == "spiking" else []
        session.do("replay", count=25)
        session.carry([0.2, 0.8])
        heading, deadline = None, session.time + 1000 * session.agent.step_time
        while np.hypot(*(session.position - GOAL)) > 0.04 and session.time < deadline:
            heading = session.step(
                session.position + (0 if heading is None else 0.2 * tick * heading), navigate=True
            ).heading
    run = session.run
    assert list(dict.fromkeys(run.labels)) == ["explore", "rest", "replay", "carry", "probe"]
    assert summarise(run)["probes"] == {"count": 1, "reached": 1, "succeeded": 1}
    if agent == "spiking":
        own = run.spikes("grid_0", 0, run.epochs("explore")[0, 1] - 1e-6)
        assert [cell for cell in seen if cell in own.population.cells["id"]] == own.cells.tolist()
    with pytest.raises(nm.NeuromodelError, match="stepped from a loop"):
        nm.simulate(run.path, tmp_path / "again.h5")


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda session: session.step([45, 50]), "not a point in the arena"),
        (lambda session: session.step([0.9, 0.9]), "too long"),
        (lambda session: session.step([0.1, 0.3]), "through a wall"),
        (lambda session: session.do("replay", cuont=3), "Did you mean 'replay.count'"),
        (lambda session: session.do("replay", start="object"), "has not touched"),
    ],
)
def test_a_bad_step_is_refused_and_the_session_goes_on(tmp_path, act, message):
    settings = {"agent": "abstract", "world.walls": [[[0, 0.2], [0.5, 0.2]]], "world.goal": [0.8, 0.8]}
    with nm.Session(tmp_path / "run.h5", [0.1, 0.1], settings=settings) as session:
        with pytest.raises(nm.NeuromodelError, match=message):
            act(session)
        session.step([0.11, 0.1])
    assert session.run.duration == 1


def test_a_loop_that_fails_leaves_no_result(tmp_path):
    with (
        pytest.raises(ZeroDivisionError),
        nm.Session(tmp_path / "run.h5", [0.1, 0.1], settings={"agent": "abstract"}),
    ):
        raise ZeroDivisionError
    assert not list(tmp_path.iterdir())
