"""A tracker's faults are dropped, and the animal's own path is kept."""

import numpy as np
import pytest

from neuromodel.world.trajectory_files import read_trajectory

TIMES = np.arange(3000) / 30
PATH = 0.5 + 0.45 * np.column_stack([np.sin(0.5 * TIMES), np.sin(0.7 * TIMES + 1)])


@pytest.fixture
def read(tmp_path):
    def cleaned(positions, times=TIMES):
        np.savez(tmp_path / "path.npz", t=times + 100, pos=positions)
        return read_trajectory(tmp_path / "path.npz")

    return cleaned


def assert_keeps(path, good, times=TIMES):
    np.testing.assert_allclose(path.times, times[good] - times[good][0], atol=1e-9)
    np.testing.assert_array_equal(path.positions, PATH[good])


def test_a_clean_path_is_unchanged(read):
    assert_keeps(path := read(PATH), slice(None))
    assert (path.notes, len(path.gaps)) == ((), 0)


@pytest.mark.parametrize(
    "marker", [(3.41, 3.41), (-9.99, -9.99), (655.35, 655.35), (3.41, 2.55), (0.5, 0.5), (0, 0), (9.99, None)]
)
@pytest.mark.parametrize("length", [2, 8, 200])
@pytest.mark.parametrize("slower", [1, 10])
def test_any_marker_is_a_lost_frame(read, marker, length, slower):
    lost, positions = (np.arange(3000) + 100) % 300 < length, PATH.copy()
    for axis, value in enumerate(marker):
        positions[lost, axis] = positions[lost, axis] if value is None else value
    assert_keeps(path := read(positions, slower * TIMES), ~lost, slower * TIMES)
    assert f"Dropped {lost.sum():,} lost frames" in path.notes[0]


@pytest.mark.parametrize("frames", [[1000], [0], [2999], range(1000, 1012), range(5, 3000, 10)])
def test_stray_frames_do_not_widen_the_arena(read, frames):
    positions = PATH.copy()
    positions[frames] = np.random.default_rng(0).normal([4, 3], 0.01, (len(frames), 2))
    assert_keeps(path := read(positions), np.isin(np.arange(3000), frames, invert=True))
    assert (len(path.gaps), path.notes[0][:7]) == (0, "Dropped")


def test_a_gap_is_reported_and_a_short_one_is_bridged(read):
    kept = np.r_[:600, 610:1501, 1800:3000]
    path = read(PATH[kept], TIMES[kept])
    np.testing.assert_allclose(path.gaps, [[50, 60]])
    assert path.notes == ("Left out a gap in the tracking, from 150.0 to 160.0 s.",)


def test_typed_waypoints_have_no_gaps(read):
    path = read([[0.1, 0.1], [0.2, 0.1], [0.3, 0.1], [0.9, 0.9]], np.array([0, 1, 2, 20]))
    assert (len(path.times), len(path.gaps), path.notes) == (4, 0, ())


def test_a_jump_back_to_the_start_of_a_virtual_track_loses_no_frame(read):
    path = read(np.column_stack([0.1 + 0.01 * (np.arange(3000) % 200), np.full(3000, 0.1)]))
    assert (len(path.times), len(path.gaps)) == (3000, 14)
