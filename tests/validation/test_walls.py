"""One-seed versions of the claims about walls."""

import numpy as np
import pytest

import neuromodel as nm
from neuromodel.measures.co_replay import bursting
from neuromodel.measures.recall import recalls
from neuromodel.studies.claims import behaviour
from neuromodel.studies.study import Trials


def with_probes(preset, *probes):
    phases = [phase.model_dump(exclude_none=True) for phase in nm.load_experiment(preset).phases]
    return {"phases": [*phases[:-1], *(phases[-1] | probe for probe in probes)]}


def test_detour_needs_the_wall_cells_and_replay_carries_one_object_at_a_time(simulate):
    walls = [f"wall{wall}{end}_vector" for wall in "12" for end in "ab"]
    run = simulate("detour", with_probes("detour", {"count": 5}, {"count": 3, "time": 8, "silence": walls}))
    success = nm.score_probes(run).success
    assert success[:5].mean() >= 0.8
    assert success[5:].mean() <= 1 / 3
    assert run.spike_counts["policy"] > 0
    assert (
        np.median([recalls(run, run.epochs("probe")[:5], name).errors for name in run.world.objects]) <= 0.07
    )
    for name in run.world.objects:
        event = run.replays(name)[5]
        bursts = {other: bursting(run.spikes(other, *event)).times.size for other in run.names("conjunctive")}
        assert bursts.pop(f"{name}_conjunctive") > 10 * max(bursts.values())


@pytest.mark.parametrize("latent", [True, False])
def test_a_wall_learned_before_any_reward_serves_the_first_probe(simulate, latent):
    run = simulate("latent", {"probe.count": 1, "controls.latent": latent})
    assert np.isnan(run.layout(run.replays("wall1b")[29, 1]).goal).all()
    assert (len(run.memory("wall1a")["weight"]) > 5000) == latent
    assert nm.score_probes(run).success.tolist() == [latent]


def test_optimal_replay_of_a_new_wall_needs_fewer_events_than_random(tmp_path):
    trials = Trials(tmp_path, 20, {"agent": "abstract"})
    best, random = (behaviour.path_lengths(trials, name) for name in ("constructive", "random"))
    assert best[0] == random[0] > behaviour.GOOD_DETOUR
    assert best[2] <= behaviour.GOOD_DETOUR < random[2]
