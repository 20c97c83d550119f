import numpy as np
import pytest

from neuromodel.planners.markov import absorption


def test_a_fair_walk_conditioned_on_its_far_end_matches_the_closed_form():
    chain = (np.eye(5, k=1) + np.eye(5, k=-1)) / 2
    chance, steps = absorption(chain, np.array([True, False, False, False, True]))
    states = np.arange(5)
    assert chance[:, 1] == pytest.approx(states / 4)
    assert steps[1:, 1] == pytest.approx((16 - states[1:] ** 2) / 3)
    assert np.isinf(steps[0, 1])
