import numpy as np
import pytest

from neuromodel._util.errors import NeuromodelError
from neuromodel.abstract.conjunctions import conjoin, grid_rates
from neuromodel.policy.codes import GAUSSIAN_CENTRES, gaussian_code, one_hot_code, room_code, wall_code


def test_the_papers_example_of_one_step_east_and_three_south():
    groups = one_hot_code(np.array([3, 1])).reshape(4, 9)
    assert groups.sum(1).tolist() == [1, 1, 1, 1]
    assert (groups.argmax(1) - 1).tolist() == [-1, 1, 3, -1]


def test_a_vector_beyond_the_code_is_refused():
    with pytest.raises(NeuromodelError, match="beyond the range"):
        one_hot_code(np.array([0, 8]))


def test_the_gaussian_code_decodes_to_its_vector():
    rates = gaussian_code(np.array([0.35, -0.22])).reshape(20, 20)
    decoded = [rates.sum(1) @ GAUSSIAN_CENTRES, rates.sum(0) @ GAUSSIAN_CENTRES] / rates.sum()
    assert decoded == pytest.approx([0.35, -0.22], abs=1e-3)


@pytest.mark.parametrize("code", [one_hot_code, gaussian_code])
def test_an_unknown_end_silences_its_wall(code):
    walls = wall_code(code(np.array([[[0, 0], [0, 1]], [[0, 0], [np.nan, np.nan]]])))
    assert walls.any(1).tolist() == [True, False]


def test_the_room_code():
    groups = room_code(np.array([[-2, 1], [0, 0], [np.nan, np.nan], [2, 3]])).reshape(14, 6)
    assert groups[:4].argmax(1).tolist() == [2, 1, 0, 0]
    assert not groups[8:12].any()
    assert groups[12:].argmax(1).tolist() == [2, 3]


def test_a_grid_repeats_on_a_triangular_lattice():
    points = 0.1 + 0.5 * np.array([[0, 0], [4, 0], [0.5, np.sqrt(3) / 2], [0.5, 0]])
    assert grid_rates(points, np.array([[0.1, 0.1]]), 0.5, 0, 0.05)[0] == pytest.approx(
        [0.4, 0.4, 0.4, 0], abs=1e-4
    )


def test_a_conjunction_is_an_outer_product():
    assert conjoin(np.array([[1.0], [2.0]]), np.array([[3.0], [5.0]])).ravel().tolist() == [3, 5, 6, 10]
