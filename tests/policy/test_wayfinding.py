import numpy as np
import pytest

from neuromodel.policy.wayfinding.network import forward, inputs, shipped_weights, spread
from neuromodel.policy.wayfinding.teacher import examples
from neuromodel.policy.wayfinding.training import train
from neuromodel.world.course import unit


def seen(seed, worlds):
    rng = np.random.default_rng(seed)
    aims, habits, headings, _, distances = np.hsplit(
        np.vstack([examples(rng) for _ in range(worlds)]), [2, 4, 6, 7]
    )
    return aims, habits, headings, distances


def agreement(weights, aims, habits, headings, distances):
    return np.mean((unit(forward(weights, *inputs(aims, habits, distances))) * headings).sum(axis=1))


def test_a_turned_world_gives_a_turned_heading():
    aims, habits, _, distances = seen(20, 2)
    quarter = np.array([[0, 1], [-1, 0]])
    before = forward(shipped_weights(), *inputs(aims, habits, distances))
    after = forward(
        shipped_weights(), *inputs(aims @ quarter, habits @ quarter, np.roll(distances, 4, axis=1))
    )
    assert after == pytest.approx(before @ quarter, abs=1e-3)


def test_it_needs_the_boundaries_to_follow_its_teacher_in_new_worlds():
    every = seen(21, 40)
    detours = (unit(every[0]) * every[2]).sum(axis=1) < 0.8
    aims, habits, headings, distances = (rows[detours] for rows in every)
    intact, blind = (
        agreement(shipped_weights(), aims, 0 * habits, headings, own) for own in (distances, 1 + distances)
    )
    assert intact > 0.5 and blind < intact - 0.2


def test_a_little_training_teaches_it_something():
    before, after = (spread(train(np.random.default_rng(0), worlds=20, steps=steps)) for steps in (1, 150))
    assert agreement(after, *seen(22, 10)) > 0.6 > abs(agreement(before, *seen(22, 10)))
