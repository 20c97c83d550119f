"""Single precision, and the integration method that keeps its brackets."""

import brian2 as b2
import numpy as np
import pytest
from brian2 import ms

from neuromodel.engine import array, declare_rows, declare_single, euler, run, wiring

EQUATIONS = """
dv/dt = (g*(2 - v) - v) / (10*ms) : 1
dw/dt = (v - w) / (30*ms) : 1
g = 0.5*clip(drive - w, 0, 1) + 0.1 : 1
drive : 1
"""


def ended(method, single=False):
    with wiring():
        cells = b2.NeuronGroup(37, EQUATIONS, method=method, dtype=np.float32 if single else float, dt=ms)
        cells.drive = np.linspace(0, 2, 37)
    if single:
        declare_single(cells)
    run(b2.Network(cells), 0.05)
    return array(cells, "v")


def test_the_method_is_eulers():
    np.testing.assert_allclose(ended(euler), ended("euler"), rtol=1e-12)


def test_single_precision_agrees_to_its_digits():
    np.testing.assert_allclose(ended(euler, single=True), ended("euler"), rtol=1e-5)


@pytest.mark.parametrize("single", [False, True])
@pytest.mark.parametrize("columns", [0, 500])
def test_noise_has_the_right_variance_and_is_independent(single, columns):
    with wiring():
        cells = b2.NeuronGroup(
            20_000, "dv/dt = xi_a/sqrt(second) : 1\ndw/dt = xi_b/sqrt(second) : 1", method=euler, dt=10 * ms
        )
    if single:
        declare_single(cells)
    if columns:
        declare_rows(cells, columns)
    run(b2.Network(cells), 1.0)
    v, w = array(cells, "v"), array(cells, "w")
    assert [v.std(), w.std()] == pytest.approx([1, 1], abs=0.03)
    for other in (w, np.roll(v, 1), np.roll(v, 500)):
        assert abs(np.corrcoef(v, other)[0, 1]) < 0.03


def test_rows_that_read_runs_of_another_group_get_the_same_values():
    with wiring():
        source = b2.NeuronGroup(12, "x : 1")
        source.x = np.arange(12) ** 2
        cells = b2.NeuronGroup(
            16, "dv/dt = x/ms : 1\nx : 1 (linked)\nat : integer (constant)", dt=ms, method=euler
        )
        cells.at = at = np.add.outer([8, 0, 0, 4], np.arange(4)).ravel()
        cells.x = b2.linked_var(source, "x", index="at")
    declare_rows(cells, 4)
    run(b2.Network(source, cells), 0.001)
    np.testing.assert_allclose(array(cells, "v"), at**2)
