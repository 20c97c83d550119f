"""The protocol, seen by an agent that only takes notes."""

import numpy as np
import pytest
from scipy.spatial import KDTree

import neuromodel as nm
from neuromodel.experiment.agent import Action, Mode
from neuromodel.experiment.driver import Driver
from neuromodel.experiment.protocol import lay_out

pytestmark = pytest.mark.quick


class Witness:
    tick = step_time = 0.01
    populations, kinds = (), {"goal_vector": "vector"}

    def __init__(self, settings, phases=None):
        short = (
            {"phases": phases}
            if phases
            else {"replay.count": 6, "replay.planner": "coverage", "probe.time": 0.1}
        )
        experiment = nm.load_experiment("shortcut", short | settings)
        self.protocol, self.seen = lay_out(experiment), []
        driver = Driver(self.protocol, self)
        rows = list(driver.run())
        self.positions = np.concatenate([row["behaviour/position"] for row in rows])[1:]
        starts, labels = zip(*driver.body.now.epochs, strict=True)
        self.epochs = list(zip(starts, [*starts[1:], driver.body.time], labels, strict=True))
        self.rows = rows

    def __getattr__(self, name):
        return lambda *_: {}

    def step(self, senses, condition):
        self.seen.append((senses, condition.mode, condition.silenced))
        return Action(condition.mode, np.array([1.0, 0.0]))

    def steps(self, label):
        return [range(round(100 * a), round(100 * b)) for a, b, own in self.epochs if own == label]

    def imagined(self, name):
        return np.array([getattr(senses, name) for senses, mode, _ in self.seen if mode is Mode.REPLAY])


@pytest.mark.parametrize("seed", range(4))
def test_exploration_ends_at_the_goal_and_probes_start_far_from_both(seed):
    witness = Witness({"seed": seed})
    (explored,) = witness.steps("explore")
    near = np.linalg.norm(witness.positions - witness.protocol.goal, axis=1) < 0.05
    assert near[explored].nonzero()[0].tolist() == [explored[-1]]
    starts = witness.positions[[probe[0] for probe in witness.steps("probe")]]
    assert len(starts) == 20
    assert np.linalg.norm(starts - witness.protocol.goal, axis=1).min() >= 0.4
    assert KDTree(witness.positions[explored]).query(starts)[0].min() >= 0.1


def test_objects_are_sensed_only_within_range_and_nothing_in_replay():
    witness = Witness({})
    for (senses, mode, _), position in zip(witness.seen, witness.positions, strict=True):
        offset = witness.protocol.goal - position
        if mode in (Mode.REPLAY, Mode.REPLAY_ONSET):
            assert senses.position_cue is None
            assert not senses.objects
        else:
            np.testing.assert_equal(senses.objects, {0: offset} if np.hypot(*offset) < 0.05 else {})


def test_replay_moves_both_codes_alike_while_the_body_is_still():
    witness = Witness({})
    np.testing.assert_array_equal(witness.imagined("grid_motion"), witness.imagined("vector_motion"))
    assert np.median(np.hypot(*witness.imagined("grid_motion").T)) == pytest.approx(0.06)
    for event in witness.steps("replay"):
        assert 10 <= len(event) <= 30
        assert np.ptp(witness.positions[event], axis=0).max() == 0


def test_replays_do_not_depend_on_the_probes_nor_probes_on_the_controls():
    plain, fewer = Witness({}), Witness({"probe.count": 3, "probe.from_path": 0.05})
    np.testing.assert_array_equal(plain.imagined("grid_motion"), fewer.imagined("grid_motion"))
    for control in ({"controls.replay": False}, {"controls.scramble": True}):
        np.testing.assert_array_equal(Witness(control).positions, plain.positions)


def test_controls_take_away_what_they_name():
    assert not len(Witness({"controls.replay": False}).imagined("grid_motion"))
    assert all(senses.position_cue is None for senses, _, _ in Witness({"controls.position_cue": False}).seen)
    scrambled = Witness({"controls.scramble": True, "replay.count": 400, "replay.planner": "momentum"})
    # Only first steps are compared: later ones turn at the same borders, which correlates any two paths.
    firsts = [scrambled.seen[event[0]][0] for event in scrambled.steps("replay")]
    assert abs(np.mean([senses.grid_motion @ senses.vector_motion for senses in firsts])) < 0.15 * 0.06**2


def test_being_carried_gives_no_self_motion_and_clears_the_vector():
    witness = Witness({})
    for step in (step for carry in witness.steps("carry") for step in carry):
        senses, _, silenced = witness.seen[step]
        assert not senses.grid_motion.any()
        assert silenced == {"goal_vector"}


def test_an_agent_can_start_a_replay_by_itself():
    class Dreamer(Witness):
        def step(self, senses, condition):
            super().step(senses, condition)
            dreaming = 190 <= len(self.seen) < 210  # Across the end of a bout.
            return (
                Action(Mode.REPLAY, imagined=np.array([0.01, 0]), carried=0)
                if dreaming
                else Action(Mode.REST)
            )

    dreamer = Dreamer({}, phases=[{"kind": "rest", "time": 3}])
    assert dreamer.epochs == [(0, 1.89, "rest"), (1.89, 2.09, "replay"), (2.09, 3, "rest")]
    truth = dreamer.rows[-1]
    np.testing.assert_allclose(
        truth["truth/replay_position"][[0, -1]], dreamer.positions[0] + [[0, 0], [0.2, 0]]
    )
    assert [
        truth[f"truth/replays/{name}"].item() for name in ("start", "stop", "length", "object")
    ] == pytest.approx([1.89, 2.09, 0.2, 0])


def test_without_the_rat_path_a_generated_one_is_used_and_announced(monkeypatch):
    monkeypatch.setattr("neuromodel.experiment.route.rat_path_file", lambda: None)
    with pytest.warns(UserWarning, match="generated path"):
        assert lay_out(nm.load_experiment("shortcut")).source == "generated"
