"""One-seed versions of the claims about homing, moved objects, rooms and place cells."""

import numpy as np
from scipy.spatial import KDTree

import neuromodel as nm
from neuromodel.measures.moved_fields import moved_fields
from neuromodel.measures.recall import recalls
from neuromodel.studies.claims.cells import cell_loss, large


def test_replay_from_home_cuts_the_error_of_an_escape(simulate):
    replayed, integrated = (
        nm.score_probes(simulate("homing", {"controls.plasticity": plastic})).error[0]
        for plastic in (True, False)
    )
    assert integrated >= 0.2
    assert replayed <= integrated / 3


def test_fields_and_probes_follow_a_moved_landmark(simulate):
    run = simulate("moved-landmark", {"explore.time": 40, "probe.count": 4})
    moved = moved_fields(run)
    assert nm.score_probes(run).success.all()
    assert moved.gained.sum() > 300
    shifts = np.linalg.norm(moved.after.centres - moved.before.centres, axis=1)
    assert np.nanmin(shifts[moved.gained]) > 0.05
    assert np.median(moved.from_replay) <= 0.1
    old = moved.before.centres
    old = old[np.isfinite(old[:, 0]) & np.isfinite(moved.after.rates_at(old))]
    from_replay = KDTree(run.imagined.between(moved.time, run.duration).positions).query(old)[0]
    assert moved.kept[from_replay < 0.05].mean() <= 0.15
    assert moved.kept[from_replay > 0.1].mean() >= 0.5
    assert (run.spikes("goal_novelty").times > moved.time).tolist()[:1] == [True]


def test_without_forgetting_the_old_fields_stay(simulate):
    settings = {"explore.time": 25, "probe.count": 0, "phases.5.count": 0, "controls.forgetting": False}
    assert moved_fields(simulate("moved-landmark", settings)).kept.mean() >= 0.5


def test_one_replay_between_rooms_shows_each_the_right_door(simulate):
    phases = [phase.model_dump(exclude_none=True) for phase in nm.load_experiment("rooms").phases]
    *learning, loop, probe = phases
    glimpse, rest = probe | {"count": 4, "time": 0.3}, [loop, probe | {"count": 4}]
    to_goal = {"kind": "follow", "through": ["goal"]}
    scripted = {"replay.count": 14, "replay.planner": "coverage", "replay.interval": 0.1}
    run = simulate("rooms", {"phases": [*learning, glimpse, to_goal, *rest], **scripted})
    probes, scores = run.epochs("probe"), nm.score_probes(run)
    assert run.room(probes[4:, 0]).tolist() == [0, 1, 2, 3]
    assert scores.right_door[4:].all()
    assert scores.reached[4:].mean() >= 0.75
    ahead = [run.spikes("room_vector", start + 0.1, start + 0.3) for start, _ in probes]
    assert not any(len(spikes.times) for spikes in ahead[:4])
    decoded = [np.median(spikes.population.cells["room"][spikes.rows]) for spikes in ahead[4:]]
    np.testing.assert_allclose(decoded, [4, 3, 2, 1], atol=0.3)
    assert np.median(recalls(run, probes, "back_door").errors) <= 0.08


def test_remote_replay_and_place_cells_in_it_need_what_was_learned(measured):
    start, unlearned_start, apart, place_error, rate, unlearned_rate = measured("claims", "remote")
    assert start <= 10 < unlearned_start
    assert apart <= 8
    assert place_error <= 10
    assert unlearned_rate < rate / 20  # What is left is background firing.


def test_place_cells_remap_and_keep_their_grid_phase(measured):
    every, shuffled, _, own, shift, cells = measured("claims", "remapping")
    assert cells >= 50
    assert shift >= 25
    assert abs(shuffled) < 0.06 < every
    assert own >= 0.4


def test_recall_outlasts_the_loss_of_some_cells(trials):
    whole, fifth, *_, most = (100 * row.values.mean() for row in cell_loss(trials))
    assert min(whole, fifth) >= 80
    assert most <= 25


def test_recall_works_at_four_metres(trials):
    assert next(large(trials)).values <= 7
