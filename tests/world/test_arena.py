import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from neuromodel.world.arena import Arena
from neuromodel.world.foraging import wander


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.floats(0.3, 5), st.floats(0.3, 5), st.floats(-3, 3), st.integers(0, 99))
def test_a_wandering_path_turns_at_the_borders_without_jumping(width, depth, corner, seed):
    arena, rng = Arena(np.full(2, corner), corner + np.array([width, depth])), np.random.default_rng(seed)
    start = arena.uniform(rng, 1)[0]
    path = wander(arena, start, np.full(300, 0.06), 0.7, rng)
    steps = np.linalg.norm(np.diff(path, axis=0), axis=1)
    np.testing.assert_allclose(path[0], start)
    assert arena.contains(path).all()
    assert steps.max() <= 0.06 + 1e-9
    np.testing.assert_allclose(np.median(steps), 0.06)
