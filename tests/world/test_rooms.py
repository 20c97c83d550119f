import numpy as np

from neuromodel.world.rooms import SHAPES, Room, RoomLoop, random_rooms


def state(loop, *position):
    return loop.graph.positions.tolist().index(list(position))


def test_doors_teleport_to_the_matching_door():
    plain = Room((3, 5), forward=(1, 1), back=(1, 3))
    loop = RoomLoop((plain, plain, Room((4, 4), (1, 1), (2, 2), reward=(1, 2))))
    south = 2
    assert loop.graph.moves[state(loop, 0, 0, 1), south] == state(loop, 1, 1, 3)
    assert loop.graph.moves[state(loop, 0, 0, 3), south] == state(loop, 2, 1, 1)
    # From room 0 the reward is one door back, so the nearer forward door is passed by.
    assert loop.graph.optimal[state(loop, 0, 0, 1)].tolist() == [False, True, False, False]


def test_random_loops_vary_in_shape_and_in_the_rewarded_room():
    loops = [random_rooms(np.random.default_rng(seed)) for seed in range(40)]
    assert {loop.rooms[0].shape for loop in loops} == set(SHAPES)
    assert {loop.rewarded for loop in loops} == set(range(5))
